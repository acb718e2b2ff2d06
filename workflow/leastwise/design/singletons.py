"""What the rows must be like for effects to be absorbed."""

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.levels import PLAIN_NUMBER
from leastwise.dataset.table import Table
from leastwise.errors import InputError, quoted
from leastwise.formula.absorbed import no_instruments
from leastwise.formula.terms import Formula, columns_of


def without_singletons(table: Table, formula: Formula, kept: Array) -> Array:
    """A row alone in its level tells nothing. Leaving it out can leave another one alone."""
    rows, settled = np.flatnonzero(kept), 0
    every = [table.columns[name].categories()[0] for name in formula.absorbed_uses]
    while settled < len(every):
        codes = (own := every.pop(0))[rows]
        is_alone = np.bincount(codes)[codes] == 1
        rows, settled = (rows[~is_alone], 1) if is_alone.any() else (rows, settled + 1)
        every.append(own)
    left = np.zeros(len(table), bool)
    left[rows] = True
    return left


def refuse_instruments(table: Table, formula: Formula) -> None:
    """R's ivreg puts instruments after the bar, with the other predictors again."""
    for name in formula.absorbed_uses:
        column = table.columns[name]
        terms = [term for term in formula.terms if name in columns_of(term)]
        if column.kind == "numbers" and len(formula.absorbed) > 1 and [len(term) for term in terms] == [1]:
            raise no_instruments()
        levels = column.levels
        has_fractions = any("." in each and PLAIN_NUMBER.fullmatch(each) for each in levels[:20])
        if has_fractions and len(levels) > len(table) / 2:
            raise InputError(
                f"{quoted(name)} holds measurements, and after | come columns that mark groups.",
                "Move it before the |. If it is an instrument, those are not supported.",
            )
