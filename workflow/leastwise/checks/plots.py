"""The residuals, as the diagnostic figures draw them."""

from dataclasses import replace

import numpy as np
from scipy import special

from leastwise.arrays import Array
from leastwise.checks.influence import largest
from leastwise.checks.normality import normal_scores
from leastwise.design.bins import bin_means, bin_order, binned
from leastwise.design.factors import Numeric
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Curve, Diagnosis
from leastwise.results.plots import (
    BinnedResiduals,
    Line,
    PartialResiduals,
    Points,
    ResidualPlots,
    RowResiduals,
)

MOST_PARTIAL = 3
# Trends use all rows, or an even sample of so many.
TREND_ROWS, BINNED_ROWS = 20_000, 200_000


def trend(x: Array, y: Array) -> Line | None:
    """Local straight lines through the nearest 40% of the rows, or more of a small table, pooled in bins."""
    even = slice(None, None, len(x) // TREND_ROWS + 1)
    x, y = (each[even][np.isfinite(y[even])] for each in (x, y))
    if len(x) < 12 or np.ptp(x) <= 1e-9 * np.abs(x).max():
        return None
    place = ((x - x.min()) / np.ptp(x) * 199).astype(int)
    counts = np.bincount(place)
    centres, means = (np.bincount(place, each)[counts > 0] / counts[counts > 0] for each in (x, y))
    counts = counts[counts > 0]
    if len(centres) < 6:
        return centres, means
    grid = np.linspace(np.quantile(x, 0.005), np.quantile(x, 0.995), 60)
    apart = centres - grid[:, None]
    nearest = np.argsort(np.abs(apart), axis=1)
    enough = np.argmax(np.cumsum(counts[nearest], axis=1) >= min(max(0.4 * len(x), 20), 0.8 * len(x)), axis=1)
    reach = np.abs(np.take_along_axis(apart, nearest, axis=1))[np.arange(len(grid)), np.maximum(enough, 3)]
    reach = np.convolve(np.pad(reach, 7, "edge"), np.ones(15) / 15, "valid")
    weights = counts * np.exp(-3 * (apart / reach[:, None]) ** 2) + 1e-12
    weights /= weights.sum(axis=1, keepdims=True)
    offset = np.sum(weights * apart, axis=1, keepdims=True)
    spread = np.sum(weights * (apart - offset) ** 2, axis=1) + (reach / 100) ** 2
    return grid, weights @ means - offset[:, 0] * ((weights * (apart - offset)) @ means) / spread


def points_of(fit: Fit, x: Array, y: Array, shown: Array, *, with_trend: bool = True) -> Points:
    if fit.design.roles.is_private:
        means = binned(x[shown], y[shown])
        return replace(means, trend=trend(means.x, means.y) if with_trend else None)
    return Points(x[shown], y[shown], fit.design.table.rows[shown], trend(x, y) if with_trend else None)


def partial_residuals(fit: Fit, labels: list[str], shown: Array) -> list[PartialResiduals]:
    panels = []
    for factor, values in fit.design.values.items():
        columns = fit.system.term_columns.get((factor,), [])
        if (
            factor.label in labels
            and len(columns) == 1
            and isinstance(values, Numeric)
            and "" in values.columns
        ):
            x, slope = values.columns[""], fit.estimate[columns[0]]
            points = points_of(fit, x, slope * (x - x.mean()) + fit.residual, shown)
            ends = np.array([points.x.min(), points.x.max()])
            panels.append(PartialResiduals(factor.label, points, (ends, slope * (ends - x.mean()))))
    return panels


def quantiles(fit: Fit, shown: Array) -> tuple[Points, tuple[Array, Array, Array]]:
    """With a pointwise 95% envelope, from the beta distribution of each order statistic."""
    ordered, shown = np.sort(fit.standardized[~fit.alone]), shown[~fit.alone[shown]]
    shown = shown[np.argsort(fit.standardized[shown], kind="stable")]
    count, values = len(ordered), fit.standardized[shown]
    # Tied residuals take successive ranks.
    ranks = 1 + np.searchsorted(ordered, values) + np.arange(len(values)) - np.searchsorted(values, values)
    sparse = np.unique(np.clip(special.ndtr(np.linspace(-6, 6, 120)) * count, 1, count).round())
    low, high = (
        special.ndtri(special.betaincinv(sparse, count + 1 - sparse, tail)) for tail in (0.025, 0.975)
    )
    points = Points(normal_scores(count, ranks), values, fit.design.table.rows[shown])
    if fit.design.roles.is_private:
        points = binned(points.x, points.y)
    return points, (normal_scores(count, sparse), low, high)


def cook_contour(highest: float, width: int) -> Line:
    """The standardised residual at which each leverage gives a Cook's distance of one half."""
    leverage = np.linspace(0.02, 1.1, 40) * min(highest, 0.9)
    return leverage, np.sqrt(0.5 * width * (1 - leverage) / leverage)


def row_residuals(fit: Fit, weighted: Array, shown: Array) -> RowResiduals:
    roots = np.sqrt(np.abs(fit.standardized))
    against_fitted, spread = (points_of(fit, fit.fitted, each, shown) for each in (weighted, roots))
    return RowResiduals(against_fitted, spread, *quantiles(fit, shown))


def binned_residuals(fit: Fit) -> BinnedResiduals:
    design, rows = fit.design, slice(None, None, len(fit.system) // BINNED_ROWS + 1)
    weights, fitted = design.weights[rows], fit.fitted[rows]
    variances = design.family.variance(fitted) if design.outcomes else fit.residual[rows] ** 2
    columns = np.column_stack(
        [weights, weights * fitted, weights * design.response[rows], weights**2 * variances]
    )
    size, mean, seen, variance = bin_means(
        bin_order(fitted), columns, int(np.clip(np.sqrt(len(fitted)), 4, 30))
    ).T
    return BinnedResiduals(mean / size, seen / size, 2 * np.sqrt(variance * len(size) / len(fitted)) / size)


def residual_plots(fit: Fit, diagnosis: Diagnosis, shown: Array) -> ResidualPlots | None:
    design = fit.design
    linearity = diagnosis.checks["linearity"]
    is_linear = fit.design.family.is_linear
    if not fit.has_noise or (not is_linear and (len(design) < 10 or not fit.df_residual)):
        return None
    is_bent = is_linear and linearity.reason != "straight"
    bent = linearity.details.ranked if isinstance(linearity.details, Curve) and is_bent else []
    # A family's other plots are binned, and this one needs no more than a sample.
    few = shown if is_linear else np.union1d(shown[:: len(shown) // 900 + 1], largest(fit.cooks_distance, 20))
    leverage = Points(fit.own_leverage[few], np.nan_to_num(fit.standardized[few]), design.table.rows[few])
    weighted = design.weighted(fit.residual.copy())
    time = design.table.columns[design.roles.time] if design.roles.time else None
    times = None if time is None else time.codes if time.values is None else time.values
    in_time = shown if design.roles.is_private else few
    return ResidualPlots(
        rows=row_residuals(fit, weighted, shown) if is_linear else None,
        binned=None if is_linear else binned_residuals(fit),
        leverage=None if design.roles.is_private else leverage,
        cook_contour=cook_contour(float(fit.own_leverage.max()), len(fit.estimate)),
        partial=partial_residuals(fit, bent[:MOST_PARTIAL], shown),
        time=design.roles.time,
        in_time=None if times is None else points_of(fit, times, weighted, in_time, with_trend=False),
        autocorrelations=diagnosis.autocorrelations,
        chance_correlation=1.96 / np.sqrt(len(weighted)),
    )
