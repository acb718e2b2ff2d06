"""Several coefficients at once: what they explain, and Wald's test that they are all zero."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, special

from leastwise.arrays import Array
from leastwise.estimate.fit import Fit
from leastwise.results.summary import JointTest

NEARLY_NORMAL = 1e10


def whitened(fit: Fit, columns: list[int]) -> tuple[Array, Array]:
    """Orthonormal directions for these coefficients, each new to those before, and the fit on each."""
    basis, triangle = np.linalg.qr(fit.solution.loadings[columns].T)
    return basis, linalg.solve_triangular(triangle, fit.estimate[columns], trans="T")


def explained(fit: Fit, columns: list[int]) -> float:
    """The scaled sum of squares that is lost without these columns."""
    if 2 * len(columns) > len(fit.estimate) > 100:  # It is quicker to fit the few that are left.
        rows, responses = fit.system.compressed
        rest = np.linalg.qr(np.delete(rows, columns, axis=1))[0]
        return float(np.sum((responses - rest @ (responses @ rest))[:-1] ** 2))
    return float(np.sum(whitened(fit, columns)[1] ** 2))


def joint_test(fit: Fit, columns: list[int], ignoring: Sequence[int] = ()) -> JointTest:
    """Wald's F that these coefficients are zero, in the model without the columns in `ignoring`."""
    basis, along = whitened(fit, [*ignoring, *columns])
    return along_basis(fit, basis[:, len(ignoring) :], along[len(ignoring) :])


def wald_test(fit: Fit, gradients: Array, values: Array) -> JointTest:
    """That these functions of the kept coefficients are all zero. One that repeats others counts once."""
    directions = gradients @ fit.solution.loadings
    lengths = np.linalg.norm(directions, axis=1)
    mixes, sizes, basis = np.linalg.svd(directions / lengths[:, None], full_matrices=False)
    new = sizes > 1e-8
    return along_basis(fit, basis[new].T, (values / lengths) @ mixes[:, new] / sizes[new])


def along_basis(fit: Fit, basis: Array, along: Array) -> JointTest:
    count = len(along)
    squares = float(along @ along) * fit.system.response_scale**2 * fit.system.design.mean_weight
    between = fit.covariance.between(basis.T)
    if not fit.has_noise or not np.isfinite(between).all():
        return JointTest(np.nan, count, np.nan, squares)
    # With fewer clusters than coefficients, some combination has no variance to judge it by.
    root, order, rank, _ = linalg.lapack.dpstrf(between, tol=1e-10 * fit.solution.variance)
    if rank < count or root[0, 0] ** 2 <= 1e-10 * fit.solution.variance:
        return JointTest(np.nan, count, np.nan, squares)
    statistic = float(np.sum(linalg.solve_triangular(root, along[order - 1], trans="T") ** 2) / count)
    # Only CR2's degrees of freedom differ by direction.
    axes = basis @ np.linalg.eigh(between)[1] if fit.kind == "cr2" else basis
    df = 1 / np.mean(1 / np.minimum(fit.degrees(axes.T), NEARLY_NORMAL))
    # These two are variances of few degrees of freedom, so the statistic is Hotelling's.
    spare = df - count + 1 if fit.kind in ("cr2", "ewc") else df
    return JointTest(statistic, count, special.fdtrc(count, spare, statistic * spare / df), squares)
