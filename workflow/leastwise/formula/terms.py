"""A formula's text becomes a response and terms."""

import ast
from collections.abc import Collection
from dataclasses import dataclass, field

from leastwise.dataset.convert import Use
from leastwise.dataset.names import Header
from leastwise.errors import InputError, quoted
from leastwise.formula import habits
from leastwise.formula.absorbed import absorbed_effects, no_instruments
from leastwise.formula.algebra import Algebra
from leastwise.formula.expression import Expression, merged_uses, of_column, parse_expression, with_derived
from leastwise.formula.tokens import Token, closing, is_followed_by, split_at, tokenize

INTERCEPT = "Intercept"

type Term = tuple[Expression, ...]


def term_label(term: Term) -> str:
    return ":".join(factor.label for factor in term) or INTERCEPT


def columns_of(term: Term) -> frozenset[str]:
    return frozenset(name for factor in term for name in factor.uses)


@dataclass(frozen=True)
class Formula:
    response: Expression
    terms: list[Term]
    intercept: bool
    notes: list[str] = field(default_factory=list)
    # Columns that only the dot brought in.
    dotted: frozenset[str] = frozenset()
    # Each is a column. With any, there is no intercept.
    absorbed: list[Expression] = field(default_factory=list)
    # Added as they are, with no coefficient.
    offsets: list[Expression] = field(default_factory=list)

    @property
    def factors(self) -> list[Expression]:
        return list(dict.fromkeys(factor for term in (*self.terms, self.offsets) for factor in term))

    @property
    def predictor_uses(self) -> dict[str, Use]:
        return merged_uses(*(factor.uses for factor in self.factors))

    @property
    def uses(self) -> dict[str, Use]:
        return merged_uses(self.response.uses, self.predictor_uses, self.absorbed_uses)

    @property
    def absorbed_uses(self) -> dict[str, Use]:
        return merged_uses(*(each.uses for each in self.absorbed))

    @property
    def derived(self) -> dict[str, Expression]:
        return {
            name: inner
            for each in (self.response, *self.factors, *self.absorbed)
            for name, inner in each.derived.items()
        }

    def in_file(self, uses: dict[str, Use]) -> dict[str, Use]:
        """The file's own columns that are behind these."""
        derived = self.derived
        return merged_uses(
            *(derived[name].uses if name in derived else {name: use} for name, use in uses.items())
        )

    def spelt(self, *, response: str | None = None, swap: dict[str, str] | None = None, add: str = "") -> str:
        """The formula as text to paste, with changes. A factor swapped for "" goes, with its terms."""
        terms = [[(swap or {}).get(factor.source, factor.source) for factor in term] for term in self.terms]
        terms += [[each.source] for each in self.offsets]
        parts = (
            ["0"] * (not self.intercept and not self.absorbed)
            + [":".join(term) for term in terms if all(term)]
            + [add] * bool(add)
        )
        absorbed = " | " + " + ".join(each.source for each in self.absorbed) if self.absorbed else ""
        return f"{response or self.response.source} ~ {' + '.join(parts) or '1'}{absorbed}"


def parse_formula(text: str, header: Header, other_roles: Collection[str] = ()) -> Formula:
    try:
        return parsed(text, header, other_roles)
    except InputError as error:
        raise (habits.cure(text, header) if len(text) < 2000 else None) or error from None


def parsed(text: str, header: Header, other_roles: Collection[str]) -> Formula:
    tokens = tokenize(text)
    tildes = [place for place, token in enumerate(tokens) if token.is_sign("~")]
    right, *after_bars = split_at(tokens[tildes[0] + 1 :] if tildes else [], "|")
    if len(after_bars) > 1 or (
        len(tildes) > 1 and any(token.is_sign("|", "[", "(") for token in tokens[tildes[0] :])
    ):
        raise no_instruments()
    if len(tildes) != 1 or tildes[0] in (0, len(tokens) - 1):
        raise InputError(f"{quoted(text)} is not a formula.", "Write it as response ~ predictor + predictor.")
    response = with_derived(parse_expression(tokens[: tildes[0]], header))
    if not response.uses or (isinstance(response.tree, ast.BinOp) and isinstance(response.tree.op, ast.Add)):
        raise InputError(
            f"The response {quoted(response.source)} is not one column.",
            "Fit one response at a time. A sum is written I(a + b), and a column named by a number `2020`.",
        )
    absorbed = absorbed_effects(after_bars[0], header) if after_bars else []
    ends = Formula(response, [], False, absorbed=absorbed)
    taken = {*ends.in_file(ends.uses), *other_roles}
    rest = [name for name in dict.fromkeys(header.names) if name and name not in taken]
    items, factors, dotted = aliased_items(right, header, rest)
    algebra = Algebra(items, {alias: factor.source for alias, factor in factors.items()})
    aliases, intercept = algebra.terms()
    terms = [tuple(factors[alias] for alias in term) for term in aliases]
    offsets = [term[0] for term in terms if len(term) == 1 and term[0].function == "offset"]
    terms = [term for term in terms if term not in [(each,) for each in offsets]]
    if any(factor.function == "offset" for term in terms for factor in term):
        raise InputError("An offset cannot be part of an interaction.", "Add it on its own, with +.")
    formula = Formula(response, terms, intercept and not absorbed, algebra.notes, dotted, absorbed, offsets)
    check_terms(formula)
    return formula


def aliased_items(
    tokens: list[Token], header: Header, rest: list[str]
) -> tuple[list[str], dict[str, Expression], frozenset[str]]:
    aliases: dict[Expression, str] = {}
    items: list[str] = []
    named: set[str] = set()

    def alias(factor: Expression) -> str:
        return aliases.setdefault(factor, f"f{len(aliases)}")

    place = 0
    while place < len(tokens):
        token, end = tokens[place], place
        if token == Token("word", "."):
            if not rest:
                raise InputError(f"The dot stands for no column of {header.file}.", "Set `read.separator`?")
            items += ["(", *" + ".join(alias(of_column(name)) for name in rest).split(), ")"]
        elif token.kind == "string":
            raise InputError(
                f"{quoted(token.text)} is in quotes.", "A column's name goes in backticks: `a name`."
            )
        elif token.kind in ("word", "column") or token.is_sign("{"):
            if token.is_sign("{") or is_followed_by(tokens, place, "("):
                end = closing(tokens, place + (token.kind != "sign"))
            factor = with_derived(parse_expression(tokens[place : end + 1], header))
            named.update(factor.uses)
            items.append(alias(factor))
        else:
            items.append(token.text)
        place = end + 1
    factors = {name: factor for factor, name in aliases.items()}
    return items, factors, frozenset(name for factor in aliases for name in factor.uses) - named


def check_terms(formula: Formula) -> None:
    if not formula.terms and not formula.intercept:
        raise InputError("The formula has no term left to fit.", "Add a predictor.")
    for factor in (*formula.factors, *formula.absorbed):
        if formula.response.uses.keys() <= factor.uses.keys():
            raise InputError(
                f"The response {quoted(formula.response.label)} is also a predictor, in "
                f"{quoted(factor.label)}.",
                "It would predict itself: take it off the right side.",
            )
        if factor.label == INTERCEPT:
            raise InputError(f'A column is named "{INTERCEPT}", like the constant.', f"Write I({INTERCEPT}).")
        if not factor.uses:
            raise InputError(f"{quoted(factor.label)} uses no column.", "Put a column's name in backticks.")
