"""CR1 errors for one set of clusters or two, with fixest's corrections."""

import numpy as np

from leastwise.arrays import Array
from leastwise.design.matrix import Design
from leastwise.estimate.covariance import Middle
from leastwise.estimate.least_squares import LeastSquares
from leastwise.estimate.system import System


def groupings(design: Design) -> list[Array]:
    """With two sets, also their pairs, which would otherwise count twice."""
    if len(sets := design.cluster_sets) < 2:
        return sets
    pairs = sets[0].astype(np.int64) * (int(sets[1].max()) + 1) + sets[1]
    return [*sets, np.unique(pairs, return_inverse=True)[1]]


def clustered(system: System, solution: LeastSquares, sums: list[Array], unseen: Array) -> Middle:
    """`sums` are the scores' for each of the groupings. Absorbed levels within a cluster cost nothing."""
    design, count, spent = system.design, len(system), len(system.kept)
    if design.within:
        spent += 1 + sum(
            int(codes.max()) for codes in design.within.codes_by_nesting(*design.cluster_sets)[1]
        )
    fewest = min(len(each) for each in sums[:2])
    matrix = sum((sign * each.T @ each for sign, each in zip((1, 1, -1), sums, strict=False)), unseen)
    if len(sums) > 1 and np.linalg.eigvalsh(matrix)[0] < 0:
        # A difference can be negative. Cameron, Gelbach and Miller's mend is in the data's units.
        values, axes = np.linalg.eigh(solution.loadings @ matrix @ solution.loadings.T)
        negative = np.linalg.solve(solution.loadings, axes[:, values < 0] * np.sqrt(-values[values < 0]))
        matrix = matrix + negative @ negative.T
    correction = fewest / (fewest - 1) * (count - 1) / (count - spent if count > spent else np.nan)
    return Middle(correction * matrix, fewest - 1)
