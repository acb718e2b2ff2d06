from leastwise.checks.diagnosis import run_checks
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Diagnosis


def diagnose(fit: Fit) -> Diagnosis:
    return run_checks(fit)
