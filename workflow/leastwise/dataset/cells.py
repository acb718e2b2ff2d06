"""What every reader hands over: cells whose meaning is not settled yet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leastwise.arrays import Array
from leastwise.dataset.names import Header
from leastwise.dataset.notes import Note


@dataclass
class Cells:
    """One column. Cells that the file stores as numbers are in `numbers`, and the others in `text`."""

    numbers: Array
    text: Any = field(default_factory=lambda: pa.array([], pa.string()))
    text_at: Array = field(default_factory=lambda: np.empty(0, np.int64))
    # What the file's own type makes of the cells: days since 1970, hours, or percentage points.
    kind: Literal["dates", "durations", "percent"] | None = None
    level_order: list[str] | None = None
    instants: Array | None = None
    rounding: float = 0.0

    @classmethod
    def of_text(cls, text: Any) -> Self:
        text = pa.array(text, pa.string()) if isinstance(text, list | tuple) else text.cast(pa.string())
        text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
        # A view of one NaN, because a column of text needs no room for numbers.
        return cls(np.broadcast_to(np.nan, len(text)), text.fill_null(""), np.arange(len(text)))

    def as_text(self) -> Any:
        if len(self.text) == len(self.numbers):
            return self.text
        spelt = pa.array(self.numbers, from_pandas=True).cast(pa.string()).fill_null("")
        is_text = np.zeros(len(self.numbers), bool)
        is_text[self.text_at] = True
        return pc.replace_with_mask(spelt, pa.array(is_text), self.text)

    def take(self, keep: Array) -> "Cells":
        kept_text = keep[self.text_at]
        text_at = (np.cumsum(keep) - 1)[self.text_at[kept_text]]
        text = self.text.filter(pa.array(kept_text))
        instants = None if self.instants is None else self.instants[keep]
        return replace(self, numbers=self.numbers[keep], text=text, text_at=text_at, instants=instants)


class Gathering:
    """One column, piece by piece. Numbers go straight to their places, so that none is held twice."""

    def __init__(self, room: Array) -> None:
        self.numbers, self.count = room, 0
        self.texts: list[Any] = []
        self.text_at: list[Array] = []

    def make_room(self, count: int) -> None:
        if count > len(self.numbers):
            before, self.numbers = self.numbers, np.empty(2 * count)
            self.numbers[: len(before)] = before

    def add(self, cells: Cells) -> None:
        start, self.count = self.count, self.count + len(cells.numbers)
        self.texts.append(cells.text)
        self.text_at.append(cells.text_at + start)
        if len(cells.text) < len(cells.numbers):
            self.make_room(self.count)
            self.numbers[start : self.count] = cells.numbers

    def whole(self) -> Cells:
        if len(text := pa.concat_arrays(self.texts)) == self.count:
            return Cells.of_text(text)
        self.make_room(self.count)
        self.numbers[text_at := np.concatenate(self.text_at)] = np.nan
        return Cells(self.numbers[: self.count], text, text_at)


@dataclass
class Body:
    """The rows under the header, for the columns that were asked for."""

    rows: Array
    columns: dict[int, Cells]
    notes: list[Note] = field(default_factory=list)
    # For each column, the rows whose formula has no result.
    uncalculated: dict[int, list[int]] = field(default_factory=dict)


class Source(Protocol):
    header: Header
    # The first rows, for a look at columns that are not read. Empty where the format has types.
    preview: list[list[Any]]
    # Empty unless the file is text.
    separator: str

    def caption_places(self) -> list[int]:
        """The columns in which a row of totals would have its label."""

    def read(self, places: Sequence[int], as_text: set[int], enough: float = math.inf) -> Body:
        """Where that saves time, it stops soon after `enough` rows."""
