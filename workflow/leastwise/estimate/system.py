"""The design centred, scaled and compressed by a blockwise QR.

With Z the scaled columns and u the scaled response, both times the roots of the weights,
|Zγ - u|² = |Rγ - target|² + leftover² for every γ. So k + 1 rows stand in for all of them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from leastwise.arrays import Array, Rows
from leastwise.design.matrix import Design
from leastwise.design.sparse import SparseRows
from leastwise.estimate.aliasing import ROUNDING
from leastwise.formula.terms import Term
from leastwise.results.names import Spelling

# Up to here the solvers are given the real rows.
MOST_CELLS = 5_000_000


def is_tall(rows: int, columns: int) -> bool:
    return rows * columns > MOST_CELLS


@dataclass(frozen=True)
class Separation:
    rows: int
    causes: list[str]
    # Those that have no finite estimate, and are not in the fit.
    terms: dict[str, Spelling]


@dataclass(frozen=True)
class System:
    design: Design
    kept: Array
    # Each column that was left out, with the kept ones that make it up.
    aliased: dict[int, Array]
    shift: Array
    scale: Array
    response_shift: float
    response_scale: float
    # The upper triangular factor of [Z, u, the constant].
    factor: Array
    is_response_constant: bool
    # Z itself, for a tall design with many levels.
    sparse: SparseRows | None
    # With a family, the scaled coefficients on which the reweighted normal equations settle.
    reweighted: Array | None = None
    separation: Separation | None = None

    def __len__(self) -> int:
        return len(self.design)

    @cached_property
    def names(self) -> list[str]:
        return [self.design.names[place] for place in self.kept]

    @property
    def truly_aliased(self) -> dict[int, Array]:
        """Without those that are so only because separation took rows away."""
        lost = self.separation.terms if self.separation else {}
        return {place: parts for place, parts in self.aliased.items() if self.design.names[place] not in lost}

    @cached_property
    def term_columns(self) -> dict[Term, list[int]]:
        columns: dict[Term, list[int]] = {}
        for place, original in enumerate(self.kept):
            columns.setdefault(self.design.column_terms[original], []).append(place)
        return columns

    @cached_property
    def slopes(self) -> Array:
        """The columns that conclusions are about: all but the intercept, unless it is alone."""
        return np.arange(self.design.formula.intercept and len(self.kept) > 1, len(self.kept))

    @property
    def df_residual(self) -> int:
        within = self.design.within
        return max(len(self) - len(self.kept) - (within.absorber.rank if within else 0), 0)

    @property
    def df_of_t(self) -> float:
        """A family's intervals are the normal's, as R's glm has them."""
        return self.df_residual if self.design.family.is_linear else np.inf

    @property
    def df_model(self) -> int:
        return len(self.kept) - (self.spans_constant and not self.design.within)

    @property
    def triangle(self) -> Array:
        return self.factor[:-2, :-2]

    @property
    def compressed(self) -> tuple[Array, Array]:
        """The k + 1 rows and their responses."""
        return self.factor[:-1, :-2], self.factor[:-1, -2]

    @property
    def constant(self) -> Array:
        """The coefficients that give one in every row, or zeros if the columns were not centred."""
        return np.asarray(self.kept < self.design.constant_columns, float)

    @cached_property
    def spans_constant(self) -> bool:
        return bool(self.design.within or np.linalg.norm(self.factor[-2:, -1]) < 1e-9 * np.sqrt(len(self)))

    @cached_property
    def is_exact(self) -> bool:
        """Whether the response is a combination of the columns, by the rule that finds aliased ones."""
        shares = np.abs(linalg.solve_triangular(self.triangle, self.factor[:-2, -2]))
        size = np.hypot(1, self.response_shift / self.response_scale)
        size += shares @ np.hypot(1, self.shift / self.scale)
        absorbing = (
            self.design.within.roundings[[*self.kept, -1]] @ np.r_[shares, 1] if self.design.within else 0
        )
        return (
            bool(abs(self.factor[-2, -2]) <= (ROUNDING * size + absorbing) * np.sqrt(len(self)))
            or not self.df_residual
        )

    @cached_property
    def unscaling(self) -> Array:
        """The matrix that takes a change in the scaled coefficients to the data's units."""
        return np.asarray(
            self.response_scale * (np.diag(1 / self.scale) - np.outer(self.constant, self.shift / self.scale))
        )

    def in_data_units(self, scaled: Array) -> Array:
        return np.asarray(scaled @ self.unscaling.T + self.response_shift * self.constant)

    def in_scaled_units(self, coefficients: Array) -> Array:
        offset = coefficients @ self.shift - self.response_shift
        return np.asarray((coefficients + offset * self.constant) * self.scale / self.response_scale)

    def scaled(self, block: Array) -> Array:
        """The kept columns of a block of the design, scaled in place."""
        block = block if block.shape[1] == len(self.kept) else block.T[self.kept].T
        block -= self.shift
        block *= 1 / self.scale
        return block

    def share_apart(self, coefficients: Array, estimate: Array) -> float:
        """Their largest difference once scaled, as a share of the largest coefficient or of the response."""
        own, exact = self.in_scaled_units(coefficients), self.in_scaled_units(estimate)
        return float(np.abs(own - exact).max() / max(np.abs(exact).max(), 1))

    @property
    def is_tall(self) -> bool:
        return is_tall(len(self), len(self.kept))

    def whole(self) -> tuple[Array, Array]:
        """The real rows and their responses, centred and scaled. They owe nothing to the factor."""
        return self.block(slice(None)), self.target(slice(None))

    def block(self, rows: Rows) -> Array:
        return self.design.weighted(self.scaled(self.design.block(rows)), rows)

    def times(self, matrix: Array, rows: Rows) -> Array:
        return self.sparse.times(matrix, rows) if self.sparse else np.asarray(self.block(rows) @ matrix)

    def crossed(self, values: Array, rows: Rows) -> Array:
        """`values` has an entry for each of the rows, along its last axis."""
        return self.sparse.crossed(values, rows) if self.sparse else np.asarray(values @ self.block(rows))

    def target(self, rows: Rows) -> Array:
        return self.design.weighted(
            (self.design.target[rows] - self.response_shift) / self.response_scale, rows
        )
