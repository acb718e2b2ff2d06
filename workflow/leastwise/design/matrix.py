"""The design matrix. It is never held whole: any block of its rows is built on demand."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product
from typing import Any, Self

import numpy as np

from leastwise import limits
from leastwise.arrays import Array, Rows
from leastwise.dataset.names import Header
from leastwise.dataset.table import Table
from leastwise.design.coding import Part, parts_of
from leastwise.design.factors import Category, Numeric, Values, fitted_values, later_values, refuse_undefined
from leastwise.design.roles import Roles
from leastwise.errors import InputError, counted
from leastwise.formula.evaluate import Evaluator
from leastwise.formula.expression import Expression, of_column, with_derived
from leastwise.formula.terms import Formula, Term, parse_formula
from leastwise.parallel import in_order
from leastwise.progress import Progress

BLOCK_ROWS = 8192


@dataclass(frozen=True)
class Design:
    formula: Formula
    roles: Roles
    table: Table
    values: dict[Expression, Values]
    learned: dict[str, dict[str, Any]]
    parts: list[Part]
    response: Array
    # Square roots of the weights, which are first divided by their mean.
    root_weights: Array | None
    mean_weight: float

    @classmethod
    def of(cls, formula: Formula, table: Table, roles: Roles) -> Self:
        evaluator = Evaluator(table)
        response = evaluator.numbers(formula.response)
        refuse_undefined(formula.response, response, table)
        values = {factor: fitted_values(factor, evaluator, roles.reference) for factor in formula.factors}
        parts = parts_of(formula, values)
        check_size(sum(part.width(values) for part in parts), table)
        weights = table.columns[roles.weights].values if roles.weights else None
        mean_weight = 1.0 if weights is None else float(weights.mean())
        root_weights = None if weights is None else np.sqrt(weights / mean_weight)
        return cls(
            formula, roles, table, values, evaluator.learned, parts, response, root_weights, mean_weight
        )

    def parsed(self, text: str, *more: str) -> Formula:
        """Another formula of the same columns, and of `more`."""
        names = dict.fromkeys([*self.table.columns, *self.formula.in_file(self.formula.uses), *more])
        return parse_formula(text, Header(self.table.file, list(names)))

    def column_factor(self, name: str) -> Expression:
        derived = self.formula.derived
        return with_derived(derived[name]) if name in derived else of_column(name)

    def on(self, table: Table) -> Self:
        """The same columns for rows that were not fitted, and have no response."""
        evaluator = Evaluator(table, self.learned)
        values = {factor: later_values(factor, evaluator, fitted) for factor, fitted in self.values.items()}
        return replace(self, table=table, values=values, response=np.zeros(len(table)), root_weights=None)

    def take(self, rows: Rows) -> Self:
        """Some of the rows, in the same columns: no mean, knot or reference level is worked out again."""
        values = {factor: each.take(rows) for factor, each in self.values.items()}
        design = replace(self, table=self.table.take(rows), values=values, response=self.response[rows])
        if self.root_weights is None:
            return design
        mean = float(np.mean(self.root_weights[rows] ** 2))
        return replace(
            design, root_weights=self.root_weights[rows] / np.sqrt(mean), mean_weight=self.mean_weight * mean
        )

    def __len__(self) -> int:
        return len(self.response)

    @cached_property
    def names(self) -> list[str]:
        return [name for part in self.parts for name in part.names(self.values)]

    @cached_property
    def widths(self) -> list[int]:
        return [part.width(self.values) for part in self.parts]

    @cached_property
    def column_terms(self) -> list[Term]:
        return [part.term for part, width in zip(self.parts, self.widths, strict=True) for _ in range(width)]

    @property
    def constant_columns(self) -> int:
        """So many of the first columns add up to one in every row."""
        return self.widths[0] if self.parts[0].sums_to_one(self.values) else 0

    @cached_property
    def clusters(self) -> Array | None:
        return self.table.columns[self.roles.cluster].categories()[0] if self.roles.cluster else None

    @property
    def times(self) -> Array | None:
        """The rows are already in this order."""
        return self.table.columns[self.roles.time].order if self.roles.time else None

    def weighted(self, values: Array, rows: Rows = slice(None)) -> Array:
        """Multiply the rows by the roots of their weights, in place."""
        if self.root_weights is not None:
            np.multiply(values.T, self.root_weights[rows], out=values.T)
        return values

    def block(self, rows: Rows, spare: int = 0) -> Array:
        """These rows, with `spare` more columns for the caller to fill. Each column is contiguous."""
        columns = np.empty((sum(self.widths) + spare, len(self.response[rows])))
        start = 0
        for part, width in zip(self.parts, self.widths, strict=True):
            if width:
                self.fill(columns[start : start + width], part, rows)
            start += width
        return columns.T

    def fill(self, columns: Array, part: Part, rows: Rows) -> None:
        if len(part.factors) == len(columns) == 1 and isinstance(
            only := self.values[part.factors[0][0]], Numeric
        ):
            columns[0] = next(iter(only.columns.values()))[rows]
            return
        count = columns.shape[1]
        place, present, stride = np.zeros(count, np.intp), np.ones(count), 1
        numeric: list[list[tuple[int, Array]]] = []
        for (factor, reduced), size in zip(part.factors, part.sizes(self.values), strict=True):
            values = self.values[factor]
            if isinstance(values, Category):
                codes = values.codes[rows]
                if reduced:
                    present *= codes != values.reference
                    codes = codes - (codes >= values.reference)
                place += stride * np.maximum(codes, 0).astype(np.intp)
            else:
                numeric.append(
                    [(stride * key, column[rows]) for key, column in enumerate(values.columns.values())]
                )
            stride *= size
        columns[:] = 0
        for choice in product(*numeric):
            products = np.prod([present, *(column for _, column in choice)], axis=0)
            columns[place + sum(offset for offset, _ in choice), np.arange(count)] = products

    def sweep[Result](self, work: Callable[[slice], Result], label: str) -> Iterator[Result]:
        """Apply `work` to each block of rows, in order."""
        starts = range(0, len(self), BLOCK_ROWS)
        blocks = (slice(start, min(start + BLOCK_ROWS, len(self))) for start in starts)
        with Progress(label) as progress:
            for done, result in enumerate(in_order(work, blocks)):
                progress.show(f"{done / len(starts):.0%}")
                yield result

    def total(self, work: Callable[[slice], tuple[Array, ...]], label: str) -> tuple[Array, ...]:
        """Add up what `work` gives for each block."""
        return reduce(lambda sums, more: tuple(map(np.add, sums, more)), self.sweep(work, label))


def check_size(columns: int, table: Table) -> None:
    if columns > limits.COEFFICIENTS:
        raise InputError(
            f"The model has {columns:,} coefficients, and the limit is {limits.COEFFICIENTS:,}.",
            "Use fewer levels or fewer interactions.",
        )
    if columns > len(table):
        raise InputError(
            f"The model has {columns:,} coefficients, but {table.file} has only "
            f"{counted(len(table), 'usable row')}.",
            "Add rows, or use fewer terms.",
        )
    if not columns:
        raise InputError("The formula has no term left to fit.", "Add a predictor.")
    working = 25 * len(table) + 40 * columns**2 + 10 * columns * min(len(table), BLOCK_ROWS)
    limits.require_memory(8 * working, "Fitting this model")
