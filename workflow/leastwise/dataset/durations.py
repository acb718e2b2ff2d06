"""Lengths of time, and times of day, as hours."""

import datetime
import re

import numpy as np

from leastwise.arrays import Array
from leastwise.errors import InputError, quoted

CLOCK = re.compile(r"\s*(-?)(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?\s*")
# Fewer times than this, such as three shifts, make a fair category.
MANY_TIMES = 10


def clock_text(length: datetime.timedelta) -> str:
    minutes, seconds = divmod(round(abs(length.total_seconds()), 3), 60)
    sign = "-" * (length.total_seconds() < 0)
    return f"{sign}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")


def hours(texts: list[str]) -> Array:
    """NaN for a cell that is no such time."""

    def one(text: str) -> float:
        if not (parts := CLOCK.fullmatch(text)):
            return np.nan
        days, whole, minutes, seconds = (float(part or 0) for part in parts.groups()[1:])
        return (24 * days + whole + minutes / 60 + seconds / 3600) * (-1 if parts[1] else 1)

    return np.array(list(map(one, texts)))


def are_durations(texts: list[str], *, is_proven: bool) -> bool:
    """Of distinct cells. In ratios such as 1:10 and 1:20 the first part never changes."""
    values = hours(texts[:: len(texts) // 1000 + 1])
    known = values[~np.isnan(values)]
    if len(known) <= len(values) / 2:
        return False
    is_ratio = all(re.fullmatch(r"\s*1:\d\d\s*", text) for text in texts) and len(texts) < MANY_TIMES
    return not is_ratio and (is_proven or len(known) >= MANY_TIMES or bool(np.abs(known).max() > 24))


def refuse_mixed_parts(texts: list[str], column: str, file: str) -> None:
    """Beside 1:02:10, 59:30 could be minutes or hours."""
    by_parts = {text.count(":"): text for text in texts if CLOCK.fullmatch(text)}
    if len(by_parts) > 1:
        raise InputError(
            f"Column {quoted(column)} of {file} mixes times such as {quoted(by_parts[1])} and "
            f"{quoted(by_parts[2])}.",
            "Write them all as hours:minutes:seconds.",
        )
