"""The design matrix. It is never held whole: any block of its rows is built on demand."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import accumulate
from typing import Any, Self

import numpy as np

from leastwise import limits
from leastwise.arrays import Array, Rows
from leastwise.dataset.names import Header
from leastwise.dataset.table import Table
from leastwise.design.coding import Part, parts_of
from leastwise.design.factors import Category, Numeric, Values, fitted_values, later_values
from leastwise.design.family import Family
from leastwise.design.response import Outcomes, response_of
from leastwise.design.roles import Roles
from leastwise.design.within import FLAT, Within
from leastwise.errors import InputError, counted
from leastwise.formula.evaluate import Evaluator
from leastwise.formula.expression import Expression, of_column, with_derived
from leastwise.formula.terms import Formula, Term, parse_formula
from leastwise.parallel import in_order
from leastwise.progress import Progress

BLOCK_ROWS, NARROW = 8192, 50
# Up to here, comparing every row with each level is quicker than scattering ones.
FEW_LEVELS = 12


@dataclass(frozen=True)
class Design:
    formula: Formula
    roles: Roles
    table: Table
    values: dict[Expression, Values]
    learned: dict[str, dict[str, Any]]
    parts: list[Part]
    response: Array
    outcomes: Outcomes | None
    # Square roots of the weights, which are first divided by their mean.
    root_weights: Array | None
    mean_weight: float
    # For rows that were not fitted: the design of those that were, and their codes among its absorbed levels.
    origin: "Design | None" = field(default=None, kw_only=True)
    absorbed_places: list[Array] = field(default_factory=list, kw_only=True)

    @classmethod
    def of(cls, formula: Formula, table: Table, roles: Roles) -> Self:
        evaluator = Evaluator(table)
        response, outcomes = response_of(formula, evaluator, roles)
        values = {factor: fitted_values(factor, evaluator, roles.reference) for factor in formula.factors}
        parts = parts_of(formula, values)
        check_size(sum(part.width(values) for part in parts), table)
        weights = table.columns[roles.weights].values if roles.weights else None
        mean_weight = 1.0 if weights is None else float(weights.mean())
        root_weights = None if weights is None else np.sqrt(weights / mean_weight)
        return cls(
            formula,
            roles,
            table,
            values,
            evaluator.learned,
            parts,
            response,
            outcomes,
            root_weights,
            mean_weight,
        )

    def parsed(self, text: str, *more: str) -> Formula:
        """Another formula of the same columns, and of `more`."""
        names = dict.fromkeys([*self.table.columns, *self.formula.in_file(self.formula.uses), *more])
        return parse_formula(text, Header(self.table.file, list(names)))

    def column_factor(self, name: str) -> Expression:
        derived = self.formula.derived
        return with_derived(derived[name]) if name in derived else of_column(name)

    def on(self, table: Table, *, is_average: bool = False) -> Self:
        """The same columns for rows that were not fitted, in their own absorbed levels or average ones."""
        evaluator = Evaluator(table, self.learned)
        values = {factor: later_values(factor, evaluator, fitted) for factor, fitted in self.values.items()}
        places = self.within.places_in(table) if self.within and not is_average else []
        return replace(
            self,
            table=table,
            values=values,
            response=np.zeros(len(table)),
            root_weights=None,
            origin=self,
            absorbed_places=places,
        )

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
        return self.widths[0] if self.parts[0].sums_to_one(self.values) and not self.formula.absorbed else 0

    @property
    def clusters(self) -> Array | None:
        return self.cluster_sets[0] if self.cluster_sets else None

    @cached_property
    def cluster_sets(self) -> list[Array]:
        return [self.table.columns[name].categories()[0] for name in self.roles.clusters]

    @cached_property
    def within(self) -> Within | None:
        if not self.formula.absorbed or self.origin:
            return self.origin.within if self.origin else None
        limits.require_memory(8 * len(self) * (sum(self.widths) + 12), "Absorbing the effects")
        columns = self.raw_block(slice(None), spare=1).T
        columns[-1] = self.response
        weights = None if self.root_weights is None else self.root_weights**2
        return Within.of(columns, self.table, list(self.formula.absorbed_uses), weights)

    @property
    def family(self) -> Family:
        return self.roles.family

    @property
    def outcome_words(self) -> Outcomes | None:
        """As readers are told them: a condition is false or true."""
        return ("false", "true") if self.outcomes and self.formula.response.is_condition else self.outcomes

    @property
    def is_binned(self) -> bool:
        """Whether plots show means of rows. One row's yes or no would show nothing."""
        return self.roles.is_private or not self.family.is_linear

    @property
    def weights(self) -> Array:
        """They average one."""
        return np.broadcast_to(1.0, len(self)) if self.root_weights is None else self.root_weights**2

    @property
    def offset(self) -> Array:
        values = (self.values[each] for each in self.formula.offsets)
        return np.broadcast_to(
            sum(each.columns[""] for each in values if isinstance(each, Numeric)), len(self)
        )

    @property
    def as_given(self) -> "Design":
        return self

    @property
    def target(self) -> Array:
        """What the columns are fitted to."""
        return self.within.columns[-1] if self.within else self.response

    def baseline(self, rows: Rows) -> Array:
        """What is added to the columns' own share, in the prediction of rows that were not fitted."""
        if self.within:
            return self.within.explained([each[rows] for each in self.absorbed_places])[:, -1]
        return np.asarray(self.offset[rows])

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
        if not (within := self.within):
            return self.raw_block(rows, spare)
        width = sum(self.widths)
        if self.origin:
            block = self.raw_block(rows, spare)
            own = block[:, :width] - within.explained([each[rows] for each in self.absorbed_places])[:, :-1]
            block[:, :width] = np.where(np.abs(own) <= FLAT * within.spreads[:-1], 0, own)
            return block
        columns = np.empty((width + spare, len(self.response[rows])))
        columns[:width] = within.columns[:-1, rows]
        return columns.T

    def raw_block(self, rows: Rows, spare: int = 0) -> Array:
        columns = np.empty((sum(self.widths) + spare, len(self.response[rows])))
        for part, span in zip(self.parts, self.spans, strict=True):
            if span.stop > span.start:
                self.fill(columns[span], part, rows)
        return columns.T

    def fill(self, columns: Array, part: Part, rows: Rows) -> None:
        values = {factor: self.values[factor].take(rows) for factor, _ in part.factors}
        if part.is_dense(values):
            for place, products in part.entries(values):
                columns[place] = products
            return
        if (
            len(part.factors) == 1
            and len(columns) <= FEW_LEVELS
            and isinstance(own := values[part.factors[0][0]], Category)
        ):
            levels = [
                code for code in range(len(own.levels)) if code != own.reference or not part.factors[0][1]
            ]
            np.equal(own.codes, np.array(levels, np.int32)[:, None], out=columns)
            return
        columns[:] = 0
        for places, products in part.entries(values):
            columns[places, np.arange(columns.shape[1])] = products

    @cached_property
    def spans(self) -> list[slice]:
        """Each part's columns."""
        return [
            slice(end - width, end) for end, width in zip(accumulate(self.widths), self.widths, strict=True)
        ]

    def times_coefficients(self, coefficients: Array) -> Array:
        """For all the rows, without building them."""
        sums = np.zeros(len(self))
        for part, span in zip(self.parts, self.spans, strict=True):
            sums += part.times(coefficients[span], self.values)
        return sums

    def sweep[Result](self, work: Callable[[slice], Result], label: str) -> Iterator[Result]:
        """Apply `work` to each block of rows, in order."""
        # Threads take turns at Python between calls, so a narrow design goes in longer blocks.
        size = BLOCK_ROWS * (4 if len(self.names) <= NARROW else 1)
        starts = range(0, len(self), size)
        blocks = (slice(start, min(start + size, len(self))) for start in starts)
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
