"""The coefficient table as CSV, Markdown and LaTeX. In each, users' text stays text."""

import csv
import io
import re
from typing import Any

from leastwise.report import numbers

FIELDS = ("term", "estimate", "std_error", "t", "p", "ci_low", "ci_high")
LATEX_SIGNS = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}",
} | {sign: "\\" + sign for sign in "&%$#_{}"}  # fmt: skip
SUPERSCRIPT_DIGITS = {raised: plain for plain, raised in numbers.SUPERSCRIPTS.items()}


def coefficient_rows(summary: dict[str, Any]) -> list[list[Any]]:
    rows = [[*(term[field] for field in FIELDS), term["routes"]["descent"]] for term in summary["terms"]]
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


def rounded_rows(summary: dict[str, Any]) -> list[list[str]]:
    level = f"{100 * summary['confidence']:g}%"
    rows = [["Term", "Estimate", "Std. error", "t", "p", f"{level} low", f"{level} high"]]
    for term in summary["terms"]:
        estimate, error, low, high = (
            numbers.within(term[field], term["std_error"])
            for field in ("estimate", "std_error", "ci_low", "ci_high")
        )
        rows.append(
            [term["term"], estimate, error, numbers.fixed(term["t"]), numbers.p_value(term["p"]), low, high]
        )
    return rows


def as_markdown(summary: dict[str, Any]) -> str:
    def line(row: list[str]) -> str:
        return "| " + " | ".join([re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", row[0]), *row[1:]]) + " |\n"

    header, *rows = rounded_rows(summary)
    return line(header) + "|:---|" + "---:|" * (len(header) - 1) + "\n" + "".join(map(line, rows))


def as_latex(summary: dict[str, Any]) -> str:
    def text(cell: str) -> str:
        return "".join(LATEX_SIGNS.get(sign, sign) for sign in cell)

    def number(cell: str) -> str:
        cell = re.sub(
            r"×10(.+)", lambda power: rf"\times10^{{{power[1].translate(SUPERSCRIPT_DIGITS)}}}", cell
        )
        return "--" if cell == numbers.ABSENT else "$" + cell.replace("−", "-").replace(",", "{,}") + "$"

    header, *rows = rounded_rows(summary)
    lines = [map(text, header), *([text(row[0]), *map(number, row[1:])] for row in rows)]
    top, *body = (" & ".join(cells) + r" \\" for cells in lines)
    return "\n".join(
        [r"\begin{tabular}{lrrrrrr}", r"\hline", top, r"\hline", *body, r"\hline", r"\end{tabular}", ""]
    )
