"""The rows that a term would single out, which a private report cannot fit."""

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.table import Table
from leastwise.design.factors import Category, Values, fitted_values
from leastwise.formula.evaluate import Evaluator
from leastwise.formula.terms import Formula, columns_of
from leastwise.results.summary import FEWEST_PRIVATE


def as_codes(values: Values) -> Array | None:
    """Numbers count too if they are two, or nearly all the same."""
    if isinstance(values, Category):
        return values.codes
    column = next(iter(values.columns.values()))
    differs: Array = column != np.quantile(column, 0.5, method="lower")
    return differs if differs.sum() < FEWEST_PRIVATE or np.ptp(column[differs]) == 0 else None


def in_small_cells(table: Table, formula: Formula) -> dict[str, Array]:
    """By the columns that make the cells, wherever there are such rows."""
    if len(table) < FEWEST_PRIVATE:
        return {"the predictors": np.ones(len(table), bool)}
    evaluator, found = Evaluator(table), {}
    codes = {factor: as_codes(fitted_values(factor, evaluator, {})) for factor in formula.factors}
    for term in formula.terms:
        cells = np.zeros(len(table), np.int64)
        for own in (each for each in map(codes.get, term) if each is not None):
            cells = np.unique(cells * (int(own.max()) + 1) + own, return_inverse=True)[1]
        if (small := np.bincount(cells)[cells] < FEWEST_PRIVATE).any():
            found[" × ".join(sorted(columns_of(term)))] = small
    return found
