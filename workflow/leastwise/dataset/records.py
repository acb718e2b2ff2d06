"""Splitting text into records, for the parts of a file that the fast reader cannot take."""

import csv
import io
from collections.abc import Iterator

from leastwise.dataset.numbers import is_missing, spelling
from leastwise.errors import InputError

csv.field_size_limit(2**31 - 1)
STRAY_QUOTES = "Remove the stray quotes, or save the file again from a spreadsheet."


class RowError(Exception):
    """A fault in one record of a piece, whose row is known once the earlier pieces are counted."""

    def __init__(self, index: int, fault: str, advice: str) -> None:
        self.index, self.fault, self.advice = index, fault, advice

    def in_file(self, file: str, first_row: int) -> InputError:
        return InputError(f"Row {first_row + self.index} of {file} {self.fault}.", self.advice)


def split(text: str, separator: str, *, check_quotes: bool = True) -> Iterator[tuple[list[str], int]]:
    """Each record, and the place in the text where it ends."""
    stream = io.StringIO(text)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    start = lines = 0
    for index, record in enumerate(reader):
        end = stream.tell()
        if check_quotes and reader.line_num - lines > 1:
            refuse_open_quote(text[start:end], separator, index)
            refuse_swallowed_rows(text[start:end], len(record), separator, index)
        start, lines = end, reader.line_num
        yield record, end


def refuse_open_quote(record: str, separator: str, index: int) -> None:
    """A quote that is never closed would swallow the rows after it without a word."""
    try:
        list(csv.reader(io.StringIO(record), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise RowError(index, "opens a quote that is never closed", "Close it or remove it.") from None


def refuse_swallowed_rows(record: str, width: int, separator: str, index: int) -> None:
    """Two stray quotes, such as ditto marks, make one cell of all the rows between them."""
    first, *others = (line.split(separator) for line in record.splitlines())
    numeric = [place for place, cell in enumerate(first) if spelling(cell.strip('" '))]
    for cells in others if numeric and len(first) >= width else []:
        own = [cells[place].strip('" ') for place in numeric] if len(first) <= len(cells) < 2 * width else []
        if any(map(spelling, own)) and all(spelling(cell) or is_missing(cell) for cell in own):
            raise RowError(index, "has a quote that takes in the rows below it", STRAY_QUOTES)
