"""A lag of the response beside absorbed effects, which in a short panel is biased by about (1 + ρ)/T."""

from dataclasses import replace

from leastwise.checks.stakes import Stakes, coefficients, kind_of
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Change, Finding, Structure


def lag_of_response(fit: Fit) -> int | None:
    """The place of a term that uses the response's own columns, in earlier rows."""
    formula = fit.design.formula
    own, derived = formula.in_file(formula.response.uses).keys(), formula.derived
    for term, places in fit.system.term_columns.items():
        recipes = [derived[name] for factor in term for name in factor.uses if name in derived]
        if len(term) == 1 and any(each.function == "lag" and own <= each.uses.keys() for each in recipes):
            return places[0]
    return None


def check(stakes: Stakes) -> Finding | None:
    """A finding only where correcting for the bias changes the conclusion."""
    fit, design = stakes.fit, stakes.fit.design
    if not design.within or (place := lag_of_response(fit)) is None:
        return None
    unit = next((name for name in design.formula.absorbed_uses if name != design.roles.time), None)
    if unit is None:
        return None
    periods = len(design) / len(design.within.levels[unit])
    ((question, gradient),) = coefficients(fit, [place]).items()
    (before,) = fit.measured([gradient])
    bias = (1 + min(abs(before.estimate), 1)) / periods
    after = replace(
        before, estimate=before.estimate + bias, ci_low=before.ci_low + bias, ci_high=before.ci_high + bias
    )
    if (kind := kind_of(before, after)) == "none":
        return None
    details, change = Structure(unit, round(periods)), Change(question, before, after, kind)
    return Finding("attention", before.ci_high - before.estimate, bias, "dynamic", details, change, 1)
