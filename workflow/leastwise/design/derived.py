"""The columns that a formula makes out of the file's own."""

from dataclasses import replace

import numpy as np

from leastwise.dataset.table import Column, Table
from leastwise.design.lags import Timeline, placed
from leastwise.formula.evaluate import Evaluator
from leastwise.formula.expression import Expression


def with_columns(table: Table, derived: dict[str, Expression], timeline: Timeline | None = None) -> Table:
    """With a timeline those that have lags, and without one the others."""
    evaluator = Evaluator(table, earlier=timeline.earlier if timeline else None)
    columns = dict(table.columns)
    for name, expression in derived.items():
        if expression.has_lags == bool(timeline) and expression.uses.keys() <= table.columns.keys():
            value = evaluator.value(expression)
            columns[name] = (
                replace(value, name=name)
                if isinstance(value, Column)
                else Column(name, "numbers", evaluator.numbers_of(value))
            )
    return replace(table, columns=columns)


def after_history(new: Table, derived: dict[str, Expression], history: Timeline) -> Table:
    """Lags of rows to predict reach back into the fitted file. Where both have a time, the new row counts."""
    old, count = history.table, len(new)
    columns = {
        name: (new.columns.get(name) or column.take_or_gap(np.full(count, -1))).joined(column)
        for name, column in old.columns.items()
    }
    both = Table(new.file, np.r_[new.rows, old.rows], columns)
    lagged = {name for each in derived.values() if each.has_lags for name in each.uses}
    rows = [np.arange(count), count + history.rows][:: 1 if lagged <= new.columns.keys() else -1]
    made = with_columns(both, derived, placed(both, history.time, history.unit, np.concatenate(rows)))
    own = made.only(made.columns.keys() - columns.keys()).take(slice(count))
    return replace(new, columns=new.columns | own.columns)
