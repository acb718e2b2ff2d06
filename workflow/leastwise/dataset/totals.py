"""Rows that total or average the others, which would dominate a fit."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc

from leastwise.arrays import Array
from leastwise.dataset.table import Table
from leastwise.errors import listing, quoted

TOTAL_WORDS = (
    r"(?:grand |sub[- ]?)?total(?:s|e|es|t)?|totaal|sum|summe|summa|gesamt(?:summe)?|insgesamt|zwischensumme"
    r"|suma|somme|итого|всего|razem|average|mean|durchschnitt|moyenne|overall|all"
)
TOTAL_SIGNS = "合計|総計|小計|総数|合计|总计|小计|합계|총계|平均"
MENTIONS_TOTAL = rf"(?i)(?:^|[^\pL])(?:{TOTAL_WORDS})(?:$|[^\pL])|{TOTAL_SIGNS}|^\s*計\s*$"
SAYS_TOTAL = re.compile(
    rf"\W*(?:{TOTAL_WORDS.removesuffix('|overall|all')}|{TOTAL_SIGNS}|計)\W*", re.IGNORECASE
)
ROUNDING = 0.002


@dataclass(frozen=True)
class Totals:
    """By place in the table: the rows to leave out, and those that only have the name of a total."""

    found: dict[int, str]
    doubtful: dict[int, str]

    def notes(self, table: Table, kept: Array) -> list[str]:
        notes = []
        for places, reading in (
            (self.found, "Left out as a total of other rows: {}. `read.totals: keep` fits such rows."),
            (
                self.doubtful,
                "Fitted although named like a total, as no used column adds up: {}. See `where`.",
            ),
        ):
            named = [
                f"row {table.rows[place]} ({quoted(label)})" if label else f"row {table.rows[place]}"
                for place, label in sorted(places.items())
                if kept[place]
            ]
            notes += [reading.format(listing(named))] if named else []
        return notes


def find_totals(table: Table, captions: list[tuple[Any, Array]]) -> Totals:
    """`captions` are text cells and their places, from the columns where a total has its label."""
    numbers = [
        column.values
        for column in table.columns.values()
        if column.kind == "numbers" and column.values is not None
    ]
    found: dict[int, str] = {}
    doubtful: dict[int, str] = {}
    for text, places in captions:
        encoded = text.dictionary_encode()
        mentions = pc.match_substring_regex(encoded.dictionary, MENTIONS_TOTAL).to_numpy(zero_copy_only=False)
        hits = np.flatnonzero(mentions[encoded.indices.to_numpy()])
        if 0 < len(hits) <= len(table) / 2:
            labels = dict(
                zip(places[hits].tolist(), map(str.strip, text.take(hits).to_pylist()), strict=True)
            )
            for place, adds_up in zip(labels, adding_up(numbers, places[hits], labels), strict=True):
                says_total = SAYS_TOTAL.fullmatch(labels[place])
                ends_table = place == len(table) - 1 and list(labels.values()).count(labels[place]) == 1
                if adds_up or (says_total and ends_table):
                    found[place] = labels[place]
                elif says_total:
                    doubtful[place] = labels[place]
    if not found and (place_found := unlabelled_total(numbers, len(table))) is not None:
        found[place_found] = ""
    return Totals(found, {place: label for place, label in doubtful.items() if place not in found})


def adding_up(numbers: list[Array], places: Array, labels: dict[int, str]) -> Array:
    """Whether each labelled row is the sum or mean of all other rows, or of the run above or below it."""
    votes, misses = np.zeros(len(places), int), np.zeros(len(places), bool)
    says_mean = np.array(
        [bool(re.search("(?i)average|mean|durchschn|moyenne|平均", text)) for text in labels.values()]
    )
    for values in numbers:
        plain = np.nan_to_num(values)
        plain[places] = 0
        present = ~np.isnan(values)
        present[places] = False
        edges = np.concatenate([[0], places, [len(values)]])
        sums, counts = (np.diff(np.append(0, np.cumsum(each))[edges]) for each in (plain, present))
        own, matches = values[places], np.zeros(len(places), bool)
        for total, count in ((sums.sum(), counts.sum()), (sums[:-1], counts[:-1]), (sums[1:], counts[1:])):
            expected = np.where(says_mean, total / np.maximum(count, 1), total)
            matches |= (count > 1) & np.isclose(own, expected, ROUNDING, 0)
        # A small count equals the sum of a few others by chance all the time.
        votes += matches & ((np.abs(own) >= 10) | (own != own.round()))
        misses |= ~matches & ~np.isnan(own)
    # Among many labelled rows, a few match one column by chance. And most years are near the mean year.
    enough = 1 if len(places) < 5 or np.mean(votes > 0) > 0.5 else 2
    return np.asarray((votes >= enough) & ~(says_mean & misses))


def unlabelled_total(numbers: list[Array], count: int) -> int | None:
    """A row that is the sum of the others in two columns, or exactly so in one at the table's end."""
    if count < 6:
        return None
    candidates: list[int] = []
    for values in numbers:
        if not abs(total := np.nansum(values)) or np.fmax.reduce(values) < 0.49 * total:
            continue
        place = int(np.nanargmax(values))
        value = values[place]
        # In a series that doubles, the largest is the sum of the others too.
        stands_out = np.nanmax(np.delete(values, place), initial=0) < 0.45 * value
        if stands_out and abs(total - 2 * value) <= ROUNDING * value:
            is_exact = abs(total - 2 * value) <= 1e-9 * value and not (value < 100 and value.is_integer())
            if place in candidates or (is_exact and place in (0, count - 1)):
                return place
            candidates.append(place)
    return None
