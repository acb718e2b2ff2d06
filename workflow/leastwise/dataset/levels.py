"""Text as the levels of a category."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.names import folded, tidy
from leastwise.dataset.numbers import is_missing
from leastwise.errors import InputError, listing, quoted, suggestion

PLAIN_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
WHOLE_WITH_POINT = re.compile(r"(-?\d+)[.,]0{1,2}")
WORDS_IN_CAPITALS = {"YES", "TRUE", "FALSE", "LOW", "HIGH", "MALE", "OFF", "PASS", "FAIL"}


@dataclass(frozen=True)
class LevelRules:
    is_declared_missing: Callable[[str], bool]
    level_case: str | None
    order: list[str] | None
    # Rows to predict take NA as the fitted rows did.
    na_is_level: bool | None = None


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


def merged_spellings(
    counts: dict[str, int], rules: LevelRules, column: str, notes: list[str]
) -> dict[str, str]:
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
    if several:
        spellings = listing(" = ".join(group) for group in several)
        notes.append(f"In {column}, spellings of one word count as one level: {spellings}.")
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


def categorise(text: Any, rules: LevelRules, column: str, notes: list[str]) -> tuple[Array, list[str]]:
    """Each cell's place among the levels, with -1 for a gap, and the levels."""
    encoded = text.dictionary_encode()
    indices = encoded.indices.to_numpy()
    distinct = [spelt(cell) for cell in encoded.dictionary.to_pylist()]
    counts: dict[str, int] = defaultdict(int)
    for cell, count in zip(distinct, np.bincount(indices).tolist(), strict=True):
        if (cell == "NA" or not is_missing(cell)) and not rules.is_declared_missing(cell):
            counts[cell] += count
    if "NA" in counts:
        is_level = rules.na_is_level
        if is_level is None:
            is_level = "NA" in (rules.order or []) or are_short_codes(
                [cell for cell in counts if cell != "NA"]
            )
            reading = "a level, because the other values are short codes" if is_level else "a missing value"
            notes.append(f"In {column}, NA is read as {reading}.")
        if not is_level:
            del counts["NA"]
    level_of = merged_spellings(counts, rules, column, notes)
    levels = in_level_order(set(level_of.values()), rules.order)
    place = {level: index for index, level in enumerate(levels)}
    codes = np.array([place[level_of[cell]] if cell in level_of else -1 for cell in distinct], np.int32)
    return codes[indices], levels
