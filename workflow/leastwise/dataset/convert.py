"""Deciding what a column holds, and converting it once."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from leastwise.arrays import Array
from leastwise.dataset import dates
from leastwise.dataset.cells import Cells
from leastwise.dataset.decimal_mark import MarkEvidence, decimal_mark
from leastwise.dataset.levels import LevelRules, categorise
from leastwise.dataset.names import folded, tidy
from leastwise.dataset.numbers import Shapes, is_missing, number, spelling
from leastwise.dataset.table import Column, Kind, Strays
from leastwise.errors import InputError, listing, quoted
from leastwise.settings import Read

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


@dataclass
class Conversion:
    name: str
    file: str
    cells: Cells
    use: Use
    read: Read
    evidence: MarkEvidence
    notes: list[str] = field(default_factory=list)
    strays: Strays | None = None

    def __post_init__(self) -> None:
        codes = self.read.missing
        if isinstance(codes, dict):
            codes = [code for name, own in codes.items() if folded(name) == folded(self.name) for code in own]
        self.missing_text = {tidy(code) for code in codes}
        self.missing_values = {number(code, self.evidence.file_mark or ".") for code in codes} - {None}

    def is_declared_missing(self, text: str) -> bool:
        if not self.missing_text:
            return False
        by_value = number(text, self.evidence.file_mark or ".") in self.missing_values
        return by_value or tidy(text) in self.missing_text

    def column(self) -> Column:
        like = self.use.like
        column = Column(self.name, "labels")
        stored = self.cells.level_order
        if (
            self.use.natural
            and self.use.only_order
            and stored is not None
            and all(dates.looks_like_date(level) or spelling(level) for level in stored)
        ):
            # Programs store a category of dates in alphabetical order, which is not that of time.
            self.cells = Cells.of_text(self.cells.text)
        if self.cells.level_order is not None:
            column = replace(column, values=self.stored_codes(), is_ordered=True)
        elif self.cells.are_dates:
            column = Column(self.name, "dates", self.cells.numbers)
        elif self.use.natural and not (like and like.kind == "labels"):
            column = self.natural(like.kind if like else None)
        if column.kind == "labels" or self.use.labels:
            na_is_level = "NA" in like.levels if like else (None if column.kind == "labels" else False)
            case = "keep" if like else self.read.level_case
            rules = LevelRules(self.is_declared_missing, case, self.cells.level_order, na_is_level)
            codes, levels = categorise(self.cells.as_text(), rules, self.name, self.notes)
            column = replace(column, codes=codes, levels=levels)
            if self.cells.level_order is not None and column.values is not None:
                column = replace(column, codes=np.where(np.isnan(column.values), -1, codes))
            elif column.kind == "labels" and not self.use.labels and self.cells.level_order is None:
                self.refuse_measurements(levels)
        return column

    def stored_codes(self) -> Array | None:
        """The numbers behind the value labels of Stata and SPSS."""
        return None if np.isnan(self.cells.numbers).all() else self.without_codes(self.cells.numbers)

    def natural(self, kind: Kind | None) -> Column:
        shapes = Shapes(self.cells.text)
        is_number = shapes.each_cell([spelt is not None for spelt in shapes.spellings])
        is_gap = shapes.each_cell([is_missing(tidy(shape)) for shape in shapes.shapes])
        # Distinct cells, not shapes, from here on: a code such as n/a2 has digits of its own.
        others = np.flatnonzero(~is_number & ~is_gap)
        encoded = self.cells.text.take(others).dictionary_encode()
        words, word_of = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        if self.missing_text:
            real = np.array([not self.is_declared_missing(word) for word in words], bool)[word_of]
            others, word_of = others[real], word_of[real]
        kind = kind or self.likeliest_kind(is_number, words, word_of)
        if kind == "labels":
            return Column(self.name, "labels")
        if kind == "dates":
            return self.dates(np.flatnonzero(is_number), others, words, word_of)
        return self.numbers(shapes, is_number, others)

    def likeliest_kind(self, is_number: Array, words: list[str], word_of: Array) -> Kind:
        if not len(word_of):
            return "numbers"
        sample = word_of[:: max(1, len(word_of) // 200)]
        stored = self.cells.numbers[~np.isnan(self.cells.numbers)]
        count = len(stored) + is_number.sum()
        if count >= len(word_of):
            return "numbers"
        if sum(dates.looks_like_date(words[place]) for place in sample) > len(sample) / 2:
            return "dates"
        # A few marks such as *** may fill most of a column whose other cells are all different numbers.
        distinct = len(np.unique(stored)) + len(self.cells.text.filter(pa.array(is_number)).unique())
        return "numbers" if distinct > len(np.unique(word_of)) else "labels"

    def numbers(self, shapes: Shapes, is_number: Array, others: Array) -> Column:
        mark, note = decimal_mark(shapes, self.evidence, self.name, self.file)
        self.notes += filter(None, [note])
        values = self.cells.numbers
        if len(self.cells.text):
            values = values if values.flags.writeable else values.copy()
            values[self.cells.text_at] = read = shapes.values(mark)
            unread = np.flatnonzero(is_number & np.isnan(read))
            declared = [self.is_declared_missing(cell) for cell in self.cells.text.take(unread).to_pylist()]
            others = np.union1d(others, unread[~np.array(declared, bool)])
            self.check_units(shapes)
        places, text = self.cells.text_at[others], self.cells.text.take(others).to_pylist()
        if len(unbounded := np.flatnonzero(np.isinf(values))):
            values = np.where(np.isinf(values), np.nan, values)
            if not any("inf" in code.lower() for code in self.missing_text):
                places, text = np.append(places, unbounded), text + ["inf"] * len(unbounded)
        self.strays = Strays(self.name, "numbers", places, text)
        return Column(self.name, "numbers", self.without_codes(values))

    def without_codes(self, values: Array) -> Array:
        if self.missing_values and (coded := np.isin(values, np.array(list(self.missing_values)))).any():
            self.notes.append(f"In {self.name}, `read.missing` makes {coded.sum():,} of the numbers missing.")
            return np.where(coded, np.nan, values)
        return values

    def check_units(self, shapes: Shapes) -> None:
        pairs = zip(shapes.shapes, shapes.spellings, strict=True)
        spellings = {shape: spelt for shape, spelt in pairs if spelt}
        units = {spelt.unit: shape for shape, spelt in spellings.items() if "9" in shape}
        unmarked = "" in units or np.isnan(self.cells.numbers).sum() + len(self.cells.text) < len(
            self.cells.numbers
        )
        if len(units.keys() - {""}) > 1 or ("%" in units and unmarked and self.bare_shares(shapes)):
            examples = listing(quoted(shapes.example(shape)) for shape in units.values())
            raise InputError(
                f"Column {quoted(self.name)} of {self.file} mixes units, as in {examples}.",
                "Write all its numbers in one unit.",
            )
        if "%" in units:
            self.notes.append(f"{self.name} is in percentage points: 12.5% is read as 12.5.")
        elif sign := "".join(units):
            self.notes.append(f"{self.name} is read as amounts in {sign}.")
        if any("(" in shape for shape in spellings):
            self.notes.append(f"In {self.name}, a number in brackets is negative.")
        if not self.use.labels and any(re.fullmatch(r"0\d+", shape.strip()) for shape in spellings):
            self.notes.append(
                f"{self.name} is read as numbers, although some start with 0. If they are codes, "
                f"write C({self.name})."
            )

    def bare_shares(self, shapes: Shapes) -> bool:
        """Beside 12%, a bare 0.15 could be 15% or 0.15%."""
        is_bare = np.ones(len(self.cells.numbers), bool)
        is_bare[self.cells.text_at] = shapes.each_cell(["%" not in shape for shape in shapes.shapes])
        values = self.cells.numbers.copy()
        values[self.cells.text_at] = shapes.values(self.evidence.file_mark or ".")
        return bool(np.any((np.abs(values[is_bare]) <= 1) & (values[is_bare] != 0)))

    def dates(self, numbers: Array, others: Array, words: list[str], word_of: Array) -> Column:
        first, *second = dates.readings(words, self.read.date_order)
        if np.isnan(first).all() and not self.use.like:
            return Column(self.name, "labels")
        same_order = all(np.array_equal(np.argsort(first), np.argsort(other)) for other in second)
        if second and not (self.use.only_order and same_order):
            example = words[int(np.nanargmax(np.abs(first - second[0])))]
            raise InputError(
                f"Column {quoted(self.name)} of {self.file} has dates such as {quoted(example)}, and none "
                "shows whether the day, the month or the year comes first.",
                "Set `read.date_order` to `day-first`, `month-first` or `year-first`.",
            )
        values = np.full(len(self.cells.numbers), np.nan)
        values[self.cells.text_at[others]] = first[word_of]
        if len(read := np.flatnonzero(~np.isnan(first))):
            typed, meant = words[read[0]].strip(), dates.date_text(first[read[0]])
            if not typed.startswith(meant[:10]):
                self.notes.append(f"{self.name} holds dates: {typed} is read as {meant}.")
        undeclared = [
            not self.is_declared_missing(cell) for cell in self.cells.text.take(numbers).to_pylist()
        ]
        unread = np.union1d(numbers[np.array(undeclared, bool)], others[np.isnan(first[word_of])])
        places = np.union1d(self.cells.text_at[unread], np.flatnonzero(~np.isnan(self.cells.numbers)))
        self.strays = Strays(self.name, "dates", places, self.cells.as_text().take(places).to_pylist())
        return Column(self.name, "dates", values)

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
                f"Move the unit to the header, or write C({self.name}) to make each value a category.",
            )
