"""Columns that the analysis does not use, read only to look for groups and order. None can stop a run."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.cells import Source
from leastwise.dataset.convert import Use
from leastwise.dataset.grid import cell_text
from leastwise.dataset.reading import read_table
from leastwise.dataset.table import Column, Table
from leastwise.design.pool import opened
from leastwise.design.sample import Sample
from leastwise.errors import InputError
from leastwise.settings import Model
from leastwise.text import folded

MOST_COLUMNS, FIRST_ROWS = 40, 50_000
FRACTION = re.compile(r"\s*[-+]?\d*[.,]\d*[1-9]\d*([eE][-+]?\d+)?\s*")


@dataclass(frozen=True)
class Spare:
    model: Model
    sample: Sample
    # A group's, which were read with the rest of the file.
    known: Table | None

    @cached_property
    def aligned(self) -> Table | None:
        """Without any rows that the fit has since left out."""
        return self.known and self.known.where(np.isin(self.known.rows, self.sample.table.rows))

    @cached_property
    def start(self) -> tuple[Array, dict[str, Column]]:
        """The places of the fitted rows that are among the file's first, and the columns in those rows."""
        table = self.sample.table
        if self.aligned:
            places = np.sort(np.argsort(table.rows, kind="stable")[:FIRST_ROWS])
            return places, table.take(places).columns | self.aligned.take(places).columns
        places = np.flatnonzero(table.rows < table.rows.min() + FIRST_ROWS)
        columns = table.take(places).columns
        if any(name and name not in columns for name in self.sample.header.names):
            source, rows = opened(self.model), table.rows[places]
            columns |= self.read(source, worth_searching(source, columns), rows, rows.max() + 1)
        return places, columns

    def whole(self, name: str) -> Column | None:
        table, (places, columns) = self.sample.table, self.start
        if name in table.columns or len(places) == len(table):
            return table.columns.get(name) or columns[name]
        if self.aligned:
            return self.aligned.columns[name]
        return self.read(opened(self.model), [name], table.rows, math.inf).get(name)

    def read(self, source: Source, names: Iterable[str], rows: Array, enough: float) -> dict[str, Column]:
        if not (uses := dict.fromkeys(names, Use(natural=True))):
            return {}
        try:
            table = read_table(source, uses, replace(self.model.read, totals="keep"), {}, enough).table
        except InputError:
            return {}
        places = np.minimum(np.searchsorted(table.rows, rows), len(table) - 1)
        return table.take(places).columns if np.array_equal(table.rows[places], rows) else {}


def worth_searching(source: Source, used: Iterable[str]) -> list[str]:
    header, taken = source.header, set(used)
    unused = (
        name for name in header.names if name and name not in taken and len(header.places[folded(name)]) == 1
    )
    return [name for name in unused if not is_measured(source, name)][:MOST_COLUMNS]


def is_measured(source: Source, name: str) -> bool:
    """Numbers with fractions name no group, so they are not worth reading."""
    place = source.header.place(name)
    cells = [cell_text(record[place]) for record in source.preview[:30] if place < len(record)]
    return sum(bool(FRACTION.fullmatch(cell)) for cell in cells) > len(cells) / 2
