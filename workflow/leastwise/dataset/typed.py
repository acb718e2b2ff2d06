"""Tables that carry their own types: Parquet, Stata, SPSS and data frames. Their rows count from 1."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from leastwise import limits
from leastwise.dataset.cells import Body, Cells
from leastwise.dataset.grid import cell_text
from leastwise.dataset.names import Header
from leastwise.errors import InputError, listing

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


def cells_of(column: Any, name: str, *, as_text: bool) -> Cells:
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    kind = column.type
    if pa.types.is_dictionary(kind):
        cells = Cells.of_text(column.dictionary_decode())
        cells.level_order = column.dictionary.cast(pa.string()).to_pylist()
        return cells
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        stamps = column.cast(pa.timestamp("us", getattr(kind, "tz", None)), safe=False)
        if as_text:
            return Cells.of_text(
                pc.replace_substring_regex(stamps.cast(pa.string()), r"( 00:00:00)?\.0+Z?$", "")
            )
        return Cells(stamps.cast(pa.int64()).to_numpy(zero_copy_only=False) / 86_400e6, are_dates=True)
    if pa.types.is_boolean(kind):
        return Cells.of_text(pc.if_else(column, "True", "False"))
    if pa.types.is_duration(kind):
        return Cells(column.to_pandas().dt.total_seconds().to_numpy())
    is_whole = pa.types.is_integer(kind)
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind) or (is_whole and not as_text):
        return Cells(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    try:
        return Cells.of_text(column)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        raise InputError(f'Column "{name}" holds {kind} values.', "Use numbers, text or dates.") from None


class Typed:
    """What the readers below share."""

    header: Header
    separator = ""

    def __init__(self, file: str, names: Sequence[str], rows: int, is_text: Sequence[bool]) -> None:
        self.is_text = is_text
        self.header, self.stored_names, self.row_count = Header(file, names), names, rows
        self.preview: list[list[Any]] = []
        self.notes: list[str] = []

    def caption_places(self) -> list[int]:
        return [place for place, name in enumerate(self.stored_names) if name and self.is_text[place]][:1]

    def read(self, places: Sequence[int], as_text: set[int]) -> Body:
        limits.require_memory(self.row_count * len(places) * CELL_BYTES, f"Reading {self.header.file}")
        columns = dict(zip(places, self.columns(places, as_text), strict=True))
        return Body(np.arange(1, len(columns[places[0]].numbers) + 1), columns, self.notes)

    def columns(self, places: Sequence[int], as_text: set[int]) -> Iterator[Cells]:
        raise NotImplementedError


class Parquet(Typed):
    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path, "Parquet", pa.ArrowException):
            self.file = pyarrow.parquet.ParquetFile(path)
        schema = self.file.schema_arrow
        described = (schema.pandas_metadata or {}).get("columns", [])
        self.categorical = {column["name"] for column in described if column["pandas_type"] == "categorical"}
        names = ["" if name.startswith("__index_level_") else name for name in schema.names]
        is_text = [kind in (pa.string(), pa.large_string()) for kind in schema.types]
        super().__init__(path.name, names, self.file.metadata.num_rows, is_text)

    def columns(self, places: Sequence[int], as_text: set[int]) -> Iterator[Cells]:
        for place in places:
            name = self.stored_names[place]
            with reading(self.path, "Parquet", pa.ArrowException):
                column = self.file.read([name], use_threads=False)[name]
            cells = cells_of(column, name, as_text=place in as_text or name in self.categorical)
            if name in self.categorical and cells.level_order is None:  # Parquet keeps no order for numbers.
                cells = Cells.of_text(cells.as_text())
                cells.level_order = []
            yield cells


class Frame(Typed):
    def __init__(self, frame: Any) -> None:
        self.frame = frame
        is_text = [isinstance(kind, pd.StringDtype) for kind in frame.dtypes]
        super().__init__("the data frame", [cell_text(name) for name in frame.columns], len(frame), is_text)

    def columns(self, places: Sequence[int], as_text: set[int]) -> Iterator[Cells]:
        for place in places:
            yield series_cells(self.frame.iloc[:, place], self.stored_names[place], as_text=place in as_text)


def series_cells(series: Any, name: str, *, as_text: bool) -> Cells:
    try:
        return cells_of(pa.array(series, from_pandas=True), name, as_text=as_text)
    except (pa.ArrowException, InputError):  # Mixed objects, intervals and periods are read as they print.
        cells = Cells.of_text(["" if pd.isna(value) is True else cell_text(value) for value in series])
        if isinstance(series.dtype, pd.CategoricalDtype):
            cells.level_order = [cell_text(level) for level in series.cat.categories]
        return cells


class Labelled(Typed):
    """Stata and SPSS, where a category is numbers with value labels."""

    def __init__(self, path: Path) -> None:
        import pyreadstat

        self.path = path
        is_stata = path.suffix.lower() == ".dta"
        self.kind, self.reader = ("Stata", pyreadstat.read_dta) if is_stata else ("SPSS", pyreadstat.read_sav)
        self.errors = pyreadstat.ReadstatError, pyreadstat.PyreadstatError
        with reading(path, self.kind, *self.errors):
            _, self.about = self.reader(path, metadataonly=True)
        names = self.about.column_names
        is_text = [self.about.readstat_variable_types[name] == "string" for name in names]
        super().__init__(path.name, names, self.about.number_rows or 0, is_text)

    def columns(self, places: Sequence[int], as_text: set[int]) -> Iterator[Cells]:
        names = [self.stored_names[place] for place in places]
        with reading(self.path, self.kind, *self.errors):
            frame, _ = self.reader(self.path, usecols=names)
        for place, name in zip(places, names, strict=True):
            series, labels = frame[name], self.about.variable_value_labels.get(name, {})
            present = set(series.dropna().unique())
            cells = series_cells(series, name, as_text=place in as_text)
            labelled = [code for code in labels if code in present]
            if labelled and (len(labelled) == len(present) or place in as_text):
                text = [labels.get(code) or ("" if pd.isna(code) else cell_text(code)) for code in series]
                cells = Cells.of_text(text)
                cells.level_order = [labels.get(code) or cell_text(code) for code in sorted(present)]
                cells.numbers = pd.to_numeric(series, errors="coerce").to_numpy(float)
            elif labelled:
                self.notes.append(
                    f"{name} is read as numbers, because only some of its values have labels: "
                    f"{listing(f'{cell_text(code)} is {labels[code]}' for code in labelled)}. "
                    "List any that mean no answer in `read.missing`."
                )
            yield cells
