"""Does a curve explain what the straight lines leave?"""

from dataclasses import replace

import numpy as np

from leastwise.checks.bends import Bend, bends, numeric_predictors, robust_p
from leastwise.checks.evidence import STRICT_P, unchecked
from leastwise.checks.refits import changes, logged_formulas, trials
from leastwise.design.factors import Category
from leastwise.estimate.fit import Fit
from leastwise.formula.expression import Expression
from leastwise.formula.terms import columns_of
from leastwise.results.checks import (
    Curve,
    Finding,
    Refit,
    Remedy,
    Slope,
    Test,
)

# The share of the residual variance that a curve must explain.
THRESHOLD = 0.05
# At most so many of the largest bends get the second, robust test.
CONFIRMED = 10
# A bend this large and this unlikely is short of proof, and too much to call the line straight.
DOUBTFUL_SHARE, DOUBTFUL_P = 0.25, 0.1


def judged(fit: Fit, tested: list[Bend]) -> tuple[Finding, Bend | None]:
    if finding := unchecked(fit, THRESHOLD):
        return finding, None
    if not tested:
        only_categories = all(isinstance(values, Category) for values in fit.design.values.values())
        if only_categories:
            return Finding("ok", THRESHOLD, 0.0, "no_lines"), None
        return Finding("unchecked", THRESHOLD, reason="few_values"), None
    ranked = sorted(tested, key=lambda bend: -bend.share)
    large = [bend for bend in ranked if bend.share > THRESHOLD and bend.p < STRICT_P / len(tested)]
    real = [bend for bend in large[:CONFIRMED] if robust_p(fit, bend) < STRICT_P]
    # A predictor is more use to the reader than "the fitted values", if it bends nearly as much.
    leading = real or large or ranked
    worst = next(
        (bend for bend in leading if bend.factor and bend.share > 0.7 * leading[0].share), leading[0]
    )
    term, variables = (worst.factor.label, list(worst.factor.uses)) if worst.factor else (None, [])
    details = Curve(term, variables, worst.p, [bend.factor.label for bend in ranked if bend.factor])
    if real:
        return Finding("attention", THRESHOLD, worst.share, "curve", details), worst
    if large:
        return Finding("unchecked", THRESHOLD, worst.share, "few_rows_bend", details), None
    if worst.share > DOUBTFUL_SHARE and worst.p < DOUBTFUL_P:
        return Finding("unchecked", THRESHOLD, worst.share, "chance", details), None
    reason = "straight" if worst.share <= THRESHOLD else "chance"
    return Finding("ok", THRESHOLD, worst.share, reason, details), None


def measure(fit: Fit) -> Finding:
    return judged(fit, bends(fit) if fit.has_noise else [])[0]


def squared(factor: Expression) -> str:
    return f"I({factor.source} ** 2)"


def curved_formulas(fit: Fit, finding: Finding, bend: Bend) -> list[str]:
    formula, predictors = fit.design.formula, numeric_predictors(fit.design)
    by_label = {factor.label: factor for factor in predictors}
    assert isinstance(finding.details, Curve)
    factor = bend.factor or next((by_label[label] for label in finding.details.ranked), None)
    formulas = []
    if factor:
        formulas.append(formula.spelt(add=squared(factor)))
    formulas += logged_formulas(fit, factor.uses if factor else ())
    alone = [term[0] for term in formula.terms if len(term) == 1]
    if not bend.factor and 2 <= len(alone) <= 6:
        formulas.append(formula.spelt(add=f"({' + '.join(each.source for each in alone)}) ** 2"))
    if factor:
        formulas.append(formula.spelt(swap={factor.source: f"bs({factor.source}, df=6)"}))
    return formulas


def effect_of_curve(fit: Fit, bend: Bend, text: str, other: Fit) -> Refit:
    # With the curve in the model, its variable's own coefficients mean something else.
    old = fit.design.formula.terms
    curving = {name for term in other.design.formula.terms if term not in old for name in columns_of(term)}
    own = [
        fit.system.names[place]
        for term, columns in fit.system.term_columns.items()
        if columns_of(term) & curving
        for place in columns
    ]
    misses = [fit.typical_residual, other.typical_residual]
    effect = replace(changes(fit, other, ignore=own), formula=text, typical_residuals=misses)
    curved = dict(zip(other.system.names, other.estimate, strict=True))
    if bend.factor and own == [bend.factor.label] and {*own, squared(bend.factor)} <= curved.keys():
        ends, place = np.quantile(bend.values, [0.1, 0.9]), fit.system.names.index(own[0])
        slopes = curved[own[0]] + 2 * curved[squared(bend.factor)] * ends
        return replace(
            effect, slope=Slope(own[0], fit.estimate[place], fit.error[place], list(ends), list(slopes))
        )
    return effect


def check(fit: Fit) -> tuple[Finding, Test]:
    """The finding, and Ramsey's RESET."""
    tested = bends(fit) if fit.has_noise else []
    overall = next((bend for bend in tested if bend.factor is None), None)
    reset = Test(overall.statistic, overall.p) if overall else Test()
    finding, bend = judged(fit, tested)
    if bend is None:
        return finding, reset
    with_constant = [] if fit.system.spans_constant else [replace(fit.design.formula, intercept=True).spelt()]
    for text, other in trials(fit, with_constant):
        if (after := measure(other)).status == "ok":
            finding = replace(finding, reason="no_constant", refit=effect_of_curve(fit, bend, text, other))
            return replace(finding, remedy=Remedy("formula", text, after.size)), reset
    effect, remedy, best = None, None, bend.share / 2
    for text, other in trials(fit, curved_formulas(fit, finding, bend)):
        same_response = other.design.formula.response == fit.design.formula.response
        if effect is None and same_response and len(other.system.kept) > len(fit.system.kept):
            effect = effect_of_curve(fit, bend, text, other)
        after = measure(other)
        left = 0.0 if after.status == "ok" or not other.has_noise else after.size
        if left is not None and left < best:
            best, remedy = left, Remedy("formula", text, after.size)
        if effect and not best:
            break
    return replace(finding, refit=effect, remedy=remedy), reset
