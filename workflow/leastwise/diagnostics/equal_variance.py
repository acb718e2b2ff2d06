"""Is the residuals' spread the same everywhere, and does it move the standard errors?"""

from dataclasses import replace

import numpy as np
from scipy import linalg, special

from leastwise.arrays import Array, Json
from leastwise.design.system import factorise
from leastwise.diagnostics.finding import STRICT_P, Finding, Remedy
from leastwise.diagnostics.fitted import Fitted

# The factor between an HC3 error and the classical one.
THRESHOLD = 1.2
# A fan can leave the errors alone and still mislead about single rows: this is the factor between the
# spreads in the thirds of the rows with the highest and the lowest fitted values.
SPREAD_THRESHOLD = 1.5
# A robust error this many times the classical one counts without any test.
GROSS_FACTOR = 1.5


def breusch_pagan(fitted: Fitted) -> Json:
    """Koenker's form: n·R² of the squared residuals on the model's unweighted columns and a constant."""
    system, count = fitted.system, len(fitted.system)
    df = len(system.kept) - system.spans_constant
    squares = fitted.fit.solution.residual**2
    squares -= squares.mean()
    if (
        not fitted.fit.has_noise
        or not df
        or squares @ squares < 1e-20 * count * fitted.fit.solution.variance**2
    ):
        return {"statistic": None, "p": None}
    if fitted.design.root_weights is not None:
        system = factorise(replace(fitted.design, root_weights=None))
    (crossed,) = system.design.total(lambda rows: (squares[rows] @ system.block(rows),), "Testing the spread")
    projected = linalg.solve_triangular(system.triangle, crossed, trans="T")
    explained = projected @ projected
    if not system.spans_constant:
        explained += (projected @ system.factor[:-2, -1]) ** 2 / np.sum(system.factor[-2:, -1] ** 2)
    statistic = count * explained / (squares @ squares)
    return {"statistic": statistic, "p": special.chdtrc(df, statistic)}


def chance_of_ratios(fitted: Fitted) -> Array:
    """How likely each slope's ratio of HC2 to classical variance is under equal variance.

    Breusch-Pagan misses a spread that grows toward both ends, which is the kind that moves errors most.
    """
    fit, slopes = fitted.fit, fitted.system.slopes
    kurtosis = np.nanmean(fit.standardized**4) / np.nanmean(fit.standardized**2) ** 2
    unevenness = np.maximum(1 / fit.sandwich.effective_rows[slopes] - 1 / len(fitted.system), 1e-12)
    df = 2 / (max(kurtosis - 1, 2) * unevenness)
    statistic = df * (fit.errors["hc2"][slopes] / fit.errors["classical"][slopes]) ** 2
    return np.asarray(
        2 * np.minimum(special.chdtr(df, statistic), special.chdtrc(df, statistic)) * len(slopes)
    )


def spread_ratio(fitted: Fitted) -> float:
    fit = fitted.fit
    values = fitted.scaled_fit.round(9)  # Rows of one group must not be told apart by rounding.
    low, high = np.quantile(values, [1 / 3, 2 / 3])
    squares = np.where(fit.alone, 1, fit.standardized**2)
    return float(np.sqrt(squares[values >= high].mean() / max(squares[values <= low].mean(), 1e-12)))


def judged(fitted: Fitted, test: Json) -> Finding:
    if finding := fitted.unchecked(THRESHOLD):
        return finding
    fit, slopes = fitted.fit, fitted.system.slopes
    ratios = np.maximum(fit.errors["hc3"][slopes] / fit.errors["classical"][slopes], 1e-6)
    factors, spread = np.maximum(ratios, 1 / ratios), spread_ratio(fitted)
    is_real = test["p"] is not None and test["p"] < STRICT_P
    moves_errors = np.any((factors >= THRESHOLD) & (is_real | (chance_of_ratios(fitted) < STRICT_P)))
    size, details = float(factors.max()), {"spread_ratio": spread}
    is_uneven = moves_errors or (is_real and not 1 / SPREAD_THRESHOLD < spread < SPREAD_THRESHOLD)
    # HC2, since HC3 exceeds the classical error in any small table.
    if not is_uneven and np.all(fit.errors["hc2"][slopes] < GROSS_FACTOR * fit.errors["classical"][slopes]):
        return Finding("ok", THRESHOLD, size, "even" if size < THRESHOLD else "chance", details)
    effect = fitted.error_changes(fitted.errors_of("classical"), fitted.errors_of("hc3"))
    reason = "uneven" if is_uneven else "some_rows"
    if fit.kind == "classical":
        return Finding("attention", THRESHOLD, size, reason, details, effect, Remedy("std_errors", "hc3"))
    return Finding("handled", THRESHOLD, size, reason, details, effect)


def measure(fitted: Fitted) -> Finding:
    return judged(fitted, breusch_pagan(fitted))


def check(fitted: Fitted) -> tuple[Finding, Json]:
    """The finding, and the Breusch-Pagan test."""
    test = breusch_pagan(fitted)
    finding = judged(fitted, test)
    if finding.status == "handled" and finding.details["spread_ratio"] > SPREAD_THRESHOLD:
        remedy = fitted.cure(fitted.logged_formulas(), measure)
        finding = replace(finding, remedy=remedy)
    return finding, test
