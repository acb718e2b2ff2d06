from leastwise.answers.predictions import predict_rows
from leastwise.design.new_rows import new_table
from leastwise.estimate.fit import Fit
from leastwise.estimate.prepared import Prepared
from leastwise.pipeline import receipts
from leastwise.pipeline.files import Outputs
from leastwise.report.spreadsheets import write_table
from leastwise.results.predicted import Predicted
from leastwise.settings import Model, NewRows


def predict(data: Prepared, fit: Fit, model: Model, rows: NewRows) -> Predicted:
    assert rows.predict
    levels = data.group.all_levels if data.group else []
    return predict_rows(new_table(rows.predict, model, data.sample, levels), fit)


def export(predicted: Predicted, outputs: Outputs) -> None:
    with receipts.writing(outputs["predictions"]) as path, path.open("wb") as file:
        write_table(predicted.table, file)
