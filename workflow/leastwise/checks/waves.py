"""Curves with more turns than a cubic has, seen in the mean residual of each stretch of a predictor."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from leastwise.checks.bends import numeric_predictors
from leastwise.estimate.fit import Fit
from leastwise.formula.expression import Expression

STRETCHES = (10, 30, 80)
SAMPLE_ROWS = 6000


@dataclass(frozen=True)
class Wave:
    factor: Expression
    stretches: int
    # Of the residual variance, beyond what so many stretches explain by chance.
    share: float
    p: float


def waves(fit: Fit) -> list[Wave]:
    """For each numeric predictor, the number of stretches that explains most."""
    sample = slice(None, None, len(fit.system) // SAMPLE_ROWS + 1)
    residual, found = fit.solution.residual[sample], []
    count, total = len(residual), max(residual @ residual, 1e-300)
    for factor, values in numeric_predictors(fit.design).items():
        _, places, repeats = np.unique(values[sample], return_inverse=True, return_counts=True)
        below, own = (np.cumsum(repeats) - repeats)[places], []
        for stretches in (each for each in STRETCHES if 3 * each <= len(repeats)):
            codes = below * stretches // count
            sizes = np.bincount(codes)
            share = min(np.sum(np.bincount(codes, residual) ** 2 / np.maximum(sizes, 1)) / total, 1 - 1e-15)
            df = max(int(np.count_nonzero(sizes)) - 1, 1)
            p = special.fdtrc(df, count - df - 1, share / df / ((1 - share) / (count - df - 1)))
            own.append(Wave(factor, stretches, 1 - (1 - share) * (count - 1) / (count - df - 1), p))
        best = max((each.share for each in own), default=0)
        found += [each for each in own if each.share >= 0.8 * best][:1]
    return found
