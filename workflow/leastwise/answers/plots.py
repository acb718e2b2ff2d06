"""The rows that the figures show, and the fit along each predictor."""

from dataclasses import replace

import numpy as np

from leastwise.answers.profiles import Profiles
from leastwise.answers.scale import in_own_units
from leastwise.arrays import Array
from leastwise.checks.influence import largest
from leastwise.dataset.levels import reading_order
from leastwise.dataset.table import Column
from leastwise.design.bins import binned
from leastwise.estimate.fit import Fit
from leastwise.results.plots import Points, Profile, Series

MOST_POINTS, MOST_BINNED = 1000, 20_000
EXTREMES = 10
MOST_PANELS, MOST_LEVELS, MOST_LINES = 9, 30, 12


def shown_rows(fit: Fit, columns: list[Column], marked: list[int]) -> Array:
    """All rows, or a seeded sample with the marked, the most influential and the most extreme added."""
    count = len(fit.system)
    if fit.design.is_binned:  # These are drawn only as the means of bins.
        return np.sort(np.random.default_rng(0).permutation(count)[:MOST_BINNED])
    if count <= MOST_POINTS:
        return np.arange(count)
    measures = (fit.cooks_distance, fit.leverage, fit.residual, -fit.residual)
    ends = [fit.fitted.argmin(), fit.fitted.argmax()]
    for each in (each for each in columns if each.values is not None):
        ends += [np.argmax(each.values == end) for end in (each.extent.low, each.extent.high)]
    named = np.flatnonzero(np.isin(fit.design.table.rows, marked))
    special = np.unique(np.concatenate([*(largest(each, EXTREMES) for each in measures), named, ends]))
    return np.union1d(
        special, np.random.default_rng(0).choice(count, MOST_POINTS - len(special), replace=False)
    )


def drawn_levels(profiles: Profiles, name: str, most: int, along: dict[str, Column]) -> Array:
    """In reading order: all levels, or those where the fit is highest and lowest, or rises most and least."""
    order = np.array(reading_order(profiles.categories[name].levels))
    if len(order) <= most:
        return order
    levels = {name: profiles.at_levels(name, order)}
    ends = [{key: each.take(np.full(len(order), end)) for key, each in along.items()} for end in (0, -1)]
    first, last = (profiles.line(levels | end)[0] for end in ends)
    ranked = np.argsort(last - first if along else first, kind="stable")
    return np.asarray(order[np.sort([*ranked[: most // 2], *ranked[-most // 2 :]])])


def reach(values: Array, *, is_private: bool) -> tuple[float, float]:
    ends = binned(values, values).x if is_private else values
    return (ends.min(), ends.max()) if len(ends) else (np.nan, np.nan)


def profile(profiles: Profiles, name: str, shown: Array, is_in_focus: bool) -> Profile | None:
    """Each point is a row moved to the typical values of the other variables."""
    fit = profiles.fit
    column = profiles.variables[name]
    category = profiles.categories.get(name)
    is_private = fit.design.roles.is_private
    grid: Array
    if category:
        codes = drawn_levels(profiles, name, MOST_LEVELS, {})
        place_of = np.full(len(category.levels), -1)
        place_of[codes] = grid = np.arange(len(codes))
        shown = shown[place_of[category.codes[shown]] >= 0]
        x = place_of[category.codes[shown]]
        along = profiles.at_levels(name, codes)
        levels = [category.levels[code] for code in codes]
    elif column.values is not None and column.codes is None:
        x, levels = column.values[shown], []
        grid = np.linspace(*reach(x, is_private=is_private), 41)
        along = profiles.at_values(name, grid)
    else:
        return None
    group = next((other for other in profiles.partners(name) if other in profiles.categories), None)
    grouping, series = profiles.categories[group] if group else None, []
    for code in drawn_levels(profiles, group, MOST_LINES, {name: along}) if group else [0]:
        members = grouping.codes == code if grouping else np.ones(len(fit.system), bool)
        own = members[shown]
        both = {name: along.joined(column.take(shown[own]))}
        if group:
            both[group] = profiles.at_levels(group, np.full(len(grid) + own.sum(), code))
        mean, half = profiles.line(both, len(grid))
        # A group's line is drawn only where the group has rows.
        if category:
            within = np.isin(grid, place_of[np.flatnonzero(np.bincount(category.codes[members]))])
        elif group and column.values is not None:
            step = grid[1] - grid[0]
            least, most = reach(column.values[members], is_private=is_private)
            within = (grid >= least - step) & (grid <= most + step)
        else:
            within = np.ones(len(grid), bool)
        moved, rows = mean[len(grid) :] + fit.working_residual[shown[own]], shown[own]
        if fit.design.is_binned:
            # A category's bars are its means already.
            some = slice(0 if category else None)
            weights = None if fit.design.family.is_linear else fit.system.design.weights[rows][some]
            points = binned(x[own][some], moved[some], weights)
        else:
            points = Points(x[own], moved, fit.design.table.rows[rows])
        points = replace(points, y=in_own_units(fit.design, points.y))
        mean, half = (each[: len(grid)][within] for each in (mean, half))
        middle, low, high = (in_own_units(fit.design, each) for each in (mean, mean - half, mean + half))
        level = grouping.levels[code] if grouping else None
        series.append(Series(level, grid[within], middle, low, high, points))
    counts = [len(each.levels) if each else 0 for each in (category, grouping)]
    return Profile(name, series, levels, counts[0], group, counts[1], is_in_focus)
