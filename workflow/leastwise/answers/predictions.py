"""Predictions for new rows: their intervals, their flags, and their score against any actual values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from leastwise.answers.flags import Flags, obstacles, outside_ranges, row_notes
from leastwise.answers.scale import unlogging
from leastwise.answers.spread import count_range, spread_of
from leastwise.arrays import Array
from leastwise.dataset.table import Table
from leastwise.design.matrix import Design
from leastwise.design.new_rows import NewTable
from leastwise.design.response import coded
from leastwise.design.spellings import phrase_of
from leastwise.errors import counted
from leastwise.estimate.fit import Fit
from leastwise.formula.evaluate import Evaluator
from leastwise.results.names import in_words
from leastwise.results.plots import Forecast
from leastwise.results.predicted import Predicted
from leastwise.results.summary import FEWEST_PRIVATE, PredictedRow, Predictions, Score

FIRST_SHOWN, MOST_FLAGGED_SHOWN, MOST_DRAWN = 20, 1000, 300
FIGURES = ("prediction", "mean_low", "mean_high", "low", "high")
IN_UNITS = ("in_units", "in_units_low", "in_units_high")


@dataclass(frozen=True)
class Means:
    """Each new row's sum, with its error and the half-width of its interval in such errors."""

    value: Array
    error: Array
    multiplier: Array
    leverage: Array
    is_undetermined: Array


def means_of(fit: Fit, new: Design) -> Means:
    _ = fit.recipe  # Worked out before the blocks share the cores.

    def work(rows: slice) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):
            return np.stack([fit.sums_of(new, rows), *fit.errors_of(new, rows), *fit.reach(new.block(rows))])

    value, error, multiplier, leverage, breaks = np.hstack([np.empty((5, 0)), *new.sweep(work, "Predicting")])
    is_undetermined = breaks > 0
    if (within := fit.design.within) and len(new):
        # The levels' own effects are estimates too.
        first, *others = (np.maximum(each, 0) for each in new.absorbed_places)
        error = np.sqrt(error**2 + fit.typical_residual**2 * within.absorber.leverage_of(first, others))
        is_undetermined |= ~within.are_connected([first, *others])
    return Means(value, error, multiplier, leverage, is_undetermined)


def intervals(fit: Fit, new: Design, means: Means) -> tuple[list[Array], list[str | None]]:
    """The five figures, and what the width of a new row's interval varies with."""
    design, value, mean_half = fit.design, means.value, means.multiplier * means.error
    if not design.family.is_linear:
        mean, *bounds = (design.family.mean(value + half) for half in (0, -mean_half, mean_half))
        ends = np.full((2, len(value)), np.nan) if design.outcomes else count_range(fit, mean, means.error)
        return [mean, *bounds, *ends], []
    spread, column = spread_of(fit), new.table.columns.get(design.roles.weights or "")
    weights = column.values if column else None
    share = 1 if weights is None else design.mean_weight / np.where(weights > 0, weights, np.nan)
    margin = spread.margins(new, value) if spread else means.multiplier * fit.typical_residual
    half = np.sqrt(mean_half**2 + share * margin**2)
    trends = spread.trends if spread else []
    along = dict.fromkeys(each.factor.label if each.factor else None for each in trends)
    return [value, value - mean_half, value + mean_half, value - half, value + half], list(along)


def any_of(flags: Flags) -> Array:
    return np.asarray(np.any(list(flags.values()), axis=0))


def extrapolations(fit: Fit, new: Design, means: Means, blocked: Array) -> Flags:
    ranges = outside_ranges(fit.design, new)
    is_far = means.leverage > (1 + 1e-6) * np.max(fit.own_leverage / fit.system.design.weights)
    return ranges | {"extrapolation to an unusual combination": is_far & ~blocked & ~any_of(ranges)}


def as_table(rows: NewTable, figures: list[Array], notes: Any, in_units: list[Array] | None) -> Any:
    def arrays(names: Sequence[str], columns: Sequence[Array]) -> dict[str, Any]:
        return {name: pa.array(each, from_pandas=True) for name, each in zip(names, columns, strict=True)}

    first = {"row": rows.table.rows} | arrays(FIGURES, figures) | {"note": notes}
    last = arrays(IN_UNITS, [in_units[0], *in_units[3:]]) if in_units else {}
    inputs = {f"{name} (input)" if name in first | last else name: each for name, each in rows.shown.items()}
    return pa.table(first | inputs | last)


def as_texts(cells: Any) -> list[str]:
    """Fractions are cut to seven digits. The download has them all."""
    if pa.types.is_floating(cells.type):
        values = cells.to_numpy(zero_copy_only=False)
        cells = pa.array(
            [each.round() if abs(each) >= 1e6 else float(f"{each:.7g}") for each in values], from_pandas=True
        )
    return list(cells.cast(pa.string()).fill_null("").to_pylist())


def shown_rows(rows: NewTable, figures: list[Array], notes: Any, flagged: Array) -> list[PredictedRow]:
    first = np.arange(min(FIRST_SHOWN, len(flagged)))
    places = np.union1d(first, np.flatnonzero(flagged)[:MOST_FLAGGED_SHOWN]).astype(int)
    texts = [as_texts(each.take(places)) for each in rows.shown.values()]
    shown = []
    for place, *cells in zip(places, *texts, strict=True):
        own = {name: each[place] for name, each in zip(FIGURES, figures, strict=True)}
        shown.append(PredictedRow(rows.table.rows[place], list(cells), **own, note=notes[place].as_py()))
    return shown


def predict_rows(rows: NewTable, fit: Fit) -> Predicted:
    design, notes, count = fit.design, list(rows.notes), len(rows.table)
    new = design.on(rows.table)
    means, flags = means_of(fit, new), obstacles(design, new, notes)
    blocked = any_of(flags)
    flags["a term has no finite value"] = ~np.isfinite(means.value) & ~blocked
    flags["extrapolation to a combination that the data never had"] = means.is_undetermined & ~blocked
    means = replace(means, value=np.where(any_of(flags), np.nan, means.value))
    is_known, ranges = np.isfinite(means.value), extrapolations(fit, new, means, blocked)
    if beyond := int(np.sum(any_of(ranges) & is_known)):
        notes.append(f"Of {counted(count, 'row')} to predict, {beyond:,} went beyond the fitted data.")
    has_no_error = np.isnan(means.error) & is_known & (fit.kind == "cr2")
    flags["no interval, since the mean rests on one cluster"] = has_no_error

    figures, spread_along = intervals(fit, new, means)
    own, actual = figures, actual_of(design, rows.table)
    response, history = design.formula.response, design.response
    if undo := unlogging(fit):
        own = [*map(undo.mean, figures[:3]), *map(undo.value, figures[3:])]
        response, history, actual = undo.response, undo.value(history), undo.value(actual)
    negative = (own[0] < 0) & (history.min() >= 0)
    flags |= ranges | {f"negative, although {in_words([phrase_of(response)], {})} never is": negative}

    flagged, texts, is_private = any_of(flags), row_notes(flags, count), design.roles.is_private
    summary = Predictions(
        file=new.table.file,
        rows=count,
        flagged=int(flagged.sum()),
        extrapolated=beyond,
        impossible=int(np.sum(~is_known)),
        negative=int(negative.sum()),
        response=response.label,
        is_logged=bool(undo),
        spread_along=spread_along,
        score=score(own, actual, FEWEST_PRIVATE if is_private else 1),
        columns=list(rows.shown),
        shown=[] if is_private else shown_rows(rows, own, texts, flagged),
    )
    drawn = None if is_private else forecast(design, new, history, own, actual)
    return Predicted(as_table(rows, figures, texts, own if undo else None), summary, drawn, notes)


def actual_of(design: Design, table: Table) -> Array:
    if design.formula.response.uses.keys() <= table.columns.keys():
        return coded(design.formula, Evaluator(table, design.learned), design.outcomes)
    return np.full(len(table), np.nan)


def score(figures: list[Array], actual: Array, fewest: int) -> Score | None:
    known = np.isfinite(figures[0]) & np.isfinite(actual)
    if known.sum() < fewest:
        return None
    prediction, _, _, low, high, actual = (each[known] for each in (*figures, actual))
    has_range = np.isfinite(low)
    covered = (
        np.mean(((low <= actual) & (actual <= high))[has_range]) if has_range.sum() >= fewest else np.nan
    )
    return Score(
        len(actual), np.sqrt(np.mean((prediction - actual) ** 2)), np.mean(prediction - actual), covered
    )


def forecast(
    design: Design, new: Design, history: Array, figures: list[Array], actual: Array
) -> Forecast | None:
    """The last of the history, and an even sample of the predictions."""
    time = design.roles.time or ""
    if time not in new.table.columns:
        return None
    past, times = design.table.columns[time].values, new.table.columns[time].values
    if past is None or times is None or not len(known := np.flatnonzero(np.isfinite(times + figures[0]))):
        return None
    known = known[np.lexsort((figures[0][known], times[known]))][:: len(known) // MOST_DRAWN + 1]
    is_series = bool(np.all(np.diff(past) > 0))
    drawn = slice(-MOST_DRAWN, None) if is_series else slice(None, None, len(past) // MOST_DRAWN + 1)
    prediction, low, high = (figures[place][known] for place in (0, 3, 4))
    return Forecast(time, (past[drawn], history[drawn]), times[known], prediction, low, high, actual[known])
