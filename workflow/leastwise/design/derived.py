"""The columns that a formula makes out of the file's own."""

from dataclasses import replace

from leastwise.dataset.table import Column, Table
from leastwise.formula.evaluate import Evaluator
from leastwise.formula.expression import Expression


def with_columns(table: Table, derived: dict[str, Expression]) -> Table:
    evaluator, columns = Evaluator(table), dict(table.columns)
    for name, expression in derived.items():
        value = evaluator.value(expression)
        columns[name] = (
            replace(value, name=name)
            if isinstance(value, Column)
            else Column(name, "numbers", evaluator.numbers_of(value))
        )
    return replace(table, columns=columns)
