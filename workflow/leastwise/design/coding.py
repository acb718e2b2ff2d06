"""Which columns each term has. formulaic decides where a category loses its reference level."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula as Expanded

from leastwise.arrays import Array
from leastwise.design.factors import Category, Numeric, Values
from leastwise.formula.expression import Expression
from leastwise.formula.terms import INTERCEPT, Formula, Term


@dataclass(frozen=True)
class Part:
    """A run of columns: every product of its factors' columns, with the first factor varying fastest."""

    term: Term
    # Each factor, and whether it is a category less its reference level.
    factors: tuple[tuple[Expression, bool], ...]

    def sizes(self, values: dict[Expression, Values]) -> list[int]:
        return [
            len(each.columns) if isinstance(each := values[factor], Numeric) else len(each.levels) - reduced
            for factor, reduced in self.factors
        ]

    def width(self, values: dict[Expression, Values]) -> int:
        return math.prod(self.sizes(values))

    def names(self, values: dict[Expression, Values]) -> list[str]:
        each = [factor_names(factor.label, values[factor], reduced) for factor, reduced in self.factors]
        return [":".join(reversed(names)) or INTERCEPT for names in product(*reversed(each))]

    def is_dense(self, values: dict[Expression, Values]) -> bool:
        return all(isinstance(values[factor], Numeric) for factor, _ in self.factors)

    def entries(self, values: dict[Expression, Values]) -> Iterator[tuple[Any, Any]]:
        """For each product of its numeric columns: the column that it goes to in each row, and its value."""
        place: Any = 0
        stride, fixed, numeric = 1, list[Array](), list[list[tuple[int, Array]]]()
        for (factor, reduced), size in zip(self.factors, self.sizes(values), strict=True):
            if isinstance(own := values[factor], Category):
                codes = own.codes
                if reduced:
                    fixed.append(codes != own.reference)
                    codes = codes - (codes >= own.reference)
                place = place + stride * np.maximum(codes, 0).astype(np.intp)
            else:
                numeric.append([(stride * key, column) for key, column in enumerate(own.columns.values())])
            stride *= size
        for choice in product(*numeric) if stride else ():
            columns = [*fixed, *(column for _, column in choice)]
            yield (
                place + sum(offset for offset, _ in choice),
                reduce(np.multiply, columns) if columns else 1.0,
            )

    def times(self, coefficients: Array, values: dict[Expression, Values]) -> Any:
        return sum(coefficients[places] * products for places, products in self.entries(values))

    def sums_to_one(self, values: dict[Expression, Values]) -> bool:
        """True of the intercept, and of categories that keep every level."""
        return all(isinstance(values[factor], Category) and not reduced for factor, reduced in self.factors)


def factor_names(label: str, values: Values, reduced: bool) -> list[str]:
    if isinstance(values, Numeric):
        return [f"{label}[{key}]" if key else label for key in values.columns]
    kept = [level for place, level in enumerate(values.levels) if not reduced or place != values.reference]
    return [f"{label}[{'T.' * reduced}{level}]" for level in kept]


def parts_of(formula: Formula, values: dict[Expression, Values]) -> list[Part]:
    """The parts in order, but with the one that makes up the constant first."""
    terms: list[Term] = [(), *formula.terms] if formula.intercept or formula.absorbed else formula.terms

    def numbers_in(term: Term) -> frozenset[Expression]:
        return frozenset(factor for factor in term if isinstance(values[factor], Numeric))

    # Only terms that share their numeric factors with a category can affect its coding.
    with_category = {numbers_in(term) for term in terms if len(numbers_in(term)) < len(term)}
    coded = coded_parts([term for term in terms if numbers_in(term) in with_category], values)
    parts = [
        part
        for term in terms
        if term or formula.intercept
        for part in coded.get(term, [Part(term, tuple((factor, False) for factor in term))])
    ]
    return sorted(parts, key=lambda part: not part.sums_to_one(values))


def coded_parts(terms: list[Term], values: dict[Expression, Values]) -> dict[Term, list[Part]]:
    """Ask formulaic on a stand-in table of two rows: the answer does not depend on the data."""
    if not terms:
        return {}
    alias = {factor: f"f{place}" for place, factor in enumerate(dict.fromkeys(sum(terms, ())))}
    factor_of = {name: factor for factor, name in alias.items()}
    stand_in = pd.DataFrame(
        {
            name: pd.Categorical(["a", "b"]) if isinstance(values[factor], Category) else [0.0, 1.0]
            for factor, name in alias.items()
        }
    )
    spelt = [":".join(alias[factor] for factor in term) or "1" for term in terms]
    structure = (
        Expanded(spelt, _ordering="none").get_model_matrix(stand_in, output="numpy").model_spec.structure
    )
    return {
        term: [
            Part(term, tuple((factor_of[each.factor.expr], each.reduced) for each in scoped.factors))
            for scoped in coded.scoped_terms
        ]
        for term, coded in zip(terms, structure, strict=True)
    }
