"""Numbers as people write them: $1,200, (5), 1.234,5, 12%, １５．８.

A column has millions of cells and few shapes ("$9,909.99"), so each shape is parsed once.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from leastwise.arrays import Array

MISSING = {"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", ".", "\\n"}
SPREADSHEET_ERROR = re.compile(r"#(n/a|div/0!|value!|ref!|name\?|num!|null!|spill!|calc!|error!|nv|wert!)")
CURRENCY = r"(?:[A-Z]{0,2}[$¢£¥€₹₩₽₺₫₪฿₱₦]|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|Rs\.?|kr\.?|zł|Kč|円|元|원)"
AFFIXES = re.compile(
    rf"(?P<before>(?:[-+(▲△]|{CURRENCY}| )*)(?P<digits>[\d.,](?:[\d.,' ]*[\d.,])?)(?P<exponent>[eE][-+]?\d+)?"
    rf"(?P<after>(?:[-)%]|{CURRENCY}| )*)",
    re.ASCII,
)
ACCOUNTING_ZERO = re.compile(rf"{CURRENCY} ?-|- ?{CURRENCY}")
# 50,- and 50.- are fifty and no cents.
WHOLE_AMOUNT = re.compile(r"(?<=\d)[.,]--?")
GROUPED = r"[1-9]\d{0,2}(?:%(group)s\d{3})+|[1-9]\d?(?:%(group)s\d\d)+%(group)s\d{3}"
DIGITS = {
    mark: re.compile(rf"(?:\d*|{GROUPED % {'group': f'[{other} ]'}})(?:[{mark}]\d*)?")
    for mark, other in ((".", ",'"), (",", ".'"))
}
SIGNS = str.maketrans("−–—’", "---'")
TO_SHAPE = bytes.maketrans(b"12345678", b"99999999")
NOT_DIGITS = {mark: bytes(set(range(256)) - set(b"0123456789" + mark.encode())) for mark in ".,"}
COMMA_TO_POINT = bytes.maketrans(b",", b".")


@dataclass(frozen=True)
class Spelling:
    """A cell's number under each decimal mark that makes sense of it, as text that `float` reads."""

    by_mark: dict[str, str]
    unit: str = ""
    # As in 50-, which is how some ledgers write -50 and some tables "50 and over".
    has_minus_last: bool = False

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.by_mark.values())) > 1


def is_missing(text: str) -> bool:
    lowered = text.strip().casefold()
    return lowered in MISSING or bool(SPREADSHEET_ERROR.fullmatch(lowered))


@lru_cache(maxsize=1 << 16)
def spelling(text: str) -> Spelling | None:
    if any(sign in text for sign in "²³¹"):  # Normalising would turn 10² into 102.
        return None
    text = unicodedata.normalize("NFKC", text).translate(SIGNS).strip(" \t\r\n\0\u200b\ufeff")
    if ACCOUNTING_ZERO.fullmatch(text):
        return Spelling({".": "0", ",": "0"})
    text = WHOLE_AMOUNT.sub("", text)
    parts = AFFIXES.fullmatch(text) if len(text) < 400 else None
    if not parts or not any(map(str.isdigit, parts["digits"])):
        return None
    affixes = parts["before"] + parts["after"]
    minuses = sum(map(affixes.count, "-(▲△"))
    if minuses + affixes.count("+") > 1 or affixes.count("(") != affixes.count(")"):
        return None
    by_mark = {
        mark: "-" * minuses
        + re.sub(rf"[^\d{mark}]", "", parts["digits"]).replace(",", ".")
        + (parts["exponent"] or "")
        for mark, pattern in DIGITS.items()
        if pattern.fullmatch(parts["digits"])
    }
    if parts["exponent"] and len(by_mark) > 1:  # Nobody groups the digits of 1.234e5.
        by_mark = {mark: read for mark, read in by_mark.items() if mark in parts["digits"]} or by_mark
    unit = re.sub(r"[-+()▲△ ]", "", affixes)
    return Spelling(by_mark, unit, "-" in parts["after"]) if by_mark else None


def number(text: str, mark: str) -> float | None:
    """Read one cell, under `mark` where both marks make sense."""
    if spelt := spelling(text):
        return float(spelt.by_mark.get(mark) or next(iter(spelt.by_mark.values())))
    return None


def proven_marks(cells: Iterable[str]) -> dict[str, str]:
    """Each decimal mark that some cell leaves no doubt about, with that cell."""
    spellings = ((cell, spelling(cell)) for cell in cells)
    return {next(iter(spelt.by_mark)): cell for cell, spelt in spellings if spelt and len(spelt.by_mark) == 1}


def shape_of(text: str) -> str:
    return text.encode().translate(TO_SHAPE).decode()


def rewritten(text: Any, table: bytes, dropped: bytes = b"", lengths: Array | None = None) -> Any:
    """Translate the bytes of all cells in one call. `lengths` are the cells' sizes afterwards."""
    _, offset_buffer, data = text.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(text) + 1, text.offset * 4)
    content = data[offsets[0] : offsets[-1]].to_pybytes().translate(table, dropped) if data else b""
    offsets = offsets - offsets[0] if lengths is None else np.append(0, np.cumsum(lengths)).astype(np.int32)
    return pa.StringArray.from_buffers(len(text), pa.py_buffer(offsets), pa.py_buffer(content))


class Shapes:
    """A column of text, grouped by shape."""

    def __init__(self, text: Any) -> None:
        self.text = text
        encoded = rewritten(text, TO_SHAPE).dictionary_encode()
        self.codes: Array = encoded.indices.to_numpy()
        self.shapes: list[str] = encoded.dictionary.to_pylist()
        self.spellings = [spelling(shape) for shape in self.shapes]

    def each_cell(self, per_shape: list[Any], kind: type = bool) -> Array:
        return np.array(per_shape, kind)[self.codes]

    def example(self, shape: str) -> str:
        return str(self.text[int(np.argmax(self.codes == self.shapes.index(shape)))].as_py())

    def values(self, mark: str) -> Array:
        """The cells' numbers, with NaN for those that are none under this mark."""
        plain = [spelt.by_mark.get(mark, "") if spelt else "" for spelt in self.spellings]
        bare = [shape.encode().translate(COMMA_TO_POINT, NOT_DIGITS[mark]).decode() for shape in self.shapes]
        # Dropping every byte but the digits and the mark is enough for all shapes but a few.
        quick = [
            bool(read) and read.lstrip("-") == digits and shape.count("9") == digits.count("9")
            for read, digits, shape in zip(plain, bare, self.shapes, strict=True)
        ]
        is_quick = self.each_cell(quick)
        lengths = self.each_cell([len(digits) for digits in bare], int)
        stripped = rewritten(self.text, COMMA_TO_POINT, NOT_DIGITS[mark], lengths)
        values = np.full(len(self.text), np.nan)
        values[is_quick] = stripped.filter(pa.array(is_quick)).cast(pa.float64()).to_numpy()
        values *= self.each_cell([-1 if read.startswith("-") else 1 for read in plain], float)
        others = np.flatnonzero(self.each_cell([bool(read) for read in plain]) & ~is_quick)
        values[others] = [number(cell, mark) for cell in self.text.take(others).to_pylist()]
        return values
