"""All six checks on one fit."""

from leastwise.checks import (
    collinearity,
    equal_variance,
    independence,
    influence,
    linearity,
    normality,
    serial,
)
from leastwise.checks.stakes import Stakes
from leastwise.design.spare import Spare
from leastwise.results.checks import Change, Diagnosis


def hinge(stakes: Stakes) -> Change | None:
    """The conclusion that the usual other kind of errors would most clearly overturn."""
    fit = stakes.fit
    changes = stakes.changes(fit.with_errors("hc3" if fit.kind == "classical" else "classical"))
    # That classical errors find more in clusters or a series is the reason for not using them.
    kinds = ("loses", "gains") if fit.kind.startswith(("hc", "classical")) else ("loses",)
    flips = [each for each in changes if each.kind in kinds]
    return max(flips, key=lambda each: abs(each.after.p - each.before.p), default=None)


def run_checks(stakes: Stakes, spare: Spare) -> Diagnosis:
    fit, findings, tests = stakes.fit, {}, {}
    findings["linearity"], tests["reset"] = linearity.check(stakes)
    curved = [remedy["formula"]] if (remedy := findings["linearity"].remedy) else []
    findings["equal_variance"], tests["breusch_pagan"] = equal_variance.check(stakes)
    findings["independence"], tests["durbin_watson"] = independence.check(stakes, spare, curved)
    findings["normality"], tests["shapiro_wilk"] = normality.check(stakes, curved)
    findings["influence"] = influence.check(stakes, curved)
    findings["collinearity"] = collinearity.check(stakes)
    return Diagnosis(
        findings,
        tests,
        collinearity.gvif(fit),
        influence.influential_rows(fit),
        serial.autocorrelations(fit),
        hinge(stakes),
    )
