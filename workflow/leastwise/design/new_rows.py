"""Reading the rows to predict, in the way that the fitted file was read."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leastwise.arrays import Array
from leastwise.dataset.cells import Source
from leastwise.dataset.convert import Use
from leastwise.dataset.decimal_mark import MarkEvidence
from leastwise.dataset.reading import open_source, read_table
from leastwise.dataset.table import Column, Table
from leastwise.design.derived import after_history, with_columns
from leastwise.design.roles import uses_of
from leastwise.design.sample import Sample
from leastwise.errors import InputError, counted
from leastwise.formula.evaluate import recoded
from leastwise.formula.expression import merged_uses
from leastwise.settings import Model, Predict, Read


@dataclass(frozen=True)
class NewTable:
    table: Table
    # pyarrow arrays: the `keep` columns as they were typed, and the predictors as they were read.
    shown: dict[str, Any]
    notes: list[str]


def opened_likewise(predict: Predict, model: Model, sample: Sample, names: list[str]) -> tuple[Source, Read]:
    read = replace(model.read, totals="keep", date_order=sample.settled.date_order)
    is_same_file = (
        isinstance(predict.data, str) and isinstance(model.data, str) and predict.data == model.data
    )
    if not is_same_file or predict.sheet not in (None, read.sheet):
        # Where the table stands is a fact about one file.
        read = replace(read, sheet=predict.sheet, header_row=None, first_data_row=None, separator=None)
    source = open_source(predict.data, names, read)
    # Commas between several columns speak for a decimal point, whatever the other file had.
    has_own_mark = MarkEvidence.of(source, None).elsewhere or (
        source.separator == "," and len(source.header.names) > 1
    )
    if has_own_mark or read.decimal == sample.settled.decimal:
        return source, read
    read = replace(read, decimal=sample.settled.decimal)
    return open_source(predict.data, names, read), read


def new_table(predict: Predict, model: Model, sample: Sample, all_levels: list[str]) -> NewTable:
    formula, roles, notes = sample.formula, sample.roles, list[str]()
    # A column that only lags use may be absent, since the fitted file may have the earlier rows.
    lagged = {name for name, each in formula.derived.items() if each.has_lags}
    asked = merged_uses(formula.predictor_uses, formula.absorbed_uses)
    needed = formula.in_file({name: use for name, use in asked.items() if name not in lagged})
    if history := sample.history:
        places = {
            name: use for name, use in uses_of(formula, roles).items() if name in (history.time, history.unit)
        }
        needed = merged_uses(formula.in_file(places), needed)
    if not needed:
        raise InputError(
            "The formula has no predictor, so every prediction is the intercept.", "Remove `predict`."
        )
    names = [*needed, *predict.keep]
    source, read = opened_likewise(predict, model, sample, names)
    header = source.header
    present = {name: use for name, use in formula.in_file(asked).items() if header.has(name)}
    needed = merged_uses(
        needed, {name: use for name, use in present.items() if name not in formula.response.uses}
    )
    predictors = list(needed)
    if roles.weights and header.has(roles.weights):
        needed.setdefault(roles.weights, Use(natural=True))
    elif roles.weights:
        notes.append(
            f"The rows to predict have no {roles.weights}, so their ranges are for a row of average weight."
        )
    wanted = {
        name: use
        for name, use in uses_of(formula, roles).items()
        if name in (*formula.response.uses, roles.time)
    }
    extra = formula.in_file(wanted | {name: asked[name] for name in lagged & asked.keys()})
    uses = {name: use for name, use in extra.items() if header.has(name)} | needed
    uses = {name: replace(use, like=sample.patterns[name]) for name, use in uses.items()}
    if roles.by:
        needed[roles.by] = uses[roles.by] = Use(
            labels=True, like=Column(roles.by, "labels", levels=all_levels)
        )
    spelt, refused = {name: header.resolve(name) for name in uses}, dict[str, InputError]()
    reading = read_table(source, {spelt[name]: use for name, use in uses.items()}, read, refused)
    for name in needed:
        if spelt[name] in refused:
            raise refused[spelt[name]]
    columns = {
        name: replace(reading.table.columns[own], name=name)
        for name, own in spelt.items()
        if own not in refused
    }
    table = replace(reading.table, columns=columns)
    own = in_group(table, sample, all_levels, notes)
    reading.refuse_doubts(own, {spelt[name]: use for name, use in needed.items()})
    notes += [f"Rows to predict: {note}" for note in reading.notes_on(map(spelt.__getitem__, needed), own)]
    table = table.where(own)
    shown = (
        typed_cells(open_source(predict.data, names, read), predict.keep, table.rows) if predict.keep else {}
    )
    shown |= {name: as_arrow(table.columns[name]) for name in predictors if spelt[name] not in shown}
    table = with_columns(table, formula.derived)
    table = after_history(table, formula.derived, history) if history else table
    return NewTable(table, shown, notes)


def in_group(table: Table, sample: Sample, all_levels: list[str], notes: list[str]) -> Array:
    if not sample.roles.by or sample.level is None:
        return np.ones(len(table), bool)
    places = recoded(table.columns[sample.roles.by], all_levels)
    if strangers := int(np.sum(~(places >= 0))):
        notes.append(
            f"No report predicts {counted(strangers, 'row')} whose {sample.roles.by} is empty or was "
            f"never fitted."
        )
    return np.asarray(places == all_levels.index(sample.level))


def typed_cells(source: Source, names: list[str], rows: Array) -> dict[str, Any]:
    """So that a postcode keeps its leading zero."""
    places = {name: source.header.place(name) for name in map(source.header.resolve, names)}
    body = source.read(sorted(places.values()), set(places.values()))
    own = np.searchsorted(body.rows, rows)
    return {
        name: pc.utf8_trim_whitespace(body.columns[place].as_text().take(own))
        for name, place in places.items()
    }


def as_arrow(column: Column) -> Any:
    if column.kind == "labels" or column.values is None:
        return pa.array(column.levels, pa.string()).take(pa.array(column.codes, mask=column.gaps))
    if column.kind == "numbers":
        return pa.array(column.values, from_pandas=True)
    stamps = pa.array((86_400 * column.values).round().astype("M8[s]"))
    return stamps if np.any(column.values % 1 > 0) else stamps.cast(pa.date32())
