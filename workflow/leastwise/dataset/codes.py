"""Numbers such as -999 that stand for no value, in a file that does not say so."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.numbers import number
from leastwise.text import folded, tidy

# Runs of nines and their neighbours in surveys (97, 998, 888), and the ends of whole-number types.
USUAL_CODE = re.compile(r"-?(9+[6-9](\.9+)?|9+\.9+|8{2,}|7{2,}|255|32767|32768|65535|2147483647|2147483648)")
SURVEY_DIGITS = (7, 8, 9)
# Satellites and weather models fill their gaps with 1e20 and the like.
FILL_VALUE = 1e19
MOST_CODES = 5


@dataclass(frozen=True)
class Declared:
    """The cells that `read.missing` or `read.real` lists for one column. Numbers match by value."""

    texts: frozenset[str]
    values: frozenset[float]
    mark: str

    @classmethod
    def of(cls, listed: list[str] | dict[str, list[str]], column: str, mark: str) -> "Declared":
        if isinstance(listed, dict):
            listed = [code for name, own in listed.items() if folded(name) == folded(column) for code in own]
        values = (number(code, mark) for code in listed)
        return cls(frozenset(map(tidy, listed)), frozenset(each for each in values if each is not None), mark)

    def holds(self, text: str) -> bool:
        return bool(self.texts) and (tidy(text) in self.texts or number(text, self.mark) in self.values)


def is_usual(value: float) -> bool:
    return bool(USUAL_CODE.fullmatch(f"{value:.12g}")) or abs(value) >= FILL_VALUE


def could_be_code(value: float) -> bool:
    is_round = value < 0 and re.fullmatch(r"-(\d0*|(\d)\2+)", f"{value:.12g}")
    return is_usual(value) or value in SURVEY_DIGITS or bool(is_round)


def undeclared_codes(values: Array, real: Collection[float]) -> list[float]:
    """The values at either end that look like codes, recur, and lie far from the rest."""
    if not any(could_be_code(float(end.reduce(values, initial=np.nan))) for end in (np.fmin, np.fmax)):
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    low, high = (codes_in_a_row(end) for end in (distinct, distinct[::-1]))
    found: list[float] = []
    for below in range(low + 1):
        for above in range(high + 1):
            others = distinct[below : len(distinct) - above]
            for end in (slice(below), slice(len(distinct) - above, None)):
                codes = distinct[end]
                if (
                    len(others) > 1
                    and counts[end].max(initial=0) > 1
                    and are_far(codes, others, counts[end].sum())
                ):
                    found += codes.tolist()
    return sorted(set(found).difference(real))


def codes_in_a_row(values: Array) -> int:
    first = values[:MOST_CODES].tolist()
    return next((place for place, value in enumerate(first) if not could_be_code(value)), len(first))


def are_far(codes: Array, others: Array, rows: int) -> bool:
    spread, is_below = others[-1] - others[0], codes[0] < others[0]
    gap = others[0] - codes[-1] if is_below else codes[0] - others[-1]
    if codes[-1] < 0 <= others[0] and len(others) > 2:
        # The only negative values, as -9 among incomes or -1 among ages. A scale of -1, 0, 1 has no gap.
        nearest = others[:10]
        step = (nearest[-1] - nearest[0]) / (len(nearest) - 1)
        return bool(gap > 4 * step and gap >= 1) or all(code <= -7 and len(others) > 20 for code in codes)
    if all(map(is_usual, codes)):
        return bool(gap > max(spread, np.abs(codes).min() / 10))
    if is_below:
        return bool(gap > 3 * spread and len(others) > 5)
    # 9 beside a scale of 1 to 5. Counts start at 0, and thin out before they end.
    is_scale = np.array_equal(others, np.arange(1, len(others) + 1)) or np.array_equal(others, [0, 1])
    return bool(is_scale and codes[-1] == 9 and gap >= 3 and rows > 2)
