"""Excel and OpenDocument workbooks."""

import datetime
import math
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from leastwise import limits
from leastwise.dataset import grid
from leastwise.dataset.cells import Body, Cells
from leastwise.dataset.sheet_marks import Marks, Place, sheet_marks
from leastwise.errors import InputError, listing, quoted, suggestion
from leastwise.settings import Read
from leastwise.text import folded

# Bytes of memory for each byte of a sheet's XML, and for each cell as a Python object.
XML_GROWTH, CELL_BYTES = 2, 40


class Workbook:
    separator = ""

    def __init__(self, path: Path, wanted: set[str], read: Read) -> None:
        self.path = path
        with self.reading():
            self.check_size()
            self.book = CalamineWorkbook.from_path(path)
            self.sheet_name, self.sheet, guess = self.find_sheet(wanted, read)
        opening = self.opening(self.sheet, read)
        self.layout = grid.Layout.of(path.name, opening, guess, read)
        self.header = self.layout.header
        self.preview = [
            record for record in opening[self.layout.first_row - 1 :] if not grid.is_blank(record)
        ]
        if len(self.book.sheet_names) > 1:
            self.layout.notes.insert(0, f"The table is on the sheet {quoted(self.sheet_name)}.")

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (CalamineError, OSError, zipfile.BadZipFile, ParseError) as error:
            raise InputError(
                f"{self.path.name} cannot be read as a workbook.",
                f"Save it again without a password, or give it its true extension. The reader says: {error}",
            ) from None

    def check_size(self) -> None:
        if zipfile.is_zipfile(self.path):
            with zipfile.ZipFile(self.path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            packed = self.path.stat().st_size
            limits.require_unpackable(self.path.name, packed, unpacked, limits.UNPACKED_WORKBOOK_BYTES)
            limits.require_memory(unpacked * XML_GROWTH, f"Reading {self.path.name}")

    def load(self, name: str, *, merges: bool = False) -> Any:
        return self.book.get_sheet_by_name(name, load_merged_cells=merges)

    def opening(self, sheet: Any, read: Read) -> list[grid.Record]:
        count = (read.header_row or 0) + 2 * grid.HEADER_SEARCH_ROWS
        return list(sheet.to_python(skip_empty_area=False, nrows=count))

    def find_sheet(self, wanted: set[str], read: Read) -> tuple[str, Any, grid.HeaderGuess | None]:
        sheets = [sheet for sheet in self.book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if read.sheet is not None:
            names = [sheet.name for sheet in sheets if folded(sheet.name) == folded(read.sheet)][:1]
        if not names:
            advice = suggestion(read.sheet or "", self.book.sheet_names)
            raise InputError(f"{self.path.name} has no sheet {quoted(read.sheet or 'of cells')}.", advice)
        best, best_merit, tied = None, (-1, False), list[str]()
        for name in names:
            sheet = self.load(name)
            guess = grid.guess_header(self.opening(sheet, read), wanted, read)
            merit = (guess.names_found, guess.spans_table) if guess else (-1, False)
            if best is None or merit > best_merit:
                best, best_merit, tied = (name, sheet, guess), merit, []
            tied += [name] if merit == best_merit else []
        if len(tied) > 1 and wanted and best_merit[0] == len(wanted):
            raise InputError(
                f"{len(tied)} sheets of {self.path.name} have these columns.",
                f"Set `read.sheet` to one of {listing(map(quoted, tied), most=20)}.",
            )
        assert best
        return best

    def caption_places(self) -> list[int]:
        return [place for place in grid.caption_places(self.preview) if place < len(self.header.names)]

    def read(self, places: Sequence[int], as_text: set[int], enough: float = math.inf) -> Body:
        last_row, last_column = self.sheet.end
        limits.require_memory((last_row + 1) * (last_column + 1) * CELL_BYTES, f"Reading {self.path.name}")
        first = self.layout.first_row
        records = self.sheet.to_python(skip_empty_area=False)[first - 1 :]
        with self.reading():
            marks = sheet_marks(self.path, self.sheet_name, set(places))
        uncalculated: dict[int, list[int]] = {}
        for row, place in marks.uncalculated:
            # The reader ends a sheet at its last value, and such a formula may have none.
            if row + 1 >= first:
                records += [[""] * (last_column + 1) for _ in range(row + 2 - first - len(records))]
                records[row + 1 - first][place] = 0.0
                uncalculated.setdefault(place, []).append(row + 1)
        footer = self.layout.footer_start(records, self.preview)
        self.layout.note_footer(records[footer:], first + footer)
        indices = [index for index in range(footer) if not grid.is_blank(records[index])]
        in_percent = self.scale_percent_cells(records, marks.percent, indices)
        if any(records[index][place] == "" for place in places for index in indices):
            self.fill_merged_cells(records, places, marks)
        columns = {place: cells_of([records[index][place] for index in indices]) for place in places}
        for place in in_percent:
            columns[place].kind = "percent"
        return Body(np.array(indices, np.int64) + first, columns, [*self.layout.notes], uncalculated)

    def scale_percent_cells(
        self, records: list[grid.Record], cells: list[Place], indices: list[int]
    ) -> set[int]:
        """A cell that shows 12.5% holds 0.125. Gives the columns that have such cells."""
        above, marked = self.layout.first_row - 1, set(cells)
        scaled = set()
        for place in {place for _, place in cells}:
            numeric = [index for index in indices if type(records[index][place]) in (float, int)]
            bare = [index for index in numeric if (index + above, place) not in marked]
            if len(bare) == len(numeric):
                continue
            if shares := [index for index in bare if 0 < abs(records[index][place]) <= 1]:
                raise InputError(
                    f"Column {quoted(self.header.names[place])} of {self.path.name} mixes units: some cells "
                    f"show percentages, and row {shares[0] + above + 1} shows {records[shares[0]][place]:g}.",
                    "Give all its cells one format.",
                )
            for index in set(numeric).difference(bare):
                records[index][place] = float(f"{100 * records[index][place]:.15g}")
            scaled.add(place)
        return scaled

    def fill_merged_cells(self, records: list[grid.Record], places: Sequence[int], marks: Marks) -> None:
        """A cell merged down over several rows holds its value in the first alone."""
        merged, above = marks.merged, self.layout.first_row - 1
        if self.path.suffix.lower() != ".ods":
            merged = [
                (top, end[0]) for top, end in self.load(self.sheet_name, merges=True).merged_cell_ranges
            ]
        for (top, left), bottom in merged:
            if left in places and above <= top < bottom and top - above < len(records):
                for record in records[top - above + 1 : bottom - above + 1]:
                    record[left] = records[top - above][left]
                note = (
                    f"In {self.header.names[left]}, a merged cell gives its value to each row that it covers."
                )
                self.layout.notes += [note] if note not in self.layout.notes else []


def cells_of(values: list[Any]) -> Cells:
    is_number = np.array([type(value) in (float, int) for value in values], bool)
    numbers = np.full(len(values), np.nan)
    numbers[is_number] = [value for value, keep in zip(values, is_number.tolist(), strict=True) if keep]
    text_at = np.flatnonzero(~is_number)
    others = [values[place] for place in text_at]
    if any(isinstance(cell, datetime.time) for cell in others):
        others = list(map(as_duration, others))
    cells = Cells(numbers, pa.array(list(map(grid.cell_text, others)), pa.string()), text_at)
    cells.kind = "durations" if any(isinstance(cell, datetime.timedelta) for cell in others) else None
    return cells


def as_duration(cell: Any) -> Any:
    """Under a format such as h:mm, 25 hours are stored like one o'clock on 1 January 1900."""
    if isinstance(cell, datetime.date) and (cell.year, cell.month) < (1900, 3) and cell.year >= 1899:
        stamp = (
            cell if isinstance(cell, datetime.datetime) else datetime.datetime.combine(cell, datetime.time())
        )
        return stamp - datetime.datetime(1899, 12, 31)
    return cell
