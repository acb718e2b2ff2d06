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
from leastwise.dataset.reading import open_source, read_table
from leastwise.dataset.table import Column
from leastwise.design.sample import Sample, wanted_names
from leastwise.errors import InputError
from leastwise.settings import Model
from leastwise.text import folded

MOST_COLUMNS, FIRST_ROWS = 40, 50_000
FRACTION = re.compile(r"\s*[-+]?\d*[.,]\d*[1-9]\d*([eE][-+]?\d+)?\s*")


@dataclass(frozen=True)
class Spare:
    model: Model
    sample: Sample

    @cached_property
    def start(self) -> tuple[Array, dict[str, Column]]:
        """The places of the fitted rows that are among the file's first, and the columns in those rows."""
        header, table = self.sample.header, self.sample.table
        spelt = [folded(name) for name in header.names]
        unused = [
            name
            for name in header.names
            if name and name not in table.columns and spelt.count(folded(name)) == 1
        ]
        places = np.flatnonzero(table.rows < table.rows.min() + FIRST_ROWS)
        columns = {name: each.take(places) for name, each in table.columns.items()}
        if unused:
            source = self.opened()
            chosen = [name for name in unused if not is_measured(source, name)][:MOST_COLUMNS]
            columns |= self.read(source, chosen, table.rows[places], table.rows[places].max() + 1)
        return places, columns

    def whole(self, name: str) -> Column | None:
        table, (places, columns) = self.sample.table, self.start
        if name in table.columns or len(places) == len(table):
            return table.columns.get(name) or columns[name]
        return self.read(self.opened(), [name], table.rows, math.inf).get(name)

    def opened(self) -> Source:
        return open_source(self.model.data, wanted_names(self.model), self.model.read)

    def read(self, source: Source, names: Iterable[str], rows: Array, enough: float) -> dict[str, Column]:
        if not (uses := dict.fromkeys(names, Use(natural=True))):
            return {}
        try:
            table = read_table(source, uses, replace(self.model.read, totals="keep"), {}, enough).table
        except InputError:
            return {}
        places = np.minimum(np.searchsorted(table.rows, rows), len(table) - 1)
        return table.take(places).columns if np.array_equal(table.rows[places], rows) else {}


def is_measured(source: Source, name: str) -> bool:
    """Numbers with fractions name no group, so they are not worth reading."""
    place = source.header.place(name)
    cells = [cell_text(record[place]) for record in source.preview[:30] if place < len(record)]
    return sum(bool(FRACTION.fullmatch(cell)) for cell in cells) > len(cells) / 2
