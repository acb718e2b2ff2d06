"""The least-squares estimate: statsmodels on the compressed rows, refined where digits are at risk."""

from dataclasses import dataclass

import numpy as np
from statsmodels.regression.linear_model import OLS

from leastwise.arrays import Array
from leastwise.design.system import System
from leastwise.ols.refine import refined

# Below this many cells refining takes milliseconds, so it is always done.
SMALL_DESIGN = 100_000
SAFE_CONDITION = 1e5


@dataclass(frozen=True)
class Solution:
    """Scaled figures are in units of the response's spread, with weights that average one."""

    estimate: Array
    scaled: Array
    # R⁻¹: it takes the scaled columns to orthonormal ones, Q.
    inverse: Array
    # How the estimate moves with Qᵀu. The classical covariance is σ² · loadings · loadingsᵀ.
    loadings: Array
    # √w × residual, scaled.
    residual: Array
    variance: float
    condition: float


def solve(system: System) -> Solution:
    rows, responses = system.compressed
    model = OLS(responses, rows, hasconst=False)
    result = model.fit()
    scaled, inverse = result.params, model.pinv_wexog[:, :-1]
    condition = float(model.wexog_singular_values[0] / model.wexog_singular_values[-1])
    estimate = system.in_data_units(scaled)
    if (
        len(system) * len(scaled) <= SMALL_DESIGN
        or condition > SAFE_CONDITION
        or result.ssr < 1e-12 * len(system)
    ):
        estimate, residual = refined(system, estimate, inverse)
    else:
        parts = system.design.sweep(
            lambda part: system.target(part) - system.block(part) @ scaled, "Residuals"
        )
        residual = np.concatenate(list(parts))
    if system.is_exact:
        residual = np.zeros(len(system))
    variance = float(residual @ residual) / system.df_residual if system.df_residual else np.nan
    return Solution(estimate, scaled, inverse, system.unscaling @ inverse, residual, variance, condition)
