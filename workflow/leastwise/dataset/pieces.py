"""One piece of a text file as cells: through pyarrow if it is regular, else record by record."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from leastwise.arrays import Array
from leastwise.dataset.cells import Cells
from leastwise.dataset.records import STRAY_QUOTES, RowError, split


@dataclass
class Piece:
    """`indices` are the data rows among the piece's `records`."""

    records: int
    indices: Array
    columns: dict[int, Cells]
    short: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class PieceReader:
    separator: str
    places: Sequence[int]
    # Cells in the header, cells up to its last name, and cells in most rows.
    headers: int
    named: int
    width: int
    last_has_gaps: bool

    def by_pyarrow(self, text: str, typed: set[int]) -> Piece | None:
        """None unless each line is one record of the usual width."""
        separator, places = self.separator, self.places
        if (
            not text
            or separator == " "
            or max(places) >= self.width
            or ('"' in text and f'{separator} "' in text)
        ):
            return None
        content = text.encode()
        beyond = range(self.headers, self.width)
        kinds = {str(place): pa.float64() if place in typed else pa.string() for place in [*places, *beyond]}
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(content),
                pyarrow.csv.ReadOptions(
                    use_threads=False,
                    block_size=len(content) + 1,
                    column_names=list(map(str, range(self.width))),
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=kinds,
                    include_columns=list(kinds),
                    null_values=["", "NA", "N/A"],
                ),
            )
        except pa.ArrowInvalid as error:
            return self.by_pyarrow(text, set()) if typed and "conversion" in str(error) else None
        if '"' in text and table.num_rows != content.count(b"\n"):
            return None
        if any(pc.any(pc.not_equal(table[str(place)], "")).as_py() for place in beyond):
            return None
        read = {place: table[str(place)] for place in places}
        columns = {
            place: Cells(cells.to_numpy()) if place in typed else Cells.of_text(cells)
            for place, cells in read.items()
        }
        blank = np.ones(table.num_rows, bool)
        for place in sorted(places, key=lambda place: place not in typed):
            if blank.any():
                empty = (
                    read[place].is_null()
                    if place in typed
                    else pc.equal(pc.ascii_trim_whitespace(read[place]), "")
                )
                blank &= empty.to_numpy()
        if blank.any():
            lines = text.split("\n")
            blank[blank] = [not lines[index].strip(f'{separator}" \t') for index in np.flatnonzero(blank)]
            columns = {place: cells.take(~blank) for place, cells in columns.items()}
        return Piece(table.num_rows, np.flatnonzero(~blank), columns)

    def by_records(self, text: str) -> Piece:
        indices, kept, short, count = [], [], [], 0
        for count, (record, _) in enumerate(split(text, self.separator), 1):
            if not "".join(record).strip():
                continue
            if len(record) != self.named:
                self.refuse_overflow(record, count - 1)
                if len(record) < self.named and any(map(self.is_between_stray_quotes, record)):
                    raise RowError(count - 1, "has quotes that join its cells", STRAY_QUOTES)
                short += [count - 1] if len(record) < self.named else []
                record += [""] * (self.headers - len(record))
            indices.append(count - 1)
            kept.append(record)
        columns = {place: Cells.of_text([record[place] for record in kept]) for place in self.places}
        return Piece(count, np.array(indices, np.int64), columns, short)

    def is_between_stray_quotes(self, cell: str) -> bool:
        return cell.startswith(self.separator) and cell.endswith(self.separator)

    def refuse_overflow(self, record: list[str], index: int) -> None:
        """A stray separator moves the later cells one column on, even when the last of them is empty."""
        is_longer = len(record) > max(self.width, self.headers)
        spilt = record[self.named if is_longer else self.headers :]
        if "".join(spilt).strip() or (is_longer and self.last_has_gaps):
            raise RowError(
                index,
                f"has {len(record)} cells under {self.named} headers",
                f"Look for a {self.separator!r} inside a number or a text, and put that cell in quotes. "
                "If every row is like this, give each column a header, or set `read.separator`.",
            )
