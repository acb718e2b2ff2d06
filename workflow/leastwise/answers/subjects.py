"""What a reader can ask about: the model's columns, and its conditions such as I(age >= 65)."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.levels import reading_order
from leastwise.design.factors import Category, Numeric
from leastwise.design.matrix import Design
from leastwise.design.within import is_constant_within
from leastwise.formula.expression import Expression
from leastwise.formula.terms import Term

FLAG_LEVELS = ["0", "1"]
MANY_LEVELS = 20
NAMES_A_BLOCK = re.compile(
    r"(?i)(.*[_. ])?(id|blocks?|blk|subj(ect)?|participant|batch|rep(licate)?|pair|plot|rownames)\d*"
    r"|(?-i:.*[a-z]I[Dd])"
)
NAMES_A_TIME = re.compile(r"(?i)(.*[_. ])?(t|time|date|year|yr|quarter|month|week|day|period|wave)")


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    kind: Literal["number", "flag", "category"]
    # The factors that change with it, and the terms that hold those.
    factors: list[Expression]
    terms: list[Term]
    category: Category | None = None
    is_column: bool = True

    @property
    def columns(self) -> list[str]:
        return [self.name] if self.is_column else list(self.factors[0].uses)

    @property
    def levels(self) -> list[str]:
        return self.category.levels if self.category else []

    @property
    def levels_in_order(self) -> list[str]:
        return [self.levels[place] for place in reading_order(self.levels)]

    @cached_property
    def first_rows(self) -> Array:
        """A row of each level."""
        assert self.category
        rows = np.zeros(len(self.levels), np.intp)
        rows[self.category.codes] = np.arange(len(self.category.codes))
        return rows

    def is_block(self, design: Design) -> bool:
        """Such a column is in the model to be allowed for, and nobody asks about its levels."""
        is_named_so = bool(NAMES_A_BLOCK.fullmatch(self.name)) and self.kind != "flag"
        return (
            is_named_so
            or len(self.levels) > MANY_LEVELS
            or self.name in (*design.roles.clusters, *design.formula.absorbed_uses)
        )

    def is_absorbed(self, design: Design) -> bool:
        """Changing such a column would change a row's absorbed effect too, so it has no effect of its own."""
        if not design.within:
            return False
        values = self.category.codes if self.category else design.table.columns[self.name].values
        absorber = design.within.absorber
        return values is not None and any(
            is_constant_within(values, each) for each in (absorber.first, *absorber.others)
        )

    def interacts_with(self, other: "Subject") -> bool:
        return other is not self and any(term in other.terms for term in self.terms)


def as_flag(values: Array) -> Category | None:
    few = values[:100]
    if (
        np.all((few == 0) | (few == 1))
        and np.all((values == 0) | (values == 1))
        and 0 < values.sum() < len(values)
    ):
        return Category(values.astype(np.int8), FLAG_LEVELS)
    return None


def condition_flag(factor: Expression, values: Numeric, terms: list[Term]) -> Subject:
    category = Category(values.columns[""].astype(np.int8), FLAG_LEVELS)
    return Subject(factor.label, "flag", [factor], terms, category, is_column=False)


def conditions_on_categories(design: Design, subjects: list[Subject]) -> list[Subject]:
    """Those that are no subjects of their own, because they change with a category."""
    names = {each.name for each in subjects}
    return [
        condition_flag(factor, values, [term for term in design.formula.terms if factor in term])
        for factor, values in design.values.items()
        if isinstance(values, Numeric) and factor.is_condition and factor.label not in names
    ]


def subjects_of(design: Design) -> list[Subject]:
    """In the formula's order."""
    categories = {
        next(iter(factor.uses)): values
        for factor, values in design.values.items()
        if isinstance(values, Category) and (factor.column or factor.wraps_column)
    }
    using: dict[str, list[Expression]] = {}
    conditions = {}
    for factor, values in design.values.items():
        # A step has no slope, so it is a subject of its own, and stays put when its column moves.
        is_step = isinstance(values, Category) or factor.is_condition
        if is_step and factor.uses.keys().isdisjoint(categories):
            conditions[factor.label] = values
            using[factor.label] = [factor]
        else:
            for name in factor.uses:
                using.setdefault(name, []).append(factor)
    terms_of: dict[Expression, list[Term]] = {}
    for term in design.formula.terms:
        for factor in term:
            terms_of.setdefault(factor, []).append(term)
    subjects = []
    for name, factors in using.items():
        terms = list(dict.fromkeys(term for factor in factors for term in terms_of.get(factor, [])))
        if not terms:
            continue  # It is only in an offset.
        own = conditions.get(name) or categories.get(name)
        if isinstance(own, Category):
            subjects.append(Subject(name, "category", factors, terms, own, name not in conditions))
        elif isinstance(own, Numeric):
            subjects.append(condition_flag(factors[0], own, terms))
        elif (column := design.table.columns[name]).values is None or column.codes is not None:
            subjects.append(Subject(name, "category", factors, terms, Category(*column.categories())))
        else:
            flag = as_flag(column.values)
            subjects.append(Subject(name, "flag" if flag else "number", factors, terms, flag))
    return subjects
