"""CR2 errors, with Bell and McCaffrey's degrees of freedom for each figure.

With F a cluster's rows of Q, its residuals are multiplied by (I - FFᵀ)^(-1/2). The same adjustment comes from
the k × k matrix FᵀF, so each cluster uses whichever is smaller.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from leastwise.arrays import Array
from leastwise.design.matrix import BLOCK_ROWS
from leastwise.estimate.covariance import quadratic
from leastwise.estimate.least_squares import LeastSquares
from leastwise.estimate.system import System
from leastwise.parallel import in_order

# A figure rests on one cluster when more of its variance than this leaves no trace in the residuals.
UNSEEN_SHARE = 0.05
# Unadjusted, a figure that two clusters share loses half, and one that a single cluster decides loses more.
UNADJUSTED_UNSEEN_SHARE = 0.6
# Beyond so many numbers, the clusters of least leverage count by their leverage alone in the df.
KEPT_CELLS = 1_000_000
# With less leverage in a cluster, a power series gives its adjustment to nine digits.
SLIGHT_LEVERAGE = 0.007


@dataclass(frozen=True)
class Batch:
    """Clusters of about one size, each as F and its adjusted rows, or as FᵀF and its adjustment."""

    plain: Array
    adjusted: Array
    is_square: bool

    def parts(self, directions: Array) -> tuple[Array, Array]:
        """For each cluster and figure: its share of the variance, and its overlap with Q."""
        moved = self.adjusted[:, :, : directions.shape[1]] @ directions.T
        overlap = self.plain.mT @ moved
        whole = np.sum(moved * (overlap if self.is_square else moved), axis=1)
        return whole - np.sum(overlap**2, axis=1), overlap


@dataclass(frozen=True)
class BiasReduced:
    matrix: Array
    # What `matrix` would be on average, were the noise independent and of variance one.
    seen: Array
    batches: list[Batch]
    # How many equal clusters those that are in no batch amount to.
    others: float
    # False where CR2 is out of reach. The matrix is then CR1's, with degrees of freedom found likewise.
    is_adjusted: bool

    def is_supported(self, directions: Array) -> Array:
        least = 1 - (UNSEEN_SHARE if self.is_adjusted else UNADJUSTED_UNSEEN_SHARE)
        return np.asarray(quadratic(directions, self.seen) >= least * np.sum(directions**2, axis=1))

    def variances(self, directions: Array) -> Array:
        variances = np.maximum(quadratic(directions, self.matrix), 0)
        return np.where(self.is_supported(directions), variances, np.nan)

    def between(self, directions: Array) -> Array:
        directions = np.where(self.is_supported(directions)[:, None], directions, np.nan)
        return np.asarray(directions @ self.matrix @ directions.T)

    def degrees(self, directions: Array) -> Array:
        df = np.full(len(directions), np.nan)
        places = np.flatnonzero(self.is_supported(directions) & directions.any(axis=1))
        cells = sum(len(batch.plain) * batch.plain.shape[2] for batch in self.batches)
        for some in np.array_split(places, len(places) * max(cells, BLOCK_ROWS) // 4_000_000 + 1):
            df[some] = self.satterthwaite(directions[some])
        return df

    def satterthwaite(self, directions: Array) -> Array:
        """(tr B)² / tr B², where B has the shares on its diagonal and products of overlaps off it."""
        shares, overlaps = map(
            np.concatenate, zip(*(each.parts(directions) for each in self.batches), strict=True)
        )
        stacked = np.ascontiguousarray(overlaps.transpose(2, 0, 1))
        gram = stacked @ stacked.mT if stacked.shape[1] < stacked.shape[2] else stacked.mT @ stacked
        crossed = np.sum(gram**2, axis=(1, 2)) - np.sum(np.sum(overlaps**2, axis=1) ** 2, axis=0)
        total = quadratic(directions, self.seen)
        rest = (total - shares.sum(axis=0)) ** 2 / self.others if self.others else 0
        return np.asarray(
            np.maximum(total**2 / (np.sum(shares**2, axis=0) + np.maximum(crossed, 0) + rest), 1)
        )


def inverse_root(grams: Array) -> tuple[Array, Array]:
    """(I - G)^(-1/2) for each G as a pseudo-inverse, and the directions that it leaves out, if any."""
    if np.einsum("gii->g", grams).max() < SLIGHT_LEVERAGE:
        identity = np.eye(grams.shape[1])
        return identity + grams @ (identity / 2 + grams @ (3 / 8 * identity + 5 / 16 * grams)), np.zeros(0)
    values, axes = np.linalg.eigh(grams)
    is_free = values < 1 - 1e-9
    roots = np.where(is_free, 1 / np.sqrt(np.where(is_free, 1 - values, 1)), 0)
    return (axes * roots[:, None]) @ axes.mT, axes * ~is_free[:, None]


def unadjusted(grams: Array) -> tuple[Array, Array]:
    """No adjustment, and then a cluster hides G² of the variance: G's columns are the directions."""
    return np.broadcast_to(np.eye(grams.shape[1]), grams.shape), grams


def batched(chosen: Array, sizes: Array) -> Iterator[Array]:
    """Clusters that differ in size by at most a quarter, about a block of rows at a time."""
    chosen = chosen[np.argsort(sizes[chosen], kind="stable")]
    ordered, start = sizes[chosen], 0
    while start < len(chosen):
        alike = np.searchsorted(ordered, int(1.25 * ordered[start]), "right")
        stop = min(int(alike), start + max(BLOCK_ROWS // int(ordered[start]), 1))
        yield chosen[start:stop]
        start = stop


def bias_reduced(
    system: System, solution: LeastSquares, clusters: Array, leverage: Array, plain: Array
) -> BiasReduced:
    """Absorbed levels within a cluster change nothing, and the others join Q. `plain` is CR1's matrix."""
    absorbed, own = system.design.within, len(system.kept)
    crossing = absorbed.crossing_basis(clusters) if absorbed else np.empty((len(system), 0))
    width = own + (0 if crossing is None else crossing.shape[1])
    sizes = np.bincount(clusters)
    weights = np.bincount(clusters, leverage)
    root_of = unadjusted if crossing is None else inverse_root
    order, starts = np.argsort(clusters, kind="stable"), np.cumsum(sizes) - sizes

    def gathered(some: Array, first: int, stop: int) -> tuple[Array, Array]:
        """Their rows of Q and their residuals, padded with zeros."""
        places = np.arange(first, stop)
        is_real = places < sizes[some, None]
        rows = order[np.where(is_real, starts[some, None] + places, 0)]
        basis = system.times(solution.inverse, rows.ravel()).reshape(*rows.shape, own)
        if crossing is not None and crossing.size:
            basis = np.concatenate([basis, crossing[rows]], axis=2)
        basis[~is_real] = 0
        return basis, (solution.residual[rows] * is_real)[:, :, None]

    def adjust(some: Array) -> tuple[Batch, Array, Array]:
        """Also the adjusted sums of scores, and the directions of Q that lie within one cluster."""
        size = int(sizes[some].max())
        if size < width:
            basis, residual = gathered(some, 0, size)
            root, within = root_of(basis @ basis.mT)
            batch = Batch(basis, root @ basis, is_square=False)
            hidden = basis.mT @ (basis if crossing is None else within) if within.size else within
            return batch, batch.adjusted.mT @ residual, hidden
        grams, sums = np.zeros((len(some), width, width)), np.zeros((len(some), width, 1))
        for first in range(0, size, 2 * BLOCK_ROWS):
            basis, residual = gathered(some, first, min(first + 2 * BLOCK_ROWS, size))
            grams, sums = grams + basis.mT @ basis, sums + basis.mT @ residual
        root, within = root_of(grams)
        return Batch(grams, root, is_square=True), root @ sums, within

    ranked = np.argsort(-weights, kind="stable")
    count = np.searchsorted(np.cumsum(np.minimum(sizes[ranked], width) * width), KEPT_CELLS) + 1
    matrix, seen, batches = np.zeros((width, width)), np.eye(width), []
    for chosen, is_kept in ((ranked[:count], True), (ranked[count:], False)):
        for batch, scores, hidden in in_order(adjust, batched(chosen, sizes)):
            matrix += scores[:, :, 0].T @ scores[:, :, 0]
            if hidden.size:
                lone = hidden.mT[hidden.any(axis=1)]
                seen -= lone.T @ lone
            if is_kept:
                batches.append(batch)
    rest = weights[ranked[count:]]
    others = rest.sum() ** 2 / (rest @ rest) if rest.any() else 0
    is_adjusted = crossing is not None
    return BiasReduced(
        matrix[:own, :own] if is_adjusted else plain, seen[:own, :own], batches, others, is_adjusted
    )
