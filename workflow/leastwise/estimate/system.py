"""The design centred, scaled and compressed by a blockwise QR.

With Z the scaled columns and u the scaled response, both times the roots of the weights,
|Zγ - u|² = |Rγ - target|² + leftover² for every γ. So k + 1 rows stand in for all of them.
"""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy import linalg

from leastwise.arrays import Array, Rows
from leastwise.design.factors import Category
from leastwise.design.matrix import Design
from leastwise.design.sparse import SparseRows
from leastwise.errors import InputError, quoted
from leastwise.estimate.aliasing import ROUNDING, independent_columns
from leastwise.estimate.sparse_factor import is_sparse, sparse_factor
from leastwise.formula.terms import Term, columns_of
from leastwise.results.names import Spelling

# Up to here the solvers are given the real rows.
MOST_CELLS = 5_000_000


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
        size = np.hypot(1, self.response_shift / self.response_scale) + shares @ np.hypot(
            1, self.shift / self.scale
        )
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
        return len(self) * len(self.kept) > MOST_CELLS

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


def triangular(columns: Array) -> Array:
    """The R of a QR factorisation, made square. `columns` is overwritten."""
    width = columns.shape[1]
    packed = linalg.lapack.dgeqrf(columns, lwork=64 * width, overwrite_a=True)[0]
    square = np.zeros((width, width))
    square[: len(columns)] = np.triu(packed[:width])
    return square


def with_response(design: Design, rows: slice) -> Array:
    block = design.block(rows, spare=2)
    block[:, -2], block[:, -1] = design.target[rows], 1
    return block


def centres(design: Design) -> tuple[Array, bool]:
    """Each column's weighted mean, exact for a constant one, and whether the response is constant."""
    first = with_response(design, slice(0, 1))[0]

    def sums(rows: slice) -> tuple[Array, Array]:
        offsets = with_response(design, rows)
        offsets -= first
        weights = np.ones(len(offsets)) if design.root_weights is None else design.root_weights[rows] ** 2
        return weights @ offsets, np.asarray(offsets[:, -2].any())

    total, varies = design.total(sums, "Centring")
    return first + total / len(design), not varies


def stored_roundings(design: Design) -> Array:
    """The share by which storage may have rounded each column.

    A narrow type counts only for a variable that enters as it is. Its powers are computed here, in full.
    """
    transformed = {name for factor in design.values if not factor.column for name in factor.uses}
    narrow = {name: each.rounding for name, each in design.table.columns.items() if name not in transformed}
    return np.array(
        [max([ROUNDING, *(narrow.get(name, 0) for name in columns_of(term))]) for term in design.column_terms]
    )


def references_last(design: Design) -> Array:
    """The columns, with each term's reference levels at its end. Of aliased columns the last is left out."""
    order: list[int] = []
    for part, width in zip(design.parts, design.widths, strict=True):
        references = np.zeros(part.sizes(design.values), int)
        for axis, (factor, reduced) in enumerate(part.factors):
            if (
                isinstance(values := design.values[factor], Category)
                and not reduced
                and (order or design.within)
            ):
                np.moveaxis(references, axis, 0)[values.reference] += 1
        order += (len(order) + np.argsort(references.ravel("F"), kind="stable")).tolist()[:width]
    return np.array(order)


def factorise(design: Design) -> System:
    count = len(design)
    if count * len(design.names) > MOST_CELLS and is_sparse(design) and (found := sparse_factor(design)):
        shift, factor, rows = found
        scale = np.linalg.norm(factor, axis=0) / np.sqrt(count)
        columns = np.arange(len(design.names))
        return System(
            design,
            columns,
            {},
            shift[:-2],
            scale[:-2],
            shift[-2],
            scale[-2],
            factor / scale,
            False,
            rows.scaled(scale[:-2]),
        )
    if design.within and not design.target.any():
        raise InputError(
            f"{quoted(design.formula.response.label)} never varies within a level of what is absorbed.",
            "Absorb fewer effects.",
        )
    shift, is_constant = (np.zeros(len(design.names) + 2), False) if design.within else centres(design)
    # Centring changes the model unless some columns make up the constant, and those stay as they are.
    shift[: design.constant_columns or None] = shift[-1] = 0

    def compress(rows: slice) -> Array:
        block = with_response(design, rows)
        block -= shift
        return triangular(design.weighted(block, rows))

    def merge(upper: Array, lower: Array) -> Array:
        return np.triu(linalg.lapack.dtpqrt(len(lower), min(32, len(lower)), upper, lower)[0])

    factor = reduce(merge, design.sweep(compress, "Factorising"))
    scale = np.linalg.norm(factor, axis=0) / np.sqrt(count)
    if not np.isfinite(scale).all():
        raise InputError("The products in an interaction are too large to compute with.", "Change the units.")
    scale[scale == 0] = 1
    factor /= scale
    roundings = np.hypot(1, shift / scale)[:-2] * stored_roundings(design)
    roundings += design.within.roundings[:-1] if design.within else 0
    kept, aliased = independent_columns(factor[:, :-2] / np.sqrt(count), roundings)
    if aliased and np.any(np.diff(order := references_last(design)) < 0):
        reordered = triangular(np.asfortranarray(factor[:, order])) / np.sqrt(count)
        kept, aliased = independent_columns(reordered, roundings[order])
        kept, aliased = (
            np.sort(order[kept]),
            dict(sorted((int(order[at]), np.sort(order[parts])) for at, parts in aliased.items())),
        )
    if not len(kept):
        problem = (
            "No predictor varies within the levels that are absorbed."
            if design.within
            else "Every term is zero in every row."
        )
        raise InputError(problem, "Add a predictor that varies.")
    if aliased:
        factor = triangular(np.asfortranarray(factor[:, [*kept, -2, -1]]))
    return System(
        design,
        kept,
        aliased,
        shift[kept],
        scale[kept],
        float(shift[-2]),
        float(scale[-2]),
        factor,
        is_constant,
        None,
    )
