"""CSV and its relatives: the separator, the header, the footer, and the pieces in between."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from leastwise import limits
from leastwise.dataset import grid, streams
from leastwise.dataset.cells import Body, Gathering
from leastwise.dataset.decimal_mark import MarkEvidence
from leastwise.dataset.levels import PLAIN_NUMBER
from leastwise.dataset.notes import Note
from leastwise.dataset.numbers import is_missing
from leastwise.dataset.pieces import Piece, PieceReader
from leastwise.dataset.records import RowError, split
from leastwise.errors import InputError, rows_named
from leastwise.parallel import in_order
from leastwise.progress import Progress
from leastwise.settings import Read

SEPARATORS = (",", ";", "\t", "|", " ")
PREVIEW_ROWS = 200
# Bytes for each cell read, at the peak of converting it.
TYPED_CELL_BYTES, TEXT_CELL_BYTES = 17, 45


class Delimited:
    def __init__(self, path: Path, wanted: set[str], read: Read) -> None:
        self.path, self.settings = path, read
        encoding = read.encoding or "utf-8"
        self.pieces = streams.pieces(path, encoding)
        self.start = next(self.pieces, "")
        if self.start[:1000].count("\0") > 100:
            raise InputError(f"{path.name} is not {encoding.upper()} text.", streams.USUAL_ENCODINGS)
        self.separator = self.find_separator(wanted)
        records = self.first_records(
            self.separator, (read.header_row or 0) + grid.HEADER_SEARCH_ROWS + PREVIEW_ROWS
        )
        self.layout = grid.Layout.of(path.name, records, grid.guess_header(records, wanted, read), read)
        self.header = self.layout.header
        below = records[self.layout.first_row - 1 :][:PREVIEW_ROWS]
        self.preview = [
            record for record in below if len(grid.filled(record)) > 1 or len(self.header.names) == 1
        ]

    def piece_reader(self, places: Sequence[int]) -> PieceReader:
        widths = Counter(map(len, self.preview))
        width = max(widths, key=widths.__getitem__, default=len(self.header.names))
        named = max(place for place, name in enumerate(self.header.names) if name) + 1
        last_has_gaps = any(
            grid.is_blank(record[named - 1 :]) for record in self.preview if len(record) == width
        )
        return PieceReader(self.separator, places, len(self.header.names), named, width, last_has_gaps)

    def first_records(self, separator: str, count: int) -> list[grid.Record]:
        opening = self.start[: sum(map(len, self.start.split("\n", 4 * count)[: 4 * count])) + 4 * count]
        return [record for record, _ in islice(split(opening, separator, check_quotes=False), count)]

    def find_separator(self, wanted: set[str]) -> str:
        if declared := self.settings.separator:
            return "\t" if declared in ("tab", "\\t") else declared
        if hint := re.match(r'"?sep=([!#-~\t])"?\n', self.start):
            return hint[1]

        def merit(separator: str) -> tuple[int, bool, bool, float]:
            records = self.first_records(separator, (self.settings.header_row or 0) + grid.HEADER_SEARCH_ROWS)
            if (guess := grid.guess_header(records, wanted, self.settings)) is None:
                return 0, False, False, 0
            width = len(records[guess.index])
            below = [record for record in records[guess.index :] if record]
            agreement = sum(len(record) - width in (0, 1) for record in below) / len(below)
            # A title such as "sales by region" has a wanted name too, when split at its spaces.
            found = guess.names_found if separator != " " or agreement > 0.9 else 0
            return found, width > 1 and agreement > 0.5, separator != " " and width > 1, agreement

        return max((sign for sign in SEPARATORS if sign == "," or sign in self.start), key=merit)

    def caption_places(self) -> list[int]:
        return [place for place in grid.caption_places(self.preview) if place < len(self.header.names)]

    def read(self, places: Sequence[int], as_text: set[int], enough: float = math.inf) -> Body:
        typed = set()
        if MarkEvidence.of(self, self.settings.decimal).file_mark == ".":
            typed = {place for place in places if place not in as_text and self.starts_with_numbers(place)}
        row_bytes = TYPED_CELL_BYTES * len(typed) + TEXT_CELL_BYTES * (len(places) - len(typed))
        expected = self.path.stat().st_size * self.start[:100_000].count("\n") / len(self.start[:100_000])
        limits.require_memory(min(expected, enough) * row_bytes, f"Reading {self.path.name}")

        reader = self.piece_reader(places)

        def parse(part: tuple[str, bool]) -> Piece:
            text, may_hurry = part
            return (may_hurry and reader.by_pyarrow(text, typed)) or reader.by_records(text)

        row, rows, short = self.layout.first_row, [], []
        # In one block, which the system takes back whole. What is never written there costs nothing.
        rooms = dict(zip(typed, np.empty((len(typed), int(1.2 * min(expected, enough)))), strict=True))
        parts = {place: Gathering(rooms.pop(place, np.empty(0))) for place in places}
        self.footer: list[grid.Record] = []
        try:
            with Progress(f"Reading {self.path.name}") as progress:
                for piece in in_order(parse, self.data_text()):
                    rows.append(piece.indices + row)
                    short += [row + index for index in piece.short]
                    for place, cells in piece.columns.items():
                        parts[place].add(cells)
                    row += piece.records
                    progress.show(f"{row:,} rows")
                    if row > enough:
                        break
                    if row > 2 * expected:  # A packed file's size says little about its rows.
                        expected = row
                        limits.require_memory(row * row_bytes, f"Reading {self.path.name}")
        except RowError as error:
            raise error.in_file(self.path.name, row) from None
        self.layout.note_footer(self.footer, row)
        notes: list[Note] = [*self.layout.notes]
        if short:
            notes.append(
                f"There are fewer cells than headers in {rows_named(short)}; the last are taken as empty."
            )
        columns = {place: parts.pop(place).whole() for place in places}
        pa.default_memory_pool().release_unused()
        return Body(np.concatenate(rows), columns, notes)

    def starts_with_numbers(self, place: int) -> bool:
        cells = [record[place].strip() for record in self.preview if place < len(record)]
        present = [cell for cell in cells if not is_missing(cell)]
        is_code = any(re.match(r"0\d", cell) for cell in present)
        return (
            bool(present)
            and not is_code
            and all(PLAIN_NUMBER.fullmatch(cell) and "," not in cell for cell in present)
        )

    def data_text(self) -> Iterator[tuple[str, bool]]:
        """The text between the header and the footer, and whether pyarrow may read each part.

        The first rows stay text, as evidence of how the file writes its numbers.
        """
        to_skip, held, is_first = self.layout.first_row - 1, "", True
        for piece in chain([self.start], self.pieces):
            if is_first:
                ends = [end for _, end in islice(split(piece, self.separator, check_quotes=False), to_skip)]
                to_skip -= len(ends)
                if not (piece := piece[ends[-1] :] if ends else piece):
                    continue
            if held:
                yield from self.with_text_start(held) if is_first else [(held, True)]
            is_first, held = is_first and not held, piece
        held = self.without_footer(held)
        yield from self.with_text_start(held) if is_first else [(held, True)]

    def with_text_start(self, text: str) -> list[tuple[str, bool]]:
        ends = [
            end for _, end in islice(split(text[:500_000], self.separator, check_quotes=False), PREVIEW_ROWS)
        ]
        cut = ends[-2] if len(ends) > 1 and ends[-1] < len(text) else len(text)
        return [(text[:cut], False), (text[cut:], True)]

    def without_footer(self, text: str) -> str:
        lines = text.rsplit("\n", grid.FOOTER_SEARCH_ROWS + 1)[-grid.FOOTER_SEARCH_ROWS - 1 : -1]
        # Half of a quoted cell that spans lines must not pass for a remark.
        whole = next((back for back, line in enumerate(reversed(lines)) if line.count('"') % 2), len(lines))
        lines = lines[len(lines) - whole :]
        records = [next(split(line + "\n", self.separator))[0] for line in lines]
        start = self.layout.footer_start(records, self.preview)
        self.footer = records[start:]
        return text[: len(text) - sum(len(line) + 1 for line in lines[start:])]
