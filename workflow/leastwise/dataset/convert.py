"""Deciding what a column holds, and converting it once."""

import datetime
import re
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from leastwise.arrays import Array
from leastwise.dataset import dates, durations
from leastwise.dataset.cells import Cells
from leastwise.dataset.codes import Declared
from leastwise.dataset.decimal_mark import MarkEvidence, decimal_mark
from leastwise.dataset.doubts import Strays
from leastwise.dataset.levels import LevelRules, categorise
from leastwise.dataset.notes import Note
from leastwise.dataset.numbers import Shapes, is_missing, proven_marks, spelling
from leastwise.dataset.table import Column
from leastwise.dataset.units import check_units
from leastwise.errors import InputError, quoted
from leastwise.settings import Read
from leastwise.text import as_category, tidy

WITH_UNIT = re.compile(r"\s*[-+]?[\d.,]+ ?([^\d\s][^\d]{0,9})")
# Fewer values than this with a unit, such as three doses, make a fair category.
MANY_MEASUREMENTS = 10


@dataclass(frozen=True)
class Use:
    """How an analysis uses a column: for what it naturally is, as a category, or both."""

    natural: bool = False
    labels: bool = False
    only_order: bool = False
    # The same column in the fitted table, when these are rows to predict.
    like: Column | None = None

    def __or__(self, other: "Use") -> "Use":
        only_order = all(use.only_order for use in (self, other) if use.natural)
        return Use(self.natural or other.natural, self.labels or other.labels, only_order)

    def narrowed(self, column: Column) -> Column:
        """A column that was read for other uses too, as this one alone would have read it."""
        if column.kind == "labels" or column.codes is None or (self.natural and self.labels):
            return column
        if self.natural:
            return replace(column, codes=None, levels=[])
        return Column(column.name, "labels", None, column.codes, column.levels)


@dataclass(frozen=True)
class Words:
    """The cells of a column that are neither numbers nor gaps, by their places among its text."""

    places: Array
    distinct: list[str]
    index: Array

    @property
    def sample(self) -> list[str]:
        return [self.distinct[each] for each in self.index[:: max(1, len(self.index) // 200)]]


@dataclass
class Conversion:
    name: str
    file: str
    cells: Cells
    use: Use
    read: Read
    evidence: MarkEvidence
    notes: list[Note] = field(default_factory=list)
    strays: Strays | None = None
    # What its cells prove about the way in which the file writes numbers and dates.
    marks: frozenset[str] = frozenset()
    date_order: str | None = None

    def __post_init__(self) -> None:
        self.missing, self.real = (
            Declared.of(listed, self.name, self.evidence.file_mark or ".")
            for listed in (self.read.missing, self.read.real)
        )

    def column(self) -> Column:
        like, cells = self.use.like, self.cells
        column = Column(self.name, "labels")
        stored = cells.level_order
        if (
            self.use.natural
            and self.use.only_order
            and stored is not None
            and all(dates.looks_like_date(level) or spelling(level) for level in stored)
        ):
            # Programs store a category of dates in alphabetical order, which is not that of time.
            self.cells = cells = Cells.of_text(cells.text)
        if cells.level_order is not None:
            column = replace(column, values=self.stored_codes(), is_ordered=True)
        elif cells.kind == "dates":
            column = Column(self.name, "dates", cells.numbers, instants=cells.instants)
        elif self.use.natural and not (like and like.kind == "labels"):
            column = self.natural()
        if column.kind == "labels" or self.use.labels:
            settled = like.levels if like else (None if column.kind == "labels" else [])
            case = "keep" if like else self.read.level_case
            rules = LevelRules(self.missing, self.real, case, cells.level_order, settled)
            codes, levels = categorise(cells.as_text(), rules, self.name, self.notes)
            column = replace(column, codes=codes, levels=levels)
            if cells.level_order is not None and column.values is not None:
                column = replace(column, codes=np.where(np.isnan(column.values), -1, codes))
            elif column.kind == "labels" and not self.use.labels and cells.level_order is None:
                self.refuse_measurements(levels)
        return column

    def stored_codes(self) -> Array | None:
        """The numbers behind the value labels of Stata and SPSS."""
        return None if np.isnan(self.cells.numbers).all() else self.without_codes(self.cells.numbers)

    def natural(self) -> Column:
        shapes = Shapes(self.cells.text)
        is_number = shapes.each_cell([spelt is not None for spelt in shapes.spellings])
        is_gap = shapes.each_cell([is_missing(tidy(shape)) for shape in shapes.shapes])
        words = self.words(np.flatnonzero(~is_number & ~is_gap))
        like = self.use.like
        stored = self.cells.numbers[~np.isnan(self.cells.numbers)] if len(words.places) else np.empty(0)
        is_wordy = len(words.places) > len(stored) + is_number.sum()
        is_proven = bool(like) or self.use.only_order or self.cells.kind == "durations"
        if is_wordy and durations.are_durations(words.distinct, is_proven=is_proven):
            durations.refuse_mixed_parts(words.distinct, self.name, self.file)
            self.notes.append(f"{self.name} holds times, in the unit of their first part: 1:30 is 1.5.")
            return Column(self.name, "numbers", self.placed(durations.hours(words.distinct), words, "times"))
        if like:
            return (
                self.as_dates(words)
                if like.kind == "dates"
                else self.as_numbers(shapes, is_number, words.places)
            )
        if not is_wordy:
            return self.as_numbers(shapes, is_number, words.places)
        if dates.are_seasons(words.distinct):
            return Column(self.name, "labels", is_ordered=True)
        if dates.are_dates(words.sample):
            return self.as_dates(words)
        # A few marks such as *** may fill most of a column whose other cells are all different numbers.
        distinct = len(np.unique(stored)) + len(self.cells.text.filter(pa.array(is_number)).unique())
        if distinct > len(words.distinct):
            return self.as_numbers(shapes, is_number, words.places)
        return Column(self.name, "labels")

    def words(self, places: Array) -> Words:
        """By distinct cells, not shapes: a code such as n/a2 has digits of its own."""
        encoded = self.cells.text.take(places).dictionary_encode()
        words = Words(places, encoded.dictionary.to_pylist(), encoded.indices.to_numpy())
        is_gap = np.array([self.missing.holds(word) for word in words.distinct], bool)
        return self.words(places[~is_gap[words.index]]) if is_gap.any() else words

    def as_numbers(self, shapes: Shapes, is_number: Array, others: Array) -> Column:
        mark, note = decimal_mark(shapes, self.evidence, self.name, self.file)
        self.notes += filter(None, [note])
        self.marks = frozenset(proven_marks(shapes.shapes))
        values = self.cells.numbers
        if len(self.cells.text):
            values = values if values.flags.writeable else values.copy()
            values[self.cells.text_at] = read = shapes.values(mark)
            unread = np.flatnonzero(is_number & np.isnan(read))
            declared = [self.missing.holds(cell) for cell in self.cells.text.take(unread).to_pylist()]
            others = np.union1d(others, unread[~np.array(declared, bool)])
        self.notes += check_units(shapes, values, self.cells, self.read, self.name, self.file)
        if not self.use.labels and any(re.fullmatch(r"0\d+", shape.strip()) for shape in shapes.shapes):
            self.notes.append(
                f"{self.name} is read as numbers, although some start with 0. If they are codes, "
                f"write {as_category(self.name)}."
            )
        places, text = self.cells.text_at[others], self.cells.text.take(others).to_pylist()
        if len(unbounded := np.flatnonzero(np.isinf(values))):
            values = np.where(np.isinf(values), np.nan, values)
            if not any("inf" in code.lower() for code in self.missing.texts):
                places, text = np.append(places, unbounded), text + ["inf"] * len(unbounded)
        self.strays = Strays(self.name, "numbers", places, text)
        return Column(self.name, "numbers", self.without_codes(values), rounding=self.cells.rounding)

    def without_codes(self, values: Array) -> Array:
        if self.missing.values and (coded := np.isin(values, list(self.missing.values))).any():
            self.notes.append(f"In {self.name}, `read.missing` makes {coded.sum():,} of the numbers missing.")
            return np.where(coded, np.nan, values)
        return values

    def placed(self, by_word: Array, words: Words, kind: str) -> Array:
        """Each cell's value. A cell that gets none is a stray, unless it is a gap."""
        values = np.full(len(self.cells.numbers), np.nan)
        values[self.cells.text_at[words.places]] = by_word[words.index]
        unread = np.flatnonzero(np.isnan(values))
        text = self.cells.as_text().take(unread).to_pylist()
        is_stray = [not is_missing(tidy(cell)) and not self.missing.holds(cell) for cell in text]
        strays = [cell for cell, stray in zip(text, is_stray, strict=True) if stray]
        self.strays = Strays(self.name, kind, unread[np.array(is_stray, bool)], strays)
        return values

    def as_dates(self, words: Words) -> Column:
        first, *second = dates.readings(words.distinct, self.read.date_order)
        if np.isnan(first.days).all() and not self.use.like:
            return Column(self.name, "labels")
        same_order = all(np.array_equal(np.argsort(first.days), np.argsort(other.days)) for other in second)
        if second and not (self.use.only_order and same_order):
            example = words.distinct[int(np.nanargmax(np.abs(first.days - second[0].days)))]
            raise InputError(
                f"Column {quoted(self.name)} of {self.file} has dates such as {quoted(example)}, and none "
                "shows whether the day, the month or the year comes first.",
                "Set `read.date_order` to `day-first`, `month-first` or `year-first`.",
            )
        if first.order:
            self.date_order = None if second else first.order
            self.notes.append(f"{self.name} holds dates, read with the {first.order.replace('-', ' ')}.")
        values = self.placed(self.in_their_century(first, words), words, "dates")
        instants = None
        if np.any(first.offsets != first.offsets[:1]):
            instants = values.copy()
            instants[self.cells.text_at[words.places]] -= first.offsets[words.index]
        return Column(self.name, "dates", values, instants=instants)

    def in_their_century(self, read: dates.Dates, words: Words) -> Array:
        """Two digits mean 1969 to 2068. Where that gives a date well in the future, they may not."""
        short = np.flatnonzero(read.has_short_year & ~np.isnan(read.days))
        if not len(short):
            return read.days
        if self.read.latest_year:
            days = read.days.copy()
            days[short] = dates.up_to_year(days[short], self.read.latest_year)
            return days
        last, this_year = short[np.argmax(read.days[short])], datetime.date.today().year
        if (year := int(dates.years_of(read.days[last]))) > this_year + (10 if self.use.like else 1):
            raise InputError(
                f"Column {quoted(self.name)} of {self.file} has dates such as "
                f"{quoted(words.distinct[last])}, which could be in {year - 100} or {year}.",
                f"Set `read.latest_year` to the last year that its dates can be in, such as {this_year}.",
            )
        return read.days

    def refuse_measurements(self, levels: list[str]) -> None:
        """12 kg, 13.5 kg and so on are numbers that would silently become as many categories."""
        if len(levels) < MANY_MEASUREMENTS:
            return
        parts = [WITH_UNIT.fullmatch(level) for level in levels[:1000]]
        units = [part[1] for part in parts if part and spelling(part[0].removesuffix(part[1]))]
        if len(units) > 0.9 * len(parts) and len(set(units)) <= 2:
            raise InputError(
                f"Column {quoted(self.name)} of {self.file} holds numbers with a unit, such as "
                f"{quoted(levels[0])}.",
                f"Move the unit to the header, or write {as_category(self.name)} to make each value a "
                "category.",
            )
