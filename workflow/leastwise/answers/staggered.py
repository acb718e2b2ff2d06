"""A 0/1 treatment that starts at different times in different units, and the weights that its estimate has.

The estimate is a weighted sum of the treated rows' effects (de Chaisemartin and D'Haultfœuille, 2020). Units
that were treated early serve as controls for later ones, which gives some of their rows negative weights.
"""

from collections.abc import Collection
from functools import partial

import numpy as np

from leastwise.answers.events import time_order
from leastwise.answers.subjects import as_flag
from leastwise.arrays import Array
from leastwise.design.matrix import Design
from leastwise.design.spellings import readable_names
from leastwise.estimate.fit import Fit
from leastwise.formula.terms import Term
from leastwise.results.effects import Staggered

# Of the units that change, at least this share must never change back.
STAYING = 0.5


def times_of(design: Design) -> tuple[str, Array] | None:
    """The column of times, and each row's place in time."""
    if design.roles.time and design.times is not None:
        return design.roles.time, design.times
    for name in design.formula.absorbed_uses:
        codes, levels = design.table.columns[name].categories()
        if order := time_order(name, levels, design):
            return name, np.argsort(order)[codes]
    return None


def raw_column(design: Design, place: int) -> Array:
    return np.concatenate(
        list(design.sweep(lambda rows: design.raw_block(rows)[:, place].copy(), "Treatments"))
    )


def start_count(treated: Array, units: Array, times: Array) -> int:
    """At how many different times a unit goes from untreated to treated for good."""
    first_on, last_off = np.full(units.max() + 1, np.inf), np.full(units.max() + 1, -np.inf)
    np.minimum.at(first_on, units[treated], 1.0 * times[treated])
    np.maximum.at(last_off, units[~treated], 1.0 * times[~treated])
    changes, stays = np.isfinite(first_on) & np.isfinite(last_off), first_on > last_off
    if np.sum(changes & stays) < STAYING * np.sum(changes):
        return 0
    starts, befores = first_on[changes & stays], last_off[changes & stays]
    # With gaps in the panel, one common start can show at different times.
    return len(np.unique(starts)) if len(starts) and befores.max() >= starts.min() else 0


def staggered_treatments(fit: Fit, asked: Collection[Term]) -> list[Staggered]:
    """Among the terms that are asked about."""
    design, system, found = fit.design, fit.system, list[Staggered]()
    time, times = (times_of(design) if design.within else None) or ("", None)
    unit = next((name for name in design.formula.absorbed_uses if name != time), None)
    if times is None or unit is None:
        return found
    opening = design.raw_block(slice(100))
    for term, (place, *others) in system.term_columns.items():
        column = system.kept[place]
        if others or term not in asked or not np.isin(opening[:, column], (0, 1)).all():
            continue
        flag = as_flag(raw_column(design, column))
        units = design.table.columns[unit].categories()[0]
        if flag and (starts := start_count(flag.codes == 1, units, times)) > 1:
            toward = fit.solution.inverse @ fit.solution.loadings[place]
            pulls = np.concatenate(list(design.sweep(partial(system.times, toward), "Weights")))
            weights = design.weighted(pulls)[flag.codes == 1]
            weights /= weights.sum()
            is_negative = weights < -1e-9 / len(weights)
            found.append(
                Staggered(
                    system.names[place], unit, starts, abs(weights[is_negative].sum()), is_negative.mean()
                )
            )
    return found


def staggered_notes(found: list[Staggered], design: Design) -> list[str]:
    words = dict(zip(design.names, readable_names(design), strict=True)) if found else {}
    return [
        f"{words[each.term]} starts at {each.starts} different times in different levels of {each.unit} "
        "(a staggered treatment). If its effect changes with time or differs between them, the estimate can "
        f"mislead, even in its sign. Of the treated rows {each.negative_rows:.0%} have a negative weight in "
        f"it, and those weights add up to {each.negative_weight:.1%} of the total."
        for each in found
    ]
