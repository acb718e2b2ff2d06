"""How far one new row may lie from its mean, where that differs from row to row.

Each round takes the variable along which the residuals' size varies most clearly, and divides that out.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from leastwise.arrays import Array
from leastwise.design.factors import Category
from leastwise.design.matrix import Design
from leastwise.estimate.fit import Fit
from leastwise.formula.expression import Expression

SAMPLE_ROWS, MOST_ROUNDS, MOST_CANDIDATES = 60_000, 6, 60
CHANCE = 0.01
# The least factor between the widest and the narrowest part of the table that counts.
MATERIAL = 1.25
# Stretches are shorter toward the ends, where the spread changes fastest.
CUTS = np.array([0.004, 0.015, 0.04, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.96, 0.985, 0.996])
# A level's own spread is pulled toward the others' as if by so many rows.
PRIOR_ROWS = 2


@dataclass(frozen=True)
class Trend:
    """Of the spread along a factor, or else along the fitted values. A category has no knots."""

    factor: Expression | None
    knots: Array | None
    logs: Array
    fewest_rows: int

    def at(self, values: Array) -> Array:
        if self.knots is None:
            return np.asarray(np.exp(self.logs[np.clip(values, 0, len(self.logs) - 1)]))
        return np.asarray(np.exp(np.interp(values, self.knots, self.logs)))


@dataclass(frozen=True)
class Spread:
    trends: list[Trend]
    # For a row of average weight, half of its interval is this times the trends.
    margin: float

    def margins(self, design: Design, fitted: Array) -> Array:
        factors = [each.at(along(design, fitted, each.factor)) for each in self.trends]
        return np.asarray(self.margin * np.prod(factors, axis=0))


def along(design: Design, fitted: Array, factor: Expression | None) -> Array:
    if factor is None:
        return fitted
    values = design.values[factor]
    return values.codes if isinstance(values, Category) else next(iter(values.columns.values()))


def stretches(values: Array) -> Array:
    # Rows of one group must not be told apart by rounding.
    values = (values / (np.ptp(values) or 1)).round(9)
    least = min(max(len(values) // 6, 8), 60) / len(values)
    shares = [0.0]
    for cut in CUTS:
        if cut - shares[-1] >= least and 1 - cut >= least:
            shares.append(cut)
    cuts = np.quantile(values, shares[1:], method="lower")
    return np.asarray(np.unique(np.searchsorted(cuts, values), return_inverse=True)[1])


def evidence(sizes: Array, codes: Array) -> tuple[float, float]:
    """Levene's test that the parts have one spread: its p, and the share of variance between them."""
    counts = np.bincount(codes)
    parts, spare = np.count_nonzero(counts) - 1, len(codes) - np.count_nonzero(counts)
    means = np.bincount(codes, sizes) / np.maximum(counts, 1)
    if not parts or not spare or means.max() < MATERIAL * means[counts > 0].min():
        return 1, 0
    share = min(counts @ (means - sizes.mean()) ** 2 / (len(sizes) * sizes.var()), 1 - 1e-12)
    return special.fdtrc(parts, spare, share / parts / ((1 - share) / spare)), share - parts / len(sizes)


def trend_of(factor: Expression | None, values: Array, codes: Array, misses: Array) -> Trend:
    counts, prior = np.bincount(codes, minlength=1), PRIOR_ROWS * np.median(misses**2)
    logs = np.log((np.bincount(codes, misses**2) + prior + 1e-300) / (counts + PRIOR_ROWS)) / 2
    fewest = int(np.median(counts))
    if values.dtype.kind != "f":
        return Trend(factor, None, logs, fewest)
    knots = np.bincount(codes, values) / counts
    # A spread that grows toward an end goes on growing, up to twice, as far as the rows reach.
    ends = []
    for end, last, inner in ((values.min(), 0, 1), (values.max(), -1, -2)):
        growth = (logs[last] - logs[inner]) * (end - knots[last]) / (knots[last] - knots[inner])
        ends.append(logs[last] + np.clip(growth, 0, np.log(2)))
    return Trend(factor, np.r_[values.min(), knots, values.max()], np.r_[ends[0], logs, ends[1]], fewest)


def spread_of(fit: Fit) -> Spread | None:
    """None where the spread is even, or classical errors say to take it so."""
    if fit.kind == "classical" or not fit.has_noise or fit.df_residual < 16:
        return None
    design, rows = fit.design, np.flatnonzero(~fit.alone)
    if len(rows) > SAMPLE_ROWS:
        rows = np.random.default_rng(0).choice(rows, SAMPLE_ROWS, replace=False)
    misses = fit.standardized[rows] * fit.typical_residual
    values = {
        each: along(design, fit.fitted, each)[rows] for each in [None, *design.values][:MOST_CANDIDATES]
    }
    codes = {each: stretches(own) if own.dtype.kind == "f" else own for each, own in values.items()}
    trends: list[Trend] = []
    while len(trends) < MOST_ROUNDS:
        tests = {each: evidence(np.abs(misses), own) for each, own in codes.items()}
        if not (clear := [each for each in tests if tests[each][0] < CHANCE / len(tests)]):
            break
        best = max(clear, key=lambda each: tests[each][1])
        trends.append(trend_of(best, values[best], codes[best], misses))
        misses = misses / trends[-1].at(values[best])
    if not trends:
        return None
    level, df = fit.inference.confidence, min(each.fewest_rows for each in trends)
    # With enough rows in the tails, the residuals' own shape replaces the normal's.
    if len(misses) * (1 - level) >= 25:
        widening = special.stdtrit(2 * df, (1 + level) / 2) / special.ndtri((1 + level) / 2)
        return Spread(trends, np.quantile(np.abs(misses), level) * widening)
    return Spread(trends, np.sqrt(np.mean(misses**2)) * special.stdtrit(df, (1 + level) / 2))


def count_range(fit: Fit, mean: Array, error: Array) -> Array:
    """A negative binomial's, whose variance aμ + bμ² is fitted to the rows. `error` is that of log μ."""
    from scipy import optimize, stats

    level, own = fit.inference.confidence, np.maximum(fit.fitted[~fit.alone], 1e-12)
    ratios = fit.residual[~fit.alone] ** 2 / own / (1 - fit.leverage[~fit.alone])
    linear, square = 1.0, 0.0
    if fit.kind != "classical" and len(own):
        doubt = np.sqrt(1 + own / own.mean())
        linear, square = optimize.nnls(np.column_stack([1 / doubt, own / doubt]), ratios / doubt)[0]
    with np.errstate(over="ignore", invalid="ignore"):
        excess = np.maximum(linear + (square + error**2) * mean - 1, 1e-6)
        return np.asarray(
            stats.nbinom.ppf([[(1 - level) / 2], [(1 + level) / 2]], mean / excess, 1 / (1 + excess))
        )
