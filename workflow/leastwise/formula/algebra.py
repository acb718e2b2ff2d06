"""The + - : * / of a formula's right side. formulaic expands it, once its mistakes and size are checked."""

import math

from formulaic import Formula
from formulaic.errors import FormulaicError

from leastwise import limits
from leastwise.errors import InputError, quoted

MOST_FACTORS = 8


class Algebra:
    """`items` are signs, whole numbers and factor aliases, and `sources` gives each alias's text."""

    def __init__(self, items: list[str], sources: dict[str, str]) -> None:
        self.items, self.sources, self.place = [*items, ""], sources, 0
        self.notes: list[str] = []

    def terms(self) -> tuple[list[tuple[str, ...]], bool]:
        """Each term's aliases, and whether there is an intercept."""
        self.sum()
        if self.items[self.place]:
            raise self.misplaced()
        try:
            expanded = Formula("y ~ " + " ".join(self.items)).rhs
        except (FormulaicError, RecursionError):
            raise InputError("The formula's right side cannot be read.", "Join the terms with +.") from None
        terms = [tuple(factor.expr for factor in term.factors) for term in expanded]
        if any(len(term) > MOST_FACTORS for term in terms):
            raise InputError(
                f"A term joins over {MOST_FACTORS} factors, the limit.", "Use fewer in one interaction."
            )
        return [term for term in terms if term != ("1",)], ("1",) in terms

    def take(self, *signs: str) -> str | None:
        if self.items[self.place] not in signs:
            return None
        self.place += 1
        return self.items[self.place - 1]

    def typed(self, start: int) -> str:
        return " ".join(self.sources.get(item, item) for item in self.items[start : self.place])

    def misplaced(self) -> InputError:
        item = self.items[self.place]
        before = self.sources.get(self.items[self.place - 1], self.items[self.place - 1])
        if not item:
            return InputError("The formula ends too early.", "A term belongs after the last sign.")
        return InputError(
            f"The formula cannot have {quoted(self.sources.get(item, item))} after {quoted(before or '~')}.",
            "Join terms with +, put arithmetic and comparisons inside I(), and a name with spaces in "
            "backticks.",
        )

    def bounded(self, count: int) -> int:
        if count > limits.COEFFICIENTS:
            raise InputError(
                f"The formula expands to more than {limits.COEFFICIENTS:,} terms, which is the limit.",
                "Use + in place of *, or (a + b + c)**2 for the pairs alone.",
            )
        return count

    def sum(self) -> tuple[int, set[str]]:
        """Like the methods below, gives the most terms that this part can have, and its factors."""
        count, factors = 0, set[str]()
        sign = self.take("+", "-") or "+"
        while sign:
            sign = self.take("-") or sign if sign == "+" else sign
            start = self.place
            if self.items[start] in ("0", "1") and self.items[start + 1] in ("+", "-", ")", ""):
                self.place += 1
            else:
                more, named = self.product()
                if sign == "-" and not named <= factors:
                    raise InputError(
                        f"The formula takes away {quoted(self.typed(start))}, which it had not added.",
                        "For a difference write I(a - b). A name with a hyphen goes in backticks.",
                    )
                count, factors = self.bounded(count + more * (sign == "+")), factors | named
            sign = self.take("+", "-") or ""
        return count, factors

    def product(self) -> tuple[int, set[str]]:
        start = self.place
        count, factors = self.interaction()
        while sign := self.take("*", "/"):
            more, named = self.interaction()
            self.refuse_square(start, factors, named)
            if sign == "/":
                self.notes.append(
                    f"In {self.typed(start)}, / nests one term in the other. A ratio goes inside I()."
                )
            count = self.bounded(count + more + count * more * (sign == "*"))
            factors = factors | named
        return count, factors

    def interaction(self) -> tuple[int, set[str]]:
        start = self.place
        count, factors = self.power()
        while self.take(":"):
            more, named = self.power()
            self.refuse_square(start, factors, named)
            count, factors = self.bounded(count * more), factors | named
        return count, factors

    def power(self) -> tuple[int, set[str]]:
        start = self.place
        count, factors = self.atom()
        if self.take("**"):
            exponent = self.items[self.place]
            self.place += bool(exponent)
            if (
                len(factors) < 2
                or count < 2
                or not exponent.isdigit()
                or not 1 <= int(exponent[:9]) <= MOST_FACTORS
            ):
                raise self.arithmetic(start)
            # formulaic forms every ordered choice before it drops the repeats.
            self.bounded(count ** int(exponent) // 200)
            count = self.bounded(sum(math.comb(count, size) for size in range(1, int(exponent) + 1)))
        return count, factors

    def atom(self) -> tuple[int, set[str]]:
        item = self.items[self.place]
        if self.take("("):
            inside = self.sum()
            if not self.take(")"):
                raise self.misplaced()
            return inside
        if item[:1].isdigit() or item[:1] == ".":
            raise InputError(
                f"The number {item} stands in the formula as if it were a term.",
                f"Put arithmetic inside I(), as in I(x / {item}). A column of that name is written `{item}`.",
            )
        if item not in self.sources:
            raise self.misplaced()
        self.place += 1
        return 1, {item}

    def refuse_square(self, start: int, left: set[str], right: set[str]) -> None:
        if left == right and len(left) == 1:
            raise self.arithmetic(start)

    def arithmetic(self, start: int) -> InputError:
        typed = self.typed(start)
        return InputError(f"In a formula, {quoted(typed)} is not arithmetic.", f"Write I({typed}).")
