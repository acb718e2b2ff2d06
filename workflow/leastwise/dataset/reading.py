"""Find the header, take the used columns, convert each once."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leastwise.arrays import Array
from leastwise.dataset.cells import Body, Source
from leastwise.dataset.convert import Conversion, Use
from leastwise.dataset.decimal_mark import MarkEvidence
from leastwise.dataset.delimited import Delimited
from leastwise.dataset.names import folded
from leastwise.dataset.table import Column, Strays, Table
from leastwise.dataset.totals import Totals, find_totals
from leastwise.dataset.typed import Frame, Labelled, Parquet
from leastwise.dataset.workbook import Workbook
from leastwise.errors import InputError, rows_named
from leastwise.parallel import in_order
from leastwise.settings import Read

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True)
class Reading:
    table: Table
    strays: list[Strays]
    totals: Totals
    notes: list[str]

    def refuse_strays(self, kept: Array, columns: Iterable[str]) -> None:
        wanted = set(columns)
        for strays in self.strays:
            if strays.column in wanted:
                strays.refuse(self.table, kept)


def open_source(data: Any, names: Iterable[str], read: Read) -> Source:
    """Open a path or a data frame. `names` are the columns to look for in the header."""
    if not isinstance(data, str | Path):
        return Frame(data)
    path, wanted = Path(data).expanduser(), set(map(folded, names))
    if not path.is_file():
        raise InputError(
            f"There is no file {path.name}.", f"Correct the path, which leads to {path.absolute()}."
        )
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        return Workbook(path, wanted, read)
    if suffix in (".parquet", ".pq"):
        return Parquet(path)
    if suffix in (".dta", ".sav", ".zsav"):
        return Labelled(path)
    return Delimited(path, wanted, read)


def read_table(
    source: Source, uses: dict[str, Use], read: Read, refused: dict[str, InputError] | None = None
) -> Reading:
    """With `refused`, a column that cannot be read is entered there and stops nothing."""
    header = source.header
    places = {name: header.place(name) for name in uses}
    if isinstance(read.missing, dict) and not any(use.like for use in uses.values()):
        for name in read.missing:
            header.resolve(name)
    captions = source.caption_places() if read.totals == "drop" else []
    as_text = {places[name] for name, use in uses.items() if use.labels}
    body = source.read(sorted({*places.values(), *captions}), as_text)
    drop_repeated_headers(body, header.names)
    if not len(body.rows):
        raise InputError(f"{header.file} has a header and no rows.", "Put the data below the column names.")
    evidence = MarkEvidence.of(source, read.decimal)
    caption_text = {place: (body.columns[place].text, body.columns[place].text_at) for place in captions}

    def convert(name: str) -> tuple[Column, Strays | None, list[str], Any] | None:
        cells = body.columns.pop(places[name])
        conversion = Conversion(name, header.file, cells, uses[name], read, evidence)
        try:
            column = conversion.column()
        except InputError as error:
            if refused is None:
                raise
            refused[name] = error
            return None
        text = (cells.text, cells.text_at) if column.kind == "labels" else None
        return column, conversion.strays, conversion.notes, text

    columns, strays, notes = {}, [], list(body.notes)
    for column, stray, own_notes, text in filter(None, in_order(convert, uses)):
        columns[column.name] = column
        notes += own_notes
        strays += [stray] if stray and len(stray.places) else []
        if text:
            caption_text[places[column.name]] = text
    table = Table(header.file, body.rows, columns)
    labels = [
        *caption_text.values(),
        *((pa.array(stray.text, pa.string()), stray.places) for stray in strays),
    ]
    totals = find_totals(table, labels) if read.totals == "drop" else Totals({}, {})
    return Reading(table, strays, totals, notes)


def drop_repeated_headers(body: Body, names: list[str]) -> None:
    """Pasting two exports together leaves the second one's header among the rows."""
    repeats = np.ones(len(body.rows), bool)
    for place, cells in body.columns.items():
        if not repeats.any():
            return
        same = (
            cells.numbers == float(names[place]) if names[place].isdecimal() else np.zeros(len(repeats), bool)
        )
        same[cells.text_at] = pc.equal(pc.utf8_trim(cells.text, " \t\ufeff"), names[place]).to_numpy(False)
        repeats &= same
    if repeats.any() and len(body.columns) > 1:
        body.notes.append(f"The header comes again in {rows_named(body.rows[repeats])}, which is not data.")
        body.rows = body.rows[~repeats]
        body.columns = {place: cells.take(~repeats) for place, cells in body.columns.items()}
