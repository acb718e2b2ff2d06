"""The tables that are saved beside the summary, and that the Python function returns."""

from typing import Any

import numpy as np
import pyarrow as pa

from leastwise.descent.loop import Run
from leastwise.design.system import System
from leastwise.ols.fit import Fit
from leastwise.ols.quality import raw_residuals


def residual_table(system: System, fit: Fit) -> Any:
    """In the file's order."""
    rows, residual = system.design.table.rows, raw_residuals(system, fit)
    order = np.argsort(rows, kind="stable") if system.design.roles.time else slice(None)
    columns = {
        "row": rows,
        "fitted": system.design.response - residual,
        "residual": residual,
        "studentized": fit.studentized,
        "leverage": fit.sandwich.leverage,
        "cooks_distance": fit.cooks_distance,
    }
    return pa.table({name: pa.array(values[order], from_pandas=True) for name, values in columns.items()})


def descent_rows(system: System, run: Run) -> list[list[Any]]:
    """The header, then the recorded steps."""
    steps = zip(run.steps.tolist(), run.losses.tolist(), run.path.tolist(), strict=True)
    return [["step", "loss", *system.names], *([step, loss, *weights] for step, loss, weights in steps)]
