"""The same results in a notebook, with no files written."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from leastwise.answers.residuals import residual_table
from leastwise.configuration import Settings, checked_analysis
from leastwise.errors import InputError
from leastwise.parallel import CORES
from leastwise.pipeline import catalogue
from leastwise.pipeline.steps import summarise  # noqa: F401  It loads the libraries that are limited below.
from leastwise.report.spreadsheets import coefficient_rows
from leastwise.report.words import plain_answer
from leastwise.results.summary import Source
from leastwise.settings import Wording, group_of
from leastwise.wording.names import Names


@dataclass(frozen=True, repr=False)
class Result:
    """`summary` is what summary.json holds, and the data frames are the tables saved beside it."""

    summary: dict[str, Any]
    coefficients: pd.DataFrame
    residuals: pd.DataFrame
    descent: pd.DataFrame
    predictions: pd.DataFrame | None
    names: Names = field(compare=False)

    def __repr__(self) -> str:
        return plain_answer(self.names)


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
    own = checked_analysis(settings | {"formula": formula}, "the call")
    own |= {key: source for key, source in sources.items() if isinstance(source, pd.DataFrame)}
    made: dict[str, Any] = {
        "Source": Source(Path(data).name if isinstance(data, str | Path) else "the data frame", None)
    }
    cores = CORES.set(os.cpu_count() or 1)
    try:
        with threadpool_limits(1):
            compute(catalogue.summarise, own, made)
    finally:
        CORES.reset(cores)
    coefficients, descent = (
        pd.DataFrame(rows, columns=header)
        for header, *rows in (coefficient_rows(made["Summary"]), made["Training"].recorded_steps())
    )
    predictions = made["Predicted"].table.to_pandas() if "Predicted" in made else None
    residuals, names = residual_table(made["Fit"]).to_pandas(), Names(made["Summary"], group_of(Wording, own))
    return Result(asdict(made["Summary"]), coefficients, residuals, descent, predictions, names)


def compute(step: catalogue.Step, own: Settings, made: dict[str, Any]) -> None:
    """Enter its result in `made`, after those that it needs."""
    for kind, earlier in step.needs.items():
        if kind not in made and earlier.is_wanted(own):
            compute(earlier, own, made)
    made[step.types[-1]] = step.call(own, made)
