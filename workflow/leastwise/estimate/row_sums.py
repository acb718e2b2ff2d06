"""Each row's leverage, and the sums over the rows of Q that robust errors are made of."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from leastwise.arrays import Array
from leastwise.design.sparse import SparseRows
from leastwise.estimate.least_squares import LeastSquares
from leastwise.estimate.system import System

HC_KINDS = ("hc0", "hc1", "hc2", "hc3")
FULL_LEVERAGE = 1 - 1e-9


@dataclass(frozen=True)
class RowSums:
    leverage: Array
    # For each coefficient's direction: its variance by each HC kind, and its rows' shares to the fourth.
    diagonals: Array
    fourths: Array
    # Of the chosen kind, if that is an HC kind.
    middle: Array
    # Q's rows of leverage one, as columns.
    alone: Array
    # The scores' sums, for each of the groupings.
    groups: list[Array]


def row_variances(system: System, solution: LeastSquares, rows: slice, leverage: Array) -> Array:
    """A row for each HC kind. A row of leverage one has no residual to go by, and takes σ²."""
    alone = leverage > FULL_LEVERAGE
    correction = len(system) / (system.df_residual or np.nan)
    squares = np.where(alone, solution.variance, solution.residual[rows] ** 2)
    free = np.where(alone, 1, 1 - leverage)
    return np.stack([squares, squares * correction, squares / free, squares / free**2])


def scores_by(codes: Array, residual: Array) -> sparse.csc_array:
    return sparse.csc_array((residual, codes, np.arange(len(codes) + 1)))


def by_blocks(
    system: System, solution: LeastSquares, directions: Array, kind: str, groups: list[Array]
) -> RowSums:
    design, width = system.design, len(system.kept)
    absorbed = design.within.absorber.leverage if design.within else np.broadcast_to(0.0, len(system))
    leverage = np.empty(len(system))

    def measure(rows: slice) -> tuple[Array, Array, Array, Array, list[tuple[Array, Array]]]:
        basis = solution.inverse.T @ system.block(rows).T
        leverage[rows] = own = np.minimum(np.einsum("ij,ij->j", basis, basis) + absorbed[rows], 1)
        variances = row_variances(system, solution, rows, own)
        shares = np.square(directions @ basis)
        spread = basis * np.sqrt(variances[HC_KINDS.index(kind)]) if kind in HC_KINDS else basis[:, :0]
        found = (np.unique(codes[rows], return_inverse=True) for codes in groups)
        sums = [(present, scores_by(local, solution.residual[rows]) @ basis.T) for present, local in found]
        fourths = np.einsum("ij,ij->i", shares, shares)
        return variances @ shares.T, fourths, spread @ spread.T, basis[:, own > FULL_LEVERAGE], sums

    diagonals = np.zeros((4, width))
    fourths = np.zeros(width)
    middle = np.zeros((width, width))
    lone = []
    totals = [np.zeros((int(each.max()) + 1, width)) for each in groups]
    for diagonal, fourth, part, alone, sums in design.sweep(measure, "Standard errors"):
        diagonals, fourths, middle = diagonals + diagonal, fourths + fourth, middle + part
        lone.append(alone)
        for total, (present, own) in zip(totals, sums, strict=True):
            total[present] += own
    return RowSums(leverage, diagonals, fourths, middle, np.hstack(lone), totals)


def of_sparse_rows(
    rows: SparseRows,
    system: System,
    solution: LeastSquares,
    directions: Array,
    kind: str,
    groups: list[Array],
) -> RowSums:
    inverse = solution.inverse
    leverage = np.minimum(rows.quadratic(inverse @ inverse.T), 1)
    to_basis, to_shares = rows.widened(inverse), rows.widened(inverse @ directions.T)
    variances = row_variances(system, solution, slice(None), leverage)
    grams = {name: rows.stored_gram(each) for name, each in zip(HC_KINDS, variances, strict=True)}
    # They only weigh evidence, so four bytes will do.
    rough, rough_shares = rows.matrix.astype(np.float32), to_shares.astype(np.float32)

    def fourths(part: slice) -> tuple[Array]:
        shares = rough[part] @ rough_shares
        shares *= shares
        return (np.einsum("ij,ij->j", shares, shares).astype(float),)

    return RowSums(
        leverage=leverage,
        diagonals=np.array([np.einsum("ij,ij->j", to_shares, each @ to_shares) for each in grams.values()]),
        fourths=system.design.total(fourths, "Standard errors")[0],
        middle=to_basis.T @ (grams[kind] @ to_basis) if kind in grams else np.zeros(0),
        alone=rows.times(inverse, np.flatnonzero(leverage > FULL_LEVERAGE)).T,
        groups=[scores_by(codes, solution.residual) @ rows.matrix @ to_basis for codes in groups],
    )


def row_sums(
    system: System, solution: LeastSquares, directions: Array, kind: str, groups: list[Array]
) -> RowSums:
    if system.sparse:
        return of_sparse_rows(system.sparse, system, solution, directions, kind, groups)
    return by_blocks(system, solution, directions, kind, groups)
