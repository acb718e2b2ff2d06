from leastwise.estimate.prepared import Prepared, prepare
from leastwise.settings import Model


def load(model: Model) -> Prepared:
    return prepare(model)
