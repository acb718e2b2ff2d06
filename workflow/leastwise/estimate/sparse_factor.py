"""The triangular factor of a tall design with many levels, from its sparse sums of products."""

import numpy as np
from scipy import linalg

from leastwise.arrays import Array
from leastwise.design.matrix import Design
from leastwise.design.sparse import SparseRows, entries_per_row

FEWEST_COLUMNS, SPARSER = 100, 8
# Sums of products square the condition number. Beyond this one they would keep under ten digits.
WORST_CONDITION = 3e3


def is_sparse(design: Design) -> bool:
    width = len(design.names)
    return width >= FEWEST_COLUMNS and not design.within and SPARSER * entries_per_row(design) <= width


def sparse_factor(design: Design) -> tuple[Array, Array, SparseRows] | None:
    """The centres, the factor of [columns, response, constant], and the rows. None if a QR is needed."""
    width, count = len(design.names), len(design)
    raw = SparseRows.of(design, np.arange(width), np.zeros(width))
    roots = raw.values[-1]
    shift = np.r_[raw.crossed(roots) / count, roots**2 @ design.target / count, 0]
    shift[: design.constant_columns or None] = 0
    rows = SparseRows.of(design, np.arange(width), shift[:-2])
    gram = rows.gram()
    lengths = np.sqrt(np.abs(np.diag(gram)))
    if np.any(lengths <= 1e-6 * np.abs(shift[:-2]) * np.sqrt(count)) or np.ptp(design.target) == 0:
        return None
    triangle, failed = linalg.lapack.dpotrf(gram / np.outer(lengths, lengths))
    if (
        failed
        or linalg.lapack.dtrcon(triangle)[0] < 1 / (WORST_CONDITION * width)
        or np.diag(triangle).min() < 1 / WORST_CONDITION
    ):
        return None
    triangle = triangle * lengths
    left = np.stack([roots * (design.target - shift[-2]), roots])
    along = np.zeros((width, 2))
    for _ in range(2):
        step = linalg.solve_triangular(triangle, rows.crossed(left).T, trans="T")
        along = along + step
        left = left - rows.times(linalg.solve_triangular(triangle, step)).T
    return shift, np.block([[triangle, along], [np.zeros((2, width)), np.linalg.qr(left.T, mode="r")]]), rows
