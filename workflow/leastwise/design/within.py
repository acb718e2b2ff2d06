"""A design's columns and response, with the absorbed effects taken out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.levels import find_level
from leastwise.dataset.table import Table
from leastwise.design.absorber import Absorber

# With less than this share of its spread left, a column never varies within a level.
FLAT = 1e-7
# The share of a column's spread by which absorbing may be off: directly, and by iteration.
DIRECT_ERROR, ITERATED_ERROR = 1e-12, 1e-8
# CR2 needs the levels that cross clusters as columns, and may take so many cells and steps for them.
MOST_CELLS, MOST_STEPS, MOST_LEVELS = 40_000_000, 3e10, 1500


@dataclass(frozen=True)
class Within:
    """Each array has an entry for each of the design's columns, and last one for the response."""

    absorber: Absorber
    # The fitted levels of each absorbed column, in the absorber's order.
    levels: dict[str, list[str]]
    columns: Array
    centres: Array
    spreads: Array
    # The share of what is left of each that may be error.
    roundings: Array
    effects: tuple[Array, Array]

    @classmethod
    def of(cls, columns: Array, table: Table, names: list[str], weights: Array | None) -> Self:
        """`columns` has a row for each, and is overwritten."""
        sets = {name: table.columns[name].categories() for name in names}
        sets = dict(sorted(sets.items(), key=lambda each: -len(each[1][1])))
        absorber = Absorber.of([codes for codes, _ in sets.values()], weights)
        count = len(table)
        first = columns[:, 0].copy()
        columns -= first[:, None]  # So that a constant column becomes exactly zero.
        centres = columns.mean(axis=1) if weights is None else columns @ weights / count
        columns -= centres[:, None]
        spreads = np.sqrt(np.einsum("ij,ij->i", columns, columns) / count)
        effects = absorber.remove(columns)
        left = np.sqrt(np.einsum("ij,ij->i", columns, columns) / count)
        errors = (DIRECT_ERROR if absorber.is_direct else ITERATED_ERROR) * spreads + 4e-15 * np.abs(first)
        is_flat = left <= np.maximum(errors, 0 if absorber.is_direct else FLAT * spreads)
        columns[is_flat] = 0
        levels = {name: own for name, (_, own) in sets.items()}
        roundings = errors / np.where(is_flat, np.inf, left)
        return cls(absorber, levels, columns, first + centres, spreads, roundings, effects)

    def places_in(self, table: Table) -> list[Array]:
        """For other rows: each one's code in each set, as the absorber numbers them, or -1."""
        found, start = [], 0
        for name, levels in self.levels.items():
            codes, own = table.columns[name].categories()
            exact = {level: place for place, level in enumerate(levels)}
            may_search = len(own) * len(levels) < 1e6
            places = (
                exact.get(level) if level in exact or not may_search else find_level(level, levels)
                for level in own
            )
            found.append(np.array([*(-1 if place is None else start + place for place in places), -1])[codes])
            start += len(levels) * (len(found) > 1)
        return found

    def are_connected(self, places: list[Array]) -> Array:
        """Whether fitted rows link these levels, without which their sum is not determined."""
        first, *others = places
        sizes, is_linked = self.absorber.sizes, np.ones(len(first), bool)
        for codes, parts, start in zip(
            others, self.absorber.components, np.cumsum([0, *sizes[1:]]), strict=False
        ):
            is_linked &= parts[first] == parts[sizes[0] + np.maximum(codes - start, 0)]
        return is_linked

    def explained(self, places: list[Array]) -> Array:
        """What the absorbed effects give for rows in these levels. With no levels, for the average row."""
        taken = [self.effects[bool(place)][codes] for place, codes in enumerate(places)]
        return np.asarray(self.centres + sum(taken, np.zeros((1, len(self.centres)))))

    def codes_by_nesting(self, *clusters: Array) -> tuple[list[Array], list[Array]]:
        """The sets whose every level lies within one cluster, and the others."""
        nested, crossing = list[Array](), list[Array]()
        for own in (self.absorber.first, *self.absorber.others):
            codes = own - own.min()
            (nested if any(is_constant_within(each, codes) for each in clusters) else crossing).append(codes)
        return nested, crossing

    def crossing_basis(self, clusters: Array) -> Array | None:
        """Orthonormal columns for the levels that cross clusters, or None if there are too many."""
        nested, crossing = self.codes_by_nesting(clusters)
        count = len(clusters)
        weights = self.absorber.weights
        width = sum(int(codes.max()) + 1 for codes in crossing)
        if width > MOST_LEVELS or count * width > MOST_CELLS or count * width**2 > MOST_STEPS:
            return None
        if not crossing:
            return np.empty((count, 0))
        dummies = np.vstack([codes == np.arange(codes.max() + 1)[:, None] for codes in crossing], dtype=float)
        lengths = np.sqrt(dummies.sum(axis=1) if weights is None else dummies @ weights)
        if nested:
            Absorber.of(nested, weights).remove(dummies)
        dummies *= np.outer(1 / lengths, 1 if weights is None else np.sqrt(weights))
        values, axes = np.linalg.eigh(dummies @ dummies.T)
        return np.asarray(dummies.T @ (axes[:, values > 1e-9] / np.sqrt(values[values > 1e-9])))


def is_constant_within(values: Array, codes: Array) -> bool:
    seen = np.empty(int(codes.max()) + 1, values.dtype)
    for rows in (slice(2000), slice(None)):  # Most columns give themselves away at once.
        seen[codes[rows]] = values[rows]
        if not np.array_equal(seen[codes[rows]], values[rows]):
            return False
    return True
