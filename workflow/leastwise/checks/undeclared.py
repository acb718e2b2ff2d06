"""Fitting again with each suspected group or order, to see what allowing for it does."""

from dataclasses import replace

import numpy as np
from scipy import special

from leastwise.checks.refits import trials
from leastwise.checks.serial import THRESHOLD, drifts, on_changes
from leastwise.checks.stakes import Stakes, concluded
from leastwise.checks.suspects import Search, Suspect, persistence
from leastwise.dataset.table import Column
from leastwise.design.sample import in_time_order
from leastwise.design.spare import Spare
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Change, Finding, Structure
from leastwise.text import as_category, typeable

FEWEST_ROWS = 20
# An error must grow so much, and beyond chance, or a wider interval shows only that there are few groups.
MATERIAL_RATIO, RATIO_CHANCE = 1.2, 0.02
# No header has a line break in a name.
ROW_NUMBER = "\nrow"


def has_grown(change: Change) -> bool:
    ratio, df = change.after.std_error / (change.before.std_error or np.nan), change.after.df
    return bool(ratio > MATERIAL_RATIO and special.chdtrc(df, df * ratio**2) < RATIO_CHANCE)


def allowing(fit: Fit, suspect: Suspect, column: Column) -> Fit | None:
    """As the offered setting would fit it, which leaves out the rows where the column is empty."""
    design = fit.design
    design = replace(
        design, table=replace(design.table, columns=design.table.columns | {column.name: column})
    )
    design = design.take(~column.gaps) if column.gaps.any() else design
    if suspect.role in ("reversal", "term"):
        return fit.with_formula(design.formula.spelt(add=as_term(column)), design.table)
    fit = replace(fit, inference=replace(fit.inference, std_errors=None))
    if suspect.role == "cluster":
        return fit.refitted(lambda: replace(design, roles=replace(design.roles, cluster=column.name)))
    roles = replace(design.roles, time=column.name)
    order = np.searchsorted(design.table.rows, in_time_order(design.table, roles).rows)
    return fit.refitted(lambda: replace(design.take(order), roles=roles))


def as_term(column: Column) -> str:
    return typeable(column.name) if column.kind == "labels" else as_category(column.name)


def tried(stakes: Stakes, suspect: Suspect, spare: Spare) -> Finding | None:
    fit, role = stakes.fit, suspect.role
    numbered = Column(ROW_NUMBER, "numbers", fit.design.table.rows.astype(float))
    column = spare.whole(suspect.column) if suspect.column else numbered
    if not column or not (other := allowing(fit, suspect, column)) or not other.has_noise:
        return None
    details = Structure(suspect.column, other.clusters if role == "cluster" else suspect.groups)
    finding, changes = Finding("ok", THRESHOLD, suspect.size, f"found_{role}", details), stakes.changes(other)
    if role in ("reversal", "term"):
        changes = [each for each in changes if role == "term" or each.kind == "reverses"]
        remedy = {"formula": fit.design.formula.spelt(add=as_term(column))}
        return concluded(replace(finding, remedy=remedy), changes) if changes else None
    if suspect.column:
        errors = {"std_errors": other.kind} if fit.inference.std_errors else {}
        finding = replace(finding, remedy={role: suspect.column, **errors})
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
