"""Taking the means of several sets of levels out of columns.

The largest set goes exactly, by its group means. That leaves a small system for the others, which is solved
directly or, where it is large, by conjugate gradients.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse

from leastwise.arrays import Array
from leastwise.errors import InputError
from leastwise.parallel import in_order
from leastwise.progress import Progress

MOST_DIRECT_LEVELS, MOST_DIRECT_CELLS = 600, 40_000_000
# The share of a column's length that the remaining means may have.
TOLERANCE, MOST_ITERATIONS = 1e-12, 50_000
COLUMNS_AT_ONCE = 8
# An estimate of leverage never passes for a row that the fit goes through.
MOST_ROUGH_LEVERAGE = 0.99


@dataclass(frozen=True)
class Absorber:
    """`first` has each row's code in the largest set. The `others` are numbered on from each other."""

    first: Array
    others: list[Array]
    sizes: list[int]
    weights: Array | None

    @classmethod
    def of(cls, codes: list[Array], weights: Array | None) -> Self:
        """The sets come in the order of their sizes, the largest first."""
        sizes = [int(each.max()) + 1 for each in codes]
        others = [
            each + np.intp(start) for each, start in zip(codes[1:], np.cumsum([0, *sizes[1:]]), strict=False)
        ]
        return cls(codes[0].astype(np.intp), others, sizes, weights)

    @cached_property
    def totals(self) -> Array:
        return np.bincount(self.first, self.weights).astype(float)

    @cached_property
    def shares(self) -> Any:
        """Of each first level's weight, in each of the other levels."""
        count = len(self.others)
        weights = np.ones(len(self.first)) if self.weights is None else self.weights
        cells = np.tile(self.first, count), np.concatenate([self.first[:0], *self.others])
        shape = self.sizes[0], sum(self.sizes[1:])
        return sparse.csr_array((np.tile(weights / self.totals[self.first], count), cells), shape)

    @property
    def is_direct(self) -> bool:
        levels = sum(self.sizes[1:])
        return levels <= MOST_DIRECT_LEVELS and levels * self.sizes[0] <= MOST_DIRECT_CELLS

    @cached_property
    def reduced(self) -> tuple[Any, Any]:
        """A and C of the system A - CᵀC. A first level that meets one of each other set adds nothing."""
        moves = np.diff(self.shares.indptr) > len(self.others)
        rows = np.flatnonzero(moves[self.first])
        roots = np.ones(len(rows)) if self.weights is None else np.sqrt(self.weights[rows])
        columns = np.array([each[rows] for each in self.others], np.intp).T.ravel()
        count = len(self.others)
        dummies = sparse.csr_array(
            (np.repeat(roots, count), columns, count * np.arange(len(rows) + 1)),
            (len(rows), self.shares.shape[1]),
        )
        crossed = sparse.diags_array(np.sqrt(self.totals[moves])) @ self.shares[moves]
        return (dummies.T @ dummies).tocsr(), crossed

    @cached_property
    def inverse_diagonal(self) -> Array:
        own, crossed = self.reduced
        diagonal = own.diagonal() - crossed.power(2).sum(axis=0)
        return np.asarray(1 / np.where(diagonal > 1e-11 * own.diagonal(), diagonal, np.inf))

    @cached_property
    def root(self) -> Array:
        """Times its transpose, an inverse of the system. It has a column for each level that is free."""
        (own, crossed), scale = self.reduced, np.sqrt(self.inverse_diagonal)
        dense = crossed.toarray()
        values, axes = np.linalg.eigh((own.toarray() - dense.T @ dense) * np.outer(scale, scale))
        return np.asarray(scale[:, None] * axes[:, values > 1e-9] / np.sqrt(values[values > 1e-9]))

    @cached_property
    def components(self) -> list[Array]:
        """For each other set: the connected part of each first level, and then of each of its own."""
        from scipy.sparse.csgraph import connected_components

        starts = np.cumsum([0, *self.sizes[1:]])
        links = (self.shares[:, start:stop] for start, stop in pairwise(starts))
        return [
            connected_components(
                sparse.block_array([[None, each], [sparse.csr_array(each.shape[::-1]), None]]), directed=False
            )[1]
            for each in links
        ]

    @cached_property
    def rank(self) -> int:
        """How many levels are free. With three large sets or more it may count a few too many."""
        if self.is_direct:
            return self.sizes[0] + int(self.root.shape[1])
        return sum(self.sizes) - sum(int(each.max()) + 1 for each in self.components)

    def leverage_of(self, first: Array, others: list[Array]) -> Array:
        """For a row of weight one. Where the system is large, only its diagonal counts."""
        own, inverse = 1 / self.totals[first], self.inverse_diagonal
        if not self.is_direct:
            return np.asarray(
                own + sum((1 - self.shares[first, each]) ** 2 * inverse[each] for each in others)
            )
        inverse = self.root @ self.root.T
        pulled = self.shares @ inverse
        own += np.ravel(self.shares.multiply(pulled).sum(axis=1))[first]
        return np.asarray(
            own
            + sum(inverse[one, other] for one in others for other in others)
            - 2 * sum(pulled[first, each] for each in others)
        )

    @cached_property
    def leverage(self) -> Array:
        own = self.leverage_of(self.first, self.others) * (1 if self.weights is None else self.weights)
        return np.minimum(own, 1 if self.is_direct else MOST_ROUGH_LEVERAGE)

    def remove(self, columns: Array) -> tuple[Array, Array]:
        """In place, from each row of `columns`. Gives what was taken for the first levels and the others."""
        _ = self.root if self.is_direct else self.inverse_diagonal  # Worked out before the cores share them.
        parts = (
            columns[start : start + COLUMNS_AT_ONCE] for start in range(0, len(columns), COLUMNS_AT_ONCE)
        )
        first, others = map(np.hstack, zip(*in_order(self.remove_from_some, parts), strict=True))
        return first, others

    def remove_from_some(self, columns: Array) -> tuple[Array, Array]:
        means = np.empty((self.sizes[0], len(columns)))
        sums = np.zeros((self.shares.shape[1], len(columns)))
        squares = np.empty(len(columns))
        for place, column in enumerate(columns):
            means[:, place] = own = np.bincount(self.first, self.weighted(column)) / self.totals
            column -= own[self.first]
            weighted = self.weighted(column)
            squares[place] = weighted @ column
            for codes in self.others:
                sums[:, place] += np.bincount(codes, weighted, len(sums))
        effects = self.root @ (self.root.T @ sums) if self.is_direct else self.iterated(sums, squares)
        back = self.shares @ effects
        for column, own, returned in zip(
            columns if self.others else [], effects.T.copy(), back.T.copy(), strict=False
        ):
            column += returned[self.first]
            for codes in self.others:
                column -= own[codes]
        return means - back, effects

    def weighted(self, column: Array) -> Array:
        return column if self.weights is None else np.asarray(column * self.weights)

    def iterated(self, sums: Array, squares: Array) -> Array:
        """Conjugate gradients, scaled by the diagonal, on all the columns at once."""
        (own, crossed), inverse = self.reduced, self.inverse_diagonal[:, None]
        back, solution, left = crossed.T.tocsr(), np.zeros_like(sums), sums.copy()
        direction = inverse * left
        size = np.einsum("ij,ij->j", left, direction)
        with Progress("Absorbing") as progress:
            for iteration in range(MOST_ITERATIONS):
                if not (is_open := size > TOLERANCE**2 * squares).any():
                    return solution
                moved = own @ direction - back @ (crossed @ direction)
                step = size / np.where(is_open, np.einsum("ij,ij->j", direction, moved), np.inf)
                solution += step * direction
                left -= step * moved
                scaled = inverse * left
                size, before = np.einsum("ij,ij->j", left, scaled), size
                direction *= size / np.where(is_open, before, np.inf)
                direction += scaled
                progress.show(f"iteration {iteration:,}")
        raise InputError(
            f"Absorbing the effects did not converge in {MOST_ITERATIONS:,} rounds, so there is no result.",
            "Their levels are linked by too few rows. Absorb fewer, or keep the well connected rows with "
            "`where`.",
        )
