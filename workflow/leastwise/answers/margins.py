"""The design's columns, averaged over the rows, with one predictor changed.

Times the coefficients, such an average is a mean prediction. So it is also that prediction's gradient.
Only the terms that hold the predictor are worked out, and no row of the design is built.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from leastwise.answers.subjects import Subject
from leastwise.arrays import Array
from leastwise.dataset.table import Column, Table
from leastwise.design.coding import Part
from leastwise.design.factors import Category, Numeric, Values, later_values
from leastwise.design.matrix import Design
from leastwise.formula.evaluate import Evaluator
from leastwise.formula.expression import Expression

# The factors that change. Values of one row stand for the same value in every row.
type Changed = dict[Expression, Values]


@dataclass(frozen=True, eq=False)
class Groups:
    """Each row's group. Without codes, all rows are one."""

    codes: Array | None = None
    count: int = 1


EVERYTHING = Groups()


@dataclass(frozen=True)
class Margins:
    design: Design
    known: dict[tuple[tuple[Expression, ...], Groups], Array] = field(default_factory=dict)

    @cached_property
    def places(self) -> dict[Expression, list[tuple[Part, slice]]]:
        places: dict[Expression, list[tuple[Part, slice]]] = {}
        for part, span in zip(self.design.parts, self.design.spans, strict=True):
            for factor, _ in part.factors:
                places.setdefault(factor, []).append((part, span))
        return places

    @cached_property
    def as_observed(self) -> Array:
        return np.hstack([self.of_part(part, {}, EVERYTHING) for part in self.design.parts])

    def touched(self, factors: Collection[Expression]) -> list[tuple[Part, slice]]:
        """The parts that hold any of these factors, each once."""
        found = {span.start: (part, span) for each in factors for part, span in self.places.get(each, [])}
        return list(found.values())

    def averaged(
        self, changed: Changed, groups: Groups = EVERYTHING, holding: Collection[Expression] = ()
    ) -> Array:
        """A row for each group, with zeros for the terms without a changed factor, or one of `holding`."""
        means = np.zeros((groups.count, len(self.design.names)))
        for part, place in self.touched(holding or changed):
            means[:, place] = self.of_part(part, changed, groups)
        return means

    def of_part(self, part: Part, changed: Changed, groups: Groups) -> Array:
        values = {factor: changed.get(factor) or self.design.values[factor] for factor, _ in part.factors}
        varying = tuple(factor for factor, each in values.items() if length(each) > 1)
        is_as_observed = changed.keys().isdisjoint(varying)
        if not is_as_observed or (means := self.known.get((varying, groups))) is None:
            means = product_means([values[factor] for factor in varying], groups)
        if is_as_observed:
            self.known[varying, groups] = means
        for axis, (factor, reduced) in enumerate(part.factors, 1):
            own = values[factor]
            if factor not in varying:
                means = np.moveaxis(np.multiply.outer(means, only_row(own)), -1, axis)
            if reduced and isinstance(own, Category):
                means = np.delete(means, own.reference, axis)
        return means.reshape(groups.count, -1, order="F")

    def with_column(self, subject: Subject, column: Column, count: int) -> Changed:
        """`column` has `count` rows: one, or as many as the table."""
        table, changed = self.design.table, {}
        for factor in subject.factors:
            own = Table(table.file, table.rows[:count], {subject.name: column})
            if len(factor.uses) > 1:
                whole = column if count > 1 else column.take(np.zeros(len(table), np.intp))
                own = replace(table, columns=table.columns | {subject.name: whole})
            changed[factor] = later_values(
                factor, Evaluator(own, self.design.learned), self.design.values[factor]
            )
        return changed

    def at_values(self, subject: Subject, values: Array) -> Changed:
        return self.with_column(
            subject, replace(self.design.table.columns[subject.name], values=values), len(values)
        )

    def at_level(self, subject: Subject, code: int) -> Changed:
        row = subject.first_rows[[code]]
        if subject.is_column and any(len(factor.uses) > 1 for factor in subject.factors):
            return self.with_column(subject, self.design.table.columns[subject.name].take(row), 1)
        if not subject.is_column and subject.kind == "flag":  # It may be 0 or 1 in every row.
            return {subject.factors[0]: Numeric({"": np.array([float(code)])})}
        return {factor: self.design.values[factor].take(row) for factor in subject.factors}

    def at_both(self, one: Subject, code: int, other: Subject, other_code: int) -> Changed:
        changed = self.at_level(one, code) | self.at_level(other, other_code)
        if one.is_column and other.is_column:
            table = self.design.table
            rows = {
                each.name: np.full(len(table), each.first_rows[at])
                for each, at in ((one, code), (other, other_code))
            }
            for factor in (factor for factor in one.factors if factor in other.factors):
                both = replace(
                    table,
                    columns=table.columns | {name: table.columns[name].take(rows[name]) for name in rows},
                )
                changed[factor] = later_values(
                    factor, Evaluator(both, self.design.learned), self.design.values[factor]
                )
        return changed

    def mean_at(self, changed: Changed) -> Array:
        """The whole average row."""
        return np.ravel(self.as_observed + self.difference(changed, {}))

    def difference(self, after: Changed, before: Changed, groups: Groups = EVERYTHING) -> Array:
        return np.asarray(self.averaged(after, groups) - self.averaged(before, groups, holding=after))

    def derivatives(self, subject: Subject, *, is_relative: bool = False) -> Changed:
        """Of each factor, by the number or by its logarithm."""
        values = self.numbers(subject)
        curved = replace(subject, factors=[factor for factor in subject.factors if not factor.column])
        slopes: Changed = {factor: Numeric({"": np.ones(1)}) for factor in subject.factors if factor.column}
        if curved.factors:
            extent = self.design.table.columns[subject.name].extent
            step = 1e-5 * np.minimum(extent.spread or 1, values if extent.low > 0 else np.inf)
            high = self.at_values(curved, values + step)
            low = self.at_values(curved, values - step)
            per = (values if is_relative else 1) / ((values + step) - (values - step))
            for factor in curved.factors:
                above, below = high[factor], low[factor]
                assert isinstance(above, Numeric)
                assert isinstance(below, Numeric)
                slopes[factor] = Numeric(
                    {key: (above.columns[key] - below.columns[key]) * per for key in above.columns}
                )
        return slopes

    def slope(self, derivatives: Changed, groups: Groups = EVERYTHING) -> Array:
        """By the product rule, where a term has several factors that change."""
        return np.asarray(sum(self.averaged({factor: each}, groups) for factor, each in derivatives.items()))

    def numbers(self, subject: Subject) -> Array:
        values = self.design.table.columns[subject.name].values
        assert values is not None
        return values


def length(values: Values) -> int:
    return len(values.codes if isinstance(values, Category) else next(iter(values.columns.values())))


def only_row(values: Values) -> Array:
    if isinstance(values, Category):
        return np.asarray(np.arange(len(values.levels)) == values.codes[0], float)
    return np.array([column[0] for column in values.columns.values()])


def product_means(factors: list[Values], groups: Groups) -> Array:
    """The mean of each product of their columns. The first axis is the group's, and each factor has one."""
    if not factors:
        return np.ones(groups.count)
    categories = [each for each in factors if isinstance(each, Category)]
    cell, cells = groups.codes, groups.count
    for each in categories:
        cell = each.codes if cell is None else cell.astype(np.intp) * len(each.levels) + each.codes
        cells *= len(each.levels)
    widths = (len(each.levels if isinstance(each, Category) else each.columns) for each in factors)
    means = np.zeros([groups.count, *widths])
    choices: Any = (
        [(slice(None), None)] if isinstance(each, Category) else enumerate(each.columns.values())
        for each in factors
    )
    sizes = length(factors[0]) if groups.codes is None else np.bincount(groups.codes, minlength=groups.count)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        for choice in product(*choices):
            numbers = [column for _, column in choice if column is not None]
            weights: Any = np.prod(numbers, axis=0) if len(numbers) > 1 else next(iter(numbers), None)
            sums = np.atleast_1d(np.sum(weights)) if cell is None else np.bincount(cell, weights, cells)
            shaped = sums.reshape(groups.count, *(len(each.levels) for each in categories))
            means[(slice(None), *(place for place, _ in choice))] = (shaped.T / sizes).T
    return means
