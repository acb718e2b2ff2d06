"""Does one row decide an effect? Rows are named and refitted without, and never dropped."""

from dataclasses import replace

import numpy as np

from leastwise.arrays import Array
from leastwise.checks.evidence import OUTLYING, unchecked
from leastwise.checks.refits import cure, logged_formulas
from leastwise.checks.stakes import Stakes, concluded
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Finding, InfluentialRow

# How far leaving one row out moves an effect, in the classical errors of the fit without it (DFBETAS).
THRESHOLD = 1.0
# Leaving out the largest residuals narrows any interval. That counts only from a row that pulls this hard.
NARROWING_PULL = 1.5
MOST_NAMED, MOST_MEASURED = 5, 3000
FEWEST_SPARE_ROWS = 3
LARGEST_SHOWN = 1e6


def largest(values: Array, count: int) -> Array:
    """The places of the largest values, the largest first. NaN counts as smallest."""
    values = np.fmax(values, -np.inf)
    top = np.argpartition(values, -count)[-count:] if count < len(values) else np.arange(len(values))
    return top[np.lexsort((top, -values[top]))]


def shifts(fit: Fit, *groups: Array) -> tuple[Array, ...]:
    """The rows that could move a figure most, and for each group of directions how far each row does."""
    free = np.where(fit.alone, np.nan, 1 - fit.leverage)
    reach = np.where(
        fit.alone, np.where(fit.own_leverage > 0.5, np.inf, 0), np.abs(fit.studentized) / np.sqrt(free)
    )
    places = largest(reach * np.sqrt(fit.own_leverage + 1e-300), MOST_MEASURED)
    units = [each / np.linalg.norm(each, axis=1)[:, None] for each in groups]
    pulls = (
        np.abs(fit.system.times(fit.solution.inverse @ each.T, places)).max(axis=1, initial=0)
        for each in units
    )
    return places, *(each * np.where(each > 1e-7, reach[places], 0) for each in pulls)


def culprits(fit: Fit, places: Array, sizes: Array) -> Array:
    """The rows past the threshold, worst first, and with them any gross outlier that pulls half as hard."""
    top = largest(sizes, MOST_NAMED)
    is_past = sizes[top] > THRESHOLD
    is_outlier = (sizes[top] > THRESHOLD / 2) & (np.abs(fit.studentized[places[top]]) > OUTLYING)
    return np.asarray(places[top[is_past | (is_outlier & is_past.any())]])


def of_slopes(fit: Fit) -> Array:
    return np.asarray(fit.solution.loadings[fit.system.slopes])


def is_swayed(fit: Fit) -> bool:
    return fit.has_noise and bool(shifts(fit, of_slopes(fit))[1].max() > THRESHOLD)


def check(stakes: Stakes, curved: list[str]) -> Finding:
    """`curved` is the formula that mends a curve, if any: a missed curve makes its ends influential."""
    fit = stakes.fit
    if too_little := unchecked(fit, THRESHOLD, FEWEST_SPARE_ROWS):
        return too_little
    places, sizes, on_slopes = shifts(fit, stakes.directions, of_slopes(fit))
    if is_elsewhere := sizes.max() <= THRESHOLD:
        own_size, sizes = sizes.max(), on_slopes
        if sizes.max() <= THRESHOLD:
            return Finding("ok", THRESHOLD, own_size, "steady")
    named = culprits(fit, places, sizes)
    size = None if fit.alone[named[0]] else min(sizes.max(), LARGEST_SHOWN)
    finding = Finding(
        "ok", THRESHOLD, size, "alone" if size is None else "moves", rows=sorted(fit.design.table.rows[named])
    )
    if is_elsewhere:
        return replace(finding, reason="elsewhere")
    # Rows that pull in opposite directions hide each other when they are left out together.
    for some in [named, named[:1]][: len(named)]:
        if other := fit.without(some):
            changes = [
                replace(each, kind="none")
                if each.kind == "narrower" and sizes.max() < NARROWING_PULL
                else each
                for each in stakes.changes(other)
            ]
            tried = concluded(replace(finding, rows=sorted(fit.design.table.rows[some])), changes)
            finding = tried if tried.changed or not finding.change else finding
        if finding.changed:
            break
    if finding.status == "attention" and size is not None:
        formulas = [*curved, *logged_formulas(fit, fit.design.formula.predictor_uses)]
        return replace(finding, remedy=cure(fit, formulas, is_swayed))
    # Without a refit, or an interval to compare it with, nothing shows that the rows are harmless.
    return finding if finding.change else replace(finding, status="unchecked")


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
