"""A design with many levels, held as the few entries of each row that are not zero."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from leastwise.arrays import Array, Rows
from leastwise.design.matrix import Design


def entries_per_row(design: Design) -> int:
    first = design.take(slice(1)).values
    return sum(len(list(part.entries(first))) for part in design.parts)


@dataclass(frozen=True)
class SparseRows:
    """The centred columns are these less `offsets` times the last, which holds the roots of the weights.

    Centring a category's own columns would fill them. `places` and `values` have a column for each row.
    """

    places: Array
    values: Array
    offsets: Array

    @classmethod
    def of(cls, design: Design, kept: Array, shift: Array) -> Self:
        count, width = len(design), len(kept)
        renumbered, offsets = np.full(len(design.names), -1, np.int32), shift.copy()
        renumbered[kept] = np.arange(width)
        shape = entries_per_row(design) + 1, count
        places, values = np.full(shape, width, np.int32), np.ones(shape)
        starts = zip(design.parts, np.cumsum([0, *design.widths]), strict=False)
        entries = (
            (part, start + place, own) for part, start in starts for place, own in part.entries(design.values)
        )
        for row, (part, place, own) in enumerate(entries):
            column = renumbered[place]
            if part.is_dense(design.values):
                own = own - shift[column]
                offsets[column] = 0 if column >= 0 else offsets[column]
            places[row], values[row] = np.maximum(column, 0), own * (column >= 0)
        return cls(places, design.weighted(values.T).T, offsets)

    def scaled(self, scale: Array) -> Self:
        return replace(
            self, values=self.values / np.append(scale, 1)[self.places], offsets=self.offsets / scale
        )

    @cached_property
    def matrix(self) -> Any:
        each, count = self.places.shape
        return sparse.csr_array(
            (self.values.T.ravel(), self.places.T.ravel(), each * np.arange(count + 1)),
            (count, len(self.offsets) + 1),
        )

    @cached_property
    def transposed(self) -> Any:
        return self.matrix.T.tocsr()

    def widened(self, coefficients: Array) -> Array:
        """What multiplies the stored columns, to give the centred ones times these."""
        return np.concatenate([coefficients, -(self.offsets @ coefficients)[None]])

    def narrowed(self, sums: Array) -> Array:
        """The reverse, along the last axis."""
        return np.asarray(sums[..., :-1] - sums[..., -1:] * self.offsets)

    def times(self, coefficients: Array, rows: Rows = slice(None)) -> Array:
        return np.asarray(self.matrix[rows] @ self.widened(coefficients))

    def crossed(self, values: Array, rows: Rows = slice(None)) -> Array:
        return self.narrowed(values @ self.matrix[rows])

    def stored_gram(self, weights: Array | float) -> Any:
        own = self.matrix
        return self.transposed @ sparse.csr_array(
            ((self.values * weights).T.ravel(), own.indices, own.indptr), own.shape
        )

    def gram(self, weights: Array | float = 1) -> Array:
        return self.narrowed(self.narrowed(self.stored_gram(weights).toarray()).T)

    def quadratic(self, middle: Array) -> Array:
        """z · middle · z for each centred row z."""
        wide = self.widened(self.widened(middle).T)
        pairs = list(zip(self.places, self.values, strict=True))
        return np.asarray(
            sum(one * sum(wide[first, second] * other for second, other in pairs) for first, one in pairs)
        )
