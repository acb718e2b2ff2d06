"""Are there enough events for the estimates to be near normal, as their intervals assume?"""

from dataclasses import replace

import numpy as np

from leastwise.arrays import Array
from leastwise.checks.stakes import Stakes, concluded
from leastwise.design.matrix import Design
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Events, Finding

# Events for each coefficient, and in each level that is asked about.
THRESHOLD = 5.0


def rarer(design: Design, codes: Array) -> Array:
    """In each group, the counts' sum, or the rows of the rarer outcome."""
    events = np.bincount(codes, design.response)
    return np.minimum(events, np.bincount(codes) - events) if design.outcomes else events


def after_firth(fit: Fit) -> Fit | None:
    """Firth's correction for few events, in one step: each row gains half its leverage of each outcome."""
    design = fit.design
    half = fit.leverage / (2 * fit.design.weights * fit.design.mean_weight)
    if not design.outcomes:
        return fit.refitted(lambda: replace(design, response=design.response + half))
    weights = design.weights * (1 + 2 * half)
    changed = replace(
        design,
        response=(design.response + half) / (1 + 2 * half),
        root_weights=np.sqrt(weights / weights.mean()),
        mean_weight=design.mean_weight * weights.mean(),
    )
    return fit.refitted(lambda: changed)


def check(stakes: Stakes) -> Finding:
    fit, design = stakes.fit, stakes.fit.design
    total = float(rarer(design, np.zeros(len(design), np.intp))[0])
    size = total / len(fit.system.kept)
    thin = [
        Events(total, each.name, counts.min())
        for each in stakes.subjects
        if each.category and (counts := rarer(design, each.category.codes)).min() < THRESHOLD
    ]
    finding = Finding("ok", THRESHOLD, size, "enough_events", next(iter(thin), Events(total)))
    if total < THRESHOLD:
        return replace(finding, status="attention", reason="too_few_events")
    if size >= THRESHOLD and not thin:
        return finding
    finding, other = replace(finding, reason="few_events"), after_firth(fit)
    return concluded(finding, stakes.changes(other)) if other else replace(finding, status="unchecked")
