"""The studentised range, by the trapezoid rule. SciPy's own takes a fiftieth of a second for each value."""

from functools import lru_cache

import numpy as np
from scipy import optimize, special

from leastwise.arrays import Array

NORMAL = np.linspace(-8, 12, 121)


@lru_cache(maxsize=64)
def spreads(df: float) -> tuple[Array, Array]:
    """Values of s/σ, evenly spaced in their logarithm, and their chances."""
    tails = np.array([special.gammaincinv(df / 2, 1e-15), special.gammainccinv(df / 2, 1e-12)])
    ends = np.log(2 * tails / df) / 2
    logs = np.linspace(ends[0], ends[1], max(40, int(12 * np.ptp(ends))))
    density = np.exp(df * (logs - np.expm1(2 * logs) / 2))
    return np.exp(logs), density / density.sum()


def p_value(t: float, levels: int, df: float) -> float:
    """The chance that the furthest two of so many equal means differ by this many standard errors."""
    if not (np.isfinite(t) and df > 0):
        return np.nan
    if levels == 2:
        return float(2 * special.stdtr(df, -abs(t)))
    ratios, chances = spreads(min(df, 1e7))
    below = special.ndtr(NORMAL)
    far_below = special.ndtr(NORMAL - np.sqrt(2) * abs(t) * ratios[:, None])
    # Given the largest mean, the chance that some other one lies further below it than the range.
    with np.errstate(divide="ignore"):
        some = -np.expm1((levels - 1) * np.log1p(-np.minimum(far_below / below, 1)))
    largest = np.exp(-(NORMAL**2) / 2) * below ** (levels - 1)
    return float(min(chances @ some @ largest / largest.sum(), 1))


def multiplier(confidence: float, levels: int, df: float) -> float:
    """The half-width, in standard errors, of intervals that all hold at once."""
    if not df > 0:
        return np.nan
    most = -special.stdtrit(df, (1 - confidence) / levels**2)
    return float(optimize.brentq(lambda t: p_value(t, levels, df) - (1 - confidence), 0, most, xtol=1e-6))
