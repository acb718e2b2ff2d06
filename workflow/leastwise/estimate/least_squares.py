"""The least-squares estimate. statsmodels makes it, and refinement mends its last digits."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from statsmodels.regression.linear_model import OLS

from leastwise.arrays import Array
from leastwise.estimate.refine import refined
from leastwise.estimate.system import System

# Below this many cells refining takes milliseconds, so it is always done.
SMALL_DESIGN = 100_000
SAFE_CONDITION = 1e5
# A double's precision, with room for the constants that error bounds leave out.
ROUNDING = 1e-13


@dataclass(frozen=True)
class LeastSquares:
    """Scaled figures are in units of the response's spread, with weights that average one."""

    estimate: Array
    classical_errors: Array
    scaled: Array
    # R⁻¹: it takes the scaled columns to orthonormal ones, Q.
    inverse: Array
    # How the estimate moves with Qᵀu. The classical covariance is σ² · loadings · loadingsᵀ.
    loadings: Array
    # √w × residual, scaled.
    residual: Array
    variance: float
    condition: float
    from_rows: bool


def solve(system: System, *, from_rows: bool) -> LeastSquares:
    """From the real rows, or from the k + 1 compressed ones."""
    rows, responses = system.whole() if from_rows else system.compressed
    model = OLS(responses, rows, hasconst=False)
    result = model.fit()
    scaled, residual = result.params, result.resid
    if not from_rows:
        parts = system.design.sweep(
            lambda part: system.target(part) - system.times(scaled, part), "Residuals"
        )
        residual = np.concatenate(list(parts))
    condition = float(model.wexog_singular_values[0] / model.wexog_singular_values[-1])
    inverse = linalg.solve_triangular(system.triangle, np.eye(len(scaled)))
    estimate, loadings = system.in_data_units(scaled), system.unscaling @ inverse
    doubt = rounding_bound(system, condition)
    if (
        len(system) * len(scaled) <= SMALL_DESIGN
        or condition > SAFE_CONDITION
        or result.ssr < 1e-12 * len(system)
    ):
        finer, finer_residual = refined(system, estimate, inverse)
        allowed = doubt * max(np.abs(system.in_scaled_units(finer)).max(), 1)
        if np.abs(system.in_scaled_units(finer) - scaled).max() <= allowed:
            estimate = finer
            residual = mended(residual, finer_residual, allowed * np.sqrt(len(system)))
    if system.is_exact and system.design.family.is_linear:
        residual = np.zeros(len(system))
    variance = float(residual @ residual) / system.df_residual if system.df_residual else np.nan
    if not system.design.family.is_linear:  # The family fixes the variance, and the weights hold it.
        variance = 1 / (system.response_scale**2 * system.design.mean_weight)
    squares = np.einsum("ij,ij->i", system.unscaling @ result.normalized_cov_params, system.unscaling)
    lengths = np.linalg.norm(loadings, axis=1)
    errors = np.sqrt(variance) * mended(np.sqrt(np.abs(squares)), lengths, doubt * lengths)
    return LeastSquares(estimate, errors, scaled, inverse, loadings, residual, variance, condition, from_rows)


def rounding_bound(system: System, condition: float) -> float:
    """The share by which rounding alone can move a scaled figure. Centring loses what the shifts hide."""
    shifts = max(
        np.abs(system.shift / system.scale).max(), abs(system.response_shift / system.response_scale)
    )
    return float(ROUNDING * condition * (1e3 + condition + shifts))


def mended(given: Array, finer: Array, allowed: Array | float) -> Array:
    """The finer figures, where they differ from statsmodels' by no more than rounding explains."""
    return np.where(np.abs(finer - given) <= allowed, finer, given)
