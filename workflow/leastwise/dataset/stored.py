"""Columns that carry their own types, as the values that their author saw."""

import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leastwise.arrays import Array
from leastwise.dataset.cells import Cells
from leastwise.dataset.durations import clock_text
from leastwise.dataset.grid import cell_text
from leastwise.errors import InputError


def widened(narrow: Array) -> Cells:
    """A four-byte 0.3 is 0.300000012. Each value becomes the shortest decimal that is stored the same."""
    values, about = narrow.astype(float), np.finfo(narrow.dtype)
    left = np.flatnonzero(np.isfinite(values) & (values != np.rint(values)))
    is_computed = bool(np.any(np.abs(values) > 2 / about.eps))
    for digits in range(about.precision, about.precision + 3):
        scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.abs(values[left]))))
        short = np.rint(values[left] * scale) / scale
        fits = short.astype(narrow.dtype) == narrow[left]
        values[left[fits]] = short[fits]
        left = left[~fits]
        is_computed |= bool(len(left))
    return Cells(values, rounding=float(about.eps) * is_computed)


def days_since_1970(stamps: Any) -> Array:
    return np.asarray(stamps.cast(pa.int64()).to_numpy(zero_copy_only=False) / 86_400e6)


def date_cells(column: Any, *, as_text: bool) -> Cells:
    zone = getattr(column.type, "tz", None)
    instants = column.cast(pa.timestamp("us", zone), safe=False)
    local = pc.local_timestamp(instants) if zone else instants
    if as_text:
        return Cells.of_text(pc.replace_substring_regex(local.cast(pa.string()), r"( 00:00:00)?\.0+$", ""))
    return Cells(days_since_1970(local), kind="dates", instants=days_since_1970(instants) if zone else None)


def duration_cells(hours: Array, *, as_text: bool) -> Cells:
    if not as_text:
        return Cells(hours, kind="durations")
    text = ["" if np.isnan(each) else clock_text(datetime.timedelta(hours=each)) for each in hours.tolist()]
    cells = Cells.of_text(text)
    cells.kind = "durations"
    return cells


def cells_of(column: Any, name: str, *, as_text: bool) -> Cells:
    """Of a pyarrow array."""
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    kind = column.type
    if pa.types.is_dictionary(kind):
        levels = cells_of(column.dictionary, name, as_text=True).as_text()
        cells = Cells.of_text(levels.take(column.indices))
        cells.level_order = levels.to_pylist()
        return cells
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return date_cells(column, as_text=as_text)
    if pa.types.is_boolean(kind):
        return Cells.of_text(pc.if_else(column, "True", "False"))
    if pa.types.is_duration(kind):
        return duration_cells(column.to_pandas().dt.total_seconds().to_numpy() / 3600, as_text=as_text)
    if pa.types.is_decimal(kind):  # A direct cast multiplies by 0.1, and makes 0.30000000000000004.
        return Cells(column.cast(pa.string()).cast(pa.float64()).to_numpy(zero_copy_only=False))
    if pa.types.is_floating(kind) and kind != pa.float64():
        return widened(column.to_numpy(zero_copy_only=False))
    if pa.types.is_floating(kind) or (pa.types.is_integer(kind) and not as_text):
        return Cells(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    if pa.types.is_time(kind):
        return Cells.of_text(pc.replace_substring_regex(column.cast(pa.string()), r"\.0+$", ""))
    try:
        return Cells.of_text(column)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        raise InputError(f'Column "{name}" holds {kind} values.', "Use numbers, text or dates.") from None


def series_cells(series: Any, name: str, *, as_text: bool) -> Cells:
    """Of a pandas series. A period is the day on which it starts, unless it is a category."""
    if isinstance(series.dtype, pd.PeriodDtype) and not as_text:
        series = series.dt.start_time
    inner = series.cat.categories.dtype if isinstance(series.dtype, pd.CategoricalDtype) else series.dtype
    if not isinstance(inner, pd.PeriodDtype | pd.IntervalDtype):
        try:
            return cells_of(pa.array(series, from_pandas=True), name, as_text=as_text)
        except (pa.ArrowException, InputError):
            pass
    # Mixed objects, intervals and periods are read as they print.
    cells = Cells.of_text(["" if pd.isna(value) is True else cell_text(value) for value in series])
    if isinstance(series.dtype, pd.CategoricalDtype):
        cells.level_order = [cell_text(level) for level in series.cat.categories]
    return cells
