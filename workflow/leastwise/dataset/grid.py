"""What text files and sheets share: finding the header, and telling data rows from the others."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from leastwise.dataset.durations import clock_text
from leastwise.dataset.names import Header
from leastwise.dataset.numbers import is_missing, spelling
from leastwise.errors import InputError, counted, rows_named
from leastwise.settings import Read
from leastwise.text import folded, tidy

type Record = list[Any]

HEADER_SEARCH_ROWS = 200
FOOTER_SEARCH_ROWS = 100


def cell_text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return clock_text(cell) if isinstance(cell, datetime.timedelta) else str(cell)


def filled(record: Record) -> list[Any]:
    return [cell for cell in record if not isinstance(cell, str) or cell.strip()]


def is_blank(record: Record) -> bool:
    return not any(not isinstance(cell, str) or cell.strip() for cell in record)


def caption_places(preview: Sequence[Record]) -> list[int]:
    """The first column, and the first two that hold words."""
    worded = [
        place
        for place, cells in enumerate(zip(*preview[:20], strict=False))
        if any(isinstance(cell, str) and not is_missing(cell) and not spelling(cell) for cell in cells)
    ]
    return list(dict.fromkeys([0, *worded[:2]]))


def is_number(cell: Any) -> bool:
    return spelling(cell) is not None if isinstance(cell, str) else isinstance(cell, int | float)


def legend_start(records: Sequence[Record], preview: Sequence[Record]) -> int:
    """The blank row after which none has a number in a column of numbers, or else the end."""
    first = preview[:20]
    counts = Counter(place for record in first for place, cell in enumerate(record) if is_number(cell))
    numeric = [place for place, count in counts.items() if count > len(first) / 4]
    start = len(records)
    for index in reversed(range(max(0, len(records) - FOOTER_SEARCH_ROWS), len(records) * bool(numeric))):
        if any(is_number(records[index][place]) for place in numeric if place < len(records[index])):
            return start
        start = index if is_blank(records[index]) else start
    return len(records)


@dataclass(frozen=True, order=True)
class HeaderGuess:
    """Ordered from worse to better."""

    names_found: int
    # False for a title or a line of export details, which are narrower than the table.
    spans_table: bool
    words: bool
    earliness: int

    @property
    def index(self) -> int:
        return -self.earliness


def guess_header(records: Sequence[Record], wanted: set[str], read: Read) -> HeaderGuess | None:
    """The row that holds the most of the wanted names; of those, the first as wide as the table."""
    searched = records[:HEADER_SEARCH_ROWS]
    widths = Counter(width for record in searched if (width := len(filled(record))))
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    guesses = []
    for index in [read.header_row - 1] if read.header_row else range(len(searched)):
        if index < len(records) and (cells := [cell_text(cell) for cell in filled(records[index])]):
            found = len(wanted.intersection(map(folded, cells))) if wanted else 0
            spans = len(cells) > 1 and len(cells) >= usual - 1 - usual // 5 + (usual < 4)
            guesses.append(HeaderGuess(found, spans, spelling(cells[0]) is None, -index))
            if wanted and found == len(wanted) and spans:
                break
    return max(guesses, default=None)


@dataclass
class Layout:
    """Where the table stands in a grid of records, whose first is row 1."""

    header: Header
    header_row: int
    first_row: int
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, file: str, records: Sequence[Record], guess: HeaderGuess | None, read: Read) -> "Layout":
        if guess is None and read.header_row:
            raise InputError(f"Row {read.header_row} of {file} is empty.", "Correct `read.header_row`.")
        if guess is None:
            raise InputError(f"{file} is empty.", "It needs a row of column names with the data below.")
        row = guess.index + 1
        names = [cell_text(cell) for cell in records[guess.index]]
        header = Header(file, names, repeats_mean_first=read.header_row is not None)
        layout = cls(header, row, read.first_data_row or row + 1)
        if layout.first_row <= row:
            raise InputError(
                f"`read.first_data_row` is {layout.first_row}, but the header of {file} is in row {row}.",
                "The data must start below the header.",
            )
        if not all(map(is_blank, records[: guess.index])):
            layout.notes.append(
                f"The header is in row {row}, and the {counted(row - 1, 'row')} above it were not read."
            )
        if layout.first_row > row + 1:
            layout.notes.append(f"The data start in row {layout.first_row}, as `read.first_data_row` says.")
        return layout

    def footer_start(self, records: Sequence[Record], preview: Sequence[Record]) -> int:
        """Where source lines, remarks and legends begin among the file's last records."""
        start = legend_start(records, preview)
        width = sum(map(bool, self.header.names))
        for index in reversed(range(max(0, len(records) - FOOTER_SEARCH_ROWS), start)):
            cells = filled(records[index])
            if len(cells) > 1 or (cells and (width < 2 or not self.is_remark(records, index))):
                break
            start = index
        return start

    def is_remark(self, records: Sequence[Record], index: int) -> bool:
        text = tidy(cell_text(filled(records[index])[0]))
        if spelling(text) or not re.search(r"[^\d\s:/.-]", text):
            return False
        set_apart = any(map(is_blank, records[max(0, index - 5) : index])) or len(records[index]) == 1
        return set_apart or len(text.split()) > 3 or bool(re.search(r"[:：]|^[*#(※注`]", text))

    def note_footer(self, records: Sequence[Record], first_row: int) -> None:
        if rows := [first_row + index for index, record in enumerate(records) if not is_blank(record)]:
            self.notes.append(f"The remarks below the table, in {rows_named(rows)}, were not read.")
