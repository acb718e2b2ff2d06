"""The coefficient table as Markdown and LaTeX. In each, users' text stays text."""

import re

from leastwise.report.words import sorted_terms
from leastwise.wording import numbers
from leastwise.wording.names import Names

LATEX_SIGNS = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}",
} | {sign: "\\" + sign for sign in "&%$#_{}"}  # fmt: skip
SUPERSCRIPT_DIGITS = {raised: plain for plain, raised in numbers.SUPERSCRIPTS.items()}


def rounded_rows(names: Names) -> list[list[str]]:
    level = f"{100 * names.summary.confidence:g}%"
    rows = [["Term", "Estimate", "Std. error", "t", "p", f"{level} low", f"{level} high"]]
    for term in sorted_terms(names):
        figures = (term.estimate, term.std_error, term.ci_low, term.ci_high)
        estimate, error, low, high = (numbers.within(each, term.std_error) for each in figures)
        rows.append(
            [names.of(term.term), estimate, error, numbers.fixed(term.t), numbers.p_value(term.p), low, high]
        )
    return rows


def as_markdown(names: Names) -> str:
    def line(row: list[str]) -> str:
        return "| " + " | ".join([re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", row[0]), *row[1:]]) + " |\n"

    header, *rows = rounded_rows(names)
    return line(header) + "|:---|" + "---:|" * (len(header) - 1) + "\n" + "".join(map(line, rows))


def as_latex(names: Names) -> str:
    def text(cell: str) -> str:
        return "".join(LATEX_SIGNS.get(sign, sign) for sign in cell)

    def number(cell: str) -> str:
        cell = re.sub(
            r"×10(.+)", lambda power: rf"\times10^{{{power[1].translate(SUPERSCRIPT_DIGITS)}}}", cell
        )
        return "--" if cell == numbers.ABSENT else "$" + cell.replace("−", "-").replace(",", "{,}") + "$"

    header, *rows = rounded_rows(names)
    lines = [map(text, header), *([text(row[0]), *map(number, row[1:])] for row in rows)]
    top, *body = (" & ".join(cells) + r" \\" for cells in lines)
    return "\n".join(
        [r"\begin{tabular}{lrrrrrr}", r"\hline", top, r"\hline", *body, r"\hline", r"\end{tabular}", ""]
    )
