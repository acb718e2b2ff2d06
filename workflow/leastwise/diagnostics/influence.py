"""Does one row decide a coefficient? Rows are named and refitted without, and never dropped."""

from dataclasses import replace

import numpy as np

from leastwise.arrays import Array, Json
from leastwise.diagnostics.finding import OUTLYING, Finding
from leastwise.diagnostics.fitted import Fitted

# How far leaving one row out moves a slope, in the classical errors of the fit without it (DFBETAS).
THRESHOLD = 1.0
MOST_NAMED = 5
FEWEST_SPARE_ROWS = 3
LARGEST_SHOWN = 1e6


def largest(values: Array, count: int) -> Array:
    """The places of the largest values, the largest first. NaN counts as smallest."""
    values = np.nan_to_num(values, nan=-np.inf)
    top = np.argpartition(values, -count)[-count:] if count < len(values) else np.arange(len(values))
    return top[np.lexsort((top, -values[top]))]


def shifts(fitted: Fitted) -> Array:
    return np.asarray(np.minimum(fitted.fit.sandwich.shift / fitted.fit.spread_without, LARGEST_SHOWN))


def culprits(fitted: Fitted) -> Array:
    """The rows past the threshold, worst first, and with them any gross outlier that pulls half as hard."""
    sizes = np.where(fitted.fit.alone, np.inf, shifts(fitted))
    top = largest(sizes, MOST_NAMED)
    is_past = sizes[top] > THRESHOLD
    is_outlier = (sizes[top] > THRESHOLD / 2) & (np.abs(fitted.fit.studentized[top]) > OUTLYING)
    return np.asarray(top[is_past | (is_outlier & is_past.any())])


def measure(fitted: Fitted) -> Finding:
    fit, rows = fitted.fit, fitted.design.table.rows
    if finding := fitted.unchecked(THRESHOLD, FEWEST_SPARE_ROWS):
        return finding
    sizes = shifts(fitted)
    worst = int(np.nanargmax(sizes))
    details = {
        "row": rows[worst],
        "rows": np.sort(rows[culprits(fitted)]),
        "count": int(np.sum(fit.alone | (sizes > THRESHOLD))),
        "alone": np.sort(rows[fit.alone])[:MOST_NAMED],
    }
    if sizes[worst] > THRESHOLD:
        return Finding("attention", THRESHOLD, sizes[worst], "moves", details)
    if fit.alone.any():
        return Finding("attention", THRESHOLD, None, "alone", details)
    return Finding("ok", THRESHOLD, sizes[worst], "steady", details)


def check(fitted: Fitted, curved: list[str]) -> Finding:
    """`curved` is the formula that mends a curve, if any: a missed curve makes its ends influential."""
    finding = measure(fitted)
    if finding.status != "attention":
        return finding
    named = culprits(fitted)
    effect = effect_without(fitted, named)
    # Rows that pull in opposite directions hide each other when they are left out together.
    if len(named) > 1 and finding.reason == "moves" and movement(effect) < THRESHOLD:
        worst = effect_without(fitted, named[:1])
        effect = worst if movement(worst) > 2 * movement(effect) else effect
    remedy = None
    if finding.reason == "moves":
        remedy = fitted.cure(
            [*curved, *fitted.logged_formulas(fitted.design.formula.predictor_uses)], measure
        )
    return replace(finding, effect=effect, remedy=remedy)


def effect_without(fitted: Fitted, places: Array) -> Json | None:
    other = fitted.without(places)
    return fitted.changes(other) | {"rows": np.sort(fitted.design.table.rows[places])} if other else None


def movement(effect: Json | None) -> float:
    return float(effect["largest"]["move"]) if effect and effect["largest"] else 0.0


def influential_rows(fitted: Fitted, count: int = 10) -> list[Json]:
    """By Cook's distance. Rows of leverage one have none, and a note names them."""
    fit = fitted.fit
    return [
        {
            "row": fitted.design.table.rows[place],
            "cooks_distance": fit.cooks_distance[place],
            "leverage": fit.sandwich.leverage[place],
            "studentized": fit.studentized[place],
        }
        for place in largest(fit.cooks_distance, count)
        if np.isfinite(fit.cooks_distance[place])
    ]
