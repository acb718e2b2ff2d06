"""Computing an expression on a table. The tree is walked here; Python never runs it.

Numbers are always floats, so nothing overflows. A condition is 1, 0, or NaN where a cell is empty.
"""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
from formulaic.transforms import TRANSFORMS

from leastwise import limits
from leastwise.arrays import Array
from leastwise.dataset import dates
from leastwise.dataset.levels import find_level
from leastwise.dataset.table import Column, Table
from leastwise.errors import InputError, listing, quoted
from leastwise.formula.calendar import calendar_part
from leastwise.formula.expression import BASES, CALENDAR, ELEMENTWISE, LAGS, Expression, function_of
from leastwise.text import typeable

ARITHMETIC: dict[type, Any] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power,
    ast.Mod: np.mod,
}  # fmt: skip
COMPARISONS: dict[type, Any] = {
    ast.Eq: np.equal, ast.NotEq: np.not_equal, ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}  # fmt: skip
OPTIONS = {
    "center": (),
    "scale": ("center", "scale", "ddof"),
    "poly": ("degree", "raw"),
    "bs": ("df", "knots", "degree", "include_intercept", "lower_bound", "upper_bound"),
    "cr": ("df", "knots", "lower_bound", "upper_bound", "constraints"),
}
TRUTHS = {"true": 1.0, "false": 0.0}


@dataclass
class Evaluator:
    """`learned` keeps the means and knots of the fitted rows, for rows that come later."""

    table: Table
    learned: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # For each row, the place of the one that is so many periods before it, or -1.
    earlier: Callable[[int], Array] | None = None

    def value(self, expression: Expression) -> Column | Array | dict[str, Array]:
        """A column, numbers, or the named columns of a basis."""
        self.source = quoted(expression.source)
        with np.errstate(all="ignore"):
            value = self.visit(expression.tree)
        return value if isinstance(value, Column | dict) else self.numbers_of(value)

    def numbers(self, expression: Expression) -> Array:
        return self.numbers_of(self.value(expression))

    def truth(self, expression: Expression) -> Array:
        self.source = quoted(expression.source)
        with np.errstate(all="ignore"):
            return self.condition(expression.tree)

    def numbers_of(self, value: Any) -> Array:
        if isinstance(value, Column):
            return self.column_numbers(value)
        if isinstance(value, str | list | dict):
            raise InputError(
                f"{self.source} calculates with text, a list or a set of curves.",
                "Put a column's name in backticks, not in quotes; poly, bs and cr stand alone.",
            )
        return np.broadcast_to(np.asarray(value, float), len(self.table))

    def column_numbers(self, column: Column) -> Array:
        if column.values is not None:
            return column.values
        if column.codes is not None and all(level.casefold() in TRUTHS for level in column.levels):
            return np.array([*(TRUTHS[level.casefold()] for level in column.levels), np.nan])[column.codes]
        raise InputError(
            f"{self.source} needs numbers, but column {quoted(column.name)} of {self.table.file} holds text "
            f"such as {listing(map(quoted, column.levels[:3]))}.",
            f"Use a column of numbers, list marks for no value in `read.missing`, or compare with text in "
            f"quotes, as in I({typeable(column.name)} == {quoted(column.levels[0])}).",
        )

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Name(name):
                return self.table.columns[name]
            case ast.Constant(value):
                return value
            case ast.List(items) | ast.Tuple(items):
                return [self.constant(item) for item in items]
            case ast.BinOp(left, sign, right):
                return ARITHMETIC[type(sign)](self.operand(left), self.operand(right))
            case ast.UnaryOp(ast.Not(), operand):
                return 1 - self.condition(operand)
            case ast.UnaryOp(sign, operand):
                return self.operand(operand) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BoolOp(sign, operands):
                return combined([self.condition(each) for each in operands], any_of=isinstance(sign, ast.Or))
            case ast.Compare(left, signs, rights):
                values = [self.visit(each) for each in (left, *rights)]
                return combined(list(map(self.compare, values, signs, values[1:])), any_of=False)
        assert isinstance(node, ast.Call)
        return self.call(node)

    def operand(self, node: ast.AST) -> Any:
        value = self.visit(node)
        return float(value) if isinstance(value, int | float) else self.numbers_of(value)

    def constant(self, node: ast.AST) -> Any:
        value = self.visit(node)
        if not isinstance(value, int | float | str | list):
            raise InputError(
                f"{self.source} has a column where a fixed value belongs.", "Put text in quotes."
            )
        return value

    def condition(self, node: ast.AST) -> Array:
        values = self.numbers_of(self.visit(node))
        if np.any((values != 0) & (values != 1) & ~np.isnan(values)):
            raise InputError(f"{self.source} is not true or false in each row.", "Compare, as in x > 0.")
        return values

    def compare(self, left: Any, sign: ast.cmpop, right: Any) -> Array:
        if isinstance(sign, ast.In | ast.NotIn):
            items = right if isinstance(right, list) else [right]
            hits = (self.compare(left, ast.Eq(), item) for item in items)
            found = reduce(np.maximum, hits, np.zeros(len(self.table)))
            return found if isinstance(sign, ast.In) else 1 - found
        if isinstance(left, Column) and isinstance(right, str):
            left, right = self.against_text(left, right, sign)
        elif isinstance(left, str) and isinstance(right, Column):
            right, left = self.against_text(right, left, sign)
        elif isinstance(left, Column) and isinstance(right, Column) and left.values is right.values is None:
            levels = sorted({*left.levels, *right.levels})
            left, right = (recoded(column, levels) for column in (left, right))
        elif {getattr(side, "kind", type(side)) for side in (left, right)} in (
            {"dates", int},
            {"dates", float},
        ):
            raise InputError(f"{self.source} compares dates with a number.", 'Write a date as "2024-12-31".')
        left, right = self.numbers_of(left), self.numbers_of(right)
        return np.asarray(
            np.where(np.isnan(left) | np.isnan(right), np.nan, COMPARISONS[type(sign)](left, right))
        )

    def against_text(self, column: Column, text: str, sign: ast.cmpop) -> tuple[Array, float]:
        if column.kind == "dates" and column.values is not None:
            typed, *other = dates.readings([text], None)
            if other or np.isnan(typed.days[0]) or typed.has_short_year[0]:
                raise InputError(
                    f"{quoted(text)} in {self.source} is no clear date.", 'Write it as "2024-12-31".'
                )
            return column.values, float(typed.days[0])
        if not isinstance(sign, ast.Eq | ast.NotEq) or column.codes is None:
            raise InputError(
                f"{self.source} orders {quoted(column.name)} against text.",
                "Compare numbers without quotes, and text with ==, != or in.",
            )
        place = find_level(text, column.levels)
        if place is None:
            self.notes.append(f"No row has {quoted(text)} in {column.name}.")
        return recoded(column, column.levels), -1 if place is None else place

    def call(self, node: ast.Call) -> Any:
        name = function_of(node) or ""
        if name in ("C", "I", "offset", *ELEMENTWISE, *CALENDAR) and (len(node.args) > 1 or node.keywords):
            raise InputError(
                f"In {self.source}, {name} takes one argument.", "See also the `reference` setting."
            )
        if name == "C":
            value = self.visit(node.args[0])
            column = (
                value if isinstance(value, Column) else Column(self.source, "numbers", self.numbers_of(value))
            )
            return Column(column.name, "labels", None, *column.categories())
        if name == "combined":
            return reduce(Column.crossed, map(self.visit, node.args))
        if name in LAGS:
            return self.lagged(name, node)
        if name in CALENDAR:
            return calendar_part(name, self.visit(node.args[0]), self.source)
        values = self.numbers_of(self.visit(node.args[0]))
        if name in ("I", "offset"):
            return values
        return getattr(np, name)(values) if name in ELEMENTWISE else self.transform(name, values, node)

    def lagged(self, name: str, node: ast.Call) -> Column | Array:
        if not self.earlier:
            raise InputError(
                f"{self.source} has {name}, which works only in a formula.", "Filter on the time instead."
            )
        periods, *others = [
            *map(self.constant, [*node.args[1:], *(each.value for each in node.keywords)])
        ] or [1]
        if others or not isinstance(periods, int | float) or periods % 1 or not 0 < abs(periods) < 1e9:
            raise InputError(
                f"{self.source} needs a whole number of periods, other than 0.", f"Write {name}(x, 1)."
            )
        value, places = self.visit(node.args[0]), self.earlier(int(periods))
        if name == "lag" and isinstance(value, Column):
            return value.take_or_gap(places)
        now = self.numbers_of(value)
        before = np.where(places < 0, np.nan, now[places])
        return before if name == "lag" else np.asarray(now - before)

    def transform(self, name: str, values: Array, node: ast.Call) -> Array | dict[str, Array]:
        options = dict(zip(OPTIONS[name], map(self.constant, node.args[1:]), strict=False))
        options |= {str(keyword.arg): self.constant(keyword.value) for keyword in node.keywords}
        if len(options) != len(node.args) - 1 + len(node.keywords) or options.keys() - OPTIONS[name]:
            allowed = listing(OPTIONS[name]) or "none"
            raise InputError(
                f"{self.source} gives {name} an option that it lacks.", f"Its options: {allowed}."
            )
        if ast.dump(node) not in self.learned:
            if not np.isfinite(values).all():
                return values  # The caller names the rows.
            self.check_basis(name, options, values)
        state = self.learned.setdefault(ast.dump(node), {})
        options |= {"extrapolation": "extend"} if name == "bs" else {}
        finite = np.isfinite(values)
        try:
            result = TRANSFORMS[name](np.where(finite, values, 0), _state=state, **options)
        except (ValueError, TypeError, IndexError, ArithmeticError) as error:
            raise InputError(f"{self.source} cannot be computed.", f"formulaic says: {error}") from None
        if name not in BASES:
            return np.asarray(np.where(finite, result, np.nan))
        # formulaic numbers raw powers from 0, and orthogonal ones from 1.
        columns = (
            result.items() if name != "poly" else enumerate(np.asarray(result).T, int(not options.get("raw")))
        )
        return {str(key): np.where(finite, column, np.nan) for key, column in columns}

    def check_basis(self, name: str, options: dict[str, Any], values: Array) -> None:
        sizes = [options[key] for key in ("df", "degree") if key in options]
        sizes += [len(options["knots"])] if isinstance(options.get("knots"), list) else []
        if not all(isinstance(size, int) and 1 <= size <= limits.BASIS_COLUMNS for size in sizes):
            raise InputError(
                f"{self.source} must have 1 to {limits.BASIS_COLUMNS} columns.", "Give a whole number."
            )
        limits.require_memory(len(values) * 32 * max(sizes, default=1), self.source)
        if name == "poly" and (distinct := len(np.unique(values))) <= options.get("degree", 1):
            raise InputError(f"{self.source} has only {distinct} different values.", "Lower the degree.")


def recoded(column: Column, levels: list[str]) -> Array:
    """Each row's place among these levels: NaN in a gap, and -1 for a level that is not among them."""
    assert column.codes is not None
    if levels is column.levels:
        return np.where(column.codes < 0, np.nan, column.codes)
    exact = {level: place for place, level in enumerate(levels)}
    places = [exact[level] if level in exact else find_level(level, levels) for level in column.levels]
    return np.asarray(
        np.array([*(-1 if place is None else place for place in places), np.nan], float)[column.codes]
    )


def combined(conditions: list[Array], *, any_of: bool) -> Array:
    """An unknown counts as a half, which makes `or` the largest and `and` the smallest."""
    result = reduce(
        np.maximum if any_of else np.minimum, (np.nan_to_num(each, nan=0.5) for each in conditions)
    )
    return np.where(result == 0.5, np.nan, result)
