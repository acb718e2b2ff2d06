from leastwise.estimate.prepared import Prepared, prepare
from leastwise.pipeline import storage
from leastwise.settings import Model


def load(model: Model) -> Prepared:
    return prepare(model, storage.restore(model.group) if isinstance(model.group, str) else model.group)
