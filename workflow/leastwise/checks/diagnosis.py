"""All the checks on one fit."""

from leastwise.checks import (
    calibration,
    collinearity,
    dispersion,
    equal_variance,
    events,
    independence,
    influence,
    linearity,
    normality,
    serial,
)
from leastwise.checks.stakes import Stakes
from leastwise.design.spare import Spare
from leastwise.results.checks import Change, Diagnosis, Test

# As the report shows them. Those of a family follow.
ORDER = ("linearity", "equal_variance", "independence", "normality", "influence", "collinearity")
TESTS = ("reset", "breusch_pagan", "durbin_watson", "shapiro_wilk")


def hinge(stakes: Stakes) -> Change | None:
    """The conclusion that the usual other kind of errors would most clearly overturn."""
    fit = stakes.fit
    changes = stakes.changes(fit.with_errors("hc3" if fit.kind == "classical" else "classical"))
    # That classical errors find more in clusters, a series or wild counts is the reason for not using them.
    is_overdispersed = not fit.design.family.is_linear and fit.dispersion > dispersion.THRESHOLD
    is_fair = fit.kind == "classical" or (fit.kind.startswith("hc") and not is_overdispersed)
    kinds = ("loses", "gains") if is_fair else ("loses",)
    flips = [each for each in changes if each.kind in kinds]
    return max(flips, key=lambda each: abs(each.after.p - each.before.p), default=None)


def run_checks(stakes: Stakes, spare: Spare) -> Diagnosis:
    fit, findings, tests = stakes.fit, {}, dict.fromkeys(TESTS, Test())
    findings["linearity"], tests["reset"] = linearity.check(stakes)
    curved = [remedy["formula"]] if (remedy := findings["linearity"].remedy) else []
    if fit.design.family.is_linear:
        findings["equal_variance"], tests["breusch_pagan"] = equal_variance.check(stakes)
        findings["normality"], tests["shapiro_wilk"] = normality.check(stakes, curved)
    else:
        findings["equal_variance"], findings["normality"] = dispersion.check(stakes), events.check(stakes)
        findings["calibration"] = calibration.check(stakes, curved)
    findings["independence"], tests["durbin_watson"] = independence.check(stakes, spare, curved)
    findings["influence"] = influence.check(stakes, curved)
    findings["collinearity"] = collinearity.check(stakes)
    if fit.design.family.name == "poisson":
        findings["excess_zeros"] = dispersion.zeros(stakes)
    return Diagnosis(
        {name: findings[name] for name in (*ORDER, *findings)},
        tests,
        collinearity.gvif(fit),
        influence.influential_rows(fit),
        serial.autocorrelations(fit),
        hinge(stakes),
    )
