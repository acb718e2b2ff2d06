"""The same steps in a notebook. No file is written but by `Result.report`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from leastwise.answers.residuals import residual_table
from leastwise.configuration import Settings, checked_analysis
from leastwise.design.groups import divided
from leastwise.errors import InputError, quoted
from leastwise.parallel import CORES
from leastwise.pipeline import catalogue, files
from leastwise.pipeline.steps import summarise  # noqa: F401  It loads the libraries that are limited below.
from leastwise.report.spreadsheets import coefficient_rows
from leastwise.report.words import notebook_answer, plain_answer
from leastwise.results.effects import Effect, Estimate
from leastwise.results.summary import Source
from leastwise.settings import Model, Rivals, Wording, group_of
from leastwise.wording.brand import project_brand
from leastwise.wording.names import Names

DOCUMENTS = {".html": catalogue.embed_figures, ".pdf": catalogue.render_pdf, ".docx": catalogue.render_docx}


@contextmanager
def all_cores() -> Iterator[None]:
    cores = CORES.set(os.cpu_count() or 1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        CORES.reset(cores)


def compute(step: catalogue.Step, own: Settings, made: dict[str, Any]) -> Any:
    """Its result, which is entered in `made` after those that it needs."""
    for kind, earlier in step.needs.items():
        if kind not in made and earlier.is_wanted(own):
            compute(earlier, own, made)
    made[step.types[-1]] = step.call(own, made)
    return made[step.types[-1]]


def indexed(table: Any, source: Any) -> pd.DataFrame:
    """With the index of the rows that it is about, if those came from a data frame."""
    frame = table.to_pandas()
    return frame.set_axis(source.index[frame["row"] - 1]) if isinstance(source, pd.DataFrame) else frame


class Result:
    """`summary` is what summary.json holds, and the data frames are the tables saved beside it."""

    def __init__(self, own: Settings) -> None:
        data = own["data"]
        self._own = own
        self._made: dict[str, Any] = {
            "Source": Source(Path(data).name if isinstance(data, str) else "the data frame", None)
        }
        self.names = Names(self._computed(catalogue.summarise), group_of(Wording, own))
        self.summary: dict[str, Any] = asdict(self.names.summary)

    def _computed(self, step: catalogue.Step) -> Any:
        with all_cores():
            return compute(step, self._own | {"formats": ["docx"]}, self._made)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        header, *rows = coefficient_rows(self.names.summary)
        return pd.DataFrame(rows, columns=header)

    @cached_property
    def descent(self) -> pd.DataFrame:
        header, *rows = self._made["Training"].recorded_steps()
        return pd.DataFrame(rows, columns=header)

    @cached_property
    def residuals(self) -> pd.DataFrame:
        return indexed(residual_table(self._made["Fit"]), self._own["data"])

    @cached_property
    def predictions(self) -> pd.DataFrame | None:
        return (
            indexed(self._made["Predicted"].table, self._own["predict"]["data"])
            if "predict" in self._own
            else None
        )

    @cached_property
    def effects(self) -> pd.DataFrame:
        figures = [each.name for each in fields(Estimate)]
        about = [each.name for each in fields(Effect) if each.name not in figures]
        return pd.DataFrame(self.summary["effects"], columns=about + figures)

    @cached_property
    def covariance(self) -> pd.DataFrame:
        """Of the coefficients, with the chosen errors."""
        fit = self._made["Fit"]
        return pd.DataFrame(fit.coefficient_covariance(), fit.system.names, fit.system.names)

    def predict(self, rows: Any, **settings: Any) -> pd.DataFrame:
        """For a data frame or a file. The settings are `keep` and `sheet`."""
        given = checked(
            {"data": self._own["data"], "formula": self._own["formula"], "predict": settings | {"data": rows}}
        )
        with all_cores():
            return indexed(
                catalogue.predict.call(self._own | {"predict": given["predict"]}, self._made).table, rows
            )

    def plot(self, name: str) -> Any:
        """A matplotlib figure, named as its file is ("residuals") or by a predictor."""
        from leastwise.figures.gallery import one_figure

        plots = self._made.get("Plots") or self._computed(catalogue.choose_points)
        return one_figure(name, self.names.summary, plots, self.names, project_brand())

    def report(self, path: str | Path) -> Path:
        """Write the page, the PDF or the Word file, as the suffix says."""
        target = Path(path).expanduser()
        if (step := DOCUMENTS.get(target.suffix.lower())) is None:
            raise InputError(
                f"{quoted(target.name)} names no kind of report.", "End it in .html, .pdf or .docx."
            )
        content = self._computed(step).content
        with files.replacing(target) as partial:
            partial.write_bytes(content)
        return target

    def __repr__(self) -> str:
        return plain_answer(self.names)

    def _repr_html_(self) -> str:
        return notebook_answer(self.names)


def checked(settings: dict[str, Any]) -> Settings:
    """The schema knows only paths, so a name stands in for each data frame meanwhile."""
    predict = settings.get("predict")
    if predict is not None and not isinstance(predict, dict):
        predict = {"data": predict}
    sources = {"data": settings["data"]} | ({"predict": predict.get("data")} if predict else {})
    for key, source in sources.items():
        if not isinstance(source, str | Path | pd.DataFrame):
            raise InputError(f"`{key}` must be a path or a pandas data frame, not {type(source).__name__}.")
    stand_ins = {"data": "data", "predict": predict and predict | {"data": "predict"}}
    own = checked_analysis(settings | stand_ins, "the call")
    for key, source in sources.items():
        # A copy costs nothing until the caller changes the frame.
        (own if key == "data" else own[key])["data"] = (
            source.copy(deep=False) if isinstance(source, pd.DataFrame) else str(source)
        )
    return own


def fit(data: Any, formula: str, **settings: Any) -> Any:
    """Fit `formula` to a file or a pandas data frame, with any settings of an analysis.

    Gives a `Result` or, with `by`, a dictionary of them by level. Bad input raises `leastwise.InputError`.
    """
    own = checked(settings | {"data": data, "formula": formula})
    if "by" not in own:
        return Result(own)
    with all_cores():
        groups = list(divided(group_of(Model, own), group_of(Rivals, own).compare).groups())
    results = {}
    for group in groups:
        try:
            results[group.level] = Result(own | {"group": group})
        except InputError as error:
            raise InputError(
                f"Where {own['by']} is {quoted(group.level)}: {error.problem}", error.advice
            ) from None
    return results
