"""Do predictors move together so closely that their separate effects cannot be told apart?"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from leastwise.arrays import Array
from leastwise.checks.refits import changes
from leastwise.estimate.fit import Fit
from leastwise.estimate.system import System
from leastwise.formula.terms import Term, columns_of, term_label
from leastwise.results.checks import (
    Finding,
    Remedy,
    Tangle,
)

# GVIF to the power 1/df, which for one column is its variance inflation factor.
THRESHOLD = 10.0
# Dropping a term helps only if the residual spread grows by less than this factor.
AFFORDABLE = 1.05


def inflation(triangle: Array, inverse: Array, columns: list[int]) -> float:
    """Fox and Monette's GVIF: det of the block of XᵀX times det of the same block of its inverse."""
    sides = (np.linalg.qr(block, mode="r") for block in (triangle[:, columns], inverse[columns].T))
    return float(np.exp(min(2 * sum(np.log(np.abs(np.diag(side))).sum() for side in sides), 700)))


def gvif(fit: Fit) -> dict[str, float]:
    system = fit.system
    return {
        term_label(term): inflation(system.triangle, fit.solution.inverse, columns)
        for term, columns in system.term_columns.items()
        if term
    }


def main_effects(system: System) -> dict[Term, list[int]]:
    """Each variable's own columns, under its first term.

    x, x² and x:z move together or not according to where x has its zero, which changes no conclusion.
    So powers count as one group, and interactions are left out.
    """
    first: dict[frozenset[str], Term] = {}
    groups: dict[Term, list[int]] = {}
    for term, columns in system.term_columns.items():
        if len(term) <= 1:
            groups.setdefault(first.setdefault(columns_of(term), term), []).extend(columns)
    return groups


def measure(fit: Fit) -> Finding:
    groups = main_effects(fit.system)
    if len(groups.keys() - {()}) < 2:
        return Finding("ok", THRESHOLD, 1.0, "single")
    columns = [place for own in groups.values() for place in own]
    local = {place: index for index, place in enumerate(columns)}
    groups = {term: [local[place] for place in own] for term, own in groups.items() if term}
    triangle, inverse = fit.system.triangle, fit.solution.inverse
    if columns != list(range(len(triangle))):
        triangle = np.linalg.qr(triangle[:, columns], mode="r")
        inverse = np.linalg.inv(triangle)
    sizes = {term: inflation(triangle, inverse, own) ** (1 / len(own)) for term, own in groups.items()}
    worst = max(reversed(sizes), key=lambda term: round(np.log(sizes[term]), 6))
    if sizes[worst] < THRESHOLD:
        return Finding("ok", THRESHOLD, sizes[worst], "apart", Tangle(term_label(worst)))
    rows = inverse / np.linalg.norm(inverse, axis=1)[:, None]
    partial = np.abs(rows @ rows[groups[worst]].T).max(axis=1)
    ties = {term: partial[own].max() for term, own in groups.items() if term != worst}
    partners = sorted(
        (term for term in ties if ties[term] > max(ties.values()) / 2), key=lambda term: -ties[term]
    )
    details = Tangle(term_label(worst), [term_label(term) for term in partners[:5]])
    return Finding("attention", THRESHOLD, sizes[worst], "together", details)


def columns_named(system: System, labels: Iterable[str]) -> list[int]:
    wanted = set(labels)
    return [
        place for term, own in main_effects(system).items() if term_label(term) in wanted for place in own
    ]


def check(fit: Fit) -> Finding:
    finding = measure(fit)
    if finding.status != "attention" or not fit.has_noise or not isinstance(finding.details, Tangle):
        return finding
    system, formula = fit.system, fit.design.formula
    together = [finding.details.term, *finding.details.partners]
    details = replace(finding.details, joint_p=fit.joint_test(columns_named(system, together)).p)
    # Of the closest pair, try without the one that has less to say.
    dropped, stays = sorted(
        together[:2], key=lambda label: np.abs(fit.t[columns_named(system, [label])]).max()
    )
    names = next(columns_of(term) for term in formula.terms if term_label(term) == dropped)
    text = formula.spelt(
        swap={factor.source: "" for factor in formula.factors if factor.uses.keys() == names}
    )
    remedy = refit = None
    if other := fit.with_formula(text):
        refit = replace(changes(fit, other, focus=stays), without=dropped)
        size = measure(other).size or 1.0
        is_affordable = other.typical_residual < AFFORDABLE * fit.typical_residual
        if is_affordable and size < max(THRESHOLD, (finding.size or 0) / 2):
            remedy = Remedy("formula", text, size)
    return replace(finding, details=details, refit=refit, remedy=remedy)
