import pyarrow.csv

from leastwise.answers.predictions import Predicted, predict_rows
from leastwise.estimate.fit import Fit
from leastwise.pipeline import receipts
from leastwise.pipeline.files import Outputs
from leastwise.report.spreadsheets import byte_order_mark
from leastwise.settings import Model, NewRows


def predict(fit: Fit, model: Model, rows: NewRows) -> Predicted:
    return predict_rows(rows.predict, model, fit)


def export(predicted: Predicted, outputs: Outputs) -> None:
    with receipts.writing(outputs["predictions"]) as path, path.open("wb") as file:
        file.write(byte_order_mark("".join(predicted.table["note"].unique().to_pylist())).encode())
        pyarrow.csv.write_csv(predicted.table, file, pyarrow.csv.WriteOptions(quoting_header="none"))
