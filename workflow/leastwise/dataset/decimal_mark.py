"""Whether 1,200 is twelve hundred or one and a fifth."""

from dataclasses import dataclass
from typing import Self

from leastwise.dataset.cells import Source
from leastwise.dataset.numbers import Shapes, proven_marks, shape_of, spelling
from leastwise.errors import InputError, quoted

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
    if evidence.declared:
        return evidence.declared, None
    if len(proven) > 1:
        first, second = (quoted(shapes.example(shape)) for shape in proven.values())
        raise InputError(
            f"Column {quoted(column)} of {file} mixes decimal marks, as in {first} and {second}.",
            "Write all its numbers one way.",
        )
    mark = next(iter(proven), None) or evidence.file_mark
    if not doubtful:
        mark = mark or "."
        return mark, f"The comma is the decimal mark in {column}." if "," in proven else None
    example = shapes.example(doubtful[0])
    if mark is None and points_are_decimal(shapes, doubtful, evidence.separator):
        mark = "."
    if mark is None:
        raise InputError(
            f"Column {quoted(column)} of {file} has numbers such as {quoted(example)}, and nothing in the "
            "file shows whether that sign marks decimals or groups thousands.",
            'Set `read.decimal` to "." or ",".',
        )
    if mark == "." and "," not in "".join(doubtful):
        return mark, None
    return (
        mark,
        f"The {MARK_NAMES[mark]} is the decimal mark in {column}, where cells read like {example.strip()}.",
    )


def points_are_decimal(shapes: Shapes, doubtful: list[str], separator: str) -> bool:
    """1.234 is an everyday decimal, except among semicolons, or when 1.200 stands beside a bare 950."""
    if separator == ";" or any("," in shape for shape in doubtful):
        return False
    bare = any(shape.strip().isdigit() for shape in shapes.shapes)
    return not (bare and any(shape.strip().endswith("0") for shape in doubtful))
