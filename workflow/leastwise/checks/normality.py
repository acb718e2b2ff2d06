"""Are the residuals far enough from normal, in a table small enough, to move the intervals?"""

from dataclasses import replace

import numpy as np
from scipy import special, stats

from leastwise.arrays import Array
from leastwise.checks.evidence import OUTLYING, STRICT_P, unchecked
from leastwise.checks.refits import cure, error_change, errors_of, logged_formulas
from leastwise.estimate.fit import Fit
from leastwise.results.checks import (
    Finding,
    Shape,
    Test,
)

# One less the squared correlation in the Q-Q plot.
THRESHOLD = 0.05
SHAPIRO_WILK_ROWS = 5000
# Estimates are near normal with so many spare rows and 25 × skewness² of them (Cochran's rule), or with the
# second number whatever the skewness.
ENOUGH_ROWS, ALWAYS_ENOUGH_ROWS = 100, 500
RESAMPLES = 2000
MOST_OUTLIERS = 2


def normal_scores(count: int, ranks: Array) -> Array:
    """Where the residuals of these ranks, from 1, would be if they were normal (Blom's positions)."""
    return np.asarray(special.ndtri((ranks - 0.375) / (count + 0.25)))


def shapiro_wilk(fit: Fit) -> Test:
    if not fit.has_noise or not 3 <= len(fit.system) <= SHAPIRO_WILK_ROWS:
        return Test()
    residual = fit.solution.residual
    test = stats.shapiro(residual / np.abs(residual).max())
    return Test(test.statistic, test.pvalue)


def judged(fit: Fit, test: Test) -> Finding:
    if finding := unchecked(fit, THRESHOLD):
        return finding
    spare = fit.system.df_residual
    ordered = np.sort(fit.standardized[~fit.alone])
    scores = normal_scores(len(ordered), np.arange(1, len(ordered) + 1))
    ordered -= ordered.mean()
    squares = max(float(ordered @ ordered), 1e-300)
    size = 1 - (ordered @ scores) ** 2 / (squares * (scores @ scores))
    skewness = (ordered * ordered) @ ordered / squares**1.5 * np.sqrt(len(ordered))
    details = Shape(skewness)
    if size <= THRESHOLD or (test.p or 0) >= STRICT_P:
        return Finding("ok", THRESHOLD, size, "normal" if size <= THRESHOLD else "chance", details)
    if spare >= min(max(ENOUGH_ROWS, 25 * skewness**2), ALWAYS_ENOUGH_ROWS):
        return Finding("ok", THRESHOLD, size, "enough_rows", details)
    return Finding("attention", THRESHOLD, size, "skewed" if abs(skewness) > 0.7 else "tails", details)


def resampled_multipliers(fit: Fit) -> Array:
    """What takes the place of Student's t for each term, when the noise is drawn from these residuals."""
    system = fit.system
    pool = np.sort(fit.standardized[~fit.alone])
    basis = system.block(slice(None)) @ fit.solution.inverse
    basis = basis[np.lexsort((fit.standardized.round(9), fit.leverage.round(9)))]  # Whatever the rows' order.
    noise = np.random.default_rng(0).choice(pool - pool.mean(), (RESAMPLES, len(basis)))
    projected = noise @ basis
    spread = np.sqrt(
        np.maximum(np.sum(noise**2, axis=1) - np.sum(projected**2, axis=1), 1e-12) / system.df_residual
    )
    loadings = fit.solution.loadings
    t = projected @ (loadings.T / np.linalg.norm(loadings, axis=1)) / spread[:, None]
    low, high = np.quantile(
        t, [(1 - fit.inference.confidence) / 2, (1 + fit.inference.confidence) / 2], axis=0
    )
    return np.asarray(np.where(fit.estimate > 0, high, -low))  # The side of the interval that faces zero.


def measure(fit: Fit) -> Finding:
    return judged(fit, shapiro_wilk(fit))


def outliers_at_fault(fit: Fit) -> Array:
    """The few rows, if any, without which the residuals look normal."""
    places = np.flatnonzero(np.abs(fit.studentized) > OUTLYING)
    other = fit.without(places) if 0 < len(places) <= MOST_OUTLIERS else None
    cured = other and (not other.has_noise or measure(other).status == "ok")
    return np.sort(fit.design.table.rows[places if cured else []])


def check(fit: Fit, curved: list[str]) -> tuple[Finding, Test]:
    """The finding, and the Shapiro-Wilk test. `curved` is the formula that mends a curve, if any."""
    test = shapiro_wilk(fit)
    finding = judged(fit, test)
    if finding.status != "attention":
        return finding, test
    errors, multiplier = errors_of(fit, fit.kind)
    effect = error_change(
        fit, (errors, multiplier), (errors * resampled_multipliers(fit) / multiplier, multiplier)
    )
    remedy = cure(fit, [*curved, *logged_formulas(fit)], measure)
    return replace(finding, rows=list(outliers_at_fault(fit)), errors=effect, remedy=remedy), test
