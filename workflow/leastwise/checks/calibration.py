"""Do rows that the fit gives 20% have the event a fifth of the time, and likewise for counts?"""

from dataclasses import replace

import numpy as np
from scipy import special

from leastwise.checks.bends import numeric_predictors
from leastwise.checks.evidence import STRICT_P, unchecked
from leastwise.checks.linearity import MOST_MULTIPLIED
from leastwise.checks.refits import cure
from leastwise.checks.stakes import Stakes, concluded
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Finding

GROUPS = 10
# The events that the fit puts in the wrong tenth of the rows, as a share of all.
THRESHOLD = 0.05


def measured(fit: Fit) -> tuple[float, float]:
    """The size, and Hosmer and Lemeshow's p with the larger of each group's own and the family's variance."""
    design, weights, sums = fit.design, fit.design.weights, fit.sums.round(9)
    codes = np.searchsorted(
        np.quantile(sums[:: len(sums) // 50_000 + 1], np.arange(1, GROUPS) / GROUPS), sums
    )
    gaps = np.bincount(codes, weights * fit.residual)
    expected = np.bincount(codes, weights**2 * design.family.variance(fit.fitted))
    variances = np.maximum(expected, np.bincount(codes, (weights * fit.residual) ** 2))
    events, known = weights @ design.response, variances > 0
    size = np.abs(gaps).sum() / (min(events, len(design) - events) if design.outcomes else events)
    return size, special.chdtrc(max(known.sum() - 2, 1), np.sum(gaps[known] ** 2 / variances[known]))


def is_off(fit: Fit) -> bool:
    size, p = measured(fit)
    return bool(size > THRESHOLD and p < STRICT_P)


def check(stakes: Stakes, curved: list[str]) -> Finding:
    """`curved` is the formula that mends a curve, if any."""
    fit, formula = stakes.fit, stakes.fit.design.formula
    if too_little := unchecked(fit, THRESHOLD):
        return too_little
    finding = Finding("ok", THRESHOLD, measured(fit)[0], "calibrated")
    if not is_off(fit):
        return finding
    alone = [term[0].source for term in formula.terms if len(term) == 1]
    numbers = [
        factor.source
        for factor, values in numeric_predictors(fit.design).items()
        if len(np.unique(values[:2000])) > 5
    ]
    additions = [f"({' + '.join(alone)}) ** 2"] if len(alone) > 1 else []
    if numbers:
        additions.append(" + ".join(f"bs({each}, df=4)" for each in numbers))
    tried = [formula.spelt(add=each) for each in additions] if len(fit.system.kept) <= MOST_MULTIPLIED else []
    finding = replace(finding, reason="miscalibrated", remedy=cure(fit, [*curved, *tried], is_off))
    other = fit.with_formula(finding.remedy["formula"]) if finding.remedy else None
    return concluded(finding, stakes.changes(other)) if other else replace(finding, status="unchecked")
