"""Predictions for new rows, each flagged where the fit has nothing to go on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from leastwise.arrays import Array
from leastwise.dataset.convert import Use
from leastwise.dataset.notes import worded
from leastwise.dataset.reading import open_source, read_table
from leastwise.dataset.table import Table
from leastwise.design.factors import Category
from leastwise.design.matrix import Design
from leastwise.errors import InputError, counted, listing
from leastwise.estimate.fit import Fit
from leastwise.results.summary import PredictedRow, Predictions
from leastwise.settings import Model

ROWS_IN_SUMMARY = 20


@dataclass(frozen=True)
class Predicted:
    # A pyarrow table, with a row for each row to predict.
    table: Any
    summary: Predictions
    notes: list[str]


def rows_to_predict(data: Any, model: Model, design: Design, notes: list[str]) -> Table:
    read = replace(model.read, totals="keep")
    if not (isinstance(data, str) and isinstance(model.data, str) and data == model.data):
        # Where the table stands is a fact about one file.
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


def predict_rows(data: Any, model: Model, fit: Fit) -> Predicted:
    design, _ = fit.design, fit.recipe  # Worked out before the blocks share the cores.
    notes: list[str] = []
    new = design.on(rows_to_predict(data, model, design, notes))

    def work(rows: slice) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):
            return np.stack([*fit.reach(new.block(rows)), *fit.predicted(new.block(rows))])

    leverage, breaks, value, error, multiplier = np.hstack(list(new.sweep(work, "Predicting")))
    flags = obstacles(design, new, notes)
    blocked = np.any(list(flags.values()), axis=0)
    flags["a term has no finite value"] = ~np.isfinite(value) & ~blocked
    flags["extrapolation to a combination that the data never had"] = (breaks > 0) & ~blocked
    value[np.any(list(flags.values()), axis=0)] = np.nan
    ranges = outside_ranges(design, new)
    roots = 1 if design.root_weights is None else design.root_weights
    is_far = leverage > (1 + 1e-6) * np.max(fit.leverage / roots**2)
    ranges["extrapolation to an unusual combination"] = is_far & ~np.any([blocked, *ranges.values()], axis=0)
    beyond = np.any(list(ranges.values()), axis=0) & np.isfinite(value)

    weights = (
        new.table.columns[design.roles.weights].values if design.roles.weights in new.table.columns else None
    )
    share = 1 if weights is None else design.mean_weight / np.where(weights > 0, weights, np.nan)
    mean_half, half = (
        multiplier * each for each in (error, np.sqrt(error**2 + share * fit.typical_residual**2))
    )
    numbers = {
        "prediction": value,
        "mean_low": value - mean_half,
        "mean_high": value + mean_half,
        "low": value - half,
        "high": value + half,
    }
    flags["no interval, since the mean rests on one cluster"] = (
        np.isnan(error) & np.isfinite(value) & (fit.kind == "cr2")
    )
    columns = {name: pa.array(each, from_pandas=True) for name, each in numbers.items()}
    table = pa.table({"row": new.table.rows, **columns, "note": row_notes(flags | ranges)})
    if beyond.any():
        notes.append(
            f"Of {counted(len(new), 'row')} to predict, {beyond.sum():,} went beyond the fitted data."
        )
    first = [PredictedRow(**row) for row in table.slice(0, ROWS_IN_SUMMARY).to_pylist()]
    counts = int(beyond.sum()), int(np.isnan(value).sum())
    return Predicted(table, Predictions(new.table.file, len(new), *counts, first), notes)


def row_notes(flags: dict[str, Array]) -> Any:
    raised = {text: rows for text, rows in flags.items() if rows.any()}
    notes = np.full(len(next(iter(flags.values()))), "", object)
    for text, rows in raised.items():
        notes[rows] += "; " + text
    return pa.array([note[2:] for note in notes], pa.string())
