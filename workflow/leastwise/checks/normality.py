"""Are the residuals far enough from normal, in a table small enough, to move the intervals?"""

from dataclasses import replace

import numpy as np
from scipy import special, stats

from leastwise.arrays import Array
from leastwise.checks.evidence import OUTLYING, STRICT_P, unchecked
from leastwise.checks.refits import cure, logged_formulas
from leastwise.checks.stakes import Stakes, concluded
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Finding, Shape, Test
from leastwise.results.effects import Estimate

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


def resampled(stakes: Stakes) -> list[Estimate]:
    """Each effect's interval, with margins as they are when the noise is drawn from these residuals."""
    fit, system = stakes.fit, stakes.fit.system
    pool = np.sort(fit.standardized[~fit.alone])
    basis = system.block(slice(None)) @ fit.solution.inverse
    basis = basis[np.lexsort((fit.standardized.round(9), fit.leverage.round(9)))]  # Whatever the rows' order.
    noise = np.random.default_rng(0).choice(pool - pool.mean(), (RESAMPLES, len(basis)))
    projected = noise @ basis
    spread = np.sqrt(
        np.maximum(np.sum(noise**2, axis=1) - np.sum(projected**2, axis=1), 1e-12) / system.df_residual
    )
    t = projected @ (stakes.directions.T / np.linalg.norm(stakes.directions, axis=1)) / spread[:, None]
    tail = (1 - fit.inference.confidence) / 2
    low, high = np.quantile(t, [tail, 1 - tail], axis=0) / fit.multiplier(np.array([system.df_residual]))
    return [
        replace(
            each,
            ci_low=each.estimate - up * (each.estimate - each.ci_low),
            ci_high=each.estimate - down * (each.ci_high - each.estimate),
        )
        for each, down, up in zip(stakes.reported, low, high, strict=True)
    ]


def is_abnormal(fit: Fit) -> bool:
    return fit.has_noise and judged(fit, shapiro_wilk(fit)).status != "ok"


def outliers_at_fault(fit: Fit) -> Array:
    """The few rows, if any, without which the residuals look normal."""
    places = np.flatnonzero(np.abs(fit.studentized) > OUTLYING)
    other = fit.without(places) if 0 < len(places) <= MOST_OUTLIERS else None
    cured = other and not is_abnormal(other)
    return np.sort(fit.design.table.rows[places if cured else []])


def check(stakes: Stakes, curved: list[str]) -> tuple[Finding, Test]:
    """The finding, and the Shapiro-Wilk test. `curved` is the formula that mends a curve, if any."""
    fit, test = stakes.fit, shapiro_wilk(stakes.fit)
    finding = judged(fit, test)
    if finding.status != "attention":
        return finding, test
    remedy = cure(fit, [*curved, *logged_formulas(fit)], is_abnormal)
    finding = replace(finding, rows=list(outliers_at_fault(fit)), remedy=remedy)
    return concluded(finding, stakes.changes_to(resampled(stakes))), test
