"""Arithmetic and conditions on columns, parsed to a tree that holds nothing but the allowed parts."""

import ast
import copy
from dataclasses import dataclass, field
from functools import cached_property

from leastwise import limits
from leastwise.dataset.convert import Use
from leastwise.dataset.names import Header
from leastwise.errors import InputError, listing, quoted
from leastwise.formula.tokens import Token, is_followed_by
from leastwise.text import KEYWORDS, typeable

ELEMENTWISE = ("log", "log1p", "log10", "log2", "exp", "sqrt", "abs")
BASES = ("poly", "bs", "cr")
CALENDAR = ("year", "month", "weekday")
LAGS = ("lag", "diff")
# Each of these makes a column of its own, which a reader can ask about like any other.
DERIVING = (*CALENDAR, *LAGS)
FUNCTIONS = ("C", "I", *ELEMENTWISE, "center", "scale", *BASES, *DERIVING, "offset")
SYNONYMS = {"factor": "C", "as.factor": "C", "np.absolute": "abs"} | {
    f"np.{name}": name for name in ELEMENTWISE
}
PYTHON_SIGNS = {"&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "%in%": "in", "{": "I(", "}": ")"}
ALLOWED = (
    *(ast.Name, ast.Load, ast.Constant, ast.Call, ast.keyword, ast.List, ast.Tuple),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.Mod, ast.UnaryOp, ast.UAdd, ast.USub),
    *(ast.BoolOp, ast.And, ast.Or, ast.Not, ast.Compare),
    *(ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
)


@dataclass(frozen=True)
class Expression:
    """In the tree, each `ast.Name` but a call's own holds a column's name as the header spells it."""

    source: str
    tree: ast.expr = field(compare=False)
    uses: dict[str, Use] = field(compare=False)
    # How to make those of its columns that the file does not have.
    derived: "dict[str, Expression]" = field(default_factory=dict, compare=False)

    @cached_property
    def column(self) -> str | None:
        """The column, when the expression is nothing more."""
        return self.tree.id if isinstance(self.tree, ast.Name) else None

    @property
    def label(self) -> str:
        return self.column or self.source

    @property
    def function(self) -> str | None:
        return function_of(self.tree)

    @property
    def is_condition(self) -> bool:
        node = self.tree
        while isinstance(node, ast.Call) and function_of(node) == "I":
            node = node.args[0]
        is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        return is_negation or isinstance(node, ast.Compare | ast.BoolOp)

    @property
    def has_lags(self) -> bool:
        return any(function_of(node) in LAGS for node in ast.walk(self.tree))

    @property
    def wraps_column(self) -> bool:
        """True of log(x), and false of x and of log(x + 1)."""
        return isinstance(self.tree, ast.Call) and isinstance(self.tree.args[0], ast.Name)


def function_of(node: ast.AST) -> str | None:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return SYNONYMS.get(node.func.id, node.func.id)
    return None


def of_column(name: str) -> Expression:
    return Expression(typeable(name), ast.Name(name), {name: Use(natural=True)})


def parse_expression(tokens: list[Token], header: Header) -> Expression:
    if len(tokens) == 1 and tokens[0].kind in ("word", "column"):
        return of_column(header.resolve(tokens[0].text))
    typed = quoted(" ".join(token.text for token in tokens))
    names: dict[str, str] = {}
    words = [python_word(tokens, place, names) for place in range(len(tokens))]
    try:
        tree = ast.parse(" ".join(words).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        advice = "Put a name that holds spaces or signs in backticks, and text in quotes."
        raise InputError(f"{typed} cannot be read.", "Compare with ==." if "=" in words else advice) from None
    check_parts(tree, typed)
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            node.func.id = "@" + names.get(node.func.id, node.func.id)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = node.id[1:] if node.id.startswith("@") else header.resolve(names[node.id])
    return of_tree(tree)


def of_tree(tree: ast.expr) -> Expression:
    if isinstance(tree, ast.Name):
        return of_column(tree.id)
    spelt, uses = copy.deepcopy(tree), dict[str, Use]()
    functions = {node.func for node in ast.walk(spelt) if isinstance(node, ast.Call)}
    for node in ast.walk(spelt):
        if isinstance(node, ast.Name) and node not in functions:
            node.id = typeable(node.id)
    collect_uses(tree, uses)
    return Expression(ast.unparse(spelt), tree, uses)


def with_derived(expression: Expression) -> Expression:
    """The same, with month(day) and the like standing in its tree as columns."""
    derived, uses = dict[str, Expression](), dict[str, Use]()

    class Lifting(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> ast.AST:
            if function_of(node) not in DERIVING:
                return self.generic_visit(node)
            inner = of_tree(node)
            derived[name := inner.source.replace("`", "")] = inner
            return ast.Name(name)

    if not any(function_of(node) in DERIVING for node in ast.walk(expression.tree)):
        return expression
    collect_uses(tree := Lifting().visit(copy.deepcopy(expression.tree)), uses)
    return Expression(expression.source, tree, uses, derived)


def python_word(tokens: list[Token], place: int, names: dict[str, str]) -> str:
    """Users' names never reach Python's parser: each stands there under an alias."""
    token = tokens[place]
    if token.kind == "sign":
        return PYTHON_SIGNS.get(token.text, token.text)
    if token.kind == "string":
        return repr(token.text)
    if token.kind == "number":
        return (
            str(int(token.text))
            if token.text.isdigit() and len(token.text) < 19
            else repr(min(float(token.text), 1e308))
        )
    alias, text = f"{'f' if is_followed_by(tokens, place, '(') else 'v'}{place}", token.text
    if token.kind == "word" and text in KEYWORDS:
        return text.capitalize() if text.lower() in ("true", "false") else text.lower()
    if token.kind == "word" and is_followed_by(tokens, place, "=") and text.isascii() and text.isidentifier():
        return text
    if alias.startswith("f"):
        if text == "c" and place and tokens[place - 1].text in ("in", "%in%", "="):
            return ""  # R's c(1, 2) is then a tuple.
        if token.kind == "column" or SYNONYMS.get(text, text) not in FUNCTIONS:
            raise unknown_function(text)
        text = "C" if text.endswith("factor") else text
    names[alias] = text
    return alias


def unknown_function(name: str) -> InputError:
    advice = (
        f"The functions are {listing(FUNCTIONS, most=30)}. A column's name with brackets goes in backticks."
    )
    if name == "i":
        advice = "Write i(period, treat) as C(period):treat, and name the period left out in `reference`."
    if name in ("l", "d"):
        advice = "Write lag(x, 1) or diff(x), and set `time`."
    if name in ("Treatment", "relevel", "contr.treatment"):
        advice = "Choose the reference level with the `reference` setting."
    return InputError(f"{quoted(name)} is not a function that leastwise runs.", advice)


def check_parts(tree: ast.expr, typed: str) -> None:
    waiting: list[tuple[ast.AST, int]] = [(tree, 0)]
    while waiting:
        node, depth = waiting.pop()
        if depth > limits.EXPRESSION_DEPTH:
            raise InputError(
                f"{typed} chains over {limits.EXPRESSION_DEPTH} operations, the limit.", "Split it."
            )
        is_bad_call = isinstance(node, ast.Call) and not (
            isinstance(node.func, ast.Name) and node.args and all(keyword.arg for keyword in node.keywords)
        )
        if not isinstance(node, ALLOWED) or is_bad_call:
            raise InputError(
                f"{typed} cannot be read.", "Use columns, numbers, + - * / ** % and comparisons."
            )
        waiting += [(child, depth + 1) for child in ast.iter_child_nodes(node)]


def holds_text(node: ast.AST) -> bool:
    items = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
    return any(isinstance(item, ast.Constant) and isinstance(item.value, str) for item in items)


def collect_uses(node: ast.AST, uses: dict[str, Use], *, as_labels: bool = False) -> None:
    if isinstance(node, ast.Name):
        use = Use(natural=not as_labels, labels=as_labels)
        uses[node.id] = uses.get(node.id, use) | use
        return
    children = list(ast.iter_child_nodes(node))
    matches_text = (
        isinstance(node, ast.Compare)
        and all(isinstance(sign, ast.Eq | ast.NotEq | ast.In | ast.NotIn) for sign in node.ops)
        and any(map(holds_text, children))
    )
    for child in children[isinstance(node, ast.Call) :]:
        collect_uses(child, uses, as_labels=matches_text or function_of(node) == "C")


def merged_uses(*each: dict[str, Use]) -> dict[str, Use]:
    merged: dict[str, Use] = {}
    for uses in each:
        for name, use in uses.items():
            merged[name] = merged.get(name, use) | use
    return merged
