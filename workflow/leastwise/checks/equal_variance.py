"""Is the residuals' spread the same everywhere, and does it move the standard errors?"""

from dataclasses import replace

import numpy as np
from scipy import linalg, special

from leastwise.arrays import Array
from leastwise.checks.evidence import STRICT_P, unchecked
from leastwise.checks.refits import cure, logged_formulas
from leastwise.checks.stakes import Stakes, concluded
from leastwise.estimate.factorise import factorise
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Finding, Spread, Test

# The factor between an HC3 error and the classical one.
THRESHOLD = 1.2
# A fan can leave the errors alone and still mislead about single rows: this is the factor between the
# spreads in the thirds of the rows with the highest and the lowest fitted values.
SPREAD_THRESHOLD = 1.5
# A robust error this many times the classical one counts without any test.
GROSS_FACTOR = 1.5


def breusch_pagan(fit: Fit) -> Test:
    """Koenker's form: n·R² of the squared residuals on the model's unweighted columns and a constant."""
    system, count = fit.system, len(fit.system)
    df = system.df_model
    squares = fit.solution.residual**2
    squares -= squares.mean()
    if not fit.has_noise or not df or squares @ squares < 1e-20 * count * fit.solution.variance**2:
        return Test()
    if fit.design.root_weights is not None:
        system = factorise(replace(fit.design, root_weights=None))
    (crossed,) = system.design.total(
        lambda rows: (system.crossed(squares[rows], rows),), "Testing the spread"
    )
    projected = linalg.solve_triangular(system.triangle, crossed, trans="T")
    explained = projected @ projected
    if not system.spans_constant:
        explained += (projected @ system.factor[:-2, -1]) ** 2 / np.sum(system.factor[-2:, -1] ** 2)
    statistic = count * explained / (squares @ squares)
    return Test(statistic, special.chdtrc(df, statistic))


def chance_of_ratios(fit: Fit) -> Array:
    """How likely each slope's ratio of HC2 to classical variance is under equal variance.

    Breusch-Pagan misses a spread that grows toward both ends, which is the kind that moves errors most.
    """
    slopes = fit.system.slopes
    squares = fit.standardized[~fit.alone] ** 2
    kurtosis = len(squares) * (squares @ squares) / squares.sum() ** 2
    unevenness = np.maximum(1 / fit.sandwich.effective_rows[slopes] - 1 / len(fit.system), 1e-12)
    df = 2 / (max(kurtosis - 1, 2) * unevenness)
    statistic = df * (fit.errors["hc2"][slopes] / fit.errors["classical"][slopes]) ** 2
    return np.asarray(
        2 * np.minimum(special.chdtr(df, statistic), special.chdtrc(df, statistic)) * len(slopes)
    )


def spread_ratio(fit: Fit) -> float:
    # Rows of one group must not be told apart by rounding.
    values = ((fit.fitted - fit.fitted.mean()) / fit.system.response_scale).round(9)
    low, high = np.quantile(values[:: len(values) // 50_000 + 1], [1 / 3, 2 / 3])
    squares = np.where(fit.alone, 1, fit.standardized**2)
    upper, lower = (squares @ rows / np.count_nonzero(rows) for rows in (values >= high, values <= low))
    return float(np.sqrt(upper / max(lower, 1e-12)))


def judged(fit: Fit, test: Test) -> Finding:
    if finding := unchecked(fit, THRESHOLD):
        return finding
    slopes = fit.system.slopes
    ratios = np.maximum(fit.errors["hc3"][slopes] / fit.errors["classical"][slopes], 1e-6)
    factors, spread = np.maximum(ratios, 1 / ratios), spread_ratio(fit)
    is_real = test.p is not None and test.p < STRICT_P
    moves_errors = np.any((factors >= THRESHOLD) & (is_real | (chance_of_ratios(fit) < STRICT_P)))
    size, details = float(factors.max()), Spread(spread)
    varies = moves_errors or (is_real and not 1 / SPREAD_THRESHOLD < spread < SPREAD_THRESHOLD)
    # HC2, since HC3 exceeds the classical error in any small table.
    if not varies and np.all(fit.errors["hc2"][slopes] < GROSS_FACTOR * fit.errors["classical"][slopes]):
        return Finding("ok", THRESHOLD, size, "even" if size < THRESHOLD else "chance", details)
    return Finding("handled", THRESHOLD, size, "uneven" if varies else "some_rows", details)


def is_uneven(fit: Fit) -> bool:
    return judged(fit, breusch_pagan(fit)).status != "ok"


def check(stakes: Stakes) -> tuple[Finding, Test]:
    """The finding, and the Breusch-Pagan test."""
    fit = stakes.fit
    test = breusch_pagan(fit)
    finding = judged(fit, test)
    if finding.status != "handled":
        return finding, test
    if fit.kind == "classical":
        finding = replace(finding, remedy={"std_errors": "hc3"})
        return concluded(finding, stakes.changes(fit.with_errors("hc3"))), test
    formulas = logged_formulas(fit) if spread_ratio(fit) > SPREAD_THRESHOLD else []
    return replace(finding, remedy=cure(fit, formulas, is_uneven)), test
