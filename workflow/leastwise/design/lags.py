"""Which row comes so many periods before another: in the same unit, and never across a gap."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.table import Column, Table
from leastwise.design.roles import Roles
from leastwise.errors import InputError, quoted
from leastwise.formula.terms import Formula

# Months are 28 to 31 days long, and count as one step all the same.
UNEVEN = 1.25


def on_a_scale(times: Array, *, are_dates: bool) -> Array:
    """Where 202012 is next to 202101, and in a series without weekends Friday is next to Monday."""
    if np.any(times % 1):
        return times
    if are_dates:
        days = times.astype("M8[D]")
        return np.busday_count(days[0], days) if np.is_busday(days).all() and 1 in np.diff(times) else times
    is_monthly = (
        times[0] >= 180_001 and times[-1] <= 220_012 and np.all((times % 100 >= 1) & (times % 100 <= 12))
    )
    return np.asarray(times // 100 * 12 + times % 100) if is_monthly else times


def periods_of(time: Column, rows: Array) -> Array:
    """Whole numbers, one apart for the closest two times that occur."""
    order = time.order if time.values is None or time.instants is not None else time.values
    if order is None:
        raise InputError(
            f"Column {quoted(time.name)} gives no order in time.", "Use numbers, or dates such as 2024-12-31."
        )
    distinct, places = np.unique(order[rows], return_inverse=True)
    if len(distinct) < 2:
        return np.zeros(len(places), np.int64)
    gaps = np.diff(on_a_scale(distinct, are_dates=time.kind == "dates"))
    steps = gaps / np.median(gaps[gaps <= UNEVEN * gaps.min()])
    steps = np.where(gaps <= UNEVEN * gaps.min(), 1, np.clip(steps.round(), 2, 1e9))
    return np.cumsum(np.r_[0, steps]).astype(np.int64)[places]


@dataclass(frozen=True)
class Timeline:
    table: Table
    time: str
    unit: str | None
    # The rows that a lag may reach. Of two at one time, it is the first.
    rows: Array

    @cached_property
    def keys(self) -> tuple[Array, Array]:
        periods = periods_of(self.table.columns[self.time], self.rows)
        codes = self.table.columns[self.unit].categories()[0][self.rows] if self.unit else 0
        return periods, codes * (periods.max(initial=0) + 1) + periods

    @cached_property
    def order(self) -> Array:
        return np.argsort(self.keys[1], kind="stable")

    @property
    def ties(self) -> Array:
        """Two rows of one unit and time, if there are any."""
        first = np.flatnonzero(np.diff(self.keys[1][self.order]) == 0)[:1]
        return np.asarray(self.table.rows[self.rows[self.order[np.r_[first, first + 1]]]])

    def earlier(self, count: int) -> Array:
        (periods, keys), places = self.keys, np.full(len(self.table), -1)
        wanted = keys - count
        found = self.order[np.minimum(np.searchsorted(keys[self.order], wanted), len(keys) - 1)]
        is_there = (keys[found] == wanted) & (periods[found] == periods - count)
        places[self.rows[is_there]] = self.rows[found[is_there]]
        return places


def placed(table: Table, time: str, unit: str | None, rows: Array) -> Timeline:
    has_place = ~np.any([table.columns[name].gaps for name in (time, unit) if name], axis=0)
    return Timeline(table, time, unit, rows[has_place[rows]])


def timeline_of(table: Table, formula: Formula, roles: Roles, choices: list[Array]) -> Timeline:
    """Of the first of these sets of rows in which a cluster or an absorbed column tells the series apart."""
    if not roles.time:
        raise InputError(
            "lag and diff need to know the order of the rows.", "Set `time`, and for a panel `cluster`."
        )
    named = dict.fromkeys([*roles.clusters, *formula.absorbed_uses])
    units: list[str | None] = [
        name for name in named if name != roles.time and name not in formula.derived.keys() - {roles.cluster}
    ]
    for chosen in choices:
        for unit in units or [None]:
            if not len((timeline := placed(table, roles.time, unit, np.flatnonzero(chosen))).ties):
                return timeline
    first, second = timeline.ties
    same = quoted(roles.time) + (f" and {quoted(timeline.unit)}" if timeline.unit else "")
    raise InputError(
        f"Rows {first} and {second} of {table.file} have the same {same}, so a lag cannot tell which row "
        f"it means.",
        "Set `cluster` to the column that tells the series apart, or keep one with `where`.",
    )
