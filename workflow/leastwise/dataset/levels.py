"""Text as the levels of a category."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leastwise.arrays import Array
from leastwise.dataset import dates
from leastwise.dataset.codes import Declared
from leastwise.dataset.notes import Note
from leastwise.dataset.numbers import is_missing
from leastwise.errors import InputError, listing, quoted, suggestion
from leastwise.text import folded, tidy

PLAIN_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
WHOLE_WITH_POINT = re.compile(r"(-?\d+)[.,]0{1,2}")
# Sodium, a given name and a genotype, or gaps that somebody typed with a capital.
WORDS_OR_GAPS = ("Na", "Nan", "Null")
CALENDARS = [
    names.split()
    for names in (
        "january february march april may june july august september october november december",
        "monday tuesday wednesday thursday friday saturday sunday",
        " ".join(f"{month}月" for month in range(1, 13)),
        "月曜日 火曜日 水曜日 木曜日 金曜日 土曜日 日曜日",
    )
]
MANY_LEVELS = 500
WORDS_IN_CAPITALS = {"YES", "TRUE", "FALSE", "LOW", "HIGH", "MALE", "OFF", "PASS", "FAIL"}


@dataclass(frozen=True)
class LevelRules:
    missing: Declared
    real: Declared
    level_case: str | None
    order: list[str] | None
    # Where the reading is settled already, as for rows to predict: the only words like NA that are levels.
    settled: list[str] | None = None


def level_key(level: str) -> str:
    return folded(level).removesuffix(".")


def spelt(text: str) -> str:
    """6.0 and 6 are one level: programs add the point when a column has a gap."""
    text = tidy(text)
    return whole[1] if (whole := WHOLE_WITH_POINT.fullmatch(text)) else text


def find_level(typed: str, levels: list[str]) -> int | None:
    """The level that a typed value means: the same text, or the only one that differs in case alone."""
    typed = spelt(typed)
    if typed in levels:
        return levels.index(typed)
    key = level_key(typed)
    fitting = [place for place, level in enumerate(levels) if level_key(level) == key]
    return fitting[0] if len(fitting) == 1 else None


def required_level(typed: str, levels: list[str], column: str) -> int:
    if (place := find_level(typed, levels)) is None:
        raise InputError(f"No row used has {quoted(typed)} in {quoted(column)}.", suggestion(typed, levels))
    return place


def are_short_codes(levels: list[str]) -> bool:
    """Such as ZA or EMEA, beside which NA is one more code. Beside M and F it is a gap."""
    return (
        all(re.fullmatch("[A-Z]{1,5}", level) for level in levels)
        and any(len(level) > 1 for level in levels)
        and WORDS_IN_CAPITALS.isdisjoint(levels)
    )


def case_may_matter(spellings: list[str]) -> bool:
    """True of AA and Aa, false of North and north."""
    key = level_key(spellings[0])
    if key in ("no", "yes", "on", "off") or all(
        text.lower() != spellings[0].lower() for text in spellings[1:]
    ):
        return False
    irregular = any(text not in (text.lower(), text.upper(), text.title()) for text in spellings)
    if len(key) > 4:
        return irregular and " " not in key and any(map(str.isdigit, key))
    not_a_word = irregular or len(set(key)) == 1 or not key.isalpha()
    return len(key) <= 2 or not_a_word or (len(key) == 3 and key.title() not in spellings)


def merged_spellings(counts: dict[str, int], rules: LevelRules, column: str) -> dict[str, str]:
    """Map each spelling to its level, which takes the commonest one."""
    groups = defaultdict(list)
    for text in counts:
        groups[text if rules.level_case == "keep" else level_key(text)].append(text)
    several = [sorted(group) for group in groups.values() if len(group) > 1]
    for group in several:
        if rules.level_case is None and case_may_matter(group):
            raise InputError(
                f"Column {quoted(column)} has {listing(map(quoted, group))}, which differ only in "
                "letter case.",
                "Set `read.level_case` to `keep` if they are different levels, or to `ignore` if "
                "they are one.",
            )
    level_of = {text: text for text in counts}
    for group in several:
        level_of |= dict.fromkeys(group, max(group, key=counts.__getitem__))
    return level_of


def in_level_order(levels: set[str], order: list[str] | None) -> list[str]:
    if order is not None:
        listed = [level for level in dict.fromkeys(map(spelt, order)) if level in levels]
        return listed + in_level_order(levels.difference(listed), None)
    if all(PLAIN_NUMBER.fullmatch(level) for level in levels):
        return sorted(levels, key=lambda level: (float(level.replace(",", ".")), level))
    return sorted(levels)


def reading_order(levels: list[str]) -> list[int]:
    """The levels' places as a reader expects them: months, weekdays and dates by the calendar."""
    places, words = list(range(len(levels))), [level_key(level) for level in levels]
    for names in CALENDARS:
        ranks = [
            next((rank for rank, name in enumerate(names) if name.startswith(word)), None) for word in words
        ]
        if (
            None not in ranks
            and (len(set(ranks)) == len(levels))
            and all(len(word) > 1 or not word.isascii() for word in words)
        ):
            return sorted(places, key=lambda place: ranks[place] or 0)
    if len(levels) > 1 and all(map(dates.looks_like_date, levels)) and not dates.are_seasons(levels):
        first, *others = dates.readings(levels, None)
        if not others and not np.isnan(first.days).any():
            return sorted(places, key=lambda place: first.days[place])
    return places


def are_symbols(levels: list[str]) -> bool:
    """Such as K and Ca, beside which Na is one more."""
    is_short = all(re.fullmatch("[A-Z][a-z]?", level) for level in levels)
    return is_short and any(len(level) > 1 and level != "No" for level in levels)


def is_level(word: str, others: list[str], rules: LevelRules, column: str, notes: list[Note]) -> bool:
    """Of a word that would be a gap among numbers."""
    if rules.real.holds(word):
        return True
    if rules.settled is not None:
        return word in rules.settled
    if word in ("NA", *WORDS_OR_GAPS) and word in (rules.order or []):
        return True
    if word in WORDS_OR_GAPS:
        if word == "Na" and are_symbols(others):
            return True
        raise InputError(
            f"Column {quoted(column)} has {quoted(word)}, which could be a level or mean no value.",
            "List it in `read.real` if it is a level, or in `read.missing` if it is not.",
        )
    is_code = word == "NA" and are_short_codes(others)
    reading = "a level, because the other values are short codes" if is_code else "a missing value"
    notes.append(f"In {column}, {word} is read as {reading}.")
    return is_code


def as_identifiers(distinct: Any) -> tuple[Array, list[str]] | None:
    """Each one's place and the levels, for many codes such as 1042 or W-17 that need no tidying."""

    def all_match(pattern: str) -> bool:
        return bool(pc.all(pc.match_substring_regex(distinct, f"^({pattern})?$")).as_py())

    if len(distinct) < MANY_LEVELS:
        return None
    present = distinct.filter(pc.not_equal(distinct, ""))
    if all_match(r"0|[1-9]\d{0,14}"):
        order = pc.sort_indices(present.cast(pa.int64()))
    elif all_match(r"[A-Za-z][\w-]*\d[\w-]*") and len(pc.ascii_lower(distinct).unique()) == len(distinct):
        order = pc.sort_indices(present)
    else:
        return None
    levels = present.take(order)
    return pc.index_in(distinct, levels).fill_null(-1).to_numpy(), levels.to_pylist()


def categorise(text: Any, rules: LevelRules, column: str, notes: list[Note]) -> tuple[Array, list[str]]:
    """Each cell's place among the levels, with -1 for a gap, and the levels."""
    encoded = text.dictionary_encode()
    indices = encoded.indices.to_numpy()
    if rules.order is None and not rules.missing.texts and (found := as_identifiers(encoded.dictionary)):
        return found[0][indices], found[1]
    distinct = [spelt(cell) for cell in encoded.dictionary.to_pylist()]
    counts: dict[str, int] = defaultdict(int)
    for cell, count in zip(distinct, np.bincount(indices).tolist(), strict=True):
        if cell and not rules.missing.holds(cell):
            counts[cell] += count
    others = [cell for cell in counts if not is_missing(cell)]
    for word in sorted(counts.keys() - set(others)):
        if not is_level(word, others, rules, column, notes):
            del counts[word]
    level_of = merged_spellings(counts, rules, column)
    levels = in_level_order(set(level_of.values()), rules.order)
    if len(levels) < len(level_of):
        notes.append(lambda kept: spellings_note(column, level_of, distinct, indices[kept]))
    place = {level: index for index, level in enumerate(levels)}
    codes = np.array([place[level_of[cell]] if cell in level_of else -1 for cell in distinct], np.int32)
    return codes[indices], levels


def spellings_note(column: str, level_of: dict[str, str], distinct: list[str], used: Array) -> str | None:
    groups = defaultdict(set)
    for cell in (distinct[place] for place in np.flatnonzero(np.bincount(used))):
        if cell in level_of:
            groups[level_of[cell]].add(cell)
    several = listing(" = ".join(sorted(group)) for group in groups.values() if len(group) > 1)
    return f"In {column}, spellings of one word count as one level: {several}." if several else None
