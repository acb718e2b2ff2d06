from leastwise.answers.rivals import Comparison, compare_rivals
from leastwise.estimate.fit import Fit
from leastwise.estimate.prepared import Prepared
from leastwise.settings import Model, Rivals


def fit_rivals(data: Prepared, fit: Fit, model: Model, rivals: Rivals) -> Comparison:
    return compare_rivals(rivals.compare, model, data, fit)
