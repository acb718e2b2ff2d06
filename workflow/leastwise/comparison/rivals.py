"""Rival formulas beside the main one, on the rows that all of them can use."""

from typing import Any

import numpy as np

from leastwise.arrays import Json
from leastwise.design.formula import parse_formula
from leastwise.design.matrix import Design
from leastwise.design.model import Model
from leastwise.design.sample import further_columns
from leastwise.design.system import System, factorise
from leastwise.errors import InputError, counted, quoted
from leastwise.ols.fit import Fit, fit_ols
from leastwise.ols.quality import quality
from leastwise.settings import Analysis

# To count, leave-one-out errors must differ by so many standard errors, and by this share.
CLEAR_ERRORS, MATERIAL_SHARE = 2, 0.01


def compare_rivals(data: Any, analysis: Analysis, model: Model, main_fit: Fit) -> Json:
    sample, formulas = model.sample, {"main": model.sample.formula}
    name = "main"
    try:
        for name, text in analysis.compare.items():
            formulas[name] = parse_formula(text, sample.header, sample.roles.columns)
        name = ", ".join(analysis.compare)
        table = further_columns(data, analysis, sample, list(formulas.values()))
        complete = ~np.any([column.gaps for column in table.columns.values()], axis=0)
        if not complete.any():
            raise InputError(f"No row of {table.file} has every column that the formulas use.")
        table = table if complete.all() else table.take(complete)
        entries: list[Json] = []
        for name, formula in formulas.items():
            system, fit = model.system, main_fit
            if name != "main" or not complete.all():
                system = factorise(Design.of(formula, table, sample.roles))
                fit = fit_ols(system, analysis)
            if name == "main":
                main = system, fit
            entries.append({"name": name, "formula": formula.spelt()} | entry(system, fit, *main))
    except InputError as error:
        raise InputError(f"In `compare`, {quoted(name)}: {error.problem}", error.advice) from None
    lost = len(sample.table) - len(table)
    note = (
        f"The comparison leaves out {counted(lost, 'row')} that a rival formula cannot use. The main "
        "fit keeps them."
    )
    return {"comparisons": entries, "notes": [note] if lost else []}


def entry(system: System, fit: Fit, main_system: System, main_fit: Fit) -> Json:
    figures = quality(system, fit)
    comparable = np.array_equal(system.design.response, main_system.design.response)
    verdict, change = "other_response", None
    if comparable:
        own, main = (
            each.held_out * of.response_scale for each, of in ((fit, system), (main_fit, main_system))
        )
        usable = np.isfinite(own) & np.isfinite(main)
        verdict = "unknown"
        if usable.sum() > 2 and main[usable].any():
            gaps = own[usable] ** 2 - main[usable] ** 2
            change = np.sqrt(np.sum(own[usable] ** 2) / np.sum(main[usable] ** 2)) - 1
            is_clear = abs(gaps.mean()) > CLEAR_ERRORS * gaps.std(ddof=1) / np.sqrt(len(gaps))
            verdict = (
                "same"
                if abs(change) < MATERIAL_SHARE
                else "unclear"
                if not is_clear
                else "better"
                if change < 0
                else "worse"
            )
    return {
        "rows": len(system),
        "adj_r_squared": figures["adj_r_squared"],
        "aic": figures["aic"] if comparable else None,
        "loo_rmse": figures["loo_rmse"],
        "loo_change": change,
        "verdict": verdict,
        "coefficients": {
            name: {"estimate": estimate, "std_error": error}
            for name, estimate, error in zip(system.names, fit.estimate, fit.error, strict=True)
        },
    }
