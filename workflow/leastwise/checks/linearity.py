"""Does a curve explain what the model leaves? Every figure of a finding comes from the one model offered."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from leastwise.answers.effects import Effects
from leastwise.answers.margins import Groups
from leastwise.answers.scale import typical_miss
from leastwise.checks.bends import Bend, bends, numeric_predictors, robust_p
from leastwise.checks.evidence import STRICT_P, unchecked
from leastwise.checks.refits import logged_formulas, trials
from leastwise.checks.stakes import Stakes, concluded
from leastwise.checks.waves import Wave, waves
from leastwise.design.factors import Category
from leastwise.estimate.fit import Fit
from leastwise.estimate.joint import explained, joint_test
from leastwise.formula.expression import Expression
from leastwise.formula.terms import columns_of
from leastwise.results.checks import Curve, Finding, Test

# The share of the residual variance that a curve must explain, and that a curve of many turns must.
# Most of a yes or no is chance, so there a small share is a large curve.
THRESHOLDS = {"gaussian": 0.05, "binomial": 0.005, "poisson": 0.02}
WAVE_THRESHOLD = 0.15
# At most so many of the largest bends get the second, robust test.
CONFIRMED = 10
# A bend this large and this unlikely is short of proof, and too much to call the line straight.
DOUBTFUL_SHARE, DOUBTFUL_P = 0.25, 0.1
# One figure sums up a relation whose curve explains less than this share of what its own terms do.
SLIGHT_CURVE = 0.01
# The products of more columns than this are no remedy that anyone could read.
MOST_MULTIPLIED = 12


def spline_p(fit: Fit, factor: Expression, df: int) -> float:
    """With the fit's own errors, under which groups and slow series do not pass for curves."""
    other = fit.with_formula(fit.design.formula.spelt(add=f"bs({factor.source}, df={df})"))
    new = [at for at, name in enumerate(other.system.names) if name not in fit.system.names] if other else []
    if not (other and new):
        return 1
    return (
        0 if other.df_residual and not other.has_noise else float(np.fmin(joint_test(other, new).p or 0, 1))
    )


def is_confirmed(fit: Fit, shape: Bend | Wave) -> bool:
    if isinstance(shape, Wave):
        return spline_p(fit, shape.factor, shape.stretches) < STRICT_P
    if robust_p(fit, shape) >= STRICT_P:
        return False
    is_independent = fit.design.clusters is None and fit.design.times is None
    return is_independent or not shape.factor or spline_p(fit, shape.factor, 3) < STRICT_P


def judged(fit: Fit, tested: list[Bend], focus: Collection[str] = ()) -> tuple[Finding, Bend | Wave | None]:
    """And the curve, if there is one. A curve along a column in `focus` comes first."""
    threshold = THRESHOLDS[fit.design.family.name]
    if finding := unchecked(fit, threshold):
        return finding, None
    if not tested:
        if all(isinstance(values, Category) for values in fit.design.values.values()):
            return Finding("ok", threshold, 0.0, "no_lines"), None
        return Finding("unchecked", threshold, reason="few_values"), None
    cubic = {bend.factor: bend.share for bend in tested}
    wavy = [each for each in waves(fit) if each.share > max(WAVE_THRESHOLD, 2 * cubic.get(each.factor, 0))]
    shapes: list[Bend | Wave] = [*tested, *(each for each in wavy if each.p < STRICT_P / (3 * len(tested)))]
    ranked = sorted(shapes, key=lambda each: -each.share)
    large = [each for each in ranked if each.share > threshold and each.p < STRICT_P / len(tested)]
    real = [each for each in large[:CONFIRMED] if is_confirmed(fit, each)]
    if len(fit.system.kept) <= 2 and any(each.factor for each in tested):  # The fit is that one predictor.
        real = [each for each in real if each.factor]
    asked = [each for each in real if not each.factor or not each.factor.uses.keys().isdisjoint(focus)]
    # A predictor is more use to the reader than "the fitted values", if it bends nearly as much.
    leading = asked if any(each.factor for each in asked) else real or large or ranked
    worst = next(
        (each for each in leading if each.factor and each.share > 0.7 * leading[0].share), leading[0]
    )
    term, variables = (worst.factor.label, list(worst.factor.uses)) if worst.factor else (None, [])
    labels = list(dict.fromkeys(each.factor.label for each in ranked if each.factor))
    finding = Finding("ok", threshold, worst.share, "curve", Curve(term, variables, worst.p, labels))
    if real:
        return finding, worst
    if large:
        return replace(finding, status="unchecked", reason="few_rows_bend"), None
    if worst.share > DOUBTFUL_SHARE and worst.p < DOUBTFUL_P:
        return replace(finding, status="unchecked", reason="chance"), None
    return replace(finding, reason="straight" if worst.share <= threshold else "chance"), None


def is_curved(fit: Fit) -> bool:
    return fit.has_noise and judged(fit, bends(fit))[1] is not None


def curved_formulas(fit: Fit, curve: Curve, shape: Bend | Wave) -> list[str]:
    formula = fit.design.formula
    by_label = {factor.label: factor for factor in numeric_predictors(fit.design)}
    factor = shape.factor or next((by_label[label] for label in curve.ranked), None)
    formulas = [formula.spelt(add=f"I({factor.source} ** 2)")] if factor else []
    formulas += logged_formulas(fit, factor.uses if factor else ())
    alone = [term[0] for term in formula.terms if len(term) == 1]
    if not shape.factor and 2 <= len(alone) <= 6 and len(fit.system.kept) <= MOST_MULTIPLIED:
        formulas.append(formula.spelt(add=f"({' + '.join(each.source for each in alone)}) ** 2"))
    if factor:
        # The spline takes the place of all the predictor's own terms.
        own = {each.source: "" for each in alone if each.uses.keys() == factor.uses.keys()}
        for df in (6, shape.stretches) if isinstance(shape, Wave) else (6,):
            spline = f"bs({factor.source}, df={df})"
            formulas.append(formula.spelt(swap=own | {next(iter(own), factor.source): spline}))
    return formulas


def best_of(fit: Fit, formulas: list[str], share: float, *, may_log: bool) -> tuple[str, Fit] | None:
    """The first that leaves no curve, or else the closest. It must miss by less, in the response's units."""
    best, least = None, typical_miss(fit) * float(np.sqrt(1 - share / 3))
    enough = least
    for text, other in trials(fit, formulas):
        miss = typical_miss(other)
        if miss < enough and (may_log or other.design.formula.response == fit.design.formula.response):
            if not is_curved(other):
                return text, other
            best, least = ((text, other), miss) if miss < least else (best, least)
    return best


def defies_one_figure(stakes: Stakes, curve: Curve, share: float) -> bool:
    fit, columns = stakes.fit, set(curve.variables)
    if columns.isdisjoint(stakes.columns) and (columns or stakes.focus):
        return False
    terms = fit.system.term_columns.items()
    own = [
        at for term, places in terms if term and (not columns or columns_of(term) & columns) for at in places
    ]
    squares = fit.solution.residual @ fit.solution.residual
    return not own or bool(share * squares > SLIGHT_CURVE * explained(fit, own))


def with_ends(stakes: Stakes, curve: Curve, other: Fit) -> Curve:
    """The offered model's effect in the lowest and the highest third of the rows."""
    effects, name = Effects(other), next(iter(curve.variables), "")
    subject = next((each for each in effects.subjects if each.name == name), None)
    if not (subject and (asked := stakes.steps.get(name))):
        return curve
    values = effects.margins.numbers(subject)
    low, high = np.quantile(values, [1 / 3, 2 / 3])
    thirds = Groups((values > low).astype(np.int8) + (values >= high), 3)
    slopes = effects.margins.slope(
        effects.margins.derivatives(subject, is_relative=asked.is_relative), thirds
    )
    ends = other.measured(asked.size * slopes[[0, 2]])
    return (
        replace(curve, question=asked, ends=ends) if all(np.isfinite(each.ci_low) for each in ends) else curve
    )


def check(stakes: Stakes) -> tuple[Finding, Test]:
    """The finding, and Ramsey's RESET."""
    fit = stakes.fit
    tested = bends(fit) if fit.has_noise else []
    overall = next((bend for bend in tested if bend.factor is None), None)
    reset = Test(overall.statistic, overall.p) if overall else Test()
    finding, shape = judged(fit, tested, stakes.columns)
    if shape is None or not isinstance(curve := finding.details, Curve):
        return finding, reset
    with_constant = [] if fit.system.spans_constant else [replace(fit.design.formula, intercept=True).spelt()]
    offered = next(
        ((text, other) for text, other in trials(fit, with_constant) if not is_curved(other)), None
    )
    reason = (
        "no_constant" if offered else "bent" if defies_one_figure(stakes, curve, shape.share) else "curve"
    )
    offered = offered or best_of(
        fit, curved_formulas(fit, curve, shape), shape.share, may_log=reason == "bent"
    )
    if offered:
        text, other = offered
        curve = replace(curve, misses=[typical_miss(fit), typical_miss(other)])
        if other.design.formula.response == fit.design.formula.response:
            own = curve.variables if reason == "bent" else ()
            finding = concluded(finding, stakes.changes(other, ignore=own))
            curve = with_ends(stakes, curve, other) if reason == "bent" and isinstance(shape, Bend) else curve
        finding = replace(finding, details=curve, remedy={"formula": text})
    status = "attention" if reason == "bent" else finding.status if offered else "unchecked"
    return replace(finding, status=status, reason=reason), reset
