"""The model along one variable, with the others held at typical values."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leastwise.answers.subjects import subjects_of
from leastwise.arrays import Array
from leastwise.dataset.table import Column, Table
from leastwise.design.factors import Category
from leastwise.estimate.fit import Fit
from leastwise.formula.terms import Term, columns_of


@dataclass(frozen=True)
class Profiles:
    fit: Fit

    @cached_property
    def variables(self) -> dict[str, Column]:
        design = self.fit.design
        return {name: design.table.columns[name] for name in design.formula.predictor_uses}

    @cached_property
    def terms(self) -> dict[str, list[Term]]:
        """The terms that each variable is in."""
        terms: dict[str, list[Term]] = {name: [] for name in self.variables}
        for term in self.fit.design.formula.terms:
            for name in columns_of(term):
                terms[name].append(term)
        return terms

    @cached_property
    def categories(self) -> dict[str, Category]:
        """The columns that are categories or flags."""
        return {
            each.name: each.category
            for each in subjects_of(self.fit.design)
            if each.category and each.is_column
        }

    @cached_property
    def typical(self) -> dict[str, Column]:
        """One row: the commonest level, or the mean."""
        typical = {}
        for name, column in self.variables.items():
            if column.codes is not None:
                commonest = np.bincount(column.codes).argmax()
                typical[name] = column.take(np.argmax(column.codes == commonest, keepdims=True))
            elif column.values is not None and any(
                isinstance(self.fit.design.values[factor], Category)
                for term in self.terms[name]
                for factor in term
                if name in factor.uses
            ):
                typical[name] = column.take(np.argsort(column.values)[[len(column.values) // 2]])
            elif column.values is not None:
                typical[name] = replace(column, values=np.array([column.extent.mean]))
        return typical

    def at_values(self, name: str, values: Array) -> Column:
        return replace(self.variables[name], values=values)

    def at_levels(self, name: str, codes: Array) -> Column:
        """By taking a real row of each level."""
        own = self.categories[name].codes
        first = {int(code): int(np.argmax(own == code)) for code in np.unique(codes)}
        return self.variables[name].take(np.array([first[code] for code in codes.tolist()]))

    def line(self, varied: dict[str, Column], bounded: int = 0) -> tuple[Array, Array]:
        """The sum with these columns and the rest typical, and its margin in the first `bounded` rows."""
        first = np.zeros(len(next(iter(varied.values())).gaps), np.intp)
        columns = {name: varied.get(name) or column.take(first) for name, column in self.typical.items()}
        new = self.fit.design.on(Table("", first, columns), is_average=True)
        with np.errstate(invalid="ignore"):
            sums = [self.fit.sums_of(new, slice(start, start + 2000)) for start in range(0, len(first), 2000)]
            return np.concatenate(sums), np.multiply(*self.fit.errors_of(new, slice(bounded)))

    def partners(self, name: str) -> list[str]:
        """The other variables that share a term with this one."""
        return sorted({other for term in self.terms[name] for other in columns_of(term)} - {name})
