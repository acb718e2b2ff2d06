"""An axis: its range and its ticks. On a log axis, every place is a power of ten."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from leastwise.arrays import Array
from leastwise.wording import numbers

MARGIN = 0.04
# A unit of NumPy's dates, and the steps in which it is counted.
DATE_STEPS = {
    "s": (1, 5, 15, 30),
    "m": (1, 5, 15, 30),
    "h": (1, 3, 6, 12),
    "D": (1, 2, 7, 14),
    "M": (1, 2, 3, 6),
    "Y": (1, 2, 5, 10, 20, 50, 100, 500, 5000),
}

type Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Axis:
    """`kind` is numbers, whole, years, dates or log."""

    low: float
    high: float
    kind: str = "numbers"
    # If given, the places 0, 1, 2 and so on are called by these.
    names: tuple[str, ...] = ()

    @classmethod
    def around(cls, *series: Any, kind: str = "numbers") -> Self:
        values = np.concatenate([np.ravel(np.asarray(each, float)) for each in series])
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        margin = MARGIN * (high - low) if high - low > 1e-12 * abs(high) else abs(high) / 10 or 1
        return cls(float(low - margin), float(high + margin), kind)

    def share(self, values: Any) -> Array:
        return np.asarray((np.asarray(values, float) - self.low) / (self.high - self.low))

    def coarse(self, values: Array, steps: float) -> Array:
        return np.asarray(self.low + (self.high - self.low) * np.round(self.share(values) * steps) / steps)

    def ticks(self, most: int) -> Ticks:
        if self.names:
            every = math.ceil(len(self.names) / (2 * most))
            return [(float(at), name) for at, name in enumerate(self.names) if not at % every]
        if self.kind == "dates":
            return self.date_ticks(most)
        least = max((self.high - self.low) / (most + 1), self.kind != "numbers" and self.high - self.low >= 1)
        place = numbers.magnitude(least)
        factor = next(factor for factor in (1, 2, 5, 10) if factor * 10.0**place >= least)
        step, place = factor * 10.0**place, place + (factor == 10)
        values = [
            step * count for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        ]
        if self.kind == "log":
            return [(value, power_of_ten(value)) for value in values]
        labels = [numbers.to_place(value, place) for value in values]
        if self.kind == "years":
            labels = [each.replace(",", "") for each in labels]
        return list(zip(values, labels, strict=True))

    def fitting_ticks(self, share_taken: Callable[[str], float]) -> Ticks:
        """As many as stand side by side without touching, and stay inside the figure."""
        for most in (6, 4, 3, 2, 1):
            ticks = [
                (at, label)
                for at, label in self.ticks(most)
                if self.share(at) + share_taken(label) / 2 < 1.08
            ]
            room = (
                (self.share(b) - self.share(a), max(map(share_taken, (one, other))))
                for (a, one), (b, other) in pairwise(ticks)
            )
            if all(apart >= taken for apart, taken in room):
                break
        return ticks

    def date_ticks(self, most: int) -> Ticks:
        first, last = (np.datetime64(round(day * 86_400), "s") for day in (self.low, self.high))
        for unit, steps in DATE_STEPS.items():
            low, high = (int(end.astype(f"M8[{unit}]").astype(np.int64)) for end in (first, last))
            if step := next((step for step in steps if high - low <= step * (most + 1)), None):
                break
        origin, step = 1970 * (unit == "Y"), step or 1
        stamps = np.arange(low + 1 + -(low + 1 + origin) % step, high + 1, step).astype(f"M8[{unit}]")
        labels = [str(stamp.astype("M8[m]") if unit == "h" else stamp).replace("T", "\n") for stamp in stamps]
        return list(zip((stamps.astype("M8[s]").astype(float) / 86_400).tolist(), labels, strict=True))


def power_of_ten(power: float) -> str:
    if -3 < power < 5 or power != round(power):
        return numbers.significant(10**power, 2)
    return "10" + str(round(power)).translate(numbers.SUPERSCRIPTS)
