"""Rows whose response some combination of the columns gives for certain, so that no finite fit is best.

As in Stata, they are left out. The other coefficients are then those that the fit to all rows tends to.
"""

from dataclasses import replace

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.levels import find_level
from leastwise.design.factors import Category
from leastwise.design.matrix import Design
from leastwise.design.spellings import phrase_of, spellings_of
from leastwise.errors import InputError, counted, listing
from leastwise.estimate.factorise import factorise
from leastwise.estimate.likelihood import Likelihood
from leastwise.estimate.system import Separation, System
from leastwise.results.names import in_words

# Once all else has settled, each step still moves such a row's sum by one or more.
STILL_MOVING = 0.2
SAMPLE_ROWS = 20_000


def centred(design: Design) -> System:
    """The response stays as it is. The sum is centred where it gives about the mean response."""
    system, weights = factorise(design), design.weights / len(design)
    centre = design.family.link(weights @ design.response) - weights @ design.offset
    return replace(system, response_shift=float(centre) * bool(design.constant_columns), response_scale=1.0)


def settled(system: System) -> tuple[System, Array]:
    """With the coefficients on which reweighting settles, and the rows that keep moving toward a bound."""
    likelihood = Likelihood(system)
    start = np.zeros(len(system.kept))
    design = system.design
    if len(system) > 10 * SAMPLE_ROWS and not system.sparse:
        # A sample's answer is close, and saves half of the rounds. Under separation it is no start at all.
        sample = Likelihood(
            replace(system, design=design.take(slice(None, None, len(system) // SAMPLE_ROWS)))
        )
        guess, step = sample.reweighted(start)
        start = guess if np.abs(sample.rows.times(step)).max() < STILL_MOVING else start
    coefficients, step = likelihood.reweighted(start)
    moves, (low, high) = likelihood.rows.times(step), design.family.bounds
    certain = ((moves < -STILL_MOVING) & (design.response == low)) | (
        (moves > STILL_MOVING) & (design.response == high)
    )
    return replace(system, reweighted=coefficients), certain


def outcome_of(design: Design, value: float) -> str:
    return design.outcome_words[int(value)] if design.outcome_words else "0"


def causes_of(design: Design, certain: Array) -> list[str]:
    """Levels, and ends of a number, in which every row has one response. The widest come first."""
    parts: list[tuple[str, Array]] = []
    for factor, values in design.values.items():
        name = in_words([phrase_of(factor)], {})
        if isinstance(values, Category):
            whole = np.flatnonzero(np.bincount(values.codes, ~certain) == 0)[:50]
            parts += [(f"{name} {values.levels[code]}", values.codes == code) for code in whole]
        elif (column := values.columns.get("")) is not None:
            for bound in np.unique(design.response[certain]):
                others = column[~(certain & (design.response == bound))]
                for word, rows, edge in (
                    ("more", column > others.max(), np.min),
                    ("less", column < others.min(), np.max),
                ):
                    if rows.any():
                        value = "at some value" if design.roles.is_private else f"{edge(column[rows]):.10g}"
                        onward = f" or {word}" if np.ptp(column[rows]) else ""
                        parts.append((f"{name} {value}{onward}", rows))
    told, causes = np.zeros(len(design), bool), []
    for words, rows in sorted(parts, key=lambda each: -each[1].sum()):
        if 2 * (rows & ~told).sum() > rows.sum() and np.ptp(design.response[rows]) == 0:
            causes.append((words, rows))
            told |= rows
    if told.sum() < certain.sum():  # A combination does it, and single columns would only tell part of it.
        return []
    return [
        f"every row with {words} is {outcome_of(design, design.response[rows][0])}" for words, rows in causes
    ]


def without(design: Design, certain: Array) -> Design:
    table = design.table.where(~certain)
    present = {
        name: table.columns[name].categories()[1]
        for name in design.roles.reference
        if name in design.formula.predictor_uses
    }
    reference = {
        name: level
        for name, level in design.roles.reference.items()
        if name not in present or find_level(level, present[name]) is not None
    }
    return Design.of(design.formula, table, replace(design.roles, reference=reference))


def system_of(design: Design) -> System:
    """Ready to fit, whatever the family."""
    if design.family.is_linear:
        return factorise(design)
    first, certain = settled(centred(design))
    system, is_left_out = first, np.zeros(len(design), bool)
    while certain.any():
        is_left_out[~is_left_out] = certain
        if is_left_out.all() or np.ptp(design.response[~is_left_out]) == 0:
            raise complete(design)
        system, certain = settled(centred(without(design, is_left_out)))
    if len(system.kept) == len(first.kept):  # One far row only looked like it.
        return first
    # The columns that the same reference levels would have on all the rows.
    values = {
        factor: replace(own, reference=own.levels.index(left.levels[left.reference]))
        if isinstance(own, Category) and isinstance(left := system.design.values[factor], Category)
        else own
        for factor, own in design.values.items()
    }
    whole = replace(design, values=values)
    known = {*system.names, *(design.names[place] for place in first.aliased)}
    spellings = spellings_of(whole)
    lost = {name: spellings[name] for name in whole.names if name not in known}
    return replace(
        system, separation=Separation(int(is_left_out.sum()), causes_of(design, is_left_out), lost)
    )


def complete(design: Design) -> InputError:
    causes = causes_of(design, np.ones(len(design), bool)) or [
        f"some combination of {listing(design.formula.predictor_uses)} tells it in every row"
    ]
    return InputError(
        f"The predictors separate the response {design.formula.response.label} completely: "
        f"{listing(causes)}. No coefficient has a finite estimate.",
        "Leave out the predictor that gives the response away, or use fewer terms or more rows.",
    )


def separation_notes(system: System) -> list[str]:
    if not (found := system.separation):
        return []
    terms = listing(in_words(each, {}) for each in found.terms.values())
    cause = (
        listing(found.causes)
        or f"a combination of terms gives the response of {counted(found.rows, 'row')} for certain"
    )
    rows = "that row" if found.rows == 1 else f"those {found.rows:,} rows"
    return [
        f"Separation: {cause}. So there is no finite estimate or interval for {terms}, and the fit leaves "
        f"out {rows}."
    ]
