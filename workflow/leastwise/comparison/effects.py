"""The figures behind the plain sentences.

Each is the difference between two rows of the design, so it is right for logs, curves and categories
alike. A variable that no such pair of rows sums up is left out.
"""

from collections.abc import Iterator

import numpy as np

from leastwise.arrays import Array, Json
from leastwise.comparison.profiles import Profiles
from leastwise.dataset.table import Column
from leastwise.design.expression import BASES, Expression
from leastwise.design.formula import columns_of

MOST_VARIABLES, MOST_LEVELS, MOST_GROUPS = 6, 6, 4
LOG_BASES = {"log": np.e, "log2": 2.0, "log10": 10.0}
PERCENT_STEP = 10


def effects(profiles: Profiles) -> Json:
    response = profiles.fitted.design.formula.response
    base = LOG_BASES.get(response.function or "") if response.wraps_column else None
    statements = [
        each for name in profiles.strongest(MOST_VARIABLES) for each in statements_on(profiles, name)
    ]
    if base:
        for each in statements:
            with np.errstate(over="ignore"):
                each |= {key: 100 * np.expm1(each[key] * np.log(base)) for key in ("estimate", "low", "high")}
    stated = {each["variable"] for each in statements}
    return {
        "response": next(iter(response.uses)) if base else response.label,
        "in_percent": bool(base),
        "variables": list(profiles.variables),
        "statements": statements,
        "unstated": [name for name in profiles.variables if name not in stated],
    }


def statements_on(profiles: Profiles, name: str) -> Iterator[Json]:
    system, partners = profiles.fitted.system, profiles.partners(name)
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
            varied, within = {name: pair}, None
            if group is not None:
                varied[partners[0]] = profiles.at_levels(partners[0], np.array([group, group]))
                within = {"variable": partners[0], "level": profiles.categories[partners[0]].levels[group]}
            if (found := difference(profiles, profiles.rows(varied))) is not None:
                yield {"variable": name, "within": within} | wording | found


def steps(profiles: Profiles, name: str, factors: set[Expression]) -> Iterator[tuple[Json, Column]]:
    """How to word a change in the variable, and its two values."""
    if category := profiles.categories.get(name):
        others = [code for code in range(len(category.levels)) if code != category.reference]
        for code in others if len(category.levels) <= MOST_LEVELS else []:
            wording = {
                "kind": "level",
                "level": category.levels[code],
                "reference": category.levels[category.reference],
            }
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
            {"kind": "days" if column.kind == "dates" else "unit", "step": step},
            profiles.at_values(name, middle + np.array([0, step])),
        )
    elif shapes <= LOG_BASES.keys():
        yield (
            {"kind": "percent", "step": PERCENT_STEP},
            profiles.at_values(name, middle * np.array([1, 1 + PERCENT_STEP / 100])),
        )
    elif column.kind == "numbers" and np.ptp(
        quartiles := np.quantile(column.values, [0.25, 0.75], method="nearest")
    ):
        yield {"kind": "range", "from": quartiles[0], "to": quartiles[1]}, profiles.at_values(name, quartiles)


def difference(profiles: Profiles, rows: Array) -> Json | None:
    system, fit = profiles.fitted.system, profiles.fitted.fit
    change = (rows[1] - rows[0])[system.kept]
    if not np.isfinite(change).all() or not change.any():
        return None
    estimate = change @ fit.estimate
    error = fit.combination((change @ system.unscaling)[None])[1][0]
    half = error * fit.multiplier()
    return {"estimate": estimate, "low": estimate - half, "high": estimate + half}
