"""A row of figures for each fitted row."""

from typing import Any

import numpy as np
import pyarrow as pa

from leastwise.estimate.fit import Fit


def residual_table(fit: Fit) -> Any:
    """A pyarrow table, in the file's order."""
    rows = fit.design.table.rows
    order = np.argsort(rows, kind="stable") if fit.design.roles.time else slice(None)
    columns = {
        "row": rows,
        "fitted": fit.fitted,
        "residual": fit.residual,
        "studentized": fit.studentized,
        "leverage": fit.leverage,
        "cooks_distance": fit.cooks_distance,
    }
    return pa.table({name: pa.array(values[order], from_pandas=True) for name, values in columns.items()})
