"""Are the residuals far enough from normal, in a table small enough, to move the intervals?"""

from dataclasses import replace

import numpy as np
from scipy import special, stats

from leastwise.arrays import Array, Json
from leastwise.diagnostics.finding import OUTLYING, STRICT_P, Finding
from leastwise.diagnostics.fitted import Fitted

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


def shapiro_wilk(fitted: Fitted) -> Json:
    if not fitted.fit.has_noise or not 3 <= len(fitted.system) <= SHAPIRO_WILK_ROWS:
        return {"statistic": None, "p": None}
    residual = fitted.fit.solution.residual
    test = stats.shapiro(residual / np.abs(residual).max())
    return {"statistic": test.statistic, "p": test.pvalue}


def judged(fitted: Fitted, test: Json) -> Finding:
    if finding := fitted.unchecked(THRESHOLD):
        return finding
    fit, spare = fitted.fit, fitted.system.df_residual
    ordered = np.sort(fit.standardized[~fit.alone])
    scores = normal_scores(len(ordered), np.arange(1, len(ordered) + 1))
    ordered -= ordered.mean()
    squares = max(float(ordered @ ordered), 1e-300)
    size = 1 - (ordered @ scores) ** 2 / (squares * (scores @ scores))
    skewness = (ordered * ordered) @ ordered / squares**1.5 * np.sqrt(len(ordered))
    details = {"skewness": skewness}
    if size <= THRESHOLD or (test["p"] or 0) >= STRICT_P:
        return Finding("ok", THRESHOLD, size, "normal" if size <= THRESHOLD else "chance", details)
    if spare >= min(max(ENOUGH_ROWS, 25 * skewness**2), ALWAYS_ENOUGH_ROWS):
        return Finding("ok", THRESHOLD, size, "enough_rows", details)
    return Finding("attention", THRESHOLD, size, "skewed" if abs(skewness) > 0.7 else "tails", details)


def resampled_multipliers(fitted: Fitted) -> Array:
    """What takes the place of Student's t for each term, when the noise is drawn from these residuals."""
    system, fit = fitted.system, fitted.fit
    pool = np.sort(fit.standardized[~fit.alone])
    basis = system.block(slice(None)) @ fit.solution.inverse
    basis = basis[
        np.lexsort((fit.standardized.round(9), fit.sandwich.leverage.round(9)))
    ]  # Whatever the rows' order.
    noise = np.random.default_rng(0).choice(pool - pool.mean(), (RESAMPLES, len(basis)))
    projected = noise @ basis
    spread = np.sqrt(
        np.maximum(np.sum(noise**2, axis=1) - np.sum(projected**2, axis=1), 1e-12) / system.df_residual
    )
    loadings = fit.solution.loadings
    t = projected @ (loadings.T / np.linalg.norm(loadings, axis=1)) / spread[:, None]
    low, high = np.quantile(t, [(1 - fit.confidence) / 2, (1 + fit.confidence) / 2], axis=0)
    return np.asarray(np.where(fit.estimate > 0, high, -low))  # The side of the interval that faces zero.


def measure(fitted: Fitted) -> Finding:
    return judged(fitted, shapiro_wilk(fitted))


def outliers_at_fault(fitted: Fitted) -> Array:
    """The few rows, if any, without which the residuals look normal."""
    places = np.flatnonzero(np.abs(fitted.fit.studentized) > OUTLYING)
    other = fitted.without(places) if 0 < len(places) <= MOST_OUTLIERS else None
    cured = other and (not other.fit.has_noise or measure(other).status == "ok")
    return np.sort(fitted.design.table.rows[places if cured else []])


def check(fitted: Fitted, curved: list[str]) -> tuple[Finding, Json]:
    """The finding, and the Shapiro-Wilk test. `curved` is the formula that mends a curve, if any."""
    test = shapiro_wilk(fitted)
    finding = judged(fitted, test)
    if finding.status != "attention":
        return finding, test
    errors, multiplier = fitted.errors_of(fitted.fit.kind)
    effect = fitted.error_changes(
        (errors, multiplier), (errors * resampled_multipliers(fitted) / multiplier, multiplier)
    )
    remedy = fitted.cure([*curved, *fitted.logged_formulas()], measure)
    details = finding.details | {"outliers": outliers_at_fault(fitted)}
    return replace(finding, details=details, effect=effect, remedy=remedy), test
