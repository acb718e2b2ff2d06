"""Rival formulas beside the main one, on the rows that all of them can use."""

from dataclasses import dataclass

import numpy as np

from leastwise.design.matrix import Design
from leastwise.design.sample import Sample, further_columns
from leastwise.design.spellings import spellings_of
from leastwise.errors import InputError, counted, quoted
from leastwise.estimate.fit import Fit, fit_system
from leastwise.estimate.quality import quality
from leastwise.estimate.system import factorise
from leastwise.formula.terms import parse_formula
from leastwise.results.names import Spelling
from leastwise.results.summary import Rival, RivalTerm
from leastwise.settings import Model

# To count, leave-one-out errors must differ by so many standard errors, and by this share.
CLEAR_ERRORS, MATERIAL_SHARE = 2, 0.01


@dataclass(frozen=True)
class Comparison:
    rivals: list[Rival]
    spellings: dict[str, Spelling]
    notes: list[str]


def compare_rivals(texts: dict[str, str], model: Model, sample: Sample, main_fit: Fit) -> Comparison:
    formulas, name = {"main": sample.formula}, "main"
    rivals, spellings = [], dict[str, Spelling]()
    try:
        for name, text in texts.items():
            formulas[name] = parse_formula(text, sample.header, sample.roles.columns)
        name = ", ".join(texts)
        table = further_columns(model, sample, list(formulas.values()))
        complete = ~np.any([column.gaps for column in table.columns.values()], axis=0)
        if not complete.any():
            raise InputError(f"No row of {table.file} has every column that the formulas use.")
        table = table if complete.all() else table.take(complete)
        for name, formula in formulas.items():
            fit = main_fit
            if name != "main" or not complete.all():
                fit = fit_system(factorise(Design.of(formula, table, sample.roles)), main_fit.inference)
            if name == "main":
                main = fit
            rivals.append(rival(name, fit, main))
            spellings |= spellings_of(fit.design)
    except InputError as error:
        raise InputError(f"In `compare`, {quoted(name)}: {error.problem}", error.advice) from None
    lost = len(sample.table) - len(table)
    note = (
        f"The comparison leaves out {counted(lost, 'row')} that a rival formula cannot use. The main "
        "fit keeps them."
    )
    return Comparison(rivals, spellings, [note] if lost else [])


def ranking(fit: Fit, main_fit: Fit) -> tuple[str, float | None]:
    """The verdict, and the share by which the leave-one-out error differs from the main formula's."""
    if not np.array_equal(fit.design.response, main_fit.design.response):
        return "other_response", None
    usable = np.isfinite(fit.held_out) & np.isfinite(main_fit.held_out)
    own, main = fit.held_out[usable] ** 2, main_fit.held_out[usable] ** 2
    if len(own) < 3 or not main.any():
        return "unknown", None
    gaps, change = own - main, float(np.sqrt(own.sum() / main.sum()) - 1)
    if abs(change) < MATERIAL_SHARE:
        return "same", change
    if abs(gaps.mean()) <= CLEAR_ERRORS * gaps.std(ddof=1) / np.sqrt(len(gaps)):
        return "unclear", change
    return "better" if change < 0 else "worse", change


def rival(name: str, fit: Fit, main_fit: Fit) -> Rival:
    figures, (verdict, change) = quality(fit), ranking(fit, main_fit)
    return Rival(
        name=name,
        formula=fit.design.formula.spelt(),
        rows=len(fit.system),
        adj_r_squared=figures.adj_r_squared,
        aic=None if verdict == "other_response" else figures.aic,
        loo_rmse=figures.loo_rmse,
        loo_change=change,
        verdict=verdict,
        coefficients=dict(zip(fit.system.names, map(RivalTerm, fit.estimate, fit.error), strict=True)),
    )
