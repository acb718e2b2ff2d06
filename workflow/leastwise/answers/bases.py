"""What a coefficient's meaning hangs on besides its name: references, centres, knots and left-out terms."""

import ast
import hashlib

import numpy as np

from leastwise.design.factors import Category
from leastwise.design.matrix import Design
from leastwise.estimate.system import System
from leastwise.formula.expression import Expression
from leastwise.formula.terms import Term, columns_of
from leastwise.text import folded


def spread_of(design: Design, factor: Expression) -> float:
    """What scale(x) divided by."""
    is_scaled = factor.function == "scale" and factor.wraps_column and "," not in factor.source
    return float(np.ravel(design.learned[ast.dump(factor.tree)]["scale"])[0]) if is_scaled else 1.0


def origin_of(design: Design, factor: Expression) -> str:
    """Where the factor is zero, as far as the rows decided that."""
    if isinstance(values := design.values.get(factor), Category):
        return values.levels[values.reference]
    learned = (
        design.learned.get(ast.dump(node)) for node in ast.walk(factor.tree) if isinstance(node, ast.Call)
    )
    return "".join(repr(each) for each in learned if each)


def is_shifted(design: Design, factor: Expression) -> bool:
    """Such a factor's own slope does not depend on its origin."""
    return (factor.function == "center" and factor.wraps_column) or spread_of(design, factor) != 1


def bases(system: System) -> list[tuple[str, float]]:
    """For each coefficient, a digest of all that, and what takes it back to the units of the file."""
    design, response = system.design, system.design.formula.response
    origins = {
        factor: origin for factor in (response, *design.values) if (origin := origin_of(design, factor))
    }
    shifted = {factor for factor in origins if is_shifted(design, factor)}
    placed = [term for term in design.formula.terms if not origins.keys().isdisjoint(term)]

    def of_term(term: Term) -> tuple[list[str], float]:
        factors = {factor for factor in (response, *term) if not (term and factor in shifted)}
        for other in (other for other in placed if other != term and columns_of(term) <= columns_of(other)):
            factors |= set(other) - set(term)
        unit = spread_of(design, response) / np.prod([spread_of(design, factor) for factor in term])
        return [f"{factor.label}={origins[factor]}" for factor in factors & origins.keys()], float(unit)

    terms = {term: of_term(term) for term in system.term_columns}
    absorbing: dict[int, list[str]] = {}
    for place, parts in system.aliased.items():
        for part in parts.tolist() or range(design.constant_columns):
            absorbing.setdefault(part, []).append(design.names[place])
    found = []
    for place in system.kept.tolist():
        facts, unit = terms[design.column_terms[place]]
        text = "\n".join(sorted(map(folded, facts + absorbing.get(place, []))))
        found.append((hashlib.sha256(text.encode()).hexdigest()[:8] if text else "", unit))
    return found
