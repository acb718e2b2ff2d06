"""`by`: the file is read once, and each level's rows are drawn from that reading."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from leastwise import limits
from leastwise.arrays import Array
from leastwise.dataset.levels import PLAIN_NUMBER, reading_order
from leastwise.dataset.table import Table
from leastwise.design.pool import MAIN, Pool, in_formula, read_pool
from leastwise.design.sample import Sample, draw_sample, left_out
from leastwise.design.spare import worth_searching
from leastwise.errors import InputError, counted, quoted
from leastwise.results.summary import FEWEST_PRIVATE
from leastwise.settings import Model
from leastwise.text import naturally


@dataclass(frozen=True)
class Group:
    level: str
    all_levels: list[str]
    # For the main formula and each rival. A fault in one group must not stop the others.
    samples: dict[str, Sample] | InputError
    spare: Table | None

    def drawn(self) -> dict[str, Sample]:
        if isinstance(self.samples, InputError):
            raise self.samples
        return self.samples


@dataclass(frozen=True)
class Division:
    pool: Pool
    members: dict[str, Array]
    notes: list[str]

    def groups(self) -> Iterator[Group]:
        for level, members in self.members.items():
            samples, table = {}, self.pool.reading.table
            try:
                for name in self.pool.formulas:
                    with in_formula(name):
                        samples[name] = replace(draw_sample(self.pool, name, members), level=level)
            except InputError as fault:
                yield Group(level, list(self.members), fault, None)
            else:
                spare = table.only(self.pool.spare).take(
                    np.searchsorted(table.rows, samples[MAIN].table.rows)
                )
                yield Group(level, list(self.members), samples, spare)


def divided(model: Model, rivals: dict[str, str]) -> Division:
    pool = read_pool(model, rivals, worth_searching)
    table, by = pool.reading.table, str(pool.roles.by)
    column, wanted = table.columns[by], (pool.passes == 1) & ~pool.is_total
    codes, levels = column.categories()
    counts = np.bincount(codes[wanted] + 1, minlength=len(levels) + 1)
    empty, counts = int(counts[0]), counts[1:]
    if (count := int(np.count_nonzero(counts))) > limits.GROUPS:
        raise InputError(
            f"{quoted(by)} has {count:,} different values, and the limit for `by` is {limits.GROUPS}.",
            "Group its values, or keep some with `where`.",
        )
    order = reading_order(levels)
    if not column.is_ordered and order == sorted(order) and not all(map(PLAIN_NUMBER.fullmatch, levels)):
        order.sort(key=lambda code: naturally(levels[code]))
    shown = [code for code in order if counts[code] >= (FEWEST_PRIVATE if model.private else 1)]
    if not shown:
        raise InputError(
            f"No level of {quoted(by)} in {table.file} has rows to fit.", "See `where` and `private`."
        )
    notes = [f"{left_out(empty)}: {by} is empty."] if empty else []
    if hidden := count - len(shown):
        notes.append(
            f"For `private`, no report is made of {counted(hidden, 'group')} with fewer than five rows."
        )
    return Division(pool, {levels[code]: np.flatnonzero(codes == code) for code in shown}, notes)
