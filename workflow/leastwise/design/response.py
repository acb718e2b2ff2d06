"""The response as numbers, checked against its family."""

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.levels import required_level
from leastwise.dataset.table import Column
from leastwise.design.factors import refuse_undefined
from leastwise.design.roles import Roles
from leastwise.errors import InputError, listing, quoted
from leastwise.formula.evaluate import TRUTHS, Evaluator, recoded
from leastwise.formula.terms import Formula

# The reference level and the event.
type Outcomes = tuple[str, str]


def as_column(formula: Formula, evaluator: Evaluator) -> Column:
    value = evaluator.value(formula.response)
    return (
        value
        if isinstance(value, Column)
        else Column(formula.response.label, "numbers", evaluator.numbers_of(value))
    )


def outcomes_of(formula: Formula, evaluator: Evaluator, roles: Roles) -> Outcomes | None:
    column, table = as_column(formula, evaluator), evaluator.table
    whose = f"The response {quoted(formula.response.label)} of {table.file}"
    if roles.family.name != "binomial":
        levels = column.categories()[1] if column.values is None else []
        if len(levels) == 2 and not all(level.casefold() in TRUTHS for level in levels):
            raise InputError(
                f"{whose} is {' or '.join(map(quoted, levels))}.", "Set `family: binomial` to fit its chance."
            )
        return None
    codes, levels = column.categories()
    if len(levels) > 2:
        rarest = int(np.argmin(np.bincount(codes[codes >= 0])))
        raise InputError(
            f"{whose} has {len(levels):,} different values, and `family: binomial` needs two: "
            f"{listing(map(quoted, levels))}. Row {table.rows[np.argmax(codes == rarest)]} has "
            f"{quoted(levels[rarest])}.",
            "Leave the others out with `where`, or compare, as in I(y > 0). Give shares as a row of 0 "
            "and a row of 1, with their counts as `weights`.",
        )
    if len(levels) < 2:
        raise never_varies(whose)
    chosen = roles.reference.get(column.name)
    first = 0 if chosen is None else required_level(chosen, levels, column.name)
    return levels[first], levels[1 - first]


def never_varies(whose: str) -> InputError:
    return InputError(f"{whose} is the same in every row used, so there is nothing to fit.", "See `where`.")


def coded(formula: Formula, evaluator: Evaluator, outcomes: Outcomes | None) -> Array:
    """NaN where a row has no response, or neither of the outcomes."""
    if outcomes is None:
        return evaluator.numbers(formula.response)
    column = as_column(formula, evaluator)
    places = recoded(Column(column.name, "labels", None, *column.categories()), list(outcomes))
    return np.where(places < 0, np.nan, places)


def response_of(formula: Formula, evaluator: Evaluator, roles: Roles) -> tuple[Array, Outcomes | None]:
    outcomes, table = outcomes_of(formula, evaluator, roles), evaluator.table
    response = coded(formula, evaluator, outcomes)
    refuse_undefined(formula.response, response, table)
    whose = f"The response {quoted(formula.response.label)} of {table.file}"
    if response.min() < roles.family.bounds[0]:
        first = np.argmax(response < 0)
        raise InputError(
            f"{whose} is {response[first]:g} in row {table.rows[first]}, and a count cannot be negative.",
            "Correct it, or list it in `read.missing` if it means no value.",
        )
    if not roles.family.is_linear and response.min() == response.max():
        raise never_varies(whose)
    return response, outcomes
