"""Leverage and the standard errors, most of them from one pass over the rows.

Each covariance is loadings · middle · loadingsᵀ, where the middle is a sum over the rows of Q.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from leastwise import limits
from leastwise.arrays import Array
from leastwise.estimate.clusters import bias_reduced
from leastwise.estimate.covariance import Covariance, Middle
from leastwise.estimate.least_squares import LeastSquares
from leastwise.estimate.series import cosines, newey_west
from leastwise.estimate.system import System

HC_KINDS = ("hc0", "hc1", "hc2", "hc3")
FULL_LEVERAGE = 1 - 1e-9


@dataclass(frozen=True)
class Sandwich:
    leverage: Array
    # How many rows each coefficient rests on, in effect.
    effective_rows: Array
    errors: dict[str, Array]
    # The chosen kind's, and the others that cost nothing more.
    covariances: dict[str, Covariance]


def row_variances(solution: LeastSquares, rows: slice, leverage: Array, correction: float) -> Array:
    """A row for each HC kind. A row of leverage one has no residual to go by, and takes σ²."""
    alone = leverage > FULL_LEVERAGE
    squares = np.where(alone, solution.variance, solution.residual[rows] ** 2)
    free = np.where(alone, 1, 1 - leverage)
    return np.stack([squares, squares * correction, squares / free, squares / free**2])


def sandwich(system: System, solution: LeastSquares, kind: str, lags: int | None) -> Sandwich:
    """`kind` chooses the middle that is kept whole. Newey-West errors are computed if `lags` is given."""
    count, width = len(system), len(system.kept)
    correction = count / (system.df_residual or np.nan)
    lengths = np.linalg.norm(solution.loadings, axis=1)
    directions = solution.loadings / lengths[:, None]
    leverage = np.empty(count)
    clusters = system.design.clusters
    cluster_count = 0 if clusters is None else int(clusters.max()) + 1
    limits.require_memory(16 * cluster_count * width, "Summing over the clusters")

    def measure(rows: slice) -> tuple[Array, Array, Array, Array, tuple[Array, Array] | None]:
        basis = solution.inverse.T @ system.block(rows).T
        leverage[rows] = own = np.minimum(np.einsum("ij,ij->j", basis, basis), 1)
        variances = row_variances(solution, rows, own, correction)
        shares = np.square(directions @ basis)
        spread = basis * np.sqrt(variances[HC_KINDS.index(kind)]) if kind in HC_KINDS else basis[:, :0]
        sums = None
        if clusters is not None:
            present, local = np.unique(clusters[rows], return_inverse=True)
            sums = (
                present,
                sparse.csr_array((solution.residual[rows], (local, np.arange(len(own))))) @ basis.T,
            )
        fourths = np.einsum("ij,ij->i", shares, shares)
        return variances @ shares.T, fourths, spread @ spread.T, basis[:, own > FULL_LEVERAGE], sums

    diagonals, fourths, middle, lone = np.zeros((4, width)), np.zeros(width), np.zeros((width, width)), []
    cluster_sums = np.zeros((cluster_count, width))
    for diagonal, fourth, part, alone, sums in system.design.sweep(measure, "Standard errors"):
        diagonals, fourths, middle = diagonals + diagonal, fourths + fourth, middle + part
        lone.append(alone)
        if sums:
            cluster_sums[sums[0]] += sums[1]
    alone = np.hstack(lone)
    unseen = solution.variance * (alone @ alone.T)
    df = system.df_residual
    covariances: dict[str, Covariance] = {"classical": Middle(solution.variance * np.eye(width), df)}
    if kind in HC_KINDS:
        covariances[kind] = Middle(middle, df)
    if clusters is not None:
        small_sample = cluster_count / (cluster_count - 1) * correction * (count - 1) / count
        covariances["cluster"] = Middle(
            small_sample * (cluster_sums.T @ cluster_sums + unseen), cluster_count - 1
        )
        if kind == "cr2":
            covariances[kind] = bias_reduced(system, solution, clusters, leverage)
    if lags is not None:
        covariances["hac"] = Middle(correction * (newey_west(system, solution, lags) + unseen), df)
        if kind == "ewc":
            covariances[kind] = cosines(system, solution, unseen)
    relative = {name: each.variances(directions) for name, each in covariances.items()}
    relative |= dict(zip(HC_KINDS, diagonals, strict=True))
    errors = {name: lengths * np.sqrt(each) for name, each in relative.items()}
    errors["classical"] = solution.classical_errors
    return Sandwich(leverage, 1 / fourths, errors, covariances)
