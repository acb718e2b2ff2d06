"""Text without the differences that nobody can see, or that nobody means."""

import re
import unicodedata

NAME_CHARACTER = r"""[^\s+\-*/^:()\[\]{},~<>=!&|%"'`;@\\～〜＋＊−“”‘’]"""
KEYWORDS = {"and", "or", "not", "in", "AND", "OR", "NOT", "True", "False", "TRUE", "FALSE"}
NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


def tidy(text: str) -> str:
    """Drop what nobody can see: padding, doubled spaces, control codes, and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", INVISIBLE.sub("", text)).split())


def folded(text: str) -> str:
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def typeable(name: str) -> str:
    """A column's name as a formula must spell it."""
    if (
        re.fullmatch(f"{NAME_CHARACTER}+", name)
        and not NUMBER.fullmatch(name)
        and name not in (*KEYWORDS, ".")
    ):
        return name
    return f'Q("{name}")' if "`" in name else f"`{name}`"


def as_category(name: str) -> str:
    """Ready to paste. Notes and messages keep backticks for the names of settings."""
    spelt = typeable(name)
    return f"C({spelt})" if spelt == name or '"' in name else f'C(Q("{name}"))'


def naturally(text: str) -> list[tuple[int, str]]:
    """A key that sorts store2 before store10."""
    return [
        (len(part.lstrip("0")), part.lstrip("0")) if part.isdecimal() else (0, part.casefold())
        for part in re.split(r"(\d+)", text)
    ]
