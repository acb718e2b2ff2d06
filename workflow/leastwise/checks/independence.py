"""Do the residuals persist over time, and are there enough clusters?"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from leastwise.arrays import Array, Rows
from leastwise.checks.evidence import unchecked
from leastwise.checks.refits import changes, cure, error_change, errors_of
from leastwise.design.matrix import Design
from leastwise.estimate.fit import Fit, fit_system
from leastwise.formula.expression import of_column
from leastwise.results.checks import (
    Clusters,
    Finding,
    Remedy,
    Serial,
    Test,
)

# The correlation of each residual with the one before, as 1 - DW/2.
THRESHOLD = 0.2
SERIAL_P = 0.05
# From here on no standard error is to be trusted: two drifting series look related.
PERSISTENT = 0.8
# The factor by which Newey-West errors may fall short, for cutting the correlation off at their last lag.
SHORTFALL = 1.25
FEWEST_CLUSTERS = 30
# Clusters of very unequal size count as 1 / Σ share².
FEWEST_EFFECTIVE_CLUSTERS = 15
MATERIAL_RATIO = 1.2


@dataclass(frozen=True)
class Changes(Design):
    """The same model for the change from each row to the next. Its own rows are the later of each pair."""

    earlier: Design

    def block(self, rows: Rows, spare: int = 0) -> Array:
        block = super().block(rows, spare)
        block[:, self.constant_columns : len(self.names)] -= self.earlier.block(rows)[
            :, self.constant_columns :
        ]
        return block


def on_changes(design: Design) -> Design:
    later = replace(design.take(slice(1, None)), response=np.diff(design.response))
    return Changes(**vars(later), earlier=design.take(slice(None, -1)))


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
    return (
        None
        if not neighbours.any() or np.any(neighbours & (times[1:] == times[:-1]))
        else (residual, clusters)
    )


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


def shortfall(correlation: float, lags: int) -> float:
    """True error over Newey-West error, were each residual this share of the one before."""
    steps = np.arange(1, lags + 1)
    counted = 1 + 2 * np.sum((1 - steps / (lags + 1)) * correlation**steps)
    return float(np.sqrt((1 + correlation) / (1 - correlation) / counted))


def serial(fit: Fit) -> Finding:
    statistic = durbin_watson(fit)
    if statistic is None or fit.lags is None:
        return Finding("unchecked", THRESHOLD, reason="tied_times")
    correlation = 1 - statistic / 2
    size, details = abs(correlation), Serial(correlation, fit.lags)
    if size < THRESHOLD or 2 * special.ndtr(-size * np.sqrt(len(fit.system))) > SERIAL_P:
        return Finding("ok", THRESHOLD, size, "no_serial" if size < THRESHOLD else "serial_chance", details)
    effect = error_change(fit, errors_of(fit, "classical"), errors_of(fit, "hac"))
    if correlation >= PERSISTENT:
        return Finding("attention", THRESHOLD, size, "persistent", details, effect)
    if fit.kind != "hac":
        return Finding(
            "attention", THRESHOLD, size, "serial_ignored", details, effect, None, Remedy("std_errors", "hac")
        )
    if shortfall(correlation, fit.lags) > SHORTFALL:
        return Finding("attention", THRESHOLD, size, "few_lags", details, effect)
    return Finding("handled", THRESHOLD, size, "serial", details, effect)


def with_serial_effect(fit: Fit, finding: Finding) -> Finding:
    assert isinstance(finding.details, Serial)
    design, correlation, remedy = fit.design, finding.details.correlation, None
    differenced = fit.refitted(lambda: on_changes(design))
    if design.roles.time not in design.formula.uses:
        trend = design.formula.spelt(add=of_column(str(design.roles.time)).source)
        remedy = cure(fit, [trend], serial, good=("ok", "handled"))
    enough = (lags for lags in range(min(len(design) // 5, 50)) if shortfall(correlation, lags) < 1.15)
    if remedy is None and finding.reason == "few_lags" and (lags := next(enough, None)):
        longer = fit_system(fit.system, replace(fit.inference, hac_lags=lags), is_trial=True)
        if np.any(longer.error[fit.system.slopes] > fit.error[fit.system.slopes]):
            remedy = Remedy("hac_lags", lags)
    return replace(finding, refit=changes(fit, differenced) if differenced else None, remedy=remedy)


def jackknife_errors(fit: Fit, clusters: Array) -> Array:
    """From leaving out one cluster at a time, which holds up better than CR1 when they are few."""
    system, solution, count = fit.system, fit.solution, int(clusters.max()) + 1
    order = np.argsort(clusters, kind="stable")
    squares = np.zeros(len(system.kept))
    for members in np.split(order, np.cumsum(np.bincount(clusters))[:-1]):
        own, scores = np.zeros(solution.inverse.shape), np.zeros(len(squares))
        for rows in np.array_split(members, len(members) // 8192 + 1):
            basis = system.block(rows) @ solution.inverse
            own, scores = own + basis.T @ basis, scores + solution.residual[rows] @ basis
        # The ridge covers coefficients that only this cluster informs.
        squares += (solution.loadings @ np.linalg.solve((1 + 1e-9) * np.eye(len(own)) - own, scores)) ** 2
    return np.asarray(np.sqrt(squares * (count - 1) / count))


def clustered(fit: Fit, clusters: Array) -> Finding:
    sizes = np.bincount(clusters)
    count, effective = len(sizes), float(1 / np.sum((sizes / len(clusters)) ** 2))
    details = Clusters(count, effective)
    errors = errors_of(fit, "cluster")
    effect = error_change(fit, errors_of(fit, "classical"), errors)
    matters = not 1 / MATERIAL_RATIO < effect.ratio < MATERIAL_RATIO
    if count < FEWEST_CLUSTERS or effective < FEWEST_EFFECTIVE_CLUSTERS:
        if count * len(fit.system.kept) ** 3 < 1e11:
            details = replace(
                details, jackknife=error_change(fit, errors, (jackknife_errors(fit, clusters), errors[1]))
            )
        reason = "few_clusters" if count < FEWEST_CLUSTERS else "uneven_clusters"
        return Finding("attention", FEWEST_CLUSTERS, count, reason, details, effect)
    if not matters:
        return Finding("ok", FEWEST_CLUSTERS, count, "clusters_alike", details)
    if fit.kind == "cluster":
        return Finding("handled", FEWEST_CLUSTERS, count, "clusters", details, effect)
    return Finding(
        "attention",
        FEWEST_CLUSTERS,
        count,
        "clusters_ignored",
        details,
        effect,
        None,
        Remedy("std_errors", "cluster"),
    )


def check(fit: Fit) -> tuple[Finding, Test]:
    """The finding, and the Durbin-Watson statistic."""
    design = fit.design
    if design.clusters is None and design.times is None:
        finding = Finding("unchecked", THRESHOLD, reason="no_order")
    elif too_little := unchecked(fit, THRESHOLD):
        finding = too_little
    elif design.clusters is not None:
        finding = clustered(fit, design.clusters)
    elif (finding := serial(fit)).reason in ("persistent", "few_lags"):
        finding = with_serial_effect(fit, finding)
    return finding, Test(durbin_watson(fit))
