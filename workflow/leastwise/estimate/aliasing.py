"""Columns that are exact combinations of earlier ones."""

import numpy as np
from scipy import linalg

from leastwise.arrays import Array

# The relative error of a number that was saved with 15 digits, as R and Excel save it.
ROUNDING = 4e-15
# NIST's Filip, which is of full rank, has a pivot of 6e-8.
SMALLEST_PIVOT = 1e-11
NEGLIGIBLE = 1e-6


def independent_columns(columns: Array, roundings: Array) -> tuple[Array, dict[int, Array]]:
    """Those to keep, and for each of the others the columns that make it up.

    `columns` is upper triangular with columns of length one or zero. `roundings` are the lengths of
    their rounding errors.
    """
    kept = np.flatnonzero(columns.any(axis=0))
    made_of = {int(place): kept[:0] for place in np.flatnonzero(~columns.any(axis=0))}
    triangle = np.linalg.qr(columns[:, kept], mode="r") if made_of else columns[: len(kept)]
    while (place := first_dependent(triangle[: len(kept)], roundings[kept])) is not None:
        shares = linalg.solve_triangular(triangle[:place, :place], triangle[:place, place])
        made_of[int(kept[place])] = kept[:place][np.abs(shares) > NEGLIGIBLE]
        kept = np.delete(kept, place)
        if len(kept):
            _, triangle = linalg.qr_delete(np.eye(len(triangle)), triangle, place, which="col")
    return kept, dict(sorted(made_of.items()))


def first_dependent(triangle: Array, roundings: Array) -> int | None:
    if not len(roundings):
        return None
    tiny = np.flatnonzero(np.abs(np.diag(triangle)) < SMALLEST_PIVOT)
    sound = tiny[0] if len(tiny) else len(roundings)
    inverse = linalg.solve_triangular(triangle[:sound, :sound], np.eye(sound))
    # Column j of the inverse makes the new part of column j, of length one, out of the columns so far.
    only_rounding = np.flatnonzero(~(roundings[:sound] @ np.abs(inverse) < 1))
    return next((int(place) for place in (*only_rounding, *tiny)), None)
