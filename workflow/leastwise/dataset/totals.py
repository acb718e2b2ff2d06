"""Rows that total, average or otherwise sum up the others, which would dominate a fit."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow.compute as pc

from leastwise.arrays import Array
from leastwise.dataset.table import Table
from leastwise.errors import InputError, listing, quoted

TOTAL = (
    r"(?:grand |sub[- ]?)?total(?:s|e|es|t)?|totaal|sum|summe|summa|gesamt(?:summe)?|insgesamt|zwischensumme"
    r"|suma|somme|итого|всего|razem"
)
AVERAGE = r"average|avg|mean|durchschnitt|mittelwert|moyenne"
SIGNS = "合計|総計|小計|総数|合计|总计|小计|합계|총계|平均"
STATISTICS: dict[str, list[Callable[[Array], Any]]] = {
    r"s\.?d|st\.? ?dev|std(?:\.? ?dev)?|standard deviation|標準偏差": [np.std, lambda x: np.std(x, ddof=1)],
    r"var|variance": [np.var, lambda x: np.var(x, ddof=1)],
    r"s\.?e\.?m?|std\.? err(?:or)?|standard error": [lambda x: np.std(x, ddof=1) / np.sqrt(len(x))],
    r"max|maximum|highest|最大値?": [np.max],
    r"min|minimum|lowest|最小値?": [np.min],
    r"median|中央値": [np.median],
    r"range": [np.ptp],
    r"n|count": [len],
}
NAMES_STATISTIC = rf"(?i)^[^\pL\pN]*(?:{'|'.join(STATISTICS)})[^\pL\pN]*$"
MENTIONS_TOTAL = rf"(?i)(?:^|[^\pL])(?:{TOTAL}|{AVERAGE}|overall|all)(?:$|[^\pL])|{SIGNS}|^\s*計\s*$"
SAYS_TOTAL = re.compile(rf"\W*(?:{TOTAL}|{AVERAGE}|{SIGNS}|計)\W*", re.IGNORECASE)
# "North total" and "Total of states", but neither "Total Recall" nor "All Saints".
READS_AS_TOTAL = re.compile(
    rf"(?:.*\W)?(?:{TOTAL})\W*|\W*(?:{TOTAL})(?: of\b| for\b| ?[-–:,(]).*|.*(?:{SIGNS}).*", re.IGNORECASE
)
NEVER_DATA = re.compile(r"\W*(?:grand total|sub[- ]?total|zwischensumme|小計|総計|合計)\W*", re.IGNORECASE)
SAYS_AVERAGE = re.compile(rf"{AVERAGE}|平均", re.IGNORECASE)
ROUNDING = 0.002
# The sum of so many rows is not met by chance.
LONG_RUN = 6


@dataclass(frozen=True)
class Totals:
    """Labels by place in the table: of rows to leave out, to ask about, and to fit with a note."""

    found: dict[int, str] = field(default_factory=dict)
    unproven: dict[int, str] = field(default_factory=dict)
    namesakes: dict[int, str] = field(default_factory=dict)

    def notes(self, table: Table, kept: Array) -> list[str]:
        readings = (
            (self.found, "Left out as a total of other rows: {}. `read.totals: keep` fits such rows."),
            (
                self.namesakes,
                "Fitted although named like a total, as no used column adds up: {}. See `where`.",
            ),
        )
        return [text.format(rows) for labels, text in readings if (rows := named(labels, table, kept))]

    def refuse_unproven(self, table: Table, kept: Array) -> None:
        if rows := named(self.unproven, table, kept):
            raise InputError(
                f"In {table.file}, {rows} may sum up other rows, but the used columns do not prove it.",
                "Set `read.totals` to `drop` to leave such rows out, or to `keep` if they are data.",
            )


def named(labels: dict[int, str], table: Table, kept: Array) -> str:
    return listing(
        f"row {table.rows[place]} ({quoted(label)})" if label else f"row {table.rows[place]}"
        for place, label in sorted(labels.items())
        if kept[place]
    )


def labelled(encoded: Any, places: Array, pattern: str) -> dict[int, str]:
    matches = pc.match_substring_regex(encoded.dictionary, pattern).to_numpy(zero_copy_only=False)
    hits = np.flatnonzero(matches[encoded.indices.to_numpy()])
    return dict(zip(places[hits].tolist(), map(str.strip, encoded.take(hits).to_pylist()), strict=True))


def find_totals(table: Table, captions: list[tuple[Any, Array]], *, by_label_alone: bool) -> Totals:
    """`captions` are text cells and their places, from the columns where a total has its label."""
    columns = table.columns.values()
    numbers = [each.values for each in columns if each.kind == "numbers" and each.values is not None]
    found: dict[int, str] = {}
    unproven: dict[int, str] = {}
    namesakes: dict[int, str] = {}
    for text, places in captions:
        encoded = text.dictionary_encode()
        totals = labelled(encoded, places, MENTIONS_TOTAL)
        totals = totals if len(totals) <= len(table) / 2 else {}
        statistics = labelled(encoded, places, NAMES_STATISTIC)
        statistics = {place: statistics[place] for place in beside(totals, statistics, len(table))}
        labels = totals | statistics
        proven, partly = adding_up(numbers, totals, list(statistics))
        proven |= summing_up(numbers, statistics, list(labels))
        # One line of a block that is proven, or that spells out what it is, settles the others.
        plain = {place: label for place, label in labels.items() if place in statistics or is_worded(label)}
        proven |= {place for place, label in totals.items() if NEVER_DATA.fullmatch(label)}
        proven |= beside(dict.fromkeys(proven, ""), plain, None)
        found |= {place: labels[place] for place in proven}
        unproven |= {place: totals[place] for place in partly} | closing_block(plain, len(table))
        namesakes |= {place: label for place, label in totals.items() if is_worded(label)}
    if not found and (place_found := unlabelled_total(numbers, len(table))) is not None:
        found[place_found] = unproven.get(place_found, "")
    if by_label_alone:
        found |= unproven
    unproven = {place: label for place, label in unproven.items() if place not in found}
    return Totals(found, unproven, {at: label for at, label in namesakes.items() if at not in found})


def is_worded(label: str) -> bool:
    return bool(SAYS_TOTAL.fullmatch(label) or READS_AS_TOTAL.fullmatch(label))


def beside(anchors: dict[int, str], labels: dict[int, str], count: int | None) -> set[int]:
    """The labelled places that touch an anchor or an end of the table, directly or through each other."""
    found = set()
    for anchor in [*anchors, *([] if count is None else [-1, count])]:
        for step in (-1, 1):
            place, seen = anchor + step, set[str]()
            # A label that comes twice in a row is a level, as SD is in a table sorted by state.
            while place in labels and labels[place] not in (*seen, labels.get(place + step)):
                found.add(place)
                seen.add(labels[place])
                place += step
    return found


def closing_block(labels: dict[int, str], count: int) -> dict[int, str]:
    """The last rows, if they are named as summaries are. A lone Max or SD may be a person or a state."""
    block = {place: labels[place] for place in beside({count: ""}, labels, None)}
    others = {label for place, label in labels.items() if place not in block}
    is_summary = len(block) > 1 or any(map(is_worded, block.values()))
    return block if is_summary and others.isdisjoint(block.values()) else {}


def rounding_of(values: Array) -> Array:
    """Half of each value's last digit, or a share of the value if that is more."""
    unit = np.zeros(len(values))
    for decimals in range(4, 0, -1):
        unit[values == values.round(decimals)] = 10.0**-decimals
    return np.asarray(np.maximum(0.501 * unit, ROUNDING * np.abs(values)))


def adding_up(numbers: list[Array], labels: dict[int, str], also_out: list[int]) -> tuple[set[int], set[int]]:
    """The rows proven to be the sum or mean of others, and those that add up in some columns only."""
    worded = {place: label for place, label in labels.items() if is_worded(label)}
    proven, partly = set(), set()
    # First without the likes of All Saints, whose figures are part of any real total.
    for tried in (worded, labels)[len(worded) == len(labels) :]:
        if not tried or not numbers:
            continue
        places = np.array(sorted(tried))
        is_mean = np.array([bool(SAYS_AVERAGE.search(tried[place])) for place in places.tolist()])
        is_plain = np.isin(places, list(worded))
        matches, telling, present, counts = against_runs(numbers, places, is_mean, also_out)
        everywhere = (matches | ~present).all(axis=0) & telling.any(axis=0)
        somewhere = telling.any(axis=0) & ~is_mean
        in_several = everywhere & (present.sum(axis=0) > 1)
        # Among many labelled rows, a few match one column by chance.
        is_rare = len(places) < 5 or np.mean(somewhere.any(axis=0) | everywhere.any(axis=0)) > 0.5
        sure = in_several & ((counts > 1) | is_plain)
        if is_rare:
            sure |= (everywhere | somewhere) & ((counts >= LONG_RUN) | (is_plain & (counts > 1)))
        is_sure, is_partial = sure.any(axis=0), somewhere.any(axis=0) & is_plain & is_rare
        # Beside proven subtotals, one that covers a single row needs no more proof.
        is_sure |= is_partial & (is_sure & is_plain).any()
        proven.update(places[is_sure].tolist())
        partly.update(places[is_partial].tolist())
    return proven, partly


def against_runs(
    numbers: list[Array], places: Array, is_mean: Array, also_out: list[int]
) -> tuple[Array, Array, Array, Array]:
    """By column, run and labelled row: whether it matches, tellingly, and has a value. Then the runs' rows.

    The runs are all the other rows, those since the last label, and those up to the next.
    """
    is_data = np.ones(len(numbers[0]), bool)
    is_data[[*places, *also_out]] = False
    before = np.cumsum(is_data)[places]
    edges = np.unique([0, *before, is_data.sum()])
    at = np.searchsorted(edges, before)

    def run_sums(values: Array) -> Array:
        sums = np.concatenate([[0], np.diff(np.append(0, np.cumsum(values))[edges]), [0]])
        return np.stack([np.full(len(places), sums.sum()), sums[at], sums[at + 1]])

    matches, telling, present = [], [], []
    for values in numbers:
        own, data = values[places], values[is_data]
        total, count = run_sums(np.nan_to_num(data)), run_sums(~np.isnan(data))
        expected = np.where(is_mean, total / np.maximum(count, 1), total)
        allowed = np.where(is_mean, rounding_of(own), ROUNDING * np.abs(own))
        matches.append((count > 0) & (np.abs(own - expected) <= allowed))
        # A small count is often the sum of a few others by chance, and most years are near the mean year.
        is_whole = own == own.round()
        telling.append(matches[-1] & (~is_whole | ((np.abs(own) >= 10) & ~(is_mean & (own > 1000)))))
        present.append(np.broadcast_to(~np.isnan(own), total.shape))
    return np.array(matches), np.array(telling), np.array(present), run_sums(np.ones(is_data.sum()))


def summing_up(numbers: list[Array], labels: dict[int, str], left_out: list[int]) -> set[int]:
    """The rows that hold what their label says, such as the maximum, in every used column."""
    others = [rest[~np.isnan(rest)] for rest in (np.delete(each, left_out) for each in numbers if labels)]
    proven = set()
    for place, label in sorted(labels.items(), reverse=True)[: 2 * len(STATISTICS)]:
        name = next((name for name in STATISTICS if re.fullmatch(rf"(?i)\W*(?:{name})\W*", label)), None)
        pairs = [(values[[place]], rest) for values, rest in zip(numbers, others, strict=True)]
        pairs = [(own, rest) for own, rest in pairs if not np.isnan(own[0]) and len(rest) > 1]
        # Many a row has the highest mark on a short scale.
        if not name or not any(len(np.unique(rest[:1000])) > LONG_RUN for _, rest in pairs):
            continue
        if all(
            any(abs(own - of(rest)) <= rounding_of(own) for of in STATISTICS[name]) for own, rest in pairs
        ):
            proven.add(place)
    return proven


def unlabelled_total(numbers: list[Array], count: int) -> int | None:
    """A row that is the sum of the others in two columns, or exactly so in one at the table's end."""
    if count < 6:
        return None
    candidates: list[int] = []
    for values in numbers:
        total = np.nansum(values) if np.isnan(total := values.sum()) else total  # nansum copies.
        if not total or np.fmax.reduce(values) < 0.49 * total:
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
