"""Do the reported errors allow for rows that go together, in time or in groups?"""

from dataclasses import replace

import numpy as np

from leastwise.checks import dynamic
from leastwise.checks.evidence import unchecked
from leastwise.checks.refits import cure
from leastwise.checks.serial import THRESHOLD, drifts, durbin_watson, on_changes, serial_p
from leastwise.checks.stakes import Stakes, concluded
from leastwise.checks.undeclared import MATERIAL_RATIO, search
from leastwise.design.spare import Spare
from leastwise.estimate.fit import Fit
from leastwise.formula.expression import of_column
from leastwise.results.checks import Change, Finding, Serial, Structure, Test
from leastwise.results.effects import Estimate

SERIAL_P = 0.05


def still_drifts(fit: Fit) -> bool:
    return drifts(1 - (durbin_watson(fit) or 0) / 2, len(fit.system))


def in_time(stakes: Stakes) -> Finding:
    fit, design = stakes.fit, stakes.fit.design
    if (statistic := durbin_watson(fit)) is None:
        return Finding("unchecked", THRESHOLD, reason="tied_times")
    size = abs(correlation := 1 - statistic / 2)
    finding = Finding("ok", THRESHOLD, size, "serial", Serial(correlation))
    if size < THRESHOLD or 2 * serial_p(size, len(design)) > SERIAL_P:
        return replace(finding, reason="no_serial" if size < THRESHOLD else "serial_chance")
    if drifts(correlation, len(design)):
        has_trend = design.roles.time in design.formula.uses
        trend = [] if has_trend else [design.formula.spelt(add=of_column(str(design.roles.time)).source)]
        finding = concluded(finding, on_changes(stakes, fit))
        return replace(finding, status="attention", reason="drift", remedy=cure(fit, trend, still_drifts))
    if fit.kind == "ewc":
        return replace(finding, status="handled")
    finding = replace(finding, reason="other_errors", remedy={"std_errors": "ewc"})
    return concluded(
        finding, stakes.changes(fit.with_errors("ewc")), "handled" if fit.kind == "hac" else "ok"
    )


def largest_ratio(stakes: Stakes, figures: list[Estimate]) -> float:
    classical = stakes.fit.with_errors("classical").measured(stakes.gradients)
    ratios = (own.std_error / plain.std_error for own, plain in zip(figures, classical, strict=True))
    return float(np.fmax.reduce([1, *ratios]))


def in_clusters(stakes: Stakes) -> Finding:
    """The size is the largest factor between an effect's cluster and classical errors."""
    fit = stakes.fit
    figures = fit.with_errors("cr2").measured(stakes.gradients)
    size = largest_ratio(stakes, figures)
    details = Structure(fit.design.roles.cluster, fit.clusters)
    finding = Finding(
        "handled" if size >= MATERIAL_RATIO else "ok", MATERIAL_RATIO, size, "clusters", details
    )
    alone = [
        Change(asked, before, after, "no_interval")
        for asked, before, after in zip(stakes.figures, stakes.reported, figures, strict=True)
        if np.isnan(after.std_error)
    ]
    if alone:
        return concluded(replace(finding, reason="one_cluster"), alone)
    if fit.design.roles.second_cluster:
        both = fit.with_errors("cluster").measured(stakes.gradients)
        size = largest_ratio(stakes, both)
        finding = replace(finding, size=size, reason="two_ways")
        if fit.kind == "cluster":
            return replace(finding, status="handled" if size >= MATERIAL_RATIO else "ok")
        return concluded(
            replace(finding, reason="other_errors", remedy={"std_errors": "cluster"}), stakes.changes_to(both)
        )
    if fit.kind == "cr2":
        return finding if fit.reported_kind == "cr2" else replace(finding, reason="unadjusted")
    otherwise = finding.status if fit.kind == "cluster" else "ok"
    finding = replace(finding, reason="other_errors", remedy={"std_errors": "cr2"})
    return concluded(finding, stakes.changes_to(figures), otherwise)


def check(stakes: Stakes, spare: Spare, curved: list[str]) -> tuple[Finding, Test]:
    """The finding, and the Durbin-Watson statistic. `curved` is the formula that mends a curve, if any."""
    fit, roles = stakes.fit, stakes.fit.design.roles
    test = Test(durbin_watson(fit))
    if too_little := unchecked(fit, THRESHOLD):
        return too_little, test
    if biased := dynamic.check(stakes):
        return biased, test
    declared = in_clusters(stakes) if roles.cluster else in_time(stakes) if roles.time else None
    if declared and declared.status == "attention":
        return declared, test
    found = search(stakes, spare, curved, only_reversals=declared is not None)
    return declared if declared and found.status != "attention" else found, test
