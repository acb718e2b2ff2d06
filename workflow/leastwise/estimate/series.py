"""Errors for rows in time order: equal-weighted cosines, and Newey-West."""

from dataclasses import dataclass

import numpy as np

from leastwise import limits
from leastwise.arrays import Array
from leastwise.design.matrix import BLOCK_ROWS
from leastwise.estimate.covariance import quadratic
from leastwise.estimate.least_squares import LeastSquares
from leastwise.estimate.system import System

# Andrews and Monahan's bound on the prewhitening.
MOST_MEMORY = 0.97


@dataclass(frozen=True)
class Cosines:
    """Lazarus, Lewis, Stock and Watson's errors, on each figure's scores prewhitened by their own AR(1)."""

    # The slowest cosine waves in the scores, and in the scores of the rows before.
    waves: Array
    earlier_waves: Array
    # The scores' sums of products: with themselves, and with those of the rows before.
    squares: Array
    lagged: Array
    unseen: Array
    correction: float

    def memory(self, directions: Array) -> Array:
        ratio = quadratic(directions, self.lagged) / np.maximum(quadratic(directions, self.squares), 1e-300)
        return np.asarray(np.clip(ratio, -MOST_MEMORY, MOST_MEMORY))

    def variances(self, directions: Array) -> Array:
        now, before, memory = self.waves, self.earlier_waves, self.memory(directions)
        own, mixed, earlier = (
            quadratic(directions, a.T @ b) for a, b in ((now, now), (now, before), (before, before))
        )
        whitened = np.maximum(own - 2 * memory * mixed + memory**2 * earlier, 0) / len(now)
        return np.asarray(
            self.correction * (whitened / (1 - memory) ** 2 + quadratic(directions, self.unseen))
        )

    def between(self, directions: Array) -> Array:
        memory = self.memory(directions)
        waves = (self.waves @ directions.T - memory * (self.earlier_waves @ directions.T)) / (1 - memory)
        return np.asarray(
            self.correction * (waves.T @ waves / len(waves) + directions @ self.unseen @ directions.T)
        )

    def degrees(self, directions: Array) -> Array:
        return np.full(len(directions), float(len(self.waves)))


def scores_of(system: System, solution: LeastSquares, rows: slice) -> Array:
    """A column for each row. Rows before the first and after the last count as zeros."""
    scores = np.zeros((len(system.kept), rows.stop - rows.start))
    real = slice(max(rows.start, 0), min(rows.stop, len(system)))
    if real.start < real.stop:
        basis = system.times(solution.inverse, real).T
        scores[:, real.start - rows.start : real.stop - rows.start] = basis * solution.residual[real]
    return scores


def cosines(system: System, solution: LeastSquares, unseen: Array) -> Cosines:
    from scipy.fft import dct

    count = len(system)
    terms = max(int(0.4 * count ** (2 / 3) + 1e-9), 1)
    # In a long series the waves are so slow that a few rows can be added up first.
    run = 2 ** int(np.log2(max(count / (32 * terms), 1))) if count > BLOCK_ROWS else 1

    def summed(rows: slice) -> tuple[Array, Array, Array, Array]:
        scores = scores_of(system, solution, slice(rows.start - 1, rows.stop))
        now = scores[:, 1:]
        before = scores[:, :-1]
        starts = np.arange(0, rows.stop - rows.start, run)
        return (
            np.add.reduceat(now, starts, 1),
            np.add.reduceat(before, starts, 1),
            now @ now.T,
            now @ before.T,
        )

    now, before, squares, lagged = zip(*system.design.sweep(summed, "Errors for a series"), strict=True)
    waves, earlier = (dct(np.hstack(each))[:, 1 : terms + 1].T / np.sqrt(2) for each in (now, before))
    correction = count / (system.df_residual or np.nan)
    return Cosines(waves, earlier, np.sum(squares, axis=0), np.sum(lagged, axis=0), unseen, correction)


def newey_west(system: System, solution: LeastSquares, lags: int) -> Array:
    """Bartlett's weights are what the squares of moving sums of lags + 1 rows add up to."""

    def squares(rows: slice) -> tuple[Array]:
        stop = rows.stop + (lags if rows.stop == len(system) else 0)
        sums = np.cumsum(scores_of(system, solution, slice(rows.start - lags - 1, stop)), axis=1)
        windows = sums[:, lags + 1 :] - sums[:, : -lags - 1]
        return (windows @ windows.T,)

    limits.require_memory(64 * lags * len(system.kept), "So many Newey-West lags")
    return system.design.total(squares, "Newey-West errors")[0] / (lags + 1)
