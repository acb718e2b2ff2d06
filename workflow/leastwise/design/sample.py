"""Choosing the rows to fit, and keeping account of every one that is left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.convert import Use
from leastwise.dataset.doubts import Uncalculated
from leastwise.dataset.names import Header
from leastwise.dataset.notes import worded
from leastwise.dataset.reading import Reading, open_source, read_table
from leastwise.dataset.table import Table
from leastwise.design.matrix import Roles
from leastwise.errors import InputError, counted, listing, quoted
from leastwise.formula.evaluate import Evaluator
from leastwise.formula.expression import Expression, merged_uses, parse_expression
from leastwise.formula.terms import Formula, columns_of, parse_formula
from leastwise.formula.tokens import names_in, tokenize
from leastwise.settings import Model
from leastwise.text import as_category


@dataclass(frozen=True)
class Sample:
    """The rows to fit, in time order if there is one."""

    table: Table
    header: Header
    formula: Formula
    roles: Roles
    rows_read: int
    notes: list[str]
    # What Stata and SPSS say that the used columns are called.
    labels: dict[str, str]


def draw_sample(model: Model) -> Sample:
    source = open_source(model.data, wanted_names(model), model.read)
    header = source.header
    roles = resolve_roles(model, header)
    formula = parse_formula(model.formula, header, roles.columns)
    where = parse_expression(tokenize(model.where), header) if model.where else None
    uses = uses_of(formula, roles)
    reading = read_table(source, merged_uses(uses, where.uses if where else {}), model.read)
    notes = list(formula.notes)
    kept = chosen_rows(reading, where, notes)
    reading.refuse_doubts(kept, uses)
    formula = without_empty_dotted(formula, reading.table, notes)
    used = list(uses_of(formula, roles))
    table = replace(reading.table, columns={name: reading.table.columns[name] for name in used})
    kept = weighted_rows(table, roles, complete_rows(table, kept, notes), notes)
    if not kept.any():
        raise InputError(f"No row of {table.file} is left to fit.", " ".join(notes))
    reading.totals.refuse_unproven(table, kept)
    reading.refuse_codes(kept, reading.table.columns)
    notes = worded(reading.notes, kept) + notes
    table = in_time_order(table if kept.all() else table.take(kept), roles)
    labels = {name: header.labels[name] for name in used if name in header.labels}
    notes += kind_notes(table, formula)
    return Sample(table, header, formula, roles, len(reading.table), notes, labels)


def wanted_names(model: Model) -> list[str]:
    roles = [name.strip("`") for name in (model.weights, model.cluster, model.time) if name]
    return [*names_in(model.formula), *names_in(model.where or ""), *roles]


def resolve_roles(model: Model, header: Header) -> Roles:
    def resolve(name: str) -> str:
        """Also as a formula spells it, in backticks or C()."""
        return header.resolve(name if header.has(name) else re.sub(r"^C\((.*)\)$", r"\1", name).strip("`"))

    weights, cluster, time = (
        resolve(name) if name else None for name in (model.weights, model.cluster, model.time)
    )
    return Roles(weights, cluster, time, {resolve(name): level for name, level in model.reference.items()})


def uses_of(formula: Formula, roles: Roles) -> dict[str, Use]:
    """A reference level for a column that only a rival formula uses must not cost this one a row."""
    referenced = [name for name in formula.predictor_uses if name in roles.reference]
    return merged_uses(
        formula.uses,
        {name: Use(labels=True) for name in [*referenced, roles.cluster] if name},
        {roles.weights: Use(natural=True)} if roles.weights else {},
        {roles.time: Use(natural=True, only_order=True)} if roles.time else {},
    )


def left_out(count: int) -> str:
    return f"{counted(count, 'row')} {'was' if count == 1 else 'were'} left out"


def chosen_rows(reading: Reading, where: Expression | None, notes: list[str]) -> Array:
    """The rows that pass `where` and are not totals."""
    table = reading.table
    plain = np.ones(len(table), bool)
    plain[list(reading.totals.found)] = False
    kept = np.ones(len(table), bool)
    if where:
        evaluator = Evaluator(table)
        passes = evaluator.truth(where)
        # A stray cell counts as unknown here, and matters only if it would have decided its row.
        for doubt in reading.doubts:
            if doubt.column in where.uses:
                doubt.refuse(table, plain & (np.isnan(passes) | isinstance(doubt, Uncalculated)))
        kept = passes == 1
        notes += evaluator.notes
        if not kept.all():
            unknown = int(np.isnan(passes).sum())
            because = f" In {unknown:,} of them a cell that it needs is empty." if unknown else ""
            notes.append(
                f"{left_out(int((~kept).sum()))} by the filter {where.source.replace('`', '')}.{because}"
            )
    if (kept & plain).any():  # Otherwise the filter asks for the totals themselves.
        notes += reading.totals.notes(table, kept)
        kept &= plain
    return kept


def without_empty_dotted(formula: Formula, table: Table, notes: list[str]) -> Formula:
    empty = [name for name, column in table.columns.items() if name in formula.dotted and column.gaps.all()]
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


def further_columns(model: Model, sample: Sample, formulas: Sequence[Formula]) -> Table:
    """The sample's rows, with what other formulas need. The file is read again only for new columns."""
    known = uses_of(sample.formula, sample.roles)
    needed = merged_uses(*(uses_of(formula, sample.roles) for formula in formulas))
    new = {
        name: use | known.get(name, use)
        for name, use in needed.items()
        if name not in known or use.natural > known[name].natural or use.labels > known[name].labels
    }
    if not new:
        return sample.table
    source = open_source(model.data, wanted_names(model), model.read)
    reading = read_table(source, new, replace(model.read, totals="keep"))
    places = np.searchsorted(reading.table.rows, sample.table.rows)
    kept = np.zeros(len(reading.table), bool)
    kept[places] = True
    reading.refuse_doubts(kept, new)
    reading.refuse_codes(kept, new)
    return replace(sample.table, columns=sample.table.columns | reading.table.take(places).columns)
