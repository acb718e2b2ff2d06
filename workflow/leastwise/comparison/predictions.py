"""Predictions for new rows, each flagged where the fit has nothing to go on."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from leastwise.arrays import Array, Json
from leastwise.dataset.convert import Use
from leastwise.dataset.notes import worded
from leastwise.dataset.reading import open_source, read_table
from leastwise.dataset.table import Table
from leastwise.design.factors import Category
from leastwise.design.matrix import Design
from leastwise.diagnostics.fitted import Fitted
from leastwise.errors import InputError, counted, listing
from leastwise.settings import Analysis

ROWS_IN_SUMMARY = 20


def rows_to_predict(data: Any, analysis: Analysis, design: Design, notes: list[str]) -> Table:
    read = replace(analysis.read, totals="keep")
    if analysis.predict != analysis.data:  # Where the table stands is a fact about one file.
        read = replace(read, sheet=None, header_row=None, first_data_row=None, separator=None)
    uses = design.formula.predictor_uses
    source = open_source(data, uses, read)
    if (weights := design.roles.weights) and source.header.has(weights):
        uses.setdefault(weights, Use(natural=True))
    elif weights:
        notes.append(
            f"The rows to predict have no {weights}, so their ranges are for a row of average weight."
        )
    if not uses:
        raise InputError(
            "The formula has no predictor, so every prediction is the intercept.", "Remove `predict`."
        )
    spelt = {name: source.header.resolve(name) for name in uses}
    like = {spelt[name]: replace(use, like=design.table.columns[name]) for name, use in uses.items()}
    reading = read_table(source, like, read)
    everything = np.ones(len(reading.table), bool)
    reading.refuse_doubts(everything, like)
    notes += [f"Rows to predict: {note}" for note in worded(reading.notes, everything)]
    return replace(
        reading.table, columns={name: replace(reading.table.columns[spelt[name]], name=name) for name in uses}
    )


def obstacles(fitted: Design, new: Design, notes: list[str]) -> dict[str, Array]:
    """The reasons for no prediction, and the rows that each applies to."""
    found = {f"empty cell in {name}": new.table.columns[name].gaps for name in fitted.formula.predictor_uses}
    for factor, values in new.values.items():
        if isinstance(values, Category):
            unseen = (values.codes < 0) & ~np.any(
                [new.table.columns[name].gaps for name in factor.uses], axis=0
            )
            found[f"unseen level in {factor.label}"] = unseen
            if unseen.any():
                levels = new.table.columns[next(iter(factor.uses))].take(unseen).categories()[1]
                notes.append(
                    f"There is no prediction for {counted(int(unseen.sum()), 'row')} with a level of "
                    f"{factor.label} "
                    f"that the fit never saw: {listing(levels)}."
                )
    return found


def outside_ranges(fitted: Design, new: Design) -> dict[str, Array]:
    found = {}
    for name, use in fitted.formula.predictor_uses.items():
        old, values = fitted.table.columns[name], new.table.columns[name].values
        if use.natural and old.kind != "labels" and old.values is not None and values is not None:
            found[f"extrapolation in {name}"] = (values < old.values.min()) | (values > old.values.max())
    return found


def aliased_recipe(fitted: Fitted) -> Array:
    """How the fitted rows make each aliased column out of Q. A new row may not follow suit."""
    system, design, aliased = fitted.system, fitted.design, list(fitted.system.aliased)

    def crossed(rows: slice) -> tuple[Array]:
        return (design.weighted(design.block(rows)[:, aliased], rows).T @ system.block(rows),)

    if not aliased:
        return np.empty((0, len(system.kept)))
    return np.asarray(design.total(crossed, "Predicting")[0] @ fitted.fit.solution.inverse)


def predict(data: Any, fitted: Fitted) -> tuple[Any, Json]:
    """The table of predictions, and its part of the summary."""
    system, fit, design = fitted.system, fitted.fit, fitted.design
    notes: list[str] = []
    new = design.on(rows_to_predict(data, fitted.analysis, design, notes))
    aliased, recipe = list(system.aliased), aliased_recipe(fitted)

    def work(rows: slice) -> Array:
        block = new.block(rows)
        left_out = block[:, aliased]
        with np.errstate(invalid="ignore", over="ignore"):
            scaled = system.scaled(block)
            basis = scaled @ fit.solution.inverse
            expected = basis @ recipe.T
            breaks = np.abs(left_out - expected) > 1e-6 * (
                np.abs(basis) @ np.abs(recipe.T) + np.abs(left_out)
            )
            return np.stack(
                [*fit.combination(scaled), np.einsum("ij,ij->i", basis, basis), breaks.any(axis=1)]
            )

    value, error, leverage, breaks = np.hstack(list(new.sweep(work, "Predicting")))
    flags = obstacles(design, new, notes)
    blocked = np.any(list(flags.values()), axis=0)
    flags["a term has no finite value"] = ~np.isfinite(value) & ~blocked
    flags["extrapolation to a combination that the data never had"] = (breaks > 0) & ~blocked
    value[np.any(list(flags.values()), axis=0)] = np.nan
    ranges = outside_ranges(design, new)
    roots = 1 if design.root_weights is None else design.root_weights
    is_far = leverage > (1 + 1e-6) * np.max(fit.sandwich.leverage / roots**2)
    ranges["extrapolation to an unusual combination"] = is_far & ~np.any([blocked, *ranges.values()], axis=0)
    beyond = np.any(list(ranges.values()), axis=0) & np.isfinite(value)

    weights = (
        new.table.columns[design.roles.weights].values if design.roles.weights in new.table.columns else None
    )
    noise = fit.solution.variance * (
        1 if weights is None else design.mean_weight / np.where(weights > 0, weights, np.nan)
    )
    value = system.response_shift + system.response_scale * value
    mean_half, half = (
        system.response_scale * fit.multiplier() * each for each in (error, np.sqrt(error**2 + noise))
    )
    numbers = {
        "prediction": value,
        "mean_low": value - mean_half,
        "mean_high": value + mean_half,
        "low": value - half,
        "high": value + half,
    }
    columns = {name: pa.array(each, from_pandas=True) for name, each in numbers.items()}
    table = pa.table({"row": new.table.rows, **columns, "note": row_notes(flags | ranges)})
    if beyond.any():
        notes.append(
            f"Of {counted(len(new), 'row')} to predict, {beyond.sum():,} went beyond the fitted data."
        )
    summary = {
        "rows": len(new),
        "extrapolated": beyond.sum(),
        "impossible": np.isnan(value).sum(),
        "first": table.slice(0, ROWS_IN_SUMMARY).to_pylist(),
    }
    return table, {"predictions": summary, "notes": notes}


def row_notes(flags: dict[str, Array]) -> Any:
    raised = {text: rows for text, rows in flags.items() if rows.any()}
    notes = np.full(len(next(iter(flags.values()))), "", object)
    for text, rows in raised.items():
        notes[rows] += "; " + text
    return pa.array([note[2:] for note in notes], pa.string())
