from leastwise.estimate.fit import Fit, fit_system
from leastwise.estimate.prepared import Prepared
from leastwise.settings import Inference


def fit_ols(data: Prepared, inference: Inference) -> Fit:
    return fit_system(data.system, inference)
