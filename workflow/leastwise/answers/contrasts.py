"""Arithmetic on the coefficients, by the evaluator that runs no Python, and the delta method."""

import ast
import re

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.names import Header
from leastwise.dataset.table import Column, Table
from leastwise.design.spellings import phrase_of, readable_names
from leastwise.errors import InputError, quoted, suggestion
from leastwise.estimate.fit import Fit
from leastwise.estimate.joint import wald_test
from leastwise.formula.evaluate import Evaluator
from leastwise.formula.expression import Expression, parse_expression
from leastwise.formula.tokens import Token, tokenize
from leastwise.results.effects import Contrast, JointContrast
from leastwise.text import folded, typeable


def key_of(name: str) -> str:
    """The same for I(x^2) and I(x ** 2), and for a:b and b:a."""
    bare = re.sub(r"\s|`|\bnp\.", "", folded(name)).replace("^", "**").replace("factor(", "c(")
    return ":".join(sorted(re.split(r":(?![^\[]*\])", bare)))


class Terms(Header):
    """The coefficients, in place of a table's columns."""

    def __init__(self, fit: Fit) -> None:
        super().__init__("the model", fit.system.names)
        every = fit.design.names
        self.by_key = {
            key_of(spelt): name
            for names in (readable_names(fit.design), every)
            for spelt, name in zip(names, every, strict=True)
        }
        self.kept = fit.system.names
        self.unbounded = {name for name, is_lost in zip(self.kept, fit.unbounded, strict=True) if is_lost}
        words = readable_names(fit.design)
        self.readable = {
            name: f"[{own}]" if " " in own else own for name, own in zip(every, words, strict=True)
        }

    def resolve(self, typed: str) -> str:
        name = typed if typed in self.kept else self.by_key.get(key_of(typed))
        if name in self.unbounded:
            raise InputError(f"{quoted(typed)} has no finite estimate, because of separation.")
        if name in self.kept:
            return str(name)
        if name:
            raise InputError(f"{quoted(typed)} was left out of the fit, as a combination of other terms.")
        holding = [each for each in self.kept if folded(typed) in folded(each)]
        advice = (
            f"Did you mean {quoted(typeable(holding[0]))}?"
            if holding
            else suggestion(typed, map(typeable, self.kept))
        )
        raise InputError(f"The model has no term {quoted(typed)}.", advice)

    def in_words(self, expression: Expression) -> str:
        phrase = phrase_of(expression)
        return phrase.pattern.format(*(self.readable[name] for name in phrase.columns))

    def tokens(self, text: str) -> list[Token]:
        """A term that is spelt exactly needs no backticks."""
        awkward = sorted(
            (name for name in self.kept if typeable(name) != name and "`" not in name), key=len, reverse=True
        )
        pattern = "|".join(["`[^`]*`", *(rf"(?<![\w.]){re.escape(name)}(?![\w.])" for name in awkward)])
        tokens = tokenize(re.sub(pattern, lambda found: f"`{found[0].strip('`')}`", text))
        sign = next((place for place, token in enumerate(tokens) if token.is_sign("=", "==")), None)
        if sign is None:
            return tokens
        return [
            *tokens[:sign],
            Token("sign", "-"),
            Token("sign", "("),
            *tokens[sign + 1 :],
            Token("sign", ")"),
        ]


def linearised(expression: Expression, fit: Fit) -> tuple[float, Array]:
    """Its value, and its gradient over the whole design's columns."""
    places = np.array([fit.system.names.index(name) for name in expression.uses], np.intp)
    steps = 1e-6 * np.fmax(np.abs(fit.estimate[places]), np.nan_to_num(fit.error[places])) + 1e-300
    rows = fit.estimate[places] + np.vstack([np.zeros(len(places)), np.diag(steps), -np.diag(steps)])
    columns = {name: Column(name, "numbers", rows[:, at]) for at, name in enumerate(expression.uses)}
    values = Evaluator(Table("the model", np.arange(len(rows)), columns)).numbers(expression)
    gradient = np.zeros(len(fit.design.names))
    with np.errstate(invalid="ignore"):
        gradient[fit.system.kept[places]] = np.subtract(*values[1:].reshape(2, -1)) / (2 * steps)
    if not (np.isfinite(values[0]) and np.isfinite(gradient).all() and gradient.any()):
        raise InputError(
            f"{quoted(expression.source)} has no value that varies with the coefficients.",
            "Use + - * / on terms.",
        )
    return float(values[0]), gradient


def may_divide_by_zero(expression: Expression, fit: Fit) -> bool:
    for node in ast.walk(expression.tree):
        if (
            isinstance(node, ast.BinOp)
            and isinstance(node.op, ast.Div)
            and any(
                isinstance(each, ast.Name) and each.id in expression.uses for each in ast.walk(node.right)
            )
        ):
            value, gradient = linearised(Expression(expression.source, node.right, expression.uses), fit)
            (divisor,) = fit.measured([gradient], [value])
            if divisor.ci_low <= 0 <= divisor.ci_high:
                return True
    return False


def contrasts_of(given: dict[str, list[str]], fit: Fit) -> list[Contrast | JointContrast]:
    found: list[Contrast | JointContrast] = []
    terms = Terms(fit) if given else None
    for name, texts in given.items():
        assert terms
        try:
            expressions = [parse_expression(terms.tokens(text), terms) for text in texts]
            values, gradients = zip(*(linearised(each, fit) for each in expressions), strict=True)
            is_unbounded = any(may_divide_by_zero(each, fit) for each in expressions)
        except InputError as error:
            raise InputError(f"In `contrasts`, {quoted(name)}: {error.problem}", error.advice) from None
        source = "; ".join(map(terms.in_words, expressions))
        if len(texts) > 1:
            test = wald_test(fit, np.array(gradients)[:, fit.system.kept], np.array(values))
            found.append(
                JointContrast(name, source, test.statistic, test.df, None if is_unbounded else test.p)
            )
        else:
            (each,) = fit.measured(gradients, values)
            blank = dict.fromkeys(("p", "ci_low", "ci_high"), np.nan) if is_unbounded else {}
            found.append(Contrast(**vars(each) | blank, name=name, source=source, is_unbounded=is_unbounded))
    return found
