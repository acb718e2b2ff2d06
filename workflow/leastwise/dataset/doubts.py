"""Cells that stop a run, but only if their rows are kept."""

from dataclasses import dataclass

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.table import Table
from leastwise.errors import InputError, counted, quoted
from leastwise.text import as_category


@dataclass(frozen=True)
class Strays:
    """Cells that are not what the rest of their column is."""

    column: str
    kind: str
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
            advice += f" If the column is a category, write {as_category(self.column)}."
        raise InputError(
            f"Column {quoted(self.column)} of {table.file} holds {self.kind}, but row {table.rows[place]} "
            f"has {quoted(cell)}{more}.",
            advice,
        )


@dataclass(frozen=True)
class Uncalculated:
    """A program that writes a workbook stores a zero, or nothing, as the result of each formula."""

    column: str
    places: Array

    def refuse(self, table: Table, kept: Array) -> None:
        if len(found := self.places[kept[self.places]]):
            raise InputError(
                f"Column {quoted(self.column)} of {table.file} has {counted(len(found), 'formula')} that no "
                f"spreadsheet has calculated, the first in row {table.rows[found[0]]}.",
                "Open the workbook in a spreadsheet, recalculate it (in LibreOffice, with Ctrl+Shift+F9), "
                "and save it.",
            )


type Doubt = Strays | Uncalculated
