"""The signs around a column's numbers: its one unit, and what makes a number negative."""

import numpy as np

from leastwise.arrays import Array
from leastwise.dataset.cells import Cells
from leastwise.dataset.numbers import Shapes
from leastwise.errors import InputError, listing, quoted
from leastwise.settings import Read
from leastwise.text import as_category

# No table has this many bands of age or income.
MANY_AMOUNTS = 30


def check_units(shapes: Shapes, values: Array, cells: Cells, read: Read, column: str, file: str) -> list[str]:
    """The notes on them. `values` are the whole column's, and `shapes` its text's."""
    pairs = zip(shapes.shapes, shapes.spellings, strict=True)
    spellings = {shape: spelt for shape, spelt in pairs if spelt}
    units = {spelt.unit: shape for shape, spelt in spellings.items() if "9" in shape}
    whose = f"Column {quoted(column)} of {file}"
    if len(units.keys() - {""}) > 1 or ("%" in units and has_bare_shares(shapes, values, cells)):
        examples = listing(quoted(shapes.example(shape)) for shape in units.values())
        raise InputError(f"{whose} mixes units, as in {examples}.", "Write all its numbers in one unit.")
    trailing = [shape for shape, spelt in spellings.items() if spelt.has_minus_last]
    if trailing and not read.trailing_minus and not is_ledger(shapes, values):
        raise InputError(
            f"{whose} has cells such as {quoted(shapes.example(trailing[0]))}, which could be a negative "
            "number or open a band.",
            f"Set `read.trailing_minus` to `true` for negative numbers, or write {as_category(column)} "
            "for bands.",
        )
    notes = []
    if "%" in units or cells.kind == "percent":
        notes.append(f"{column} is in percentage points: 12.5% is read as 12.5.")
    elif cells.kind == "durations":
        notes.append(f"{column} holds lengths of time, read as hours.")
    elif sign := "".join(units):
        notes.append(f"{column} is read as amounts in {sign}.")
    if any("(" in shape for shape in spellings):
        notes.append(f"In {column}, a number in brackets is negative.")
    if trailing:
        notes.append(f"In {column}, a number with a minus after it is negative.")
    return notes


def has_bare_shares(shapes: Shapes, values: Array, cells: Cells) -> bool:
    """Beside 12%, a bare 0.15 could be 15% or 0.15%."""
    is_bare = np.full(len(values), cells.kind != "percent")
    is_bare[cells.text_at] = shapes.each_cell(["%" not in shape for shape in shapes.shapes])
    return bool(np.any((np.abs(values[is_bare]) <= 1) & (values[is_bare] != 0)))


def is_ledger(shapes: Shapes, values: Array) -> bool:
    """Many different amounts of both signs, with no minus in front of any."""
    has_minus_first = any(shape.strip().startswith(("-", "−")) for shape in shapes.shapes)
    return not has_minus_first and bool(np.any(values > 0)) and len(np.unique(values)) >= MANY_AMOUNTS
