"""What follows a formula's bar: the columns whose levels are absorbed, alone or in pairs."""

import ast

from leastwise.dataset.convert import Use
from leastwise.dataset.names import Header
from leastwise.errors import InputError, quoted
from leastwise.formula.expression import CALENDAR, Expression, merged_uses, of_tree, parse_expression
from leastwise.formula.tokens import Token, split_at


def no_instruments() -> InputError:
    return InputError(
        "The formula has instruments, which are not supported.",
        "Fit it with fixest, pyfixest or ivreg. Here only absorbed effects follow a |, as in y ~ x | "
        "firm + year.",
    )


def one_column(tokens: list[Token], header: Header) -> Expression:
    typed = quoted(" ".join(token.text for token in tokens))
    if tokens and not any(token.is_sign("[") for token in tokens):
        expression = parse_expression(tokens, header)
        if expression.function == "C" and isinstance(expression.tree, ast.Call):
            expression = of_tree(expression.tree.args[0])
        if expression.column:
            return Expression(expression.source, expression.tree, {expression.column: Use(labels=True)})
        if expression.function in CALENDAR:
            return expression
    raise InputError(
        f"{typed} cannot be absorbed." if tokens else "A column is missing after the formula's |.",
        "After | come columns, as in firm + year, or pairs, as in region^year.",
    )


def absorbed_effects(tokens: list[Token], header: Header) -> list[Expression]:
    effects = []
    for own in split_at(tokens, "+"):
        parts = [one_column(each, header) for each in split_at(own, "**", ":")]
        if len(parts) == 1 and parts[0].column:
            effects += parts
            continue
        source = "^".join(each.source for each in parts)
        name = "^".join(each.label for each in parts)
        tree = ast.Call(ast.Name("combined"), [each.tree for each in parts], [])
        recipe = Expression(source, tree, merged_uses(*(each.uses for each in parts)))
        effects.append(Expression(source, ast.Name(name), {name: Use(labels=True)}, {name: recipe}))
    return list(dict.fromkeys(effects))
