"""The columns that a fit uses, each in a line."""

import re

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.levels import reading_order
from leastwise.dataset.table import Column
from leastwise.design.matrix import Design
from leastwise.results.summary import CategoryColumn, NumberColumn

MOST_LEVELS = 12
NAMES_YEAR = re.compile(r"(?i)year|\byr|yr\b|年|jahr|ann[eéo]|año|cohort|season")


def are_years(name: str, values: Array, low: float, high: float) -> bool:
    if NAMES_YEAR.search(name):
        return 1000 <= low <= high <= 2200
    return 1850 <= low <= high <= 2100 and bool(np.all(values == values.round()))


def summary_of(column: Column, *, is_told: bool) -> NumberColumn | CategoryColumn:
    name, values = column.name, column.values
    if column.codes is not None or values is None:
        codes, levels = column.categories()
        counts = np.bincount(codes)
        # A cluster's values are often identifiers, and the model does not need them shown.
        shown = np.argsort(-counts, kind="stable")[:5].tolist() if is_told else []
        shown = reading_order(levels) if shown and len(levels) <= MOST_LEVELS else shown
        return CategoryColumn(name, len(levels), {levels[place]: int(counts[place]) for place in shown})
    extent, count = column.extent, len(values)
    low, high = extent.low, extent.high
    spread = extent.spread * np.sqrt(count / (count - 1)) if count > 1 else None
    kind = "years" if column.kind == "numbers" and are_years(name, values, low, high) else column.kind
    return NumberColumn(name, kind, extent.mean, spread, low, high)


def column_summaries(design: Design) -> list[NumberColumn | CategoryColumn]:
    told = {*design.formula.response.uses, *design.formula.predictor_uses}
    return [summary_of(each, is_told=each.name in told) for each in design.table.columns.values()]
