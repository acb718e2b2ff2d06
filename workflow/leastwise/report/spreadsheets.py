"""Tables as CSV, in which users' text stays text."""

import base64
import csv
import io
import re
from typing import IO, Any

from leastwise.results.summary import Summary

FIELDS = ("term", "estimate", "std_error", "t", "p", "ci_low", "ci_high")
FORMULA_SIGNS = "=+-@\t\r＝＋－＠"


def coefficient_rows(summary: Summary) -> list[list[Any]]:
    rows = [[*(getattr(term, field) for field in FIELDS), term.routes["descent"]] for term in summary.terms]
    return [[*FIELDS, "descent"], *rows]


def byte_order_mark(text: str) -> str:
    """Without one, Excel garbles whatever is not ASCII."""
    return "" if text.isascii() else "\ufeff"


def inert(cell: Any) -> Any:
    """A spreadsheet runs text that starts with one of these signs, unless an apostrophe comes first."""
    return "'" + cell if isinstance(cell, str) and cell.startswith(tuple(FORMULA_SIGNS)) else cell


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


def write_table(table: Any, file: IO[bytes]) -> None:
    """The same for a pyarrow table, which may be long."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    header = as_csv([table.column_names])
    start = f"^([{FORMULA_SIGNS.replace('-', r'\-')}])"
    texts = {name: table[name] for name in table.column_names if table[name].type == pa.string()}
    if header.isascii() and not all(
        pc.all(pc.string_is_ascii(each), min_count=0).as_py() for each in texts.values()
    ):
        header = "\ufeff" + header
    columns = [
        pc.replace_substring_regex(texts[name], start, r"'\1") if name in texts else table[name]
        for name in table.column_names
    ]
    file.write(header.encode())
    pyarrow.csv.write_csv(
        pa.table(columns, table.column_names), file, pyarrow.csv.WriteOptions(include_header=False)
    )


def csv_address(content: bytes) -> str:
    return f"data:text/csv;charset=utf-8;base64,{base64.b64encode(content).decode()}"
