"""The typed table that everything after reading works on."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from leastwise.arrays import Array, Rows

type Kind = Literal["numbers", "dates", "labels"]


@dataclass(frozen=True)
class Extent:
    low: float
    high: float
    mean: float
    # The standard deviation, with n below the line.
    spread: float

    @staticmethod
    def of(values: Array) -> "Extent":
        mean = values.mean()
        return Extent(values.min(), values.max(), mean, values.std(mean=mean))


@dataclass(frozen=True)
class Column:
    """`values` serve arithmetic (NaN in a gap) and `codes` serve categories (-1 in a gap)."""

    name: str
    kind: Kind
    values: Array | None = None
    codes: Array | None = None
    levels: list[str] = field(default_factory=list)
    # Whether the file itself gave the levels their order.
    is_ordered: bool = False
    # For dates with a time zone, the same on one clock: an autumn night has 2:30 twice.
    instants: Array | None = None
    # The share by which a narrow type, such as four bytes, may have rounded each value.
    rounding: float = 0.0

    @property
    def order(self) -> Array | None:
        """What to sort the rows by, if the column has an order."""
        if self.is_ordered:
            return self.codes
        return self.values if self.instants is None else self.instants

    @cached_property
    def extent(self) -> Extent:
        assert self.values is not None
        return Extent.of(self.values)

    @property
    def gaps(self) -> Array:
        if self.kind != "labels" and self.values is not None:
            return np.asarray(np.isnan(self.values))
        assert self.codes is not None
        return self.codes < 0

    def take(self, rows: Rows) -> "Column":
        arrays = (self.values, self.codes, self.instants)
        values, codes, instants = (None if array is None else array[rows] for array in arrays)
        return replace(self, values=values, codes=codes, instants=instants)

    def take_or_gap(self, places: Array) -> "Column":
        """A place of -1 gives a gap."""
        values = None if self.values is None else np.append(self.values, np.nan)[places]
        codes = None if self.codes is None else np.append(self.codes, -1)[places]
        return replace(self, values=values, codes=codes, instants=None)

    def crossed(self, other: "Column") -> "Column":
        """A level for each pair that occurs."""
        (codes, levels), (other_codes, other_levels) = self.categories(), other.categories()
        pairs = np.where(
            (codes < 0) | (other_codes < 0), -1, codes.astype(np.int64) * len(other_levels) + other_codes
        )
        distinct, codes = np.unique(np.append(pairs, -1), return_inverse=True)
        names = [
            f"{levels[pair // len(other_levels)]}^{other_levels[pair % len(other_levels)]}"
            for pair in distinct[1:].tolist()
        ]
        return Column(f"{self.name}^{other.name}", "labels", None, (codes[:-1] - 1).astype(np.int32), names)

    def joined(self, other: "Column") -> "Column":
        levels, later = self.levels, other.codes
        if later is not None and other.levels != levels:
            places = {level: place for place, level in enumerate(dict.fromkeys(levels + other.levels))}
            levels = list(places)
            later = np.array([*map(places.get, other.levels), -1])[later]
        pairs = ((self.values, other.values), (self.codes, later))
        values, codes = (None if a is None or b is None else np.concatenate([a, b]) for a, b in pairs)
        return replace(self, values=values, codes=codes, levels=levels, instants=None)

    def categories(self) -> tuple[Array, list[str]]:
        """Codes and levels, less the levels that no row has."""
        if self.codes is None:
            assert self.values is not None
            distinct = np.unique(self.values[np.isfinite(self.values)])
            codes = np.where(np.isfinite(self.values), np.searchsorted(distinct, self.values), -1)
            return codes, [f"{value:.15g}" for value in distinct]
        present = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:] > 0
        if present.all():
            return self.codes, self.levels
        renumbered = np.append(np.cumsum(present) - 1, -1).astype(np.int32)
        return renumbered[self.codes], [level for level, has in zip(self.levels, present, strict=True) if has]


@dataclass(frozen=True)
class Table:
    file: str
    rows: Array
    columns: dict[str, Column]

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, kept: Array) -> "Table":
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def only(self, names: Iterable[str]) -> "Table":
        return replace(self, columns={name: self.columns[name] for name in names})

    def take(self, rows: Rows) -> "Table":
        return Table(
            self.file, self.rows[rows], {name: each.take(rows) for name, each in self.columns.items()}
        )
