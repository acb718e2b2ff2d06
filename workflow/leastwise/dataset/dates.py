"""Dates as people write them, read as days since 1970 on the file's own clock."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from leastwise.arrays import Array

MONTH = (
    r"(?<![a-z])(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
YEAR = r"(?:1[5-9]|2[01])\d\d"
WEEKDAY = re.compile(r"^(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? ")
CLOCK = re.compile(
    r"(?:t|,? |, at | at |(?<=\d{4}):|(?<=日))(?P<noon>午前|午後)? ?(?P<hour>\d\d?):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d(?:\.\d+)?))?(?: ?(?P<half>[ap])\.? ?m\.?)?"
    r" ?(?P<zone>[a-z]{1,5})? ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?: \(.*\))?$"
)
# Only the hour that repeats in autumn needs these, to put its rows in order.
SUMMER_ZONE = re.compile(r"[a-z]+dt|[cewm]est|bst")
DAY = re.compile(
    rf"\d{{1,4}}([-/.]) ?\d\d?\1 ?\d{{1,4}}\.?|{YEAR}([-/年m]\d\d?(月(\d\d?日)?)?|[- ]?q[1-4]|[- ]?{MONTH}.*)"
    rf"|\d\d?[-/]{YEAR}|q[1-4][- ]?{YEAR}|\d\d?[ ./-]*{MONTH}[ ,./-]*\d{{2,4}}"
    rf"|{MONTH}([ ,./-]*(\d\d?[ ,./-]+)?{YEAR}|[-/]\d\d)"
)
MONTH_AND_SHORT_YEAR = re.compile(rf"{MONTH}[-/]\d\d")
SEASON = re.compile(rf"\s*({YEAR})[-/–](\d\d|{YEAR})\s*")
YEAR_FIRST = ("%Y %m %d", "%Y %m", "%m %Y", "%Y %b", "%Y %b %d")
NAMED_MONTH = ("%d %b %Y", "%b %d %Y", "%b %Y", "%d %b %y", "%b %y")
ORDERED = {
    "day-first": ("%d %m %Y", "%d %m %y"),
    "month-first": ("%m %d %Y", "%m %d %y"),
    "year-first": ("%y %m %d",),
}
QUARTER = re.compile(r"(?:(\d{4}) ?q([1-4])|q([1-4]) ?(\d{4}))")
ISO_OFFSET = r"(?:Z|[-+]\d\d(?::?\d\d)?)$"


@dataclass(frozen=True)
class Dates:
    """One reading of some cells, with NaN for each that is no date."""

    days: Array
    # How far each cell's clock is ahead of a common one, in days.
    offsets: Array
    has_short_year: Array
    # The order of day, month and year, where the cells could have had another.
    order: str | None


def split_clock(text: str) -> tuple[str, float, float]:
    """The date's own text, the time of day and the zone's offset, both in days."""
    text = WEEKDAY.sub("", " ".join(unicodedata.normalize("NFKC", text).lower().split()))
    if ":" not in text or not (clock := CLOCK.search(text)):
        return text, 0, 0
    hour = int(clock["hour"])
    if clock["half"] or clock["noon"]:
        hour = hour % 12 + 12 * (clock["half"] == "p" or clock["noon"] == "午後")
    seconds = 3600 * hour + 60 * int(clock["minute"]) + float(clock["second"] or 0)
    offset = float(bool(SUMMER_ZONE.fullmatch(clock["zone"] or "")))
    if clock["sign"]:
        offset = (int(clock["hours"]) + int(clock["minutes"] or 0) / 60) * (-1 if clock["sign"] == "-" else 1)
    return text[: clock.start()].strip(), seconds / 86_400 if hour <= 24 else np.nan, offset / 24


def looks_like_date(text: str) -> bool:
    return len(text) < 100 and bool(DAY.fullmatch(split_clock(text)[0]))


def are_dates(sample: list[str]) -> bool:
    """Mar-01, Mar-02 and so on may be codes. They are dates only beside another month."""
    dated = [text for text in sample if looks_like_date(text)]
    short = [MONTH_AND_SHORT_YEAR.fullmatch(text.strip().lower()) for text in dated]
    one_month = all(short) and len({each[1] for each in short if each}) < 2
    return len(dated) > len(sample) / 2 and not one_month


def are_seasons(texts: list[str]) -> bool:
    """Whether every cell names a year and the next, as 2008-09 does."""
    parts = map(SEASON.fullmatch, texts)
    return all(each and (int(each[1]) + 1) % 100 == int(each[2]) % 100 for each in parts)


def days(stamps: Any) -> Array:
    return np.asarray(np.where(stamps.isna(), np.nan, stamps.as_unit("us").asi8 / 86_400e6))


def date_text(day: float) -> str:
    stamp = np.datetime64(round(day * 86_400), "s")
    return str(stamp).replace("T", " ").removesuffix(" 00:00:00")


def spaced(text: str) -> str:
    """Spell every date with spaces and three-letter months, so that few patterns are needed."""
    if not DAY.fullmatch(text):
        return ""
    text = re.sub(MONTH, lambda month: f" {month[0][:3]} ", text)
    text = " ".join(re.sub(r"[-/,.年月日]|(?<=\d{4})m", " ", text).split())
    if quarter := QUARTER.fullmatch(text):
        return f"{quarter[1] or quarter[4]} {3 * int(quarter[2] or quarter[3]) - 2}"
    return text


def by_patterns(texts: Any, patterns: tuple[str, ...]) -> Array:
    found = np.full(len(texts), np.nan)
    for pattern in patterns:
        if len(open_cells := np.flatnonzero(np.isnan(found))):
            stamps = pd.to_datetime(texts[open_cells], format=pattern, errors="coerce", utc=True)
            found[open_cells] = days(stamps)
    return found


def iso_dates(texts: Any) -> tuple[Array, Array]:
    """The common case, without a step in Python for each cell. Also gives the offsets."""
    texts = texts.where(texts.str.match(r"\d{4}-\d\d-\d\d"))
    instants = days(pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True))
    has_offset = np.asarray(texts.str.contains(r":\d\d[.\d]* ?" + ISO_OFFSET, na=False))
    local = instants.copy()
    if has_offset.any():
        bare = texts[has_offset].str.replace(" ?" + ISO_OFFSET, "", regex=True)
        local[has_offset] = days(pd.to_datetime(bare, format="ISO8601", errors="coerce", utc=True))
    return local, np.nan_to_num(np.round((local - instants) * 1440) / 1440)


def readings(texts: list[str], order: str | None) -> list[Dates]:
    """The best readings of these distinct cells: several when the order of their parts is open."""
    known, offsets = iso_dates(pd.Index(texts, dtype="str").str.strip())
    rest = np.flatnonzero(np.isnan(known))
    has_short_year = np.zeros(len(texts), bool)
    if not len(rest):
        return [Dates(known, offsets, has_short_year, None)]
    typed, clocks, offsets[rest] = zip(*(split_clock(texts[place]) for place in rest), strict=True)
    day_of, distinct = pd.factorize(pd.Index(typed))
    plain = pd.Index(list(map(spaced, distinct)))
    has_short_year[rest] = ~np.asarray(plain.str.contains(r"\d{4}"))[day_of]
    candidates = {}
    for name, patterns in ORDERED.items():
        if order in (None, name):
            candidates[name] = known.copy()
            candidates[name][rest] = (
                by_patterns(plain, (*YEAR_FIRST, *NAMED_MONTH, *patterns))[day_of] + clocks
            )
    if order is None and all(re.match(r"\d+\. ?\d+\.", text) for text in distinct):
        del candidates["month-first"]  # Nobody writes the month first with points.
    has_parts_in_doubt = bool(plain.str.fullmatch(r"\d\d? \d\d? \d+").any())
    return [
        Dates(values, offsets, has_short_year, name if has_parts_in_doubt else None)
        for name, values in likeliest(candidates)
    ]


def likeliest(candidates: dict[str, Array]) -> list[tuple[str, Array]]:
    fewest_gaps = min(np.isnan(each).sum() for each in candidates.values())
    best = {name: each for name, each in candidates.items() if np.isnan(each).sum() == fewest_gaps}
    # Nearly any 31/01/24 could be in 2031 too. That is worth asking about only if it brings the dates closer.
    if (
        len(best) > 1
        and "year-first" in best
        and 3 * span(best["year-first"]) >= min(map(span, list(best.values())[:-1]))
    ):
        del best["year-first"]
    first, *others = best.items()
    return [first, *(each for each in others if not np.array_equal(each[1], first[1], equal_nan=True))]


def span(values: Array) -> float:
    known = values[~np.isnan(values)]
    return float(np.ptp(known)) if len(known) else 0.0


def years_of(values: Array) -> Array:
    return np.asarray(np.floor(values).astype("M8[D]").astype("M8[Y]").astype(int) + 1970)


def up_to_year(values: Array, latest: int) -> Array:
    """The same days of the year, in the hundred years that end with `latest`."""
    whole = np.floor(values).astype("M8[D]")
    months = whole.astype("M8[M]")
    moved = months + (1200 * ((latest - years_of(values)) // 100)).astype("m8[M]")
    return np.asarray(values + (moved.astype("M8[D]") - months.astype("M8[D]")).astype(float))
