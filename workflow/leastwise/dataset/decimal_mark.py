"""Whether 1,200 is twelve hundred or one and a fifth."""

import re
from dataclasses import dataclass
from typing import Self

from leastwise.dataset.cells import Source
from leastwise.dataset.numbers import Shapes, proven_marks, shape_of, spelling
from leastwise.errors import InputError, quoted
from leastwise.text import as_category

MARK_NAMES = {".": "point", ",": "comma"}


@dataclass(frozen=True)
class MarkEvidence:
    """What the settings and the rest of the file say, for a column that does not settle it itself."""

    declared: str | None
    elsewhere: frozenset[str]
    separator: str

    @classmethod
    def of(cls, source: Source, declared: str | None) -> Self:
        marks: set[str] = set()
        for column in zip(*source.preview[:200], strict=False):
            text = [shape_of(cell) for cell in column if isinstance(cell, str) and cell.strip()]
            # A column of remarks or section numbers says nothing about the file's numbers.
            if sum(spelling(cell) is not None for cell in text) > len(text) / 2:
                marks.update(proven_marks(set(text)))
        return cls(declared, frozenset(marks), source.separator)

    @property
    def file_mark(self) -> str | None:
        if self.declared:
            return self.declared
        if len(self.elsewhere) == 1:
            return next(iter(self.elsewhere))
        return "." if self.separator == "," and not self.elsewhere else None


def decimal_mark(shapes: Shapes, evidence: MarkEvidence, column: str, file: str) -> tuple[str, str | None]:
    """The column's mark, and a note when the other one would have given other numbers."""
    proven = proven_marks(shapes.shapes)
    pairs = zip(shapes.shapes, shapes.spellings, strict=True)
    doubtful = [shape for shape, spelt in pairs if spelt and spelt.is_ambiguous]
    whose = f"Column {quoted(column)} of {file}"
    if evidence.declared:
        return "." if proven.keys() == {"."} and not doubtful else evidence.declared, None
    if len(proven) > 1:
        first, second = (quoted(shapes.example(shape)) for shape in proven.values())
        raise InputError(
            f"{whose} mixes decimal marks, as in {first} and {second}.", "Write all its numbers one way."
        )
    if "," in proven and ("." in evidence.elsewhere or could_be_ticks(shapes, evidence)):
        raise InputError(
            f"{whose} has cells such as {quoted(shapes.example(proven[',']))}, and the rest of the file does "
            "not show that its commas mark decimals.",
            f'Set `read.decimal` to "," if they do, or write {as_category(column)} if each cell is a list '
            "of answers.",
        )
    mark = next(iter(proven), None) or evidence.file_mark
    if not doubtful:
        return mark or ".", f"The comma is the decimal mark in {column}." if "," in proven else None
    if not proven and mark != "," and "," not in "".join(doubtful):
        mark = None if points_may_group(shapes, doubtful, evidence) else "."
    if mark is None:
        raise InputError(
            f"{whose} has numbers such as {quoted(shapes.example(doubtful[0]))}, and nothing in the "
            "file shows whether that sign marks decimals or groups thousands.",
            'Set `read.decimal` to "." or ",".',
        )
    if mark == "." and "," not in "".join(doubtful):
        return mark, None
    return mark, f"The {MARK_NAMES[mark]} is the decimal mark in {column}."


def could_be_ticks(shapes: Shapes, evidence: MarkEvidence) -> bool:
    """A form saves two ticked boxes as 1,2: always in rising order, and never with a zero."""
    if evidence.separator == ";" or any(len(shape.strip()) > 3 or "0" in shape for shape in shapes.shapes):
        return False
    pairs = [cell.strip().split(",") for cell in shapes.text.unique().to_pylist() if "," in cell]
    return all(first < second for first, second in pairs)


def points_may_group(shapes: Shapes, doubtful: list[str], evidence: MarkEvidence) -> bool:
    """1.234 is an everyday decimal, except among semicolons, as money, or as 1.200 beside a bare 950."""
    digits = {shape: re.sub(r"[^\d.]", "", shape) for shape in shapes.shapes}
    if any(digits[shape].endswith("0") for shape in doubtful):
        longest_bare = max((len(each) for each in digits.values() if each.isdigit()), default=0)
        if longest_bare == 3 or (longest_bare and evidence.file_mark is None):
            return True
    is_money = any(spelt and spelt.unit not in ("", "%", "$", "£") for spelt in shapes.spellings)
    return "." not in evidence.elsewhere and (evidence.separator == ";" or is_money)
