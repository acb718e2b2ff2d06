"""The points and curves that the figures draw. Only these are ever thinned."""

import numpy as np
from scipy import special

from leastwise.arrays import Array, Json
from leastwise.comparison.profiles import Profiles
from leastwise.diagnostics.fitted import Fitted
from leastwise.diagnostics.influence import culprits, largest
from leastwise.diagnostics.normality import normal_scores
from leastwise.ols.quality import raw_residuals

MOST_POINTS = 1000
EXTREMES = 10
MOST_PANELS, MOST_LEVELS, MOST_LINES = 24, 8, 5
# Trends are means in bins, of all rows or of an even sample of so many.
TREND_ROWS, MOST_BINS = 50_000, 14


def shown_rows(fitted: Fitted, profiles: Profiles) -> Array:
    """All rows, or a seeded sample with the most influential and the most extreme added."""
    fit, count = fitted.fit, len(fitted.system)
    if count <= MOST_POINTS:
        return np.arange(count)
    measures = (fit.cooks_distance, fit.sandwich.leverage, fit.solution.residual, -fit.solution.residual)
    columns = [
        fitted.scaled_fit,
        *(profiles.variables[name].values for name in profiles.strongest(MOST_PANELS)),
    ]
    ends = [end for values in columns if values is not None for end in (values.argmin(), values.argmax())]
    special_rows = np.unique(
        np.concatenate([*(largest(each, EXTREMES) for each in measures), culprits(fitted), ends])
    )
    return np.union1d(
        special_rows, np.random.default_rng(0).choice(count, MOST_POINTS - len(special_rows), replace=False)
    )


def trend_rows(count: int) -> slice:
    return slice(None, None, count // TREND_ROWS + 1)


def trend(x: Array, y: Array) -> tuple[Array, Array] | None:
    usable = np.isfinite(y)
    x, y = x[usable], y[usable]
    bins = min(MOST_BINS, int(np.sqrt(len(x)) * 1.2))
    if bins < 4:
        return None
    place = np.searchsorted(
        np.quantile(x[:: len(x) // 2000 + 1], np.linspace(0, 1, bins + 1)[1:-1]), x, side="right"
    )
    counts = np.bincount(place)
    means = [np.bincount(place, each)[counts > 0] / counts[counts > 0] for each in (x, y)]
    return (means[0], means[1]) if len(means[0]) > 2 else None


def column_summaries(fitted: Fitted) -> list[Json]:
    summaries = []
    for name, column in fitted.design.table.columns.items():
        if column.codes is not None or column.values is None:
            codes, levels = column.categories()
            counts = np.bincount(codes)
            # A cluster's values are often identifiers, and the model does not need them shown.
            top = np.argsort(-counts, kind="stable")[: 5 if name in fitted.design.formula.uses else 0]
            commonest = [{"level": levels[place], "rows": counts[place]} for place in top]
            summaries.append({"name": name, "kind": "labels", "levels": len(levels), "commonest": commonest})
        else:
            values = column.values
            spread = values.std(ddof=1) if len(values) > 1 else None
            figures = {"mean": values.mean(), "sd": spread, "min": values.min(), "max": values.max()}
            summaries.append({"name": name, "kind": column.kind} | figures)
    return summaries


def effect_panel(profiles: Profiles, name: str, shown: Array, residual: Array) -> Json | None:
    """The fit along a variable. Each point is a row moved to the typical values of the other variables."""
    column, category = profiles.variables[name], profiles.categories.get(name)
    group = next((other for other in profiles.partners(name) if other in profiles.categories), None)
    group_codes = profiles.commonest(group, MOST_LINES) if group else np.zeros(1, int)
    panel: Json = {
        "variable": name,
        "is_date": column.kind == "dates" and not category,
        "group": group,
        "series": [],
    }
    if category:
        grid = profiles.commonest(name, MOST_LEVELS)
        shown = shown[np.isin(category.codes[shown], grid)]
        x, along = np.searchsorted(grid, category.codes[shown]), profiles.at_levels(name, grid)
        panel |= {"levels": [category.levels[code] for code in grid], "level_count": len(category.levels)}
        grid = np.arange(len(grid))
    elif column.values is not None and column.codes is None:
        x = column.values[shown]
        grid = np.linspace(x.min(), x.max(), 41)
        along = profiles.at_values(name, grid)
    else:
        return None
    for code in group_codes:
        own = profiles.categories[group].codes[shown] == code if group else np.ones(len(shown), bool)
        both = {name: along.joined(column.take(shown[own]))}
        if group:
            both[group] = profiles.at_levels(group, np.full(len(grid) + own.sum(), code))
        value, half = profiles.line(both)
        # A group's line is drawn only where the group has rows.
        within = np.isin(grid, x[own]) if category else np.ones(len(grid), bool)
        if group and not category and own.any():
            step = grid[1] - grid[0]
            within = (grid > x[own].min() - step) & (grid < x[own].max() + step)
        panel["series"].append(
            {
                "level": profiles.categories[group].levels[code] if group else None,
                "grid": grid[within],
                "line": value[: len(grid)][within],
                "half": half[: len(grid)][within],
                "x": x[own],
                "y": value[len(grid) :] + residual[shown[own]],
            }
        )
    return panel


def partial_residuals(fitted: Fitted, labels: list[str], shown: Array, residual: Array) -> list[Json]:
    panels, even = [], trend_rows(len(residual))
    for factor, values in fitted.design.values.items():
        columns = fitted.system.term_columns.get((factor,), [])
        if (
            factor.label in labels
            and len(columns) == 1
            and (x := getattr(values, "columns", {}).get("")) is not None
        ):
            slope, centre = fitted.fit.estimate[columns[0]], x.mean()
            points = slope * (x[shown] - centre) + residual[shown]
            smooth = trend(x[even], slope * (x[even] - centre) + residual[even])
            ends = np.array([x[shown].min(), x[shown].max()])
            panels.append(
                {
                    "term": factor.label,
                    "x": x[shown],
                    "y": points,
                    "trend": smooth,
                    "line": (ends, slope * (ends - centre)),
                }
            )
    return panels


def quantile_plot(fitted: Fitted) -> Json:
    """With a pointwise 95% envelope, from the beta distribution of each order statistic."""
    ordered = np.sort(fitted.fit.standardized[~fitted.fit.alone])
    count = len(ordered)
    ranks = np.arange(1, count + 1)
    if count > MOST_POINTS:
        even = np.clip(special.ndtr(np.linspace(-6, 6, 400)) * count, 1, count).round().astype(int)
        ranks = np.unique(np.concatenate([ranks[:EXTREMES], even, ranks[-EXTREMES:]]))
    sparse = ranks[
        np.unique(
            np.concatenate([np.arange(len(ranks))[:: len(ranks) // 40 + 1], np.arange(-3, 3) % len(ranks)])
        )
    ]
    low, high = (
        special.ndtri(special.betaincinv(sparse, count + 1 - sparse, tail)) for tail in (0.025, 0.975)
    )
    return {
        "x": normal_scores(count, ranks),
        "y": ordered[ranks - 1],
        "envelope": (normal_scores(count, sparse), low, high),
    }


def diagnostic_drawings(fitted: Fitted, shown: Array, residual: Array, bent: list[str]) -> Json | None:
    fit, design = fitted.fit, fitted.design
    if not fit.has_noise:
        return None
    values, even = design.response - residual, trend_rows(len(residual))
    weighted = fit.solution.residual * fitted.system.response_scale
    roots = np.sqrt(np.abs(fit.standardized))
    time = design.table.columns[design.roles.time] if design.roles.time else None
    return {
        "rows": design.table.rows[shown],
        "named": np.isin(shown, culprits(fitted))
        if fitted.system.df_residual > 2
        else np.zeros(len(shown), bool),
        "fitted": values[shown],
        "residual": weighted[shown],
        "residual_trend": trend(values[even], weighted[even]),
        "spread": roots[shown],
        "spread_trend": trend(values[even], roots[even]),
        "standardized": fit.standardized[shown],
        "leverage": fit.sandwich.leverage[shown],
        "cook_contour": cook_contour(float(fit.sandwich.leverage.max()), len(fit.estimate)),
        "quantiles": quantile_plot(fitted),
        "partial": partial_residuals(fitted, bent, shown, residual),
        "time": time
        and time.order is not None
        and {"name": time.name, "is_date": time.kind == "dates", "x": time.order[shown]},
        "chance_correlation": 1.96 / np.sqrt(len(residual)),
    }


def cook_contour(highest: float, width: int) -> tuple[Array, Array]:
    """The standardised residual at which each leverage gives a Cook's distance of one half."""
    leverage = np.linspace(0.02, 1.1, 40) * min(highest, 0.9)
    return leverage, np.sqrt(0.5 * width * (1 - leverage) / leverage)


def data_drawings(fitted: Fitted, profiles: Profiles, shown: Array, linearity: Json) -> Json:
    residual = raw_residuals(fitted.system, fitted.fit)
    panels = (effect_panel(profiles, name, shown, residual) for name in profiles.strongest(MOST_PANELS))
    bent = list(linearity["details"].get("terms", {}))[:6]
    return {
        "points": len(shown),
        "variables": len(profiles.variables),
        "effects": [panel for panel in panels if panel],
        "diagnostics": diagnostic_drawings(fitted, shown, residual, bent),
    }
