"""Choosing the rows to fit, and keeping account of every one that is left out."""

from dataclasses import dataclass, replace

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.names import Header
from leastwise.dataset.table import Column, Table
from leastwise.design.derived import with_columns
from leastwise.design.lags import Timeline, placed, timeline_of
from leastwise.design.pool import MAIN, Pool
from leastwise.design.roles import Roles, file_uses, uses_of
from leastwise.design.singletons import refuse_instruments, without_singletons
from leastwise.design.small_cells import in_small_cells
from leastwise.errors import InputError, counted, listing, quoted
from leastwise.formula.terms import Formula, columns_of
from leastwise.settings import Read
from leastwise.text import as_category


@dataclass(frozen=True)
class Sample:
    """The rows to fit, in time order if there is one."""

    table: Table
    header: Header
    formula: Formula
    roles: Roles
    rows_read: int
    # Whether no row was left out on account of this formula.
    is_whole: bool
    notes: list[str]
    # What Stata and SPSS say that the used columns are called.
    labels: dict[str, str]
    # How the file and its columns were read. Rows to predict are read likewise.
    settled: Read
    patterns: dict[str, Column]
    # The rows that the formula's lags may reach, if it has any.
    history: Timeline | None
    # Of the `by` column.
    level: str | None = None


def draw_sample(pool: Pool, name: str = MAIN, members: Array | None = None) -> Sample:
    """For one of the pool's formulas. `members` are the places of a group's rows."""
    reading, formula = pool.reading, pool.formulas[name]
    roles = pool.roles.for_formula(formula, pool.formulas[MAIN])
    own = slice(None) if members is None else members

    def in_whole(chosen: Array) -> Array:
        whole = np.zeros(len(reading.table), bool)
        whole[own] = chosen
        return whole

    notes = [*formula.notes, *pool.notes]
    kept = passing_rows(pool, pool.passes[own], notes)
    if (kept & ~pool.is_total[own]).any():  # Otherwise the filter asks for the totals themselves.
        notes += reading.totals.notes(reading.table, in_whole(kept))
        kept &= ~pool.is_total[own]
    reading.refuse_doubts(in_whole(kept), file_uses(formula, roles))
    formula = without_empty_dotted(formula, reading.table, notes)
    uses = file_uses(formula, roles)
    columns = {name: use.narrowed(reading.table.columns[name]) for name, use in uses.items()}
    read = replace(reading.table, columns=columns).take(own)
    table, offered, history = with_columns(read, formula.derived), kept.sum(), None
    if any(each.has_lags for each in formula.derived.values()):
        # As in Stata and fixest, a lag may reach a row that `where` leaves out.
        history = timeline_of(table, formula, roles, [~pool.is_total[own], kept])
        reading.refuse_codes(read, np.isin(np.arange(len(read)), history.rows))
        table = with_columns(table, formula.derived, history)
    table = table.only(uses_of(formula, roles))
    refuse_instruments(table, formula)
    kept = weighted_rows(table, roles, complete_rows(table, kept, notes), notes)
    kept = informative_rows(table, formula, roles, kept, notes)
    if not kept.any():
        raise InputError(f"No row of {table.file} is left to fit.", " ".join(notes))
    reading.totals.refuse_unproven(reading.table, in_whole(kept))
    reading.refuse_codes(read, kept)
    filtered = pool.where.uses if pool.where else {}
    reading.refuse_codes(reading.table.only(filtered.keys() - uses), in_whole(kept))
    notes = reading.notes_on(uses | filtered, in_whole(kept)) + notes
    table = in_time_order(table.where(kept), roles)
    return Sample(
        table=table,
        header=pool.header,
        formula=formula,
        roles=roles,
        rows_read=len(read),
        is_whole=len(table) == offered,
        notes=notes + kind_notes(table, formula),
        labels={
            name: pool.header.labels[name] for name in (*uses, *roles.columns) if name in pool.header.labels
        },
        settled=reading.settled,
        patterns={name: column.take(np.arange(0)) for name, column in columns.items()},
        history=history and placed(history.table, history.time, history.unit, history.rows),
    )


def left_out(count: int) -> str:
    return f"{counted(count, 'row')} {'was' if count == 1 else 'were'} left out"


def passing_rows(pool: Pool, passes: Array, notes: list[str]) -> Array:
    kept: Array = passes == 1
    if pool.where and not kept.all():
        unknown = int(np.isnan(passes).sum())
        because = f" In {unknown:,} of them a cell that it needs is empty." if unknown else ""
        notes.append(
            f"{left_out(int((~kept).sum()))} by the filter {pool.where.source.replace('`', '')}.{because}"
        )
    return kept


def without_empty_dotted(formula: Formula, table: Table, notes: list[str]) -> Formula:
    empty = [name for name in formula.uses if name in formula.dotted and table.columns[name].gaps.all()]
    if empty:
        notes.append(f"The dot leaves out {listing(empty)}, for having no values.")
    return replace(formula, terms=[term for term in formula.terms if columns_of(term).isdisjoint(empty)])


def complete_rows(table: Table, kept: Array, notes: list[str]) -> Array:
    complete, causes = kept.copy(), list[str]()
    for name, column in table.columns.items():
        if (gaps := column.gaps & kept).any():
            complete &= ~gaps
            causes.append(f"{name} {'' if causes else 'is empty '}in {gaps.sum():,}")
    if causes:
        notes.append(f"{left_out(int(kept.sum() - complete.sum()))}: {listing(causes, most=30)}.")
    return complete


def weighted_rows(table: Table, roles: Roles, kept: Array, notes: list[str]) -> Array:
    if not roles.weights:
        return kept
    weights = table.columns[roles.weights].values
    if weights is None:
        raise InputError(f"The weights in {quoted(roles.weights)} of {table.file} are text.", "Use numbers.")
    if len(negative := np.flatnonzero(kept & (weights < 0))):
        raise InputError(
            f"The weight in column {quoted(roles.weights)}, row {table.rows[negative[0]]} of {table.file} "
            f"is {weights[negative[0]]:g}.",
            "Weights cannot be negative: correct it, or make it 0 to leave the row out.",
        )
    if zeros := int((kept & (weights == 0)).sum()):
        notes.append(f"{left_out(zeros)} for a weight of zero in {roles.weights}.")
    return kept & (weights > 0)


def informative_rows(table: Table, formula: Formula, roles: Roles, kept: Array, notes: list[str]) -> Array:
    """Without those that are alone in an absorbed level or, in a private report, in a small cell.

    Hiding a small cell's coefficient would not do: it could be worked out from the other figures.
    """
    alone, hidden, causes = 0, 0, dict[str, None]()
    while True:
        together = without_singletons(table, formula, kept) if formula.absorbed else kept.copy()
        alone, kept = alone + int(kept.sum() - together.sum()), together
        small = in_small_cells(table.where(kept), formula) if roles.is_private and kept.any() else {}
        if not small:
            break
        is_small = np.any(list(small.values()), axis=0)
        kept[np.flatnonzero(kept)[is_small]] = False
        hidden, causes = hidden + int(is_small.sum()), causes | dict.fromkeys(small)
    if alone:
        notes.append(f"{left_out(alone)} for being alone in a level of {' or '.join(formula.absorbed_uses)}.")
    if hidden:
        notes.append(
            f"{left_out(hidden)} for `private`: fewer than five rows share their values of {listing(causes)}."
        )
    return kept


def in_time_order(table: Table, roles: Roles) -> Table:
    if not roles.time:
        return table
    column = table.columns[roles.time]
    if (times := column.order) is None:
        raise InputError(
            f"Column {quoted(roles.time)} of {table.file} has values such as {quoted(column.levels[0])}, "
            "which give no order in time.",
            "Use numbers, or dates such as 2024-12-31.",
        )
    return table if np.all(times[1:] >= times[:-1]) else table.take(np.argsort(times, kind="stable"))


def kind_notes(table: Table, formula: Formula) -> list[str]:
    dated = [
        name for name, use in formula.uses.items() if use.natural and table.columns[name].kind == "dates"
    ]
    notes = [
        f"{name} counts in days since 1970-01-01. {as_category(name)} makes each date a category."
        for name in dated
    ]
    coded = [
        name
        for name in formula.response.uses
        if table.columns[name].is_ordered and table.columns[name].values is not None
    ]
    return notes + [f"{name} has value labels, and its numeric codes are fitted." for name in coded]
