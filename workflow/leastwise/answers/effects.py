"""The figures behind the plain sentences.

Each is the difference between two rows of the design, so it is right for logs, curves and categories
alike. A variable that no such pair of rows sums up is left out.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from leastwise.answers.profiles import Profiles
from leastwise.arrays import Array
from leastwise.dataset.table import Column
from leastwise.formula.expression import BASES, Expression
from leastwise.formula.terms import columns_of
from leastwise.results.effects import Effects, Statement

MOST_VARIABLES, MOST_LEVELS, MOST_GROUPS = 6, 6, 4
LOG_BASES = {"log": np.e, "log2": 2.0, "log10": 10.0}
PERCENT_STEP = 10


def effects(profiles: Profiles) -> Effects:
    response = profiles.fit.design.formula.response
    base = LOG_BASES.get(response.function or "") if response.wraps_column else None
    statements = [
        each for name in profiles.strongest(MOST_VARIABLES) for each in statements_on(profiles, name)
    ]
    if base:
        statements = [in_percent(each, base) for each in statements]
    stated = {each.variable for each in statements}
    unstated = [name for name in profiles.variables if name not in stated]
    name = next(iter(response.uses)) if base else response.label
    return Effects(name, bool(base), list(profiles.variables), statements, unstated)


def in_percent(each: Statement, base: float) -> Statement:
    with np.errstate(over="ignore"):
        estimate, low, high = 100 * np.expm1(np.array([each.estimate, each.low, each.high]) * np.log(base))
    return replace(each, estimate=estimate, low=low, high=high)


def statements_on(profiles: Profiles, name: str) -> Iterator[Statement]:
    system, partners = profiles.fit.system, profiles.partners(name)
    factors = {factor for term in profiles.terms[name] for factor in term if name in factor.uses}
    aliased = {system.design.column_terms[place] for place in system.aliased}
    if any(name in columns_of(term) and term[0].function not in BASES for term in aliased):
        return
    if any(len(factor.uses) > 1 for factor in factors) or len(partners) > 1:
        return
    groups: list[int | None] = [None]
    if partners:
        partner = profiles.categories.get(partners[0])
        if partner is None or len(partner.levels) > MOST_GROUPS:
            return
        # Of two categories that interact, one is compared within the levels of the other, not both.
        if name in profiles.categories and (len(profiles.categories[name].levels), name) > (
            len(partner.levels),
            partners[0],
        ):
            return
        groups = list(range(len(partner.levels)))
    for wording, pair in steps(profiles, name, factors):
        for group in groups:
            varied, within, level = {name: pair}, None, None
            if group is not None:
                varied[partners[0]] = profiles.at_levels(partners[0], np.array([group, group]))
                within, level = partners[0], profiles.categories[partners[0]].levels[group]
            if (found := difference(profiles, profiles.rows(varied))) is not None:
                yield Statement(name, wording[0], *found, wording[1], wording[2], within, level)


def steps(
    profiles: Profiles, name: str, factors: set[Expression]
) -> Iterator[tuple[tuple[str, str | float, str | float], Column]]:
    """How to word a change in the variable, and its two values."""
    if category := profiles.categories.get(name):
        others = [code for code in range(len(category.levels)) if code != category.reference]
        for code in others if len(category.levels) <= MOST_LEVELS else []:
            wording = "level", category.levels[category.reference], category.levels[code]
            yield wording, profiles.at_levels(name, np.array([category.reference, code]))
        return
    column = profiles.variables[name]
    if column.values is None or column.codes is not None:
        return
    middle, shapes = (
        column.values.mean(),
        {factor.function if factor.wraps_column else factor.column and "I" for factor in factors},
    )
    if shapes <= {"I", "center", "scale"}:
        spread = column.values.std()
        step = (
            1.0 if 0.2 <= spread < 500 or column.kind == "dates" else 10.0 ** np.floor(np.log10(spread or 1))
        )
        yield (
            ("days" if column.kind == "dates" else "unit", 0, step),
            profiles.at_values(name, middle + np.array([0, step])),
        )
    elif shapes <= LOG_BASES.keys():
        yield (
            ("percent", 0, PERCENT_STEP),
            profiles.at_values(name, middle * np.array([1, 1 + PERCENT_STEP / 100])),
        )
    elif column.kind == "numbers" and np.ptp(
        quartiles := np.quantile(column.values, [0.25, 0.75], method="nearest")
    ):
        yield ("range", quartiles[0], quartiles[1]), profiles.at_values(name, quartiles)


def difference(profiles: Profiles, rows: Array) -> tuple[float, float, float] | None:
    system, fit = profiles.fit.system, profiles.fit
    change = (rows[1] - rows[0])[system.kept]
    if not np.isfinite(change).all() or not change.any():
        return None
    estimate = change @ fit.estimate
    half = fit.error_of(change) * fit.multiplier()
    return estimate, estimate - half, estimate + half
