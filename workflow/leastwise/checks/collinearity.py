"""Do predictors move together so closely that their separate effects cannot be told apart?"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import permutations

import numpy as np

from leastwise.arrays import Array
from leastwise.checks.evidence import STRICT_P
from leastwise.checks.stakes import Stakes, concluded
from leastwise.estimate.fit import Fit
from leastwise.estimate.joint import joint_test
from leastwise.estimate.system import System
from leastwise.formula.expression import Expression
from leastwise.formula.terms import Term, columns_of, term_label
from leastwise.results.checks import Finding, Tangle

# GVIF to the power 1/df, which for one column is its variance inflation factor.
THRESHOLD = 10.0


def inflation(triangle: Array, inverse: Array, columns: list[int]) -> float:
    """Fox and Monette's GVIF: det of the block of XᵀX times det of the same block of its inverse."""
    if len(columns) < len(triangle) < 2 * len(columns):  # By Jacobi's identity, the rest have the same GVIF.
        columns = sorted(set(range(len(triangle))) - set(columns))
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


def measure(fit: Fit, focus: Collection[str] = ()) -> Finding:
    """A column in `focus` is named before a more inflated one."""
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
    asked = [term for term, size in sizes.items() if size >= THRESHOLD and columns_of(term) & {*focus}]
    worst = max(reversed(asked or sizes), key=lambda term: round(np.log(sizes[term]), 6))
    if sizes[worst] < THRESHOLD:
        return Finding("ok", THRESHOLD, sizes[worst], "apart", Tangle(term_label(worst)))
    rows = inverse / np.linalg.norm(inverse, axis=1)[:, None]
    partial = np.abs(rows @ rows[groups[worst]].T).max(axis=1)
    ties = {term: partial[own].max() for term, own in groups.items() if term != worst}
    partners = sorted(
        (term for term in ties if ties[term] > max(ties.values()) / 2), key=lambda term: -ties[term]
    )
    details = Tangle(term_label(worst), [term_label(term) for term in partners[:5]])
    return Finding("handled" if asked else "ok", THRESHOLD, sizes[worst], "together", details)


def columns_named(system: System, labels: Iterable[str]) -> list[int]:
    wanted = set(labels)
    return [
        place for term, own in main_effects(system).items() if term_label(term) in wanted for place in own
    ]


def as_power(fit: Fit, one: Expression, other: Expression) -> str | None:
    """How to write `other`, if it is a power of `one` in a column of its own."""
    base, own = (
        fit.design.table.columns[each.column].values if each.column else None for each in (one, other)
    )
    if base is None or own is None:
        return None
    powers = (each for each in (2, 3) if np.allclose(base[:1000] ** each, own[:1000], rtol=1e-4))
    return next((f"I({one.source} ** {each})" for each in powers), None)


def check(stakes: Stakes) -> Finding:
    fit, formula = stakes.fit, stakes.fit.design.formula
    finding = measure(fit, stakes.columns)
    if finding.reason != "together" or not fit.has_noise or not isinstance(tangle := finding.details, Tangle):
        return finding
    terms = {term_label(term): term for term in formula.terms}
    pair = [tangle.term, *tangle.partners[:1]]
    for one, other in permutations(terms[label][0] for label in pair):
        if power := as_power(fit, one, other):
            remedy = {"formula": formula.spelt(swap={other.source: power})}
            return replace(
                finding, status="ok", reason="power", details=Tangle(other.label, [one.label]), remedy=remedy
            )
    tangle = replace(
        tangle, joint_p=joint_test(fit, columns_named(fit.system, [tangle.term, *tangle.partners])).p
    )
    blocks = {each.name for each in stakes.effects.subjects if each.is_block(fit.design)}
    asked = stakes.columns if stakes.focus else set()
    chances = {label: joint_test(fit, columns_named(fit.system, [label])).p or 0 for label in pair}
    # A term that the data need stays, and the intervals already pay for it.
    spare = [label for label in pair if chances[label] > STRICT_P]
    is_design = any(columns_of(terms[label]) & blocks for label in pair)
    if not all(columns_of(terms[label]) & asked for label in pair):
        spare = [label for label in spare if not columns_of(terms[label]) & asked]
    if finding.status == "ok" or is_design or not spare:
        return replace(finding, details=tangle)
    names = columns_of(terms[dropped := max(spare, key=chances.__getitem__)])
    text = formula.spelt(
        swap={factor.source: "" for factor in formula.factors if factor.uses.keys() == names}
    )
    if not (simpler := fit.with_formula(text)):
        return replace(finding, details=tangle)
    remedy = {} if names & asked else {"formula": text}
    finding = replace(finding, details=replace(tangle, without=dropped), remedy=remedy or None)
    return concluded(finding, stakes.changes(simpler, ignore=names), "handled")
