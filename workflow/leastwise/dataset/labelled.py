"""Stata and SPSS, where a category is numbers with value labels, and a date is a number with a format."""

import calendar
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from leastwise.arrays import Array
from leastwise.dataset import stored
from leastwise.dataset.cells import Cells
from leastwise.dataset.grid import cell_text
from leastwise.dataset.levels import level_key
from leastwise.dataset.notes import Note
from leastwise.dataset.streams import USUAL_ENCODINGS
from leastwise.dataset.typed import Typed, reading
from leastwise.errors import InputError, listing, quoted
from leastwise.text import tidy

# Days from each program's day zero to 1970.
STATA_EPOCH, SPSS_EPOCH = 3653, 141_428
MONTHS_IN = {"m": 1, "q": 3, "h": 6}
SPSS_DATES = re.compile(r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*")
SPSS_DURATIONS = re.compile(r"[DM]?TIME[\d.]*")
SPSS_NAMES = {
    "WKDAY": dict(enumerate([calendar.day_name[day] for day in (6, 0, 1, 2, 3, 4, 5)], 1)),
    "MONTH": dict(enumerate(calendar.month_name[1:], 1)),
}
# Stata's %tC counts the leap seconds, each at the end of the day before these months.
JULYS = (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)
JANUARIES = (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)
LEAP_SECONDS = np.sort(
    np.array([f"{year}-07" for year in JULYS] + [f"{year}-01" for year in JANUARIES], "M8[s]")
).astype(float)


def first_days(months_since_1960: Array) -> Array:
    months = np.nan_to_num(np.floor(months_since_1960) - 120).astype(np.int64).astype("M8[M]")
    return np.asarray(np.where(np.isnan(months_since_1960), np.nan, months.astype("M8[D]").astype(float)))


def shown_as_date(values: Array, shown: str) -> Array | None:
    """Days since 1970, if this display format is one of dates. A period is the day on which it starts."""
    stata = re.match(r"%-?(?:t([cCdwmqh])|(d))", shown)
    match stata and (stata[1] or stata[2]):
        case "c":
            days = values / 86_400_000 - STATA_EPOCH
        case "C":
            seconds = values / 1000 - STATA_EPOCH * 86_400
            days = (seconds - np.searchsorted(LEAP_SECONDS + np.arange(len(LEAP_SECONDS)), seconds)) / 86_400
        case "d":
            days = values - STATA_EPOCH
        case "w":  # Every year has 52 weeks, the first from 1 January.
            days = first_days(values // 52 * 12) + values % 52 * 7
        case str(unit):
            days = first_days(values * MONTHS_IN[unit])
        case _ if SPSS_DATES.fullmatch(shown):
            days = values / 86_400 - SPSS_EPOCH
        case _:
            return None
    return np.asarray(days)


def shown_as_hours(values: Array, shown: str) -> Array | None:
    if SPSS_DURATIONS.fullmatch(shown):
        return values / 3600
    is_clock_alone = re.fullmatch(r"%-?t[cC](HH|Hh|hH|hh|MM|mm|SS|ss?s?|[aApP]\.?[mM]\.?|[:._+])+", shown)
    return values / 3_600_000 if is_clock_alone and not np.any(np.abs(values) > 864e8) else None


def distinct_labels(labels: dict[Any, str], codes: list[Any]) -> list[str]:
    """Codes that share a label stay apart, each with its code added."""
    names = [labels.get(code, "").strip() or cell_text(code) for code in codes]
    counts = Counter(map(level_key, names))
    return [
        f"{name} ({cell_text(code)})" if counts[level_key(name)] > 1 else name
        for name, code in zip(names, codes, strict=True)
    ]


class Labelled(Typed):
    def __init__(self, path: Path, encoding: str | None) -> None:
        import pyreadstat

        self.path, self.encoding = path, encoding
        is_stata = path.suffix.lower() == ".dta"
        self.kind, self.reader = ("Stata", pyreadstat.read_dta) if is_stata else ("SPSS", pyreadstat.read_sav)
        self.errors = pyreadstat.ReadstatError, pyreadstat.PyreadstatError
        try:
            _, self.about = self.load(metadataonly=True)
        except InputError:
            if encoding:
                raise
            # The reader decodes every label, and Stata and SPSS cut long ones in the middle of a letter.
            self.encoding = "utf-8"
            _, self.about = self.load(metadataonly=True)
        names = self.about.column_names
        is_text = [self.about.readstat_variable_types[name] == "string" for name in names]
        super().__init__(path.name, list(map(self.decoded, names)), self.about.number_rows or 0, is_text)
        for name, label in zip(self.header.names, self.about.column_labels, strict=False):
            # A label that does not fit the encoding is no reason to stop.
            if label and "\ufffd" not in (text := tidy(self.decoded(label)).removesuffix("\ufffd")):
                self.header.labels[name] = text

    def load(self, **options: Any) -> Any:
        """Latin-1 passes every byte on as it is, for `decoded`."""
        with reading(self.path, self.kind, *self.errors):
            encoding = "ISO-8859-1" if self.encoding else None
            return self.reader(self.path, encoding=encoding, disable_datetime_conversion=True, **options)

    def decoded(self, text: str) -> str:
        try:
            return text.encode("latin-1").decode(self.encoding, "replace") if self.encoding else text
        except LookupError:
            raise InputError(f"{quoted(self.encoding)} is not a text encoding.", USUAL_ENCODINGS) from None

    def used_text(self, text: str, name: str) -> str:
        decoded = self.decoded(text)
        if self.encoding and "\ufffd" in decoded:
            raise InputError(
                f"Column {quoted(name)} of {self.path.name} is not {self.encoding.upper()} text.",
                USUAL_ENCODINGS,
            )
        return decoded

    def columns(self, places: Sequence[int], as_text: set[int]) -> Iterator[Cells]:
        frame, _ = self.load(usecols=[self.about.column_names[place] for place in places])
        for place in places:
            yield self.cells(frame[self.about.column_names[place]], place, as_text=place in as_text)

    def cells(self, series: Any, place: int, *, as_text: bool) -> Cells:
        key, name = self.about.column_names[place], self.stored_names[place]
        shown = self.about.original_variable_types.get(key) or ""
        labels = self.about.variable_value_labels.get(key) or SPSS_NAMES.get(shown.rstrip("0123456789"), {})
        if self.is_text[place]:
            codes, distinct = pd.factorize(series.fillna(""), sort=True)
            own = {text: self.used_text(labels.get(text, text), name) for text in distinct}
            is_labelled = any(text in labels for text in distinct)
            names = distinct_labels(own, list(distinct)) if is_labelled else list(own.values())
            cells = Cells.of_text(pa.array(names, pa.string()).take(codes))
            cells.level_order = names if is_labelled else None
            return cells
        values = series.to_numpy(float, na_value=np.nan)
        if (hours := shown_as_hours(values, shown)) is not None:
            return stored.duration_cells(hours, as_text=as_text)
        if (days := shown_as_date(values, shown)) is not None:
            stamps = pa.array(np.round(days * 86_400e3), from_pandas=True).cast(pa.int64(), safe=False)
            return stored.date_cells(stamps.cast(pa.timestamp("ms")), as_text=as_text)
        is_narrow = self.about.readstat_variable_types[key] == "float"
        cells = stored.widened(values.astype(np.float32)) if is_narrow else Cells(values)
        return self.with_labels(cells, labels, name, as_text=as_text) if labels else cells

    def with_labels(self, plain: Cells, labels: dict[Any, str], name: str, *, as_text: bool) -> Cells:
        places, present = pd.factorize(plain.numbers, sort=True)
        own = {code: self.used_text(labels[code], name) for code in present.tolist() if code in labels}
        if not own:
            return plain
        if len(own) < len(present) and not as_text:
            self.notes.append(partly_labelled(name, plain.numbers, own))
            return plain
        names = distinct_labels(own, present.tolist())
        cells = Cells.of_text(pa.array([*names, ""], pa.string()).take(places % (len(names) + 1)))
        cells.level_order, cells.numbers = names, plain.numbers
        return cells


def partly_labelled(name: str, values: Array, labels: dict[float, str]) -> Note:
    def note(kept: Array) -> str | None:
        met = [
            f"{cell_text(code)} is {label}" for code, label in labels.items() if (values[kept] == code).any()
        ]
        reading = f"{name} is read as numbers, because only some of its values have labels: {listing(met)}."
        return f"{reading} List any that mean no answer in `read.missing`." if met else None

    return note
