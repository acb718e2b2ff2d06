"""Residuals in time order: how they persist, and the fit to the changes from row to row."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from leastwise.arrays import Array, Rows
from leastwise.checks.stakes import Stakes
from leastwise.design.matrix import Design
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Change

# The correlation of each residual with the one before, as 1 - DW/2.
THRESHOLD = 0.2


def serial_p(correlation: float, rows: int) -> float:
    """One-sided, for independent rows."""
    return float(special.ndtr(-correlation * np.sqrt(rows)))


def drifts(correlation: float, rows: int) -> bool:
    """Whether the residuals may never return to their mean: Dickey and Fuller's n(1 - ρ), with a margin."""
    return correlation >= 0.7 and rows * (1 - correlation) < 40


@dataclass(frozen=True)
class Changes(Design):
    """The same model for the change from each row to the next. Its own rows are the later of each pair."""

    earlier: Design

    def block(self, rows: Rows, spare: int = 0) -> Array:
        block = super().block(rows, spare)
        varying = slice(self.constant_columns, len(self.names))
        block[:, varying] -= self.earlier.block(rows)[:, varying]
        return block


def on_changes(stakes: Stakes, ordered: Fit) -> list[Change]:
    design = ordered.design
    if not design.family.is_linear:
        return []
    later = replace(design.take(slice(1, None)), response=np.diff(design.response))
    other = ordered.refitted(lambda: Changes(**vars(later), earlier=design.take(slice(None, -1))))
    # A steady trend's changes are all alike, and tell nothing apart from the intercept.
    steps = {
        name: np.diff(each.values) for name, each in design.table.columns.items() if each.values is not None
    }
    trends = [name for name, each in steps.items() if each.std() < 0.2 * abs(each.mean())]
    changes = stakes.changes(other, ignore=trends) if other else []
    return [each for each in changes if np.isfinite(each.after.ci_low) and not each.question.is_term]


def in_order(fit: Fit) -> tuple[Array, Array] | None:
    """The residuals in time order within each cluster, and each one's cluster. None if times tie."""
    times, clusters, residual = fit.design.times, fit.design.clusters, fit.solution.residual
    if times is None or not fit.has_noise:
        return None
    if clusters is None:
        clusters = np.zeros(len(times), np.int8)
    else:
        order = np.argsort(clusters, kind="stable")
        times, clusters, residual = times[order], clusters[order], residual[order]
    neighbours = clusters[1:] == clusters[:-1]
    if not neighbours.any() or np.any(neighbours & (times[1:] == times[:-1])):
        return None
    return residual, clusters


def durbin_watson(fit: Fit) -> float | None:
    if (ordered := in_order(fit)) is None:
        return None
    residual, clusters = ordered
    return float(np.sum(np.diff(residual)[clusters[1:] == clusters[:-1]] ** 2) / (residual @ residual))


def autocorrelations(fit: Fit, most: int = 20) -> list[float]:
    if (ordered := in_order(fit)) is None:
        return []
    residual, clusters = ordered
    lags = range(1, min(most, int(np.bincount(clusters).max()) // 2) + 1)
    pairs = ((residual[lag:] * (clusters[lag:] == clusters[:-lag])) @ residual[:-lag] for lag in lags)
    return [float(pair / (residual @ residual)) for pair in pairs]
