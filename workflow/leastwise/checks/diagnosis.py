"""All six checks on one fit."""

from leastwise.checks import collinearity, equal_variance, independence, influence, linearity, normality
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Diagnosis


def run_checks(fit: Fit) -> Diagnosis:
    findings, tests = {}, {}
    findings["linearity"], tests["reset"] = linearity.check(fit)
    curved = [str(remedy.value)] if (remedy := findings["linearity"].remedy) else []
    findings["equal_variance"], tests["breusch_pagan"] = equal_variance.check(fit)
    findings["independence"], tests["durbin_watson"] = independence.check(fit)
    findings["normality"], tests["shapiro_wilk"] = normality.check(fit, curved)
    findings["influence"] = influence.check(fit, curved)
    findings["collinearity"] = collinearity.check(fit)
    return Diagnosis(
        findings,
        tests,
        collinearity.gvif(fit),
        influence.influential_rows(fit),
        independence.autocorrelations(fit),
    )
