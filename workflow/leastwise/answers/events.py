"""A category of periods times a treatment, as an event study."""

import re

import numpy as np

from leastwise.answers.effects import Effects
from leastwise.answers.subjects import NAMES_A_TIME, Subject, conditions_on_categories
from leastwise.arrays import Array
from leastwise.dataset import dates
from leastwise.dataset.levels import PLAIN_NUMBER, reading_order
from leastwise.design.factors import Category, Numeric
from leastwise.design.matrix import Design
from leastwise.estimate.joint import wald_test
from leastwise.results.effects import Estimate, EventStudy
from leastwise.text import naturally

NAMES_A_PERIOD = re.compile(r"(?i)time|date|year|quarter|qtr|month|week|period|wave|event|since|^rel(_|$)")
MOST_STUDIES, MOST_PERIODS = 3, 300


def time_order(name: str, levels: list[str], design: Design) -> list[int] | None:
    """The levels' places in time, if the column is one of times."""
    column = design.table.columns.get(name)
    is_named = name == design.roles.time or NAMES_A_TIME.fullmatch(name) or NAMES_A_PERIOD.search(name)
    are_dates = all(map(dates.looks_like_date, levels[:50]))
    are_years = all(re.fullmatch(r"(19|20)\d\d", each) for each in levels)
    if column is None or not (is_named or are_dates or are_years):
        return None
    if column.is_ordered or are_dates or all(map(PLAIN_NUMBER.fullmatch, levels)):
        return reading_order(levels)
    is_numbered = len({re.sub(r"\d+", "0", each) for each in levels}) == 1
    return sorted(range(len(levels)), key=lambda place: naturally(levels[place])) if is_numbered else None


def gap_at(effects: Effects, treatment: Subject, period: Subject, code: int) -> Array:
    margins = effects.margins
    if treatment.category:
        before = treatment.category.reference
        after, first = (margins.at_both(treatment, each, period, code) for each in (1 - before, before))
    else:
        after, first = (
            margins.at_level(period, code) | {treatment.factors[0]: Numeric({"": np.array([each])})}
            for each in (1.0, 0.0)
        )
    return np.ravel(margins.difference(after, first))


def study(effects: Effects, treatment: Subject, period: Subject, order: list[int]) -> EventStudy | None:
    assert period.category
    fit, start = effects.fit, order.index(period.category.reference)
    gaps = np.array([gap_at(effects, treatment, period, code) for code in order])
    gaps -= gaps[start]
    figures = fit.measured(gaps)
    figures[start] = Estimate(0, np.nan, np.nan, np.nan, np.nan, np.nan)
    known = np.flatnonzero([np.isfinite(each.estimate) for each in figures])
    earlier, later = known[known < start], known[known > start]
    if len(known) < 3:
        return None
    values = np.array([figures[place].estimate for place in earlier])
    before = treatment.category.reference if treatment.category else None
    return EventStudy(
        treatment=treatment.name,
        level=None if before is None else treatment.levels[1 - before],
        against=None if before is None else treatment.levels[before],
        period=period.name,
        reference=period.levels[order[start]],
        figures={period.levels[order[place]]: figures[place] for place in known},
        later=fit.measured([gaps[later].mean(axis=0)])[0] if len(later) else None,
        earlier_count=len(earlier),
        earlier_p=wald_test(fit, gaps[earlier][:, fit.system.kept], values).p if len(earlier) else None,
    )


def differs_by_period(treatment: Subject, period: Subject, design: Design) -> bool:
    """With a coefficient for each. A product with I(year > 2010) has one, and is a plain difference."""
    own = [factor for factor in period.factors if isinstance(design.values[factor], Category)]
    return treatment is not period and any(factor in term for term in treatment.terms for factor in own)


def event_studies(effects: Effects) -> list[EventStudy]:
    """A number counts as a treatment only where it is a fixed dose of each unit."""
    design, found = effects.fit.design, list[EventStudy]()
    periods = [
        each
        for each in effects.subjects
        if 3 <= len(each.levels) <= MOST_PERIODS and any(len(term) == 2 for term in each.terms)
    ]
    for period in periods:
        if (order := time_order(period.name, period.levels, design)) is None:
            continue
        candidates = [*effects.subjects, *conditions_on_categories(design, effects.subjects)]
        for other in (each for each in candidates if differs_by_period(each, period, design)):
            is_dose = (
                other.name in effects.absorbed
                and other.kind == "number"
                and [each.column for each in other.factors] == [other.name]
            )
            is_wanted = (len(other.levels) == 2 or is_dose) and len(found) < MOST_STUDIES
            if is_wanted and (own := study(effects, other, period, order)):
                found.append(own)
    return found
