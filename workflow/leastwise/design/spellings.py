"""What each name in the results is made of: columns, functions and levels."""

import ast
import copy
import re
from itertools import product

from leastwise.dataset.levels import reading_order
from leastwise.design.factors import Numeric
from leastwise.design.matrix import Design
from leastwise.formula.expression import BASES, Expression, function_of
from leastwise.formula.terms import term_label
from leastwise.results.names import Phrase, Spelling, in_words

POWERS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def phrase_of(factor: Expression) -> Phrase:
    """Without the I() and C() that only the parser needs."""
    tree, columns = copy.deepcopy(factor.tree), []
    while isinstance(tree, ast.Call) and function_of(tree) in ("I", "C", "offset", *BASES):
        tree = tree.args[0]
    calls = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node in calls:
            node.id = node.id.removeprefix("np.")
        elif isinstance(node, ast.Name):
            columns.append(node.id)
            node.id = f"\0{len(columns) - 1}\1"
    text = ast.unparse(tree).replace("{", "{{").replace("}", "}}").replace("\0", "{").replace("\1", "}")
    text = re.sub(r" \*\* (\d+)(?![\d.])", lambda power: power[1].translate(POWERS), text)
    return Phrase(text.replace(" ** ", "^").replace(" * ", " × ").replace(" == ", " = "), columns)


def column_phrases(design: Design, factor: Expression, *, reduced: bool) -> list[Phrase]:
    whole, values = phrase_of(factor), design.values[factor]
    if isinstance(values, Numeric):
        parts = [
            "" if "" in values.columns else f" (curve {part})" for part in range(1, len(values.columns) + 1)
        ]
        return [Phrase(whole.pattern + part, whole.columns, None, rank) for rank, part in enumerate(parts)]
    ranks = {place: rank for rank, place in enumerate(reading_order(values.levels))}
    kept = (place for place in range(len(values.levels)) if not reduced or place != values.reference)
    return [Phrase(whole.pattern, whole.columns, values.levels[place], ranks[place]) for place in kept]


def column_spellings(design: Design) -> list[Spelling]:
    """In the order of `Design.names`."""
    spellings = []
    for part in design.parts:
        each = [column_phrases(design, factor, reduced=reduced) for factor, reduced in part.factors]
        spellings += [list(reversed(phrases)) for phrases in product(*reversed(each))]
    return spellings


def readable_names(design: Design) -> list[str]:
    return [in_words(spelling, {}) for spelling in column_spellings(design)]


def spellings_of(design: Design) -> dict[str, Spelling]:
    """Of the response, the factors, the terms and their columns."""
    formula = design.formula
    phrases = {factor: phrase_of(factor) for factor in [formula.response, *formula.factors]}
    factors = {factor.label: [phrase] for factor, phrase in phrases.items()}
    terms = {term_label(term): [phrases[factor] for factor in term] for term in formula.terms}
    return factors | terms | dict(zip(design.names, column_spellings(design), strict=True))
