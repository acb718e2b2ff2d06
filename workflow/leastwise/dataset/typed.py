"""Tables that carry their own types: Parquet and data frames. Their rows count from 1."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from leastwise import limits
from leastwise.dataset.cells import Body, Cells
from leastwise.dataset.grid import cell_text
from leastwise.dataset.names import Header
from leastwise.dataset.notes import Note
from leastwise.dataset.stored import cells_of, series_cells
from leastwise.errors import InputError
from leastwise.text import folded

CELL_BYTES = 17


@contextmanager
def reading(path: Path, kind: str, *errors: type[Exception]) -> Iterator[None]:
    errors = (OSError, UnicodeError, *errors)
    try:
        yield
    except errors as error:
        raise InputError(
            f"{path.name} cannot be read as a {kind} file.", f"The reader says: {error}"
        ) from None


class Typed:
    """What the readers of such tables share."""

    header: Header
    separator = ""

    def __init__(self, file: str, names: Sequence[str], rows: int, is_text: Sequence[bool]) -> None:
        self.is_text = is_text
        self.header, self.stored_names, self.row_count = Header(file, names), names, rows
        self.preview: list[list[Any]] = []
        self.notes: list[Note] = []

    def caption_places(self) -> list[int]:
        return [place for place, name in enumerate(self.stored_names) if name and self.is_text[place]][:2]

    def read(self, places: Sequence[int], as_text: set[int], enough: float = math.inf) -> Body:
        limits.require_memory(self.row_count * len(places) * CELL_BYTES, f"Reading {self.header.file}")
        columns = dict(zip(places, self.columns(places, as_text), strict=True))
        return Body(np.arange(1, len(columns[places[0]].numbers) + 1), columns, self.notes)

    def columns(self, places: Sequence[int], as_text: set[int]) -> Iterator[Cells]:
        raise NotImplementedError


def is_asked_for(index_name: Any, wanted: set[str], names: Sequence[str]) -> bool:
    """An index counts as a column only where it is named, so that a dot never takes it in."""
    return index_name is not None and folded(cell_text(index_name)) in wanted - set(map(folded, names))


class Parquet(Typed):
    """A file, or a folder of them whose subfolders may be named like year=2024."""

    def __init__(self, path: Path, wanted: set[str]) -> None:
        self.path = path
        self.fetch: Callable[[str], Any]
        with reading(path, "Parquet", pa.ArrowException):
            schema, rows = self.open_folder() if path.is_dir() else self.open_file()
        about = schema.pandas_metadata or {}
        self.described = {column["name"]: column for column in about.get("columns", [])}
        names = ["" if name.startswith("__index_level_") else name for name in schema.names]
        # pandas keeps an evenly spaced index as its start, stop and step.
        self.ranges = {
            index["name"]: np.arange(index["start"], index["stop"], index["step"])
            for index in about.get("index_columns", [])
            if isinstance(index, dict) and is_asked_for(index["name"], wanted, names)
        }
        self.ranges = {name: values for name, values in self.ranges.items() if len(values) == rows}
        is_text = [kind in (pa.string(), pa.large_string()) for kind in schema.types]
        super().__init__(path.name, [*names, *self.ranges], rows, is_text + [False] * len(self.ranges))

    def open_file(self) -> tuple[Any, int]:
        file = pyarrow.parquet.ParquetFile(self.path)
        self.fetch = lambda name: file.read([name], use_threads=False)[name]
        return file.schema_arrow, file.metadata.num_rows

    def open_folder(self) -> tuple[Any, int]:
        from pyarrow.dataset import dataset, field

        first = dataset(self.path, partitioning="hive")
        if not first.files:
            raise InputError(f"The folder {self.path.name} holds no Parquet file.", "Name the table's file.")
        # Left to itself, pyarrow gives all the files the columns and types of the first.
        schemas = [first.schema, *(part.physical_schema for part in first.get_fragments())]
        whole = dataset(
            self.path, pa.unify_schemas(schemas, promote_options="permissive"), partitioning="hive"
        )
        self.fetch = lambda name: whole.to_table({name: field(name)})[name]
        return whole.schema, whole.count_rows()

    def columns(self, places: Sequence[int], as_text: set[int]) -> Iterator[Cells]:
        for place in places:
            name = self.stored_names[place]
            with reading(self.path, "Parquet", pa.ArrowException):
                column = pa.array(self.ranges[name]) if name in self.ranges else self.fetch(name)
            yield self.cells(column, name, as_text=place in as_text)

    def cells(self, column: Any, name: str, *, as_text: bool) -> Cells:
        described = self.described.get(name, {})
        if described.get("numpy_type", "").startswith("period["):
            ordinals = column.cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
            periods = pd.arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(described["numpy_type"]))
            return series_cells(pd.Series(periods), name, as_text=as_text)
        is_category = described.get("pandas_type") == "categorical"
        cells = cells_of(column, name, as_text=as_text or is_category)
        if is_category and cells.level_order is None:  # Parquet keeps no order for numbers.
            cells = Cells.of_text(cells.as_text())
            cells.level_order = []
        return cells


class Frame(Typed):
    def __init__(self, frame: Any, wanted: set[str]) -> None:
        names = [cell_text(name) for name in frame.columns]
        asked = [name for name in frame.index.names if is_asked_for(name, wanted, names)]
        self.frame = frame.reset_index(asked) if asked else frame
        is_text = [isinstance(kind, pd.StringDtype) for kind in self.frame.dtypes]
        super().__init__("the data frame", list(map(cell_text, self.frame.columns)), len(frame), is_text)

    def columns(self, places: Sequence[int], as_text: set[int]) -> Iterator[Cells]:
        for place in places:
            yield series_cells(self.frame.iloc[:, place], self.stored_names[place], as_text=place in as_text)
