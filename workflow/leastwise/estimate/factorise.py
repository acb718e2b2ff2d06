"""From a design to its system: centring, a blockwise QR, and leaving out aliased columns."""

from functools import reduce

import numpy as np
from scipy import linalg

from leastwise.arrays import Array
from leastwise.design.factors import Category
from leastwise.design.matrix import Design
from leastwise.errors import InputError, quoted
from leastwise.estimate.aliasing import ROUNDING, independent_columns
from leastwise.estimate.sparse_factor import is_sparse, sparse_factor
from leastwise.estimate.system import System, is_tall
from leastwise.formula.terms import columns_of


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


def from_sparse_rows(design: Design) -> System | None:
    if not (is_tall(len(design), len(design.names)) and is_sparse(design)):
        return None
    if not (found := sparse_factor(design)):
        return None
    shift, factor, rows = found
    scale = np.linalg.norm(factor, axis=0) / np.sqrt(len(design))
    return System(
        design=design,
        kept=np.arange(len(design.names)),
        aliased={},
        shift=shift[:-2],
        scale=scale[:-2],
        response_shift=shift[-2],
        response_scale=scale[-2],
        factor=factor / scale,
        is_response_constant=False,
        sparse=rows.scaled(scale[:-2]),
    )


def blockwise_factor(design: Design, shift: Array) -> Array:
    def compress(rows: slice) -> Array:
        block = with_response(design, rows)
        block -= shift
        return triangular(design.weighted(block, rows))

    def merge(upper: Array, lower: Array) -> Array:
        return np.triu(linalg.lapack.dtpqrt(len(lower), min(32, len(lower)), upper, lower)[0])

    return reduce(merge, design.sweep(compress, "Factorising"))


def kept_and_aliased(design: Design, factor: Array, roundings: Array) -> tuple[Array, dict[int, Array]]:
    root = np.sqrt(len(design))
    kept, aliased = independent_columns(factor[:, :-2] / root, roundings)
    if not aliased or np.all(np.diff(order := references_last(design)) > 0):
        return kept, aliased
    reordered = triangular(np.asfortranarray(factor[:, order])) / root
    kept, aliased = independent_columns(reordered, roundings[order])
    made_of = {int(order[place]): np.sort(order[parts]) for place, parts in aliased.items()}
    return np.sort(order[kept]), dict(sorted(made_of.items()))


def factorise(design: Design) -> System:
    if system := from_sparse_rows(design):
        return system
    if design.within and not design.target.any():
        raise InputError(
            f"{quoted(design.formula.response.label)} never varies within a level of what is absorbed.",
            "Absorb fewer effects.",
        )
    shift, is_constant = (np.zeros(len(design.names) + 2), False) if design.within else centres(design)
    # Centring changes the model unless some columns make up the constant, and those stay as they are.
    shift[: design.constant_columns or None] = shift[-1] = 0
    factor = blockwise_factor(design, shift)
    scale = np.linalg.norm(factor, axis=0) / np.sqrt(len(design))
    if not np.isfinite(scale).all():
        raise InputError("The products in an interaction are too large to compute with.", "Change the units.")
    scale[scale == 0] = 1
    factor /= scale
    roundings = np.hypot(1, shift / scale)[:-2] * stored_roundings(design)
    roundings += design.within.roundings[:-1] if design.within else 0
    kept, aliased = kept_and_aliased(design, factor, roundings)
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
        design=design,
        kept=kept,
        aliased=aliased,
        shift=shift[kept],
        scale=scale[kept],
        response_shift=float(shift[-2]),
        response_scale=float(scale[-2]),
        factor=factor,
        is_response_constant=is_constant,
        sparse=None,
    )
