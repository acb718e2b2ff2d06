"""The tables that a page offers for download."""

import io
from urllib.parse import quote

from leastwise.report import markup, spreadsheets
from leastwise.report.paper import paper_files
from leastwise.report.words import sorted_terms
from leastwise.results.predicted import Predicted
from leastwise.wording import numbers
from leastwise.wording.names import Names

KINDS = {
    "csv": ("CSV", "text/csv"),
    "md": ("Markdown", "text/markdown"),
    "tex": ("LaTeX", "application/x-tex"),
}
# About 5 MB.
MOST_CELLS = 400_000

# The link's text, the file's suffix and its address.
type Download = tuple[str, str, str]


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


def links(texts: dict[str, str]) -> list[Download]:
    return [
        (label, suffix, f"data:{kind};charset=utf-8,{quote(texts[suffix], safe=',|')}")
        for suffix, (label, kind) in KINDS.items()
    ]


def downloads(names: Names, predicted: Predicted | None) -> dict[str, list[Download]]:
    summary, (header, *rows) = names.summary, rounded_rows(names)
    coefficients = {
        "csv": spreadsheets.as_csv(spreadsheets.coefficient_rows(summary)),
        "md": markup.as_markdown(header, rows),
        "tex": markup.as_latex(header, rows),
    }
    found = {
        "coefficients": links(coefficients),
        "paper": links(paper_files(names)) if summary.comparisons else [],
    }
    if (
        predicted
        and not summary.is_private
        and predicted.table.num_rows * predicted.table.num_columns <= MOST_CELLS
    ):
        spreadsheets.write_table(predicted.table, content := io.BytesIO())
        found["predictions"] = [("CSV", "csv", spreadsheets.csv_address(content.getvalue()))]
    return found
