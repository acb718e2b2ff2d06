"""All six checks on one fit."""

from dataclasses import asdict

from leastwise.arrays import Json
from leastwise.diagnostics import collinearity, equal_variance, independence, influence, linearity, normality
from leastwise.diagnostics.fitted import Fitted


def diagnose(fitted: Fitted) -> Json:
    """The parts of the summary that the checks fill."""
    findings, tests = {}, {}
    findings["linearity"], tests["reset"] = linearity.check(fitted)
    curved = [str(remedy.value)] if (remedy := findings["linearity"].remedy) else []
    findings["equal_variance"], tests["breusch_pagan"] = equal_variance.check(fitted)
    findings["independence"], tests["durbin_watson"] = independence.check(fitted)
    findings["normality"], tests["shapiro_wilk"] = normality.check(fitted, curved)
    findings["influence"] = influence.check(fitted, curved)
    findings["collinearity"] = collinearity.check(fitted)
    curved = [str(remedy.value)] if (remedy := findings["linearity"].remedy) else []
    return {
        "tests": tests,
        "gvif": collinearity.gvif(fitted),
        "influential_rows": influence.influential_rows(fitted),
        "checks": {name: asdict(finding) for name, finding in findings.items()},
    }
