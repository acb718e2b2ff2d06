"""Dates as people write them, read as days since 1970."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from leastwise.arrays import Array

MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
LOOKS_LIKE_DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}(?!\d|[-/.]\d).*|(1[5-9]|2[01])\d\d([-/年m]\d\d?(月.*)?|[- ]?q[1-4])"
    rf"|\d\d?[-/]\d{{4}}|q[1-4][- ]?\d{{4}}|[\d ./-]*({MONTHS})[a-z]*[.,]?[ ,./-]*\d\d?[\d ,.:/apm-]*",
    re.IGNORECASE,
)
CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S.%f")
YEAR_FIRST = ("%Y %m %d", "%Y %m", "%m %Y", "%Y %b", "%Y %b %d")
NAMED_MONTH = ("%d %b %Y", "%b %d %Y", "%b %Y", "%d %b %y", "%b %y")
ORDERED = {
    "day-first": ("%d %m %Y", "%d %m %y"),
    "month-first": ("%m %d %Y", "%m %d %y"),
    "year-first": ("%y %m %d",),
}
QUARTER = re.compile(r"(?:(\d{4}) ?q([1-4])|q([1-4]) ?(\d{4}))")


def looks_like_date(text: str) -> bool:
    return len(text) < 60 and bool(LOOKS_LIKE_DATE.fullmatch(unicodedata.normalize("NFKC", text).strip()))


def days(stamps: Any) -> Array:
    return np.asarray((stamps - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1), float)


def date_text(day: float) -> str:
    stamp = np.datetime64(round(day * 86_400), "s")
    return str(stamp).replace("T", " ").removesuffix(" 00:00:00")


def spaced(text: str) -> str:
    """Spell every date with spaces and three-letter months, so that few patterns are needed."""
    text = unicodedata.normalize("NFKC", text).lower()
    if re.fullmatch(rf"\s*({MONTHS})[a-z]*\.? \d\d?\s*", text):
        return ""  # Jan 20 is a day with no year, unlike Excel's Jan-20.
    text = re.sub(rf"({MONTHS})[a-z]*", r" \1 ", text)
    text = " ".join(re.sub(r"[-/,年月日]|(?<!:\d\d)\.|(?<=\d{4})m", " ", text).split())
    if quarter := QUARTER.fullmatch(text):
        return f"{quarter[1] or quarter[4]} {3 * int(quarter[2] or quarter[3]) - 2}"
    return text


def by_patterns(texts: list[str], patterns: tuple[str, ...]) -> Array:
    found = np.full(len(texts), np.nan)
    index = pd.Index(texts)
    has_clock = np.array([":" in text for text in texts], bool)
    for pattern in patterns:
        for clock in CLOCKS:
            open_cells = np.flatnonzero(np.isnan(found) & (has_clock == bool(clock)))
            trial = open_cells[:: max(1, len(open_cells) // 50)]
            options = {"format": pattern + clock, "errors": "coerce", "utc": True}
            if len(trial) and pd.to_datetime(index[trial], **options).notna().any():
                found[open_cells] = days(pd.to_datetime(index[open_cells], **options))
    return found


def readings(texts: list[str], order: str | None) -> list[Array]:
    """The best readings of these distinct cells: several when the order of their parts is open."""
    index = pd.Index(texts, dtype="str").str.strip()
    is_iso = index.str.match(r"\d{4}-\d\d-\d\d")
    known = days(pd.to_datetime(index.where(is_iso), format="ISO8601", errors="coerce", utc=True))
    rest = np.flatnonzero(np.isnan(known))
    plain = [spaced(texts[place]) for place in rest]
    candidates = {}
    for name, patterns in ORDERED.items():
        if order in (None, name):
            candidates[name] = known.copy()
            candidates[name][rest] = by_patterns(plain, (*YEAR_FIRST, *NAMED_MONTH, *patterns))
    if order is None and all(re.match(r"\s*\d+\.\d+\.", texts[place]) for place in rest):
        del candidates["month-first"]  # Nobody writes the month first with points.
    fewest_gaps = min(np.isnan(each).sum() for each in candidates.values())
    best = {name: each for name, each in candidates.items() if np.isnan(each).sum() == fewest_gaps}
    # Nearly any 31/01/24 could be in 2031 too. That is worth asking about only if it brings the dates closer.
    if (
        len(best) > 1
        and "year-first" in best
        and 3 * span(best["year-first"]) >= min(map(span, list(best.values())[:-1]))
    ):
        del best["year-first"]
    first, *others = best.values()
    return [first, *(each for each in others if not np.array_equal(each, first, equal_nan=True))]


def span(values: Array) -> float:
    known = values[~np.isnan(values)]
    return float(np.ptp(known)) if len(known) else 0.0
