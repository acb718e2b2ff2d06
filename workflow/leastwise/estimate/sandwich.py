"""The standard errors of every kind.

Each covariance is loadings · middle · loadingsᵀ, where the middle is a sum over the rows of Q.
"""

from dataclasses import dataclass

import numpy as np

from leastwise import limits
from leastwise.arrays import Array
from leastwise.estimate.cluster_sums import clustered, groupings
from leastwise.estimate.clusters import bias_reduced
from leastwise.estimate.covariance import Covariance, Middle
from leastwise.estimate.least_squares import LeastSquares
from leastwise.estimate.row_sums import HC_KINDS, row_sums
from leastwise.estimate.series import cosines, newey_west
from leastwise.estimate.system import System


@dataclass(frozen=True)
class Sandwich:
    leverage: Array
    # How many rows each coefficient rests on, in effect.
    effective_rows: Array
    errors: dict[str, Array]
    # The chosen kind's, and the others that cost nothing more.
    covariances: dict[str, Covariance]


def sandwich(system: System, solution: LeastSquares, kind: str, lags: int | None) -> Sandwich:
    """`kind` chooses the middle that is kept whole. Newey-West errors are computed if `lags` is given."""
    count, width = len(system), len(system.kept)
    correction = count / (system.df_residual or np.nan)
    lengths = np.linalg.norm(solution.loadings, axis=1)
    directions = solution.loadings / lengths[:, None]
    groups, within = groupings(system.design), system.design.within
    limits.require_memory(
        16 * width * sum(int(each.max()) + 1 for each in groups), "Summing over the clusters"
    )
    sums = row_sums(system, solution, directions, kind, groups)
    unseen = solution.variance * (sums.alone @ sums.alone.T)
    df = system.df_of_t
    covariances: dict[str, Covariance] = {"classical": Middle(solution.variance * np.eye(width), df)}
    if kind in HC_KINDS:
        covariances[kind] = Middle(sums.middle, df)
    if groups:
        covariances["cluster"] = plain = clustered(system, solution, sums.groups, unseen)
        if kind == "cr2":
            own_leverage = sums.leverage - (within.absorber.leverage if within else 0)
            covariances[kind] = bias_reduced(system, solution, groups[0], own_leverage, plain.matrix)
    if lags is not None:
        covariances["hac"] = Middle(correction * (newey_west(system, solution, lags) + unseen), df)
        if kind == "ewc":
            covariances[kind] = cosines(system, solution, unseen)
    relative = {
        name: each.variances(directions)
        for name, each in covariances.items()
        if name not in ("classical", *HC_KINDS)
    }
    relative |= dict(zip(HC_KINDS, sums.diagonals, strict=True))
    errors = {name: lengths * np.sqrt(each) for name, each in relative.items()}
    errors["classical"] = solution.classical_errors
    return Sandwich(sums.leverage, 1 / sums.fourths, errors, covariances)
