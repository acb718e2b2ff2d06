"""Means of neighbouring rows, drawn in place of the rows themselves."""

import numpy as np

from leastwise.arrays import Array
from leastwise.results.plots import Points
from leastwise.results.summary import FEWEST_PRIVATE

MOST_BINS = 40


def bin_means(order: Array, values: Array, most: int = MOST_BINS) -> Array:
    """Of `values`' rows, taken in this order, at least five at a time."""
    count = min(len(order) // FEWEST_PRIVATE, most)
    if not count:
        return values[:0]
    starts = np.arange(count) * len(order) // count
    return np.asarray((np.add.reduceat(values[order], starts).T / np.diff(starts, append=len(order))).T)


def bin_order(x: Array) -> Array:
    """Ties are shuffled, so that no bin is a stretch of the file."""
    shuffled = np.random.default_rng(0).permutation(len(x))
    return np.asarray(shuffled[np.argsort(x[shuffled], kind="stable")])


def binned(x: Array, y: Array, weights: Array | None = None) -> Points:
    known, weights = np.isfinite(x + y), np.ones(len(x)) if weights is None else weights
    most = int(np.clip(np.sqrt(len(x)), 8, MOST_BINS))
    weighted = np.column_stack([x * weights, y * weights, weights])[known]
    x, y, weights = bin_means(bin_order(x[known]), weighted, most).T
    return Points(x / weights, y / weights, np.zeros(len(x), int))
