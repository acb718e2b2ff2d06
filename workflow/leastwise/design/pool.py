"""One reading of the file, from which the rows of any of its formulas and groups are drawn."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.cells import Source
from leastwise.dataset.convert import Use
from leastwise.dataset.doubts import Uncalculated
from leastwise.dataset.names import Header
from leastwise.dataset.reading import Reading, open_source, read_table
from leastwise.design.roles import Roles, file_uses, resolve_roles
from leastwise.errors import InputError, quoted
from leastwise.formula.evaluate import Evaluator
from leastwise.formula.expression import Expression, merged_uses, parse_expression
from leastwise.formula.terms import Formula, parse_formula
from leastwise.formula.tokens import names_in, tokenize
from leastwise.settings import Model

MAIN = "main"


@dataclass(frozen=True)
class Pool:
    reading: Reading
    header: Header
    roles: Roles
    formulas: dict[str, Formula]
    where: Expression | None
    # For each row, 1 if it passes `where`, 0 if not, and NaN if that is not known.
    passes: Array
    is_total: Array
    notes: list[str]
    # The columns that were read only to be searched for groups and order.
    spare: list[str]


@contextmanager
def in_formula(name: str) -> Iterator[None]:
    """An error in a rival says which one."""
    try:
        yield
    except InputError as error:
        if name == MAIN:
            raise
        raise InputError(f"In `compare`, {quoted(name)}: {error.problem}", error.advice) from None


def opened(model: Model, more: Iterable[str] = ()) -> Source:
    roles = [name.strip("`") for name in (model.weights, *model.cluster, model.time, model.by) if name]
    names = [*names_in(model.formula), *names_in(model.where or ""), *roles, *more]
    return open_source(model.data, names, model.read)


def parsed(texts: dict[str, str], header: Header, roles: Roles) -> dict[str, Formula]:
    formulas = {}
    for name, text in texts.items():
        with in_formula(name):
            formulas[name] = formula = parse_formula(text, header, roles.columns)
            if formula.absorbed and not roles.family.is_linear:
                raise InputError(
                    f"Absorbed effects are not supported with `family: {roles.family.name}`.",
                    "Put the column before the | as a category, as in C(firm), or make it the `cluster`.",
                )
            if formula.offsets and roles.family.is_linear:
                raise InputError(
                    "offset needs a `family`.", "Set `family: poisson`, or subtract it, as in I(y - x) ~ z."
                )
    return formulas


def read_pool(
    model: Model,
    rivals: dict[str, str],
    choose_spare: Callable[[Source, Iterable[str]], list[str]] | None = None,
) -> Pool:
    """Rivals and spare columns never change which rows the main formula gets."""
    source = opened(model)
    header, roles = source.header, resolve_roles(model, source.header)
    formulas = parsed({MAIN: model.formula} | rivals, header, roles)
    where = parse_expression(tokenize(model.where), header) if model.where else None
    needs = {
        name: file_uses(each, roles.for_formula(each, formulas[MAIN])) for name, each in formulas.items()
    }
    needs[MAIN] = merged_uses(
        needs[MAIN], where.uses if where else {}, {roles.by: Use(labels=True)} if roles.by else {}
    )
    spare = choose_spare(source, file_uses(formulas[MAIN], roles)) if choose_spare else []
    uses = dict.fromkeys(spare, Use(natural=True)) | merged_uses(*needs.values())
    refused = dict[str, InputError]()
    reading = read_table(source, uses, model.read, refused, aside=uses.keys() - needs[MAIN])
    for name, columns in needs.items():
        with in_formula(name):
            for column in columns:
                if column in refused:
                    raise refused[column]
    is_total, evaluator = np.zeros(len(reading.table), bool), Evaluator(reading.table)
    is_total[list(reading.totals.found)] = True
    passes = evaluator.truth(where) if where else np.broadcast_to(1.0, len(is_total))
    # A stray cell counts as unknown here, and matters only if it would have decided its row.
    for doubt in reading.doubts:
        if where and doubt.column in where.uses:
            doubt.refuse(reading.table, ~is_total & (np.isnan(passes) | isinstance(doubt, Uncalculated)))
    spare = [name for name in spare if name not in refused]
    return Pool(reading, header, roles, formulas, where, passes, is_total, evaluator.notes, spare)
