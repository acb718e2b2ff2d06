"""Predictions for new rows: their intervals, their flags, and their score against any actual values."""

import numpy as np
import pyarrow as pa

from leastwise.answers.flags import obstacles, outside_ranges, row_notes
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


def estimated(fit: Fit, new: Design) -> Array:
    """For each row: its leverage, whether the data fail to determine it, its mean, error and multiplier."""
    _ = fit.recipe  # Worked out before the blocks share the cores.

    def work(rows: slice) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):
            return np.stack([*fit.reach(new.block(rows)), fit.sums_of(new, rows), *fit.errors_of(new, rows)])

    return np.hstack([np.empty((5, 0)), *new.sweep(work, "Predicting")])


def intervals(
    fit: Fit, new: Design, value: Array, error: Array, multiplier: Array
) -> tuple[list[Array], list[str | None]]:
    """The five figures, and what the width of a new row's interval varies with."""
    design = fit.design
    if not design.family.is_linear:
        means = [design.family.mean(value + half) for half in (0, -multiplier * error, multiplier * error)]
        return [
            *means,
            *(np.full((2, len(value)), np.nan) if design.outcomes else count_range(fit, means[0], error)),
        ], []
    spread = spread_of(fit)
    weights = (
        new.table.columns[design.roles.weights].values if design.roles.weights in new.table.columns else None
    )
    share = 1 if weights is None else design.mean_weight / np.where(weights > 0, weights, np.nan)
    margin = spread.margins(new, value) if spread else multiplier * fit.typical_residual
    mean_half, half = multiplier * error, np.sqrt((multiplier * error) ** 2 + share * margin**2)
    along = (
        dict.fromkeys(each.factor.label if each.factor else None for each in spread.trends) if spread else []
    )
    return [value, value - mean_half, value + mean_half, value - half, value + half], list(along)


def predict_rows(rows: NewTable, fit: Fit) -> Predicted:
    design, notes, count = fit.design, list(rows.notes), len(rows.table)
    new = design.on(rows.table)
    leverage, breaks, value, error, multiplier = estimated(fit, new)
    if design.within and count:
        # The levels' own effects are estimates too.
        first, *others = (np.maximum(each, 0) for each in new.absorbed_places)
        error = np.sqrt(
            error**2 + fit.typical_residual**2 * design.within.absorber.leverage_of(first, others)
        )
        breaks += ~design.within.are_connected([first, *others])
    flags = obstacles(design, new, notes)
    blocked = np.any(list(flags.values()), axis=0)
    flags["a term has no finite value"] = ~np.isfinite(value) & ~blocked
    flags["extrapolation to a combination that the data never had"] = (breaks > 0) & ~blocked
    value[np.any(list(flags.values()), axis=0)] = np.nan

    ranges, roots = outside_ranges(design, new), np.sqrt(fit.system.design.weights)
    is_far = leverage > (1 + 1e-6) * np.max(fit.own_leverage / roots**2)
    ranges["extrapolation to an unusual combination"] = is_far & ~np.any([blocked, *ranges.values()], axis=0)
    beyond = np.any(list(ranges.values()), axis=0) & np.isfinite(value)
    if beyond.any():
        notes.append(f"Of {counted(count, 'row')} to predict, {beyond.sum():,} went beyond the fitted data.")
    flags["no interval, since the mean rests on one cluster"] = (
        np.isnan(error) & np.isfinite(value) & (fit.kind == "cr2")
    )

    figures, spread_along = intervals(fit, new, value, error, multiplier)
    columns, own, actual = dict(zip(FIGURES, figures, strict=True)), figures, actual_of(design, rows.table)
    undo = unlogging(fit)
    if undo:
        own, actual = [*map(undo.mean, figures[:3]), *map(undo.value, figures[3:])], undo.value(actual)
    history = undo.value(design.response) if undo else design.response
    response = undo.response if undo else design.formula.response
    negative = (own[0] < 0) & (history.min() >= 0)
    flags |= ranges | {f"negative, although {in_words([phrase_of(response)], {})} never is": negative}
    flagged = np.any(list(flags.values()), axis=0)

    arrays = {"row": new.table.rows} | {
        name: pa.array(each, from_pandas=True) for name, each in columns.items()
    }
    arrays["note"] = note = row_notes(flags, count)
    units = (
        zip(("in_units", "in_units_low", "in_units_high"), (own[0], *own[3:]), strict=True) if undo else ()
    )
    last = {name: pa.array(each, from_pandas=True) for name, each in units}
    for name, cells in rows.shown.items():
        arrays[f"{name} (input)" if name in arrays or name in last else name] = cells
    places = np.union1d(
        np.arange(min(FIRST_SHOWN, count)), np.flatnonzero(flagged)[:MOST_FLAGGED_SHOWN]
    ).astype(int)
    texts = [each.take(places).cast(pa.string()).fill_null("").to_pylist() for each in rows.shown.values()]
    shown = [
        PredictedRow(
            new.table.rows[place], list(cells), *(each[place] for each in own), note=note[place].as_py()
        )  # type: ignore[misc]
        for place, *cells in zip(places, *texts, strict=True)
    ]
    is_private = design.roles.is_private
    summary = Predictions(
        file=new.table.file,
        rows=count,
        flagged=int(flagged.sum()),
        extrapolated=int(beyond.sum()),
        impossible=int(np.isnan(value).sum()),
        negative=int(negative.sum()),
        response=response.label,
        is_logged=bool(undo),
        spread_along=spread_along,
        score=score(own, actual, FEWEST_PRIVATE if is_private else 1),
        columns=list(rows.shown),
        shown=[] if is_private else shown,
    )
    return Predicted(
        pa.table(arrays | last),
        summary,
        None if is_private else forecast(design, new, history, own, actual),
        notes,
    )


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
