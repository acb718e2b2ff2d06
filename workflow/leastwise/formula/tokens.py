"""Cutting a formula or a filter into names, numbers, strings and signs."""

import re
from dataclasses import dataclass
from typing import Literal

from leastwise import limits
from leastwise.errors import InputError, quoted
from leastwise.text import KEYWORDS, NAME_CHARACTER, NUMBER

TOKEN = re.compile(
    rf"""\s*(?:
      `(?P<backticked>[^`]+)`
    | Q\(\s*(?P<quote>["'])(?P<in_q>.+?)(?P=quote)\s*\)
    | (?P<string>"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’)
    | (?P<number>{NUMBER.pattern})(?!{NAME_CHARACTER})
    | (?P<name>{NAME_CHARACTER}+)
    | (?P<sign>\*\*|==|!=|<=|>=|&&|\|\||%in%|[-+*/^:()\[\]{{}},~<>=!&|%～〜＋＊−])
    )""",
    re.VERBOSE,
)
PLAIN_SIGNS = {"～": "~", "〜": "~", "＋": "+", "＊": "*", "−": "-", "^": "**"}
CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Token:
    kind: Literal["column", "word", "number", "string", "sign"]
    text: str

    def is_sign(self, *signs: str) -> bool:
        return self.kind == "sign" and self.text in signs


def tokenize(text: str) -> list[Token]:
    if len(text) > limits.FORMULA_CHARACTERS:
        raise InputError(
            f"The formula has {len(text):,} characters, and the limit is {limits.FORMULA_CHARACTERS:,}.",
            "A dot stands for all the other columns.",
        )
    tokens, place, text = [], 0, text.strip()
    while place < len(text):
        if not (found := TOKEN.match(text, place)):
            raise InputError(
                f"{quoted(text)} cannot be read from {quoted(text[place:].strip(), 20)} on.",
                "Close each quote, and put a name that holds signs in backticks.",
            )
        place = found.end()
        if name := found["backticked"] or found["in_q"]:
            tokens.append(Token("column", name))
        elif found["string"]:
            tokens.append(Token("string", found["string"][1:-1]))
        elif found["sign"]:
            tokens.append(Token("sign", PLAIN_SIGNS.get(found["sign"], found["sign"])))
        else:
            tokens.append(
                Token("number", found["number"]) if found["number"] else Token("word", found["name"])
            )
    check_brackets(tokens, text)
    return tokens


def check_brackets(tokens: list[Token], text: str) -> None:
    expected: list[str] = []
    for token in tokens:
        if token.is_sign(*CLOSERS):
            expected.append(CLOSERS[token.text])
        elif token.is_sign(*CLOSERS.values()) and (not expected or expected.pop() != token.text):
            raise InputError(f"{quoted(text)} has a {token.text} too many.", "Pair the brackets.")
        if len(expected) > limits.NESTING:
            raise InputError(
                f"Brackets nest more than {limits.NESTING} deep, which is the limit.", "Simplify."
            )
    if expected:
        raise InputError(f"{quoted(text)} lacks a {expected[-1]}.", "Pair the brackets.")


def closing(tokens: list[Token], opening: int) -> int:
    depth = 0
    for place in range(opening, len(tokens)):
        depth += tokens[place].is_sign(*CLOSERS) - tokens[place].is_sign(*CLOSERS.values())
        if not depth:
            break
    return place


def split_at(tokens: list[Token], *signs: str) -> list[list[Token]]:
    """At those signs, where they stand outside all brackets."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += token.is_sign(*CLOSERS) - token.is_sign(*CLOSERS.values())
        if token.is_sign(*signs) and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def is_followed_by(tokens: list[Token], place: int, sign: str) -> bool:
    return place + 1 < len(tokens) and tokens[place + 1].is_sign(sign)


def names_in(text: str) -> list[str]:
    """The column names as typed, which is how the header is found before anything is parsed."""
    tokens = tokenize(text)
    return [
        token.text
        for place, token in enumerate(tokens)
        if token.kind == "column"
        or (
            token.kind == "word"
            and token.text not in (*KEYWORDS, ".")
            and not (is_followed_by(tokens, place, "(") or is_followed_by(tokens, place, "="))
        )
    ]


def without_backticks(text: str) -> str:
    """The same formula or filter with Q("a name"), which also pastes into YAML and shells unharmed."""

    def quoting(found: re.Match[str]) -> str:
        name = found["backticked"]
        if not name or ('"' in name and "'" in name):
            return found[0]
        return found[0].replace(f"`{name}`", f"Q('{name}')" if '"' in name else f'Q("{name}")')

    return TOKEN.sub(quoting, text)
