"""`leastwise columns`: how a file is read."""

import unicodedata
from functools import partial

import numpy as np

from leastwise.configuration import Settings, checked_analysis
from leastwise.dataset.convert import Use
from leastwise.dataset.dates import date_text
from leastwise.dataset.reading import open_source, read_table
from leastwise.dataset.table import Column
from leastwise.errors import InputError, counted, listing, quoted
from leastwise.settings import Model, group_of
from leastwise.text import typeable


def describe_file(settings: Settings) -> str:
    model = group_of(Model, checked_analysis(settings | {"formula": "unused"}, "the command line"))
    source = open_source(model.data, [], model.read)
    header, problems = source.header, []
    names = [name for name in dict.fromkeys(header.names) if name]
    if repeated := [name for name in names if header.names.count(name) > 1]:
        problems.append(f"Several columns are headed {listing(map(quoted, repeated))}; the first is shown.")
        header.repeats_mean_first = True
    refused: dict[str, InputError] = {}
    reading = read_table(source, dict.fromkeys(names, Use(natural=True)), model.read, refused)
    everything = np.ones(len(reading.table), bool)
    is_data = everything.copy()
    is_data[list(reading.totals.found)] = False
    checks = [partial(doubt.refuse, reading.table, is_data) for doubt in reading.doubts]
    checks.append(partial(reading.totals.refuse_unproven, reading.table, is_data))
    checks.append(partial(reading.refuse_codes, reading.table, is_data))
    for check in checks:
        try:
            check()
        except InputError as error:
            problems.append(str(error))
    lines = [["column", "type", "gaps", "examples"]]
    for name in names:
        column = reading.table.columns.get(name)
        lines.append([typeable(name), *(described(column) if column else ["unclear", "", ""])])
    notes = [
        *reading.notes_on(names, everything),
        *reading.totals.notes(reading.table, everything),
        *problems,
        *map(str, refused.values()),
    ]
    heading = f"{header.file}: {counted(len(reading.table), 'row')}, {counted(len(names), 'column')}"
    return "\n\n".join(filter(None, [heading, aligned(lines), "\n".join(notes)]))


def described(column: Column) -> list[str]:
    gaps = column.gaps
    if column.kind == "labels" or column.values is None:
        kind = f"text, {counted(len(column.levels), 'level')}"
        examples = [quoted(level, 24) for level in column.levels[:3]]
    else:
        first = list(dict.fromkeys(column.values[~gaps][:100].tolist()))[:3]
        kind = column.kind
        examples = [date_text(value) if column.kind == "dates" else f"{value:.10g}" for value in first]
    return ["empty" if gaps.all() else kind, f"{gaps.sum():,}", ", ".join(examples)]


def aligned(lines: list[list[str]]) -> str:
    def width(text: str) -> int:
        return sum(1 + (unicodedata.east_asian_width(sign) in "WF") for sign in text)

    widths = [max(map(width, cells)) for cells in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(cell + " " * (most - width(cell)) for cell, most in zip(line, widths, strict=True)).rstrip()
        for line in lines
    )
