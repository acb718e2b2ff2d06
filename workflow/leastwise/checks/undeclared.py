"""Fitting again with each suspected group or order, to see what allowing for it does."""

from dataclasses import replace

import numpy as np
from scipy import special

from leastwise.checks.refits import trials
from leastwise.checks.serial import THRESHOLD, drifts, on_changes
from leastwise.checks.stakes import Stakes, concluded
from leastwise.checks.suspects import FEWEST_CLUSTERS, Search, Suspect, persistence
from leastwise.dataset.table import Column
from leastwise.design.matrix import Design
from leastwise.design.sample import in_time_order
from leastwise.design.spare import Spare
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Change, Finding, Remedy, Structure
from leastwise.text import as_category, typeable

FEWEST_ROWS = 20
# An error must grow so much, and beyond chance, or a wider interval shows only that there are few groups.
MATERIAL_RATIO, RATIO_CHANCE = 1.2, 0.02
# No header has a line break in a name.
ROW_NUMBER = "\nrow"


def has_grown(change: Change) -> bool:
    ratio = change.after.std_error / (change.before.std_error or np.nan)
    df = change.after.df
    return bool(ratio > MATERIAL_RATIO and special.chdtrc(df, df * ratio**2) < RATIO_CHANCE)


def offer(fit: Fit, suspect: Suspect, column: Column) -> Remedy:
    """The settings that allow for it. A term of many groups is clustered too, or its errors would mislead."""
    roles, is_term = fit.design.roles, suspect.role in ("reversal", "term")
    settings = {"formula": fit.design.formula.spelt(add=as_term(column))} if is_term else {}
    if not (roles.cluster or roles.time or (is_term and suspect.groups < FEWEST_CLUSTERS)):
        role, kind = ("time", "ewc") if suspect.role == "time" else ("cluster", "cr2")
        settings |= {role: column.name} | ({"std_errors": kind} if fit.inference.std_errors else {})
    return settings


def allowing(fit: Fit, settings: Remedy, column: Column) -> Fit | None:
    """As those settings would fit it, which leaves out the rows where the column is empty."""
    design, kind = fit.design, settings.get("std_errors", fit.inference.std_errors)
    table = replace(design.table, columns=design.table.columns | {column.name: column})
    table = table.take(~column.gaps) if column.gaps.any() else table
    roles = replace(
        design.roles,
        cluster=settings.get("cluster", design.roles.cluster),
        time=settings.get("time", design.roles.time),
    )

    def build() -> Design:
        formula = design.parsed(settings["formula"], column.name) if "formula" in settings else design.formula
        return Design.of(formula, in_time_order(table, roles), roles)

    return replace(fit, inference=replace(fit.inference, std_errors=kind)).refitted(build)


def as_term(column: Column) -> str:
    return typeable(column.name) if column.kind == "labels" else as_category(column.name)


def tried(stakes: Stakes, suspect: Suspect, spare: Spare) -> Finding | None:
    fit, role = stakes.fit, suspect.role
    rows = fit.design.table.rows
    column = spare.whole(suspect.column) if suspect.column else Column(ROW_NUMBER, "numbers", 1.0 * rows)
    if not column:
        return None
    remedy = offer(fit, suspect, column)
    if not (other := allowing(fit, remedy, column)) or not other.has_noise or other.system.separation:
        return None
    details = Structure(suspect.column, other.clusters if role == "cluster" else suspect.groups)
    finding = Finding("ok", THRESHOLD, suspect.size, f"found_{role}", details)
    changes = stakes.changes(other)
    finding = replace(finding, remedy=remedy if suspect.column else None)
    if role in ("reversal", "term"):
        changes = [each for each in changes if role == "term" or each.kind == "reverses"]
        return concluded(finding, changes) if changes else None
    if role == "time" and drifts(suspect.size, len(fit.system)):
        return replace(
            concluded(finding, on_changes(stakes, other)), status="attention", reason="found_drift"
        )
    return concluded(finding, list(filter(has_grown, changes)))


def search(stakes: Stakes, spare: Spare, curved: list[str], *, only_reversals: bool) -> Finding:
    """The first finding that changes a conclusion, or else the first of all."""
    places, columns = spare.start
    if len(places) < FEWEST_ROWS or not stakes.figures:
        return Finding("unchecked", THRESHOLD, reason="no_search")
    looking, findings = Search(stakes, places, columns), []
    suspects = looking.reversals()
    if not only_reversals:
        times, order = looking.times(), looking.file_order()
        # In a file sorted by a predictor, a missed curve makes neighbours alike.
        for _, other in trials(stakes.fit, curved if order else []):
            order = order if persistence(other.solution.residual[places]) else []
            times = times if order else []
        suspects += [*times, *looking.clusters(), *order]
    for suspect in dict.fromkeys(suspects):
        if finding := tried(stakes, suspect, spare):
            if finding.status == "attention":
                return finding
            findings.append(finding)
    nothing = Structure(None, len({*looking.orders, *(each.name for each in looking.groupings)}))
    return findings[0] if findings else Finding("ok", THRESHOLD, 0.0, "nothing_found", nothing)
