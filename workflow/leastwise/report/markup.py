"""Tables as Markdown and LaTeX. In each, users' text stays text."""

import re
import unicodedata
from collections.abc import Sequence

from leastwise.wording import numbers

type Cells = Sequence[str]

LATEX_SIGNS = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}",
    "×": r"$\times$", "−": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "≠": r"$\ne$", "≈": r"$\approx$",
    "\n": " ", "\r": " ", '"': r"\texttt{\char34}",
} | {sign: "\\" + sign for sign in "&%$#_{}"}  # fmt: skip
# Those that LaTeX has a command for. The other capitals look like Latin ones.
GREEK_CAPITALS = "ΓΔΘΛΞΠΣΥΦΨΩ"
SUPERSCRIPT_DIGITS = {raised: plain for plain, raised in numbers.SUPERSCRIPTS.items()}
NUMBER = re.compile(r"(\(?[<−]?\d[\d,.]*(?:×10[⁻⁰¹²³⁴-⁹]+)?\)?)(\**)")


def latex_sign(sign: str) -> str:
    """pdfLaTeX reads accented letters, but not these."""
    name = unicodedata.name(sign, "")
    if sign in GREEK_CAPITALS or ("α" <= sign <= "ω" and sign not in "ςο"):
        letter = name.split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{letter.capitalize() if sign in GREEK_CAPITALS else letter}$"
    if name.startswith(("SUPERSCRIPT", "SUBSCRIPT")):
        return f"\\text{name.split()[0].lower()}{{{latex_text(unicodedata.normalize('NFKC', sign))}}}"
    return LATEX_SIGNS.get(sign, sign)


def latex_text(text: str) -> str:
    return "".join(map(latex_sign, text))


def latex_cell(cell: str) -> str:
    if not (found := NUMBER.fullmatch(cell)):
        return "--" if cell == numbers.ABSENT else latex_text(cell)
    digits = re.sub(
        r"×10([^)]+)", lambda power: rf"\times10^{{{power[1].translate(SUPERSCRIPT_DIGITS)}}}", found[1]
    )
    stars = f"{{}}^{{{found[2]}}}" if found[2] else ""
    return f"${digits.replace('−', '-').replace(',', '{,}')}{stars}$"


def as_latex(header: Cells, *blocks: Sequence[Cells], notes: Cells = ()) -> str:
    """A tabular that needs no package. A rule follows each block of rows."""
    lines = [
        rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
        r"\hline",
        " & ".join(map(latex_text, header)) + r" \\",
        r"\hline",
    ]
    for rows in blocks:
        lines += [" & ".join([latex_text(row[0]), *map(latex_cell, row[1:])]) + r" \\" for row in rows]
        lines.append(r"\hline")
    below = [rf"\par{{\footnotesize {latex_text(' '.join(notes))}\par}}"] if notes else []
    return "\n".join([*lines, r"\end{tabular}", *below, ""])


def markdown_text(text: str) -> str:
    if NUMBER.fullmatch(text):
        return text.replace("*", r"\*")
    return re.sub(r"[!-'*+/<=>@\[-`{-~]|(?<=\w):(?=\S)", r"\\\g<0>", " ".join(text.split()))


def as_markdown(header: Cells, *blocks: Sequence[Cells], notes: Cells = ()) -> str:
    top, *body = (
        "| " + " | ".join(map(markdown_text, row)) + " |" for rows in ([header], *blocks) for row in rows
    )
    below = ["", markdown_text(" ".join(notes))] if notes else []
    return "\n".join([top, "|:---|" + "---:|" * (len(header) - 1), *body, *below, ""])
