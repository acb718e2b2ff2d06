"""A summary without the figures that single out rows."""

import re
from dataclasses import replace

from leastwise.results.summary import FEWEST_PRIVATE, CategoryColumn, NumberColumn, Summary

ROW_NUMBERS = re.compile(
    r"""\b([Rr])ows? \d+(?: \("[^"]*"\))?(?:(?:, | and | to )(?:row )?\d[\d,]*(?: more| \("[^"]*"\))?)*"""
)


def veiled_column(column: NumberColumn | CategoryColumn) -> NumberColumn | CategoryColumn:
    if isinstance(column, NumberColumn):
        return replace(column, min=None, max=None)
    return replace(
        column, commonest={level: rows for level, rows in column.commonest.items() if rows >= FEWEST_PRIVATE}
    )


def veiled(summary: Summary) -> Summary:
    """The fit without some rows would tell what those rows hold, so only the kind of change is kept."""
    checks = {name: replace(each, rows=[]) for name, each in summary.checks.items()}
    influence = checks["influence"]
    change = influence.change and replace(influence.change, after=influence.change.before)
    checks["influence"] = replace(influence, size=None, change=change)
    notes = [
        ROW_NUMBERS.sub(lambda found: "Some rows" if found[1] == "R" else "some rows", note)
        for note in summary.notes
    ]
    return replace(
        summary,
        columns=list(map(veiled_column, summary.columns)),
        influential_rows=[],
        checks=checks,
        notes=notes,
    )
