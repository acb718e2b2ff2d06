"""An axis: its range, its ticks, and where a value falls on it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.ticker import MaxNLocator

from leastwise.arrays import Array
from leastwise.report import numbers

MARGIN = 0.04


@dataclass(frozen=True)
class Axis:
    """On a log axis, `low` and `high` are powers of ten."""

    low: float
    high: float
    is_log: bool = False
    is_date: bool = False

    @classmethod
    def around(cls, *series: Any, is_log: bool = False, is_date: bool = False) -> Self:
        values = np.concatenate([np.ravel(np.asarray(each, float)) for each in series])
        values = np.log10(values[values > 0]) if is_log else values
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        margin = MARGIN * (high - low) if high - low > 1e-13 * abs(high) else abs(high) / 10 or 1
        return cls(float(low - margin), float(high + margin), is_log, is_date)

    def share(self, values: Any) -> Array:
        values = np.asarray(values, float)
        values = np.log10(np.maximum(values, 1e-300)) if self.is_log else values
        return np.asarray((values - self.low) / (self.high - self.low))

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """Each tick's share of the axis, and its label."""
        if self.is_date:
            return self.date_ticks(most)
        locator = MaxNLocator(
            most, steps=[1, 2, 5, 10], integer=self.is_log, min_n_ticks=1 if self.is_log else 2
        )
        every = np.asarray(locator.tick_values(self.low, self.high))
        values = every[(every >= self.low) & (every <= self.high)].tolist()
        place = numbers.magnitude((every[1] - every[0]) * 1.001)
        labels = [power_of_ten(value) if self.is_log else numbers.to_place(value, place) for value in values]
        return [
            ((value - self.low) / (self.high - self.low), label)
            for value, label in zip(values, labels, strict=True)
        ]

    def date_ticks(self, most: int) -> list[tuple[float, str]]:
        first, last = (np.datetime64(round(day * 86_400), "s") for day in (self.low, self.high))
        for unit in ("Y", "M", "D", "h", "m", "s"):
            low, high = (int(end.astype(f"M8[{unit}]").astype(np.int64)) for end in (first, last))
            stamps = np.arange(low + 1, high + 1).astype(f"M8[{unit}]")
            if len(stamps) > 1:
                break
        stamps = stamps[:: len(stamps) // min(most, 4) + 1]
        labels = [str(stamp.astype("M8[s]"))[11:] if unit in "hms" else str(stamp) for stamp in stamps]
        return list(
            zip(self.share(stamps.astype("M8[s]").astype(float) / 86_400).tolist(), labels, strict=True)
        )


def power_of_ten(power: float) -> str:
    if -3 < power < 5 or power != round(power):
        return numbers.significant(10**power, 2)
    return "10" + str(round(power)).translate(numbers.SUPERSCRIPTS)
