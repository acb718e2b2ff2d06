"""The steps that compute: each reads its rule's inputs and writes its outputs."""

import json
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet

from leastwise.comparison import predictions, rivals, tables
from leastwise.comparison.summary import summarise
from leastwise.descent.training import train_neuron
from leastwise.design.model import load_model
from leastwise.diagnostics import diagnosis
from leastwise.diagnostics.fitted import Fitted
from leastwise.ols import fit as least_squares
from leastwise.ols.routes import direct_routes
from leastwise.pipeline import files, receipts
from leastwise.pipeline.job import Job
from leastwise.report import exports


def fitted(job: Job) -> Fitted:
    return Fitted(files.restore(job.inputs.model).system, files.restore(job.inputs.fit)[0], job.analysis)


def load(job: Job) -> None:
    with job.reading("data"):
        model = load_model(job.analysis.data, job.analysis)
    files.save(job.outputs.model, model)


def fit_ols(job: Job) -> None:
    system = files.restore(job.inputs.model).system
    fit = least_squares.fit_ols(system, job.analysis)
    files.save(job.outputs.fit, (fit, direct_routes(system)))
    with receipts.writing(job.outputs.residuals) as path:
        # Residuals are noise, which neither packs nor repeats.
        pyarrow.parquet.write_table(
            tables.residual_table(system, fit), path, compression="none", use_dictionary=False
        )


def train_descent(job: Job) -> None:
    system = files.restore(job.inputs.model).system
    training = train_neuron(system, job.analysis.descent)
    files.save(job.outputs.training, training)
    receipts.write_text(job.outputs.steps, exports.as_csv(tables.descent_rows(system, training.main.run)))


def diagnose(job: Job) -> None:
    files.save(job.outputs.part, diagnosis.diagnose(fitted(job)))


def fit_rivals(job: Job) -> None:
    model, (fit, _) = files.restore(job.inputs.model), files.restore(job.inputs.fit)
    with job.reading("data"):
        part = rivals.compare_rivals(job.analysis.data, job.analysis, model, fit)
    files.save(job.outputs.part, part)


def predict(job: Job) -> None:
    with job.reading("predict"):
        table, part = predictions.predict(job.analysis.predict, fitted(job))
    files.save(job.outputs.part, part)
    with receipts.writing(job.outputs.predictions) as path, path.open("wb") as file:
        file.write(exports.byte_order_mark("".join(table["note"].unique().to_pylist())).encode())
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(quoting_header="none"))


def compare(job: Job) -> None:
    model, (fit, routes) = files.restore(job.inputs.model), files.restore(job.inputs.fit)
    training, parts = files.restore(job.inputs.training), list(map(files.restore, job.inputs.parts))
    summary, drawings = summarise(model, Fitted(model.system, fit, job.analysis), routes, training, parts)
    summary["data"] = {"name": Path(job.analysis.data).name, "sha256": job.key["sha256"]["data"]}
    summary["versions"] = job.key["versions"]
    files.save(job.outputs.drawings, drawings)
    receipts.write_text(job.outputs.coefficients, exports.as_csv(exports.coefficient_rows(summary)))
    receipts.write_text(
        job.outputs.summary, json.dumps(summary, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
    )
