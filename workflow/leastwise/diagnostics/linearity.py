"""Does a curve explain what the straight lines leave?"""

from dataclasses import replace

import numpy as np

from leastwise.arrays import Json
from leastwise.design.expression import Expression
from leastwise.design.factors import Category
from leastwise.design.formula import columns_of
from leastwise.diagnostics.bends import Bend, bends, numeric_predictors, robust_p
from leastwise.diagnostics.finding import STRICT_P, Finding, Remedy
from leastwise.diagnostics.fitted import Fitted

# The share of the residual variance that a curve must explain.
THRESHOLD = 0.05
# At most so many of the largest bends get the second, robust test.
CONFIRMED = 10
# A bend this large and this unlikely is short of proof, and too much to call the line straight.
DOUBTFUL_SHARE, DOUBTFUL_P = 0.25, 0.1


def judged(fitted: Fitted, tested: list[Bend]) -> tuple[Finding, Bend | None]:
    if finding := fitted.unchecked(THRESHOLD):
        return finding, None
    if not tested:
        only_categories = all(isinstance(values, Category) for values in fitted.design.values.values())
        if only_categories:
            return Finding("ok", THRESHOLD, 0.0, "no_lines"), None
        return Finding("unchecked", THRESHOLD, reason="few_values"), None
    ranked = sorted(tested, key=lambda bend: -bend.share)
    large = [bend for bend in ranked if bend.share > THRESHOLD and bend.p < STRICT_P / len(tested)]
    real = [bend for bend in large[:CONFIRMED] if robust_p(fitted, bend) < STRICT_P]
    # A predictor is more use to the reader than "the fitted values", if it bends nearly as much.
    leading = real or large or ranked
    worst = next(
        (bend for bend in leading if bend.factor and bend.share > 0.7 * leading[0].share), leading[0]
    )
    details = {
        "term": worst.factor and worst.factor.label,
        "variables": list(worst.factor.uses) if worst.factor else [],
        "p": worst.p,
        "terms": {bend.factor.label: {"share": bend.share, "p": bend.p} for bend in ranked if bend.factor},
    }
    if real:
        return Finding("attention", THRESHOLD, worst.share, "curve", details), worst
    if large:
        return Finding("unchecked", THRESHOLD, worst.share, "few_rows_bend", details), None
    if worst.share > DOUBTFUL_SHARE and worst.p < DOUBTFUL_P:
        return Finding("unchecked", THRESHOLD, worst.share, "chance", details), None
    reason = "straight" if worst.share <= THRESHOLD else "chance"
    return Finding("ok", THRESHOLD, worst.share, reason, details), None


def measure(fitted: Fitted) -> Finding:
    return judged(fitted, bends(fitted) if fitted.fit.has_noise else [])[0]


def squared(factor: Expression) -> str:
    return f"I({factor.source} ** 2)"


def curved_formulas(fitted: Fitted, finding: Finding, bend: Bend) -> list[str]:
    formula, predictors = fitted.design.formula, numeric_predictors(fitted.design)
    by_label = {factor.label: factor for factor in predictors}
    factor = bend.factor or next((by_label[label] for label in finding.details["terms"]), None)
    formulas = []
    if factor:
        formulas.append(formula.spelt(add=squared(factor)))
    formulas += fitted.logged_formulas(factor.uses if factor else ())
    alone = [term[0] for term in formula.terms if len(term) == 1]
    if not bend.factor and 2 <= len(alone) <= 6:
        formulas.append(formula.spelt(add=f"({' + '.join(each.source for each in alone)}) ** 2"))
    if factor:
        formulas.append(formula.spelt(swap={factor.source: f"bs({factor.source}, df=6)"}))
    return formulas


def effect_of_curve(fitted: Fitted, bend: Bend, text: str, other: Fitted) -> Json:
    # With the curve in the model, its variable's own coefficients mean something else.
    old = fitted.design.formula.terms
    curving = {name for term in other.design.formula.terms if term not in old for name in columns_of(term)}
    own = [
        fitted.system.names[place]
        for term, columns in fitted.system.term_columns.items()
        if columns_of(term) & curving
        for place in columns
    ]
    effect = fitted.changes(other, ignore=own) | {"formula": text}
    effect["typical_residuals"] = [
        each.system.response_scale * np.sqrt(each.fit.solution.variance) for each in (fitted, other)
    ]
    curved = dict(zip(other.system.names, other.fit.estimate, strict=True))
    if bend.factor and own == [bend.factor.label] and {*own, squared(bend.factor)} <= curved.keys():
        ends, place = np.quantile(bend.values, [0.1, 0.9]), fitted.system.names.index(own[0])
        effect["slope"] = {
            "term": own[0],
            "straight": fitted.fit.estimate[place],
            "error": fitted.fit.error[place],
            "at": ends,
            "curved": curved[own[0]] + 2 * curved[squared(bend.factor)] * ends,
        }
    return effect


def check(fitted: Fitted) -> tuple[Finding, Json]:
    """The finding, and Ramsey's RESET."""
    tested = bends(fitted) if fitted.fit.has_noise else []
    overall = next((bend for bend in tested if bend.factor is None), None)
    reset = {"statistic": overall and overall.statistic, "p": overall and overall.p}
    finding, bend = judged(fitted, tested)
    if bend is None:
        return finding, reset
    with_constant = (
        [] if fitted.system.spans_constant else [replace(fitted.design.formula, intercept=True).spelt()]
    )
    for text, other in fitted.trials(with_constant):
        if (after := measure(other)).status == "ok":
            finding = replace(
                finding, reason="no_constant", effect=effect_of_curve(fitted, bend, text, other)
            )
            return replace(finding, remedy=Remedy("formula", text, after.size)), reset
    effect, remedy, best = None, None, bend.share / 2
    for text, other in fitted.trials(curved_formulas(fitted, finding, bend)):
        same_response = other.design.formula.response == fitted.design.formula.response
        if effect is None and same_response and len(other.system.kept) > len(fitted.system.kept):
            effect = effect_of_curve(fitted, bend, text, other)
        after = measure(other)
        left = 0.0 if after.status == "ok" or not other.fit.has_noise else after.size
        if left is not None and left < best:
            best, remedy = left, Remedy("formula", text, after.size)
        if effect and not best:
            break
    return replace(finding, effect=effect, remedy=remedy), reset
