"""Find the header, take the used columns, convert each once."""

import json
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leastwise.arrays import Array
from leastwise.dataset.cells import Body, Source
from leastwise.dataset.codes import Declared, undeclared_codes
from leastwise.dataset.convert import Conversion, Use
from leastwise.dataset.decimal_mark import MarkEvidence
from leastwise.dataset.delimited import Delimited
from leastwise.dataset.doubts import Doubt, Uncalculated
from leastwise.dataset.labelled import Labelled
from leastwise.dataset.notes import Note, worded
from leastwise.dataset.table import Column, Table
from leastwise.dataset.totals import Totals, find_totals
from leastwise.dataset.typed import Frame, Parquet
from leastwise.dataset.workbook import Workbook
from leastwise.errors import InputError, counted, listing, quoted, rows_named
from leastwise.parallel import in_order
from leastwise.settings import Read
from leastwise.text import folded

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True)
class Reading:
    table: Table
    doubts: list[Doubt]
    totals: Totals
    # Those about the whole file are under "", and the others under their columns.
    notes: dict[str, list[Note]]
    # For each column, the values that `read.real` vouches for.
    real: dict[str, Declared]
    # The settings, with the decimal mark and the order of dates that the file has shown.
    settled: Read

    def notes_on(self, columns: Iterable[str], kept: Array) -> list[str]:
        return worded((note for name in ("", *columns) for note in self.notes.get(name, [])), kept)

    def refuse_doubts(self, kept: Array, uses: dict[str, Use]) -> None:
        for doubt in self.doubts:
            if doubt.column in uses and (uses[doubt.column].natural or isinstance(doubt, Uncalculated)):
                doubt.refuse(self.table, kept)

    def refuse_codes(self, table: Table, kept: Array) -> None:
        """One message for all the columns, since a file uses the same code throughout."""
        found, everything = {}, kept.all()
        for column in table.columns.values():
            if column.kind == "numbers" and column.values is not None:
                values = column.values if everything else column.values[kept]
                if codes := undeclared_codes(values, self.real[column.name].values):
                    found[column.name] = codes, int(np.isin(values, codes).sum())
        if found:
            spelt = {name: [f"{code:.12g}" for code in codes] for name, (codes, _) in found.items()}
            places = (
                f"{quoted(name)} has {listing(spelt[name])} in {counted(rows, 'row')}"
                for name, (_, rows) in found.items()
            )
            listed = json.dumps(spelt, ensure_ascii=False)
            raise InputError(
                f"In {self.table.file}, column {listing(places)}, far from the other values.",
                f"If that stands for no value, set `read.missing` to {listed}. If it is data, set "
                "`read.real` to the same.",
            )


def open_source(data: Any, names: Iterable[str], read: Read) -> Source:
    """Open a path or a data frame. `names` are the columns to look for in the header."""
    wanted = set(map(folded, names))
    if not isinstance(data, str | Path):
        return Frame(data, wanted)
    path = Path(data).expanduser()
    if not path.is_file() and not path.is_dir():
        raise InputError(
            f"There is no file {path.name}.", f"Correct the path, which leads to {path.absolute()}."
        )
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq") or path.is_dir():
        return Parquet(path, wanted)
    if suffix in WORKBOOKS:
        return Workbook(path, wanted, read)
    if suffix in (".dta", ".sav", ".zsav"):
        return Labelled(path, read.encoding)
    return Delimited(path, wanted, read)


def read_table(
    source: Source,
    uses: dict[str, Use],
    read: Read,
    refused: dict[str, InputError] | None = None,
    enough: float = math.inf,
    aside: Collection[str] = (),
) -> Reading:
    """With `refused`, a column that cannot be read is entered there and stops nothing.

    Rows after row `enough` may be left unread. Columns `aside` play no part in finding totals.
    """
    header = source.header
    places = {name: header.place(name) for name in uses}
    for listed in (read.missing, read.real):
        if isinstance(listed, dict) and not any(use.like for use in uses.values()):
            for name in listed:
                header.resolve(name)
    captions = source.caption_places() if read.totals != "keep" else []
    as_text = {places[name] for name, use in uses.items() if use.labels}
    body = source.read(sorted({*places.values(), *captions}), as_text, enough)
    if len(body.rows) > enough:
        first = body.rows <= enough
        body.rows = body.rows[first]
        body.columns = {at: each.take(first) for at, each in body.columns.items()}
    drop_repeated_headers(body, header.names)
    if not len(body.rows):
        raise InputError(f"{header.file} has a header and no rows.", "Put the data below the column names.")
    evidence = MarkEvidence.of(source, read.decimal)
    caption_text = {place: (body.columns[place].text, body.columns[place].text_at) for place in captions}

    def convert(name: str) -> tuple[Conversion, Column] | None:
        conversion = Conversion(name, header.file, body.columns.pop(places[name]), uses[name], read, evidence)
        try:
            return conversion, conversion.column()
        except InputError as error:
            if refused is None:
                raise
            refused[name] = error
            return None

    columns, strays, real, notes = {}, [], {}, {"": body.notes}
    marks, orders = set(evidence.elsewhere), set[str | None]()
    for conversion, column in filter(None, in_order(convert, uses)):
        columns[column.name], real[column.name] = column, conversion.real
        notes[column.name] = conversion.notes
        marks |= conversion.marks
        orders |= {conversion.date_order} - {None}
        strays += [conversion.strays] if conversion.strays and len(conversion.strays.places) else []
        if column.kind == "labels" and column.name not in aside:
            caption_text[places[column.name]] = conversion.cells.text, conversion.cells.text_at
    table = Table(header.file, body.rows, columns)
    labels = [
        *caption_text.values(),
        *((pa.array(stray.text, pa.string()), stray.places) for stray in strays if stray.column not in aside),
    ]
    judged = replace(table, columns={name: each for name, each in columns.items() if name not in aside})
    totals = (
        Totals() if read.totals == "keep" else find_totals(judged, labels, by_label_alone=bool(read.totals))
    )
    uncalculated = [
        Uncalculated(name, np.flatnonzero(np.isin(body.rows, body.uncalculated[place])))
        for name, place in places.items()
        if place in body.uncalculated
    ]
    settled = replace(
        read,
        decimal=read.decimal or (marks.pop() if len(marks) == 1 else None),
        date_order=read.date_order or (orders.pop() if len(orders) == 1 else None),
    )
    return Reading(table, [*uncalculated, *strays], totals, notes, real, settled)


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
