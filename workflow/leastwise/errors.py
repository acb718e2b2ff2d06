"""The one error that users see, and the phrases that its messages share."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Bad input: what is wrong, and what to do. It may quote cells and paths, so no page shows it."""

    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(f"{problem} {advice}".strip())
        self.problem = problem
        self.advice = advice


def quoted(text: object, longest: int = 80) -> str:
    shown = str(text)
    shown = shown if len(shown) <= longest else shown[: longest - 1] + "…"
    return '"' + "".join(sign if sign.isprintable() else " " for sign in shown) + '"'


def listing(items: Iterable[object], most: int = 6) -> str:
    """Join as "a, b and c", or as "a, b and 7 more"."""
    words = [str(item) for item in items]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def rows_named(rows: Iterable[int]) -> str:
    numbers = list(rows)
    return f"{'row' if len(numbers) == 1 else 'rows'} {listing(numbers)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Offer the nearest right word, or list the choices when none is near."""
    by_folded = {choice.casefold(): choice for choice in choices if choice}
    if near := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {quoted(by_folded[near[0]])}?"
    return f"The choices are {listing(map(quoted, by_folded.values()), most=20)}." if by_folded else ""
