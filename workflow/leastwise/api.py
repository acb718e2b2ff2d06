"""The same results in a notebook, with no files written."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from leastwise.comparison import tables
from leastwise.comparison.predictions import predict
from leastwise.comparison.rivals import compare_rivals
from leastwise.comparison.summary import summarise
from leastwise.configuration import checked_analysis
from leastwise.descent.training import train_neuron
from leastwise.design.model import load_model
from leastwise.diagnostics.diagnosis import diagnose
from leastwise.diagnostics.fitted import Fitted
from leastwise.errors import InputError
from leastwise.ols.fit import fit_ols
from leastwise.ols.routes import direct_routes
from leastwise.parallel import CORES
from leastwise.report.exports import coefficient_rows
from leastwise.report.words import plain_answer
from leastwise.settings import Analysis


@dataclass(frozen=True, repr=False)
class Result:
    """`summary` is what summary.json holds, and the data frames are the tables saved beside it."""

    summary: dict[str, Any]
    coefficients: Any
    residuals: Any
    descent: Any
    predictions: Any

    def __repr__(self) -> str:
        return plain_answer(self.summary)


def fit(data: Any, formula: str, **settings: Any) -> Result:
    """Fit `formula` to a file or a pandas data frame, with any settings of an analysis.

    `predict` may be a data frame too. Bad input raises `leastwise.InputError`.
    """
    sources = {"data": data, "predict": settings.pop("predict", None)}
    for key, source in sources.items():
        if not isinstance(source, str | Path | pd.DataFrame) and (key == "data" or source is not None):
            raise InputError(f"`{key}` must be a path or a pandas data frame, not {type(source).__name__}.")
        if source is not None:
            settings[key] = str(source) if isinstance(source, str | Path) else key
    analysis = Analysis.of(checked_analysis(settings | {"formula": formula}, "the call"))
    cores = CORES.set(os.cpu_count() or 1)
    try:
        with threadpool_limits(1):
            return computed(data, sources["predict"], analysis)
    finally:
        CORES.reset(cores)


def computed(data: Any, to_predict: Any, analysis: Analysis) -> Result:
    model = load_model(data, analysis)
    fitted = Fitted(model.system, fit_ols(model.system, analysis), analysis)
    training = train_neuron(model.system, analysis.descent)
    parts, predictions = [diagnose(fitted)], None
    if analysis.compare:
        parts.append(compare_rivals(data, analysis, model, fitted.fit))
    if to_predict is not None:
        table, part = predict(to_predict, fitted)
        parts, predictions = [*parts, part], table.to_pandas()
    summary, _ = summarise(model, fitted, direct_routes(model.system), training, parts)
    coefficients, descent = (
        pd.DataFrame(rows, columns=header)
        for header, *rows in (coefficient_rows(summary), tables.descent_rows(model.system, training.main.run))
    )
    return Result(
        summary,
        coefficients,
        tables.residual_table(model.system, fitted.fit).to_pandas(),
        descent,
        predictions,
    )
