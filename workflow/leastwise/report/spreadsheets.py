"""Tables as CSV, in which users' text stays text."""

import csv
import io
import re
from typing import Any

from leastwise.results.summary import Summary

FIELDS = ("term", "estimate", "std_error", "t", "p", "ci_low", "ci_high")


def coefficient_rows(summary: Summary) -> list[list[Any]]:
    rows = [[*(getattr(term, field) for field in FIELDS), term.routes["descent"]] for term in summary.terms]
    return [[*FIELDS, "descent"], *rows]


def byte_order_mark(text: str) -> str:
    """Without one, Excel garbles whatever is not ASCII."""
    return "" if text.isascii() else "\ufeff"


def inert(cell: Any) -> Any:
    """A spreadsheet runs text that starts with one of these signs, unless an apostrophe comes first."""
    return "'" + cell if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r＝＋－＠")) else cell


def as_csv(rows: list[list[Any]]) -> str:
    text = io.StringIO()
    # A name with a semicolon is quoted too: some spreadsheets would start a new cell there.
    for row in rows:
        is_tame = all(re.fullmatch(r"[^;\t]*", cell) for cell in row if isinstance(cell, str))
        writer = csv.writer(
            text, lineterminator="\n", quoting=csv.QUOTE_MINIMAL if is_tame else csv.QUOTE_STRINGS
        )
        writer.writerow(map(inert, row))
    return byte_order_mark(text.getvalue()) + text.getvalue()
