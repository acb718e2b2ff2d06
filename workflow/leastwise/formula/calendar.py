"""The year, the month and the weekday of dates."""

from typing import Any

import numpy as np

from leastwise.dataset.levels import CALENDARS
from leastwise.dataset.table import Column
from leastwise.errors import InputError

MONTHS, WEEKDAYS = ([name.capitalize() for name in names] for names in CALENDARS[:2])
# 1970-01-01, from which dates are counted, was a Thursday.
FIRST_WEEKDAY = 3


def calendar_part(part: str, column: Any, source: str) -> Column:
    """A year is a number. The others are categories, which also count from 1 in arithmetic."""
    if not isinstance(column, Column) or column.kind != "dates" or column.values is None:
        raise InputError(f"In {source}, {part} needs a column of dates.", "Write them as 2024-12-31.")
    gaps = column.gaps
    days = np.floor(np.where(gaps, 0, column.values) + 1e-9).astype(np.int64)
    months = days.astype("M8[D]").astype("M8[M]").astype(np.int64)
    if part == "year":
        return Column(source, "numbers", np.where(gaps, np.nan, 1970 + months // 12))
    codes, levels = (months % 12, MONTHS) if part == "month" else ((days + FIRST_WEEKDAY) % 7, WEEKDAYS)
    values = np.where(gaps, np.nan, codes + 1)
    return Column(
        source, "labels", values, np.where(gaps, -1, codes).astype(np.int32), levels, is_ordered=True
    )
