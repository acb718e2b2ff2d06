"""Does one row decide a coefficient? Rows are named and refitted without, and never dropped."""

from dataclasses import replace

import numpy as np

from leastwise.arrays import Array
from leastwise.checks.evidence import OUTLYING, unchecked
from leastwise.checks.refits import changes, cure, logged_formulas
from leastwise.estimate.fit import Fit
from leastwise.results.checks import (
    Finding,
    InfluentialRow,
    Pull,
    Refit,
)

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


def shifts(fit: Fit) -> Array:
    return np.asarray(np.minimum(fit.sandwich.shift / fit.spread_without, LARGEST_SHOWN))


def culprits(fit: Fit) -> Array:
    """The rows past the threshold, worst first, and with them any gross outlier that pulls half as hard."""
    sizes = np.where(fit.alone, np.inf, shifts(fit))
    top = largest(sizes, MOST_NAMED)
    is_past = sizes[top] > THRESHOLD
    is_outlier = (sizes[top] > THRESHOLD / 2) & (np.abs(fit.studentized[top]) > OUTLYING)
    return np.asarray(top[is_past | (is_outlier & is_past.any())])


def measure(fit: Fit) -> Finding:
    rows = fit.design.table.rows
    if finding := unchecked(fit, THRESHOLD, FEWEST_SPARE_ROWS):
        return finding
    sizes = shifts(fit)
    worst = int(np.nanargmax(sizes))
    details = Pull(
        rows[worst], int(np.sum(fit.alone | (sizes > THRESHOLD))), sorted(rows[fit.alone])[:MOST_NAMED]
    )
    named = sorted(rows[culprits(fit)])
    if sizes[worst] > THRESHOLD:
        return Finding("attention", THRESHOLD, sizes[worst], "moves", details, rows=named)
    if fit.alone.any():
        return Finding("attention", THRESHOLD, None, "alone", details, rows=named)
    return Finding("ok", THRESHOLD, sizes[worst], "steady", details)


def check(fit: Fit, curved: list[str]) -> Finding:
    """`curved` is the formula that mends a curve, if any: a missed curve makes its ends influential."""
    finding = measure(fit)
    if finding.status != "attention":
        return finding
    named = culprits(fit)
    effect = effect_without(fit, named)
    # Rows that pull in opposite directions hide each other when they are left out together.
    if len(named) > 1 and finding.reason == "moves" and movement(effect) < THRESHOLD:
        worst = effect_without(fit, named[:1])
        effect = worst if movement(worst) > 2 * movement(effect) else effect
    remedy = None
    if finding.reason == "moves":
        remedy = cure(fit, [*curved, *logged_formulas(fit, fit.design.formula.predictor_uses)], measure)
    return replace(finding, refit=effect, remedy=remedy)


def effect_without(fit: Fit, places: Array) -> Refit | None:
    other = fit.without(places)
    return replace(changes(fit, other), rows=sorted(fit.design.table.rows[places])) if other else None


def movement(effect: Refit | None) -> float:
    return effect.largest.move if effect and effect.largest else 0.0


def influential_rows(fit: Fit, count: int = 10) -> list[InfluentialRow]:
    """By Cook's distance. Rows of leverage one have none, and a note names them."""
    return [
        InfluentialRow(
            fit.design.table.rows[place],
            fit.cooks_distance[place],
            fit.leverage[place],
            fit.studentized[place],
        )
        for place in largest(fit.cooks_distance, count)
        if np.isfinite(fit.cooks_distance[place])
    ]
