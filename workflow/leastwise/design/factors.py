"""The values of a formula's factors on some rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leastwise import limits
from leastwise.arrays import Array, Rows
from leastwise.dataset.levels import required_level
from leastwise.dataset.table import Column, Table
from leastwise.errors import InputError, quoted, rows_named
from leastwise.formula.evaluate import Evaluator, recoded
from leastwise.formula.expression import Expression

# A text column with more levels than this share of the rows names the rows, and does not group them.
IDENTIFIER_SHARE = 0.8


@dataclass(frozen=True)
class Numeric:
    """One column under the key "", or the columns of a basis."""

    columns: dict[str, Array]

    def take(self, rows: Rows) -> "Numeric":
        return Numeric({key: column[rows] for key, column in self.columns.items()})


@dataclass(frozen=True)
class Category:
    codes: Array
    levels: list[str]
    reference: int = 0

    def take(self, rows: Rows) -> "Category":
        return Category(self.codes[rows], self.levels, self.reference)


type Values = Numeric | Category


def fitted_values(factor: Expression, evaluator: Evaluator, reference: dict[str, str]) -> Values:
    value = evaluator.value(factor)
    if isinstance(value, Column) and (value.kind == "labels" or value.name in reference):
        codes, levels = value.categories()
        if codes.min() < 0:
            refuse_undefined(factor, np.where(codes < 0, np.nan, 1), evaluator.table)
        check_levels(factor, levels, evaluator.table)
        chosen = reference.get(value.name)
        return Category(codes, levels, 0 if chosen is None else required_level(chosen, levels, value.name))
    values = as_numeric(value, evaluator)
    for column in values.columns.values():
        refuse_undefined(factor, column, evaluator.table)
    return values


def later_values(factor: Expression, evaluator: Evaluator, fitted: Values) -> Values:
    """The factor on rows that were not fitted. A level that the fit never saw gets the code -1."""
    value = evaluator.value(factor)
    if isinstance(fitted, Numeric):
        return as_numeric(value, evaluator)
    assert isinstance(value, Column)
    codes = np.nan_to_num(recoded(value, fitted.levels), nan=-1).astype(np.int32)
    return Category(codes, fitted.levels, fitted.reference)


def as_numeric(value: Any, evaluator: Evaluator) -> Numeric:
    return Numeric(value if isinstance(value, dict) else {"": evaluator.numbers_of(value)})


def check_levels(factor: Expression, levels: list[str], table: Table) -> None:
    count = (
        f"{quoted(factor.label)} has {len(levels):,} different values in {len(table):,} rows of {table.file}"
    )
    if len(levels) > max(2, IDENTIFIER_SHARE * len(table)):
        raise InputError(
            f"{count}, so it names the rows and cannot be a category.",
            f"Leave it out; after a dot, write `. - {factor.source}`.",
        )
    if len(levels) > limits.LEVELS:
        raise InputError(
            f"{count}, and the limit for a category is {limits.LEVELS:,}.",
            "Group its values, or make it the `cluster`.",
        )


def refuse_undefined(factor: Expression, values: Array, table: Table) -> None:
    largest = max(values.max(), -values.min())
    if not np.isfinite(largest):
        rows = np.sort(table.rows[~np.isfinite(values)])
        first = int(np.argmax(table.rows == rows[0]))
        cells = [
            f"{name} is {column.values[first]:g}"
            for name in factor.uses
            if (column := table.columns[name]).values is not None
        ]
        raise InputError(
            f"{quoted(factor.label)} has no finite value in {rows_named(rows)} of {table.file}; "
            f"in the first, {' and '.join(cells)}.",
            "Leave those rows out with `where`, as in `x > 0`, or choose another function, such as log1p.",
        )
    if largest and not 1 / limits.MAGNITUDE < largest < limits.MAGNITUDE:
        raise InputError(
            f"The largest value of {quoted(factor.label)} is {largest:.1e}, outside the limits of "
            "1e-60 to 1e60.",
            "Change its units.",
        )
