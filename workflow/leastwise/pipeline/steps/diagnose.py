from leastwise.checks.diagnosis import run_checks
from leastwise.checks.stakes import Stakes
from leastwise.design.spare import Spare
from leastwise.estimate.fit import Fit
from leastwise.estimate.prepared import Prepared
from leastwise.results.checks import Diagnosis
from leastwise.settings import Focus, Model


def diagnose(model: Model, data: Prepared, fit: Fit, focus: Focus) -> Diagnosis:
    return run_checks(
        Stakes(fit, focus.focus), Spare(model, data.sample, data.group.spare if data.group else None)
    )
