"""The typed table that everything after reading works on."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from leastwise.arrays import Array, Rows
from leastwise.errors import InputError, counted, quoted

type Kind = Literal["numbers", "dates", "labels"]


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

    @property
    def order(self) -> Array | None:
        """What to sort the rows by, if the column has an order."""
        return self.codes if self.is_ordered else self.values

    @property
    def gaps(self) -> Array:
        if self.kind != "labels" and self.values is not None:
            return np.asarray(np.isnan(self.values))
        assert self.codes is not None
        return self.codes < 0

    def take(self, rows: Rows) -> "Column":
        values, codes = (None if array is None else array[rows] for array in (self.values, self.codes))
        return replace(self, values=values, codes=codes)

    def joined(self, other: "Column") -> "Column":
        pairs = ((self.values, other.values), (self.codes, other.codes))
        values, codes = (None if a is None or b is None else np.concatenate([a, b]) for a, b in pairs)
        return replace(self, values=values, codes=codes)

    def categories(self) -> tuple[Array, list[str]]:
        """Codes and levels, less the levels that no row has."""
        if self.codes is None:
            assert self.values is not None
            distinct, codes = np.unique(self.values, return_inverse=True)
            return codes, [f"{value:.15g}" for value in distinct]
        present = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:] > 0
        renumbered = np.append(np.cumsum(present) - 1, -1).astype(np.int32)
        return renumbered[self.codes], [level for level, has in zip(self.levels, present, strict=True) if has]


@dataclass(frozen=True)
class Table:
    file: str
    rows: Array
    columns: dict[str, Column]

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Rows) -> "Table":
        return Table(
            self.file, self.rows[rows], {name: each.take(rows) for name, each in self.columns.items()}
        )


@dataclass(frozen=True)
class Strays:
    """Cells that are not what the rest of their column is. They matter only in rows that are kept."""

    column: str
    kind: Kind
    places: Array
    text: list[str]

    def refuse(self, table: Table, kept: Array) -> None:
        if not len(found := np.flatnonzero(kept[self.places])):
            return
        place, cell = self.places[found[0]], self.text[found[0]].strip()
        more = f" (and {counted(len(found) - 1, 'more cell')} that cannot be read)" if len(found) > 1 else ""
        advice = f"Correct the cell, or add {quoted(cell)} to `read.missing` if it means no value."
        if place < 3:
            advice += " If the row belongs to the header, set `read.first_data_row`."
        else:
            advice += f" If the column is a category, write C({self.column})."
        raise InputError(
            f"Column {quoted(self.column)} of {table.file} holds {self.kind}, but row {table.rows[place]} "
            f"has {quoted(cell)}{more}.",
            advice,
        )
