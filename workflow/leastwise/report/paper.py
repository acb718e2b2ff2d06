"""The table for a paper: a column for the main formula and for each rival."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

from leastwise.errors import listing
from leastwise.report import markup, spreadsheets
from leastwise.results.summary import PaperColumn, PaperTerm
from leastwise.wording import numbers
from leastwise.wording.errors import ERRORS
from leastwise.wording.names import Names

STARS = (0.05, 0.01, 0.001)


@dataclass(frozen=True)
class Row:
    label: str
    cells: list[str]

    @property
    def whole(self) -> list[str]:
        return [self.label, *self.cells]


@dataclass(frozen=True)
class PaperTable:
    header: list[str]
    # Each term's estimates, and below them its errors.
    terms: list[tuple[Row, Row]]
    facts: list[Row]
    notes: list[str]


def every_term(names: Names) -> list[str]:
    terms = names.in_order(dict.fromkeys(term for column in names.summary.paper for term in column.terms))
    return sorted(terms, key=lambda term: term == "Intercept")


def chosen_terms(names: Names) -> list[str]:
    terms = every_term(names)
    return list(filter(names.is_in_focus, terms)) or terms


def stars(term: PaperTerm) -> str:
    return "*" * sum(term.p is not None and term.p < level for level in STARS)


def errors_of(column: PaperColumn, names: Names) -> str:
    return ERRORS[column.std_errors] + (
        f" by {listing(map(names.of, column.clusters))}" if column.clusters else ""
    )


def facts_of(names: Names) -> dict[str, list[Any]]:
    columns, shown = names.summary.paper, set(chosen_terms(names))
    facts: dict[str, list[Any]] = {"Response": [names.with_unit(each.response) for each in columns]}
    if controls := set(every_term(names)) - shown - {"Intercept"}:
        facts["Controls"] = ["no" if controls.isdisjoint(each.terms) else "yes" for each in columns]
    for name in dict.fromkeys(name for each in columns for name in each.absorbed):
        facts[f"Effects of {names.of(name)}"] = ["yes" if name in each.absorbed else "no" for each in columns]
    fit = "R²" if names.summary.family == "gaussian" else "Deviance explained"
    facts |= {"n": [each.rows for each in columns], fit: [each.r_squared for each in columns]}
    if any(each.absorbed for each in columns):
        facts["Within R²"] = [each.within_r_squared for each in columns]
    return facts | {"Standard errors": [errors_of(each, names) for each in columns]}


def notes_of(names: Names) -> list[str]:
    columns, shown = names.summary.paper, set(chosen_terms(names))
    notes = [
        "Standard errors in brackets. "
        + ", ".join(f"{'*' * count} p < {level}" for count, level in enumerate(STARS, 1))
        + "."
    ]
    if (family := names.summary.family) != "gaussian":
        notes.insert(0, f"Coefficients are logs of {'odds' if family == 'binomial' else 'rate'} ratios.")
    references: dict[str, dict[str, list[str]]] = {}
    for column in columns:
        for factor, level in column.references.items():
            references.setdefault(names.of(factor), {}).setdefault(level, []).append(column.name)
    levels = [
        f"{factor}: {level}" + (f" in {listing(users)}" if len(own) > 1 else "")
        for factor, own in references.items()
        for level, users in own.items()
    ]
    if levels:
        notes.append(f"Reference levels: {'; '.join(levels)}.")
    hidden = (
        phrase for term in every_term(names) if term not in shown for phrase in names.summary.spellings[term]
    )
    controls = dict.fromkeys(names.of(name) for phrase in hidden for name in phrase.columns)
    if controls:
        notes.append(f"Controls, where a formula has them: {listing(controls, most=30)}.")
    return notes


def paper_table(names: Names) -> PaperTable:
    columns, terms = names.summary.paper, []
    for name in chosen_terms(names):
        own = [column.terms.get(name) for column in columns]
        estimates = [
            numbers.within(each.estimate, each.std_error) + stars(each) if each else "" for each in own
        ]
        errors = [
            f"({numbers.within(each.std_error, each.std_error)})" if each and each.std_error else ""
            for each in own
        ]
        terms.append((Row(names.with_unit(name), estimates), Row("", errors)))
    facts = [Row(label, list(map(as_text, cells))) for label, cells in facts_of(names).items()]
    return PaperTable(["Term", *(each.name for each in columns)], terms, facts, notes_of(names))


def as_text(cell: str | float | None) -> str:
    return cell if isinstance(cell, str) else f"{cell:,}" if isinstance(cell, int) else numbers.fixed(cell, 3)


def as_csv(names: Names) -> str:
    """With every digit and no brackets, which a spreadsheet would read as a minus."""
    columns = names.summary.paper
    rows: list[list[Any]] = [["term", "statistic", *(each.name for each in columns)]]
    for name in chosen_terms(names):
        own = [column.terms.get(name) for column in columns]
        rows += [
            [names.with_unit(name), key, *(each and getattr(each, key) for each in own)]
            for key in ("estimate", "std_error", "p")
        ]
        rows.append([names.with_unit(name), "stars", *(each and stars(each) for each in own)])
    rows += [["", label, *cells] for label, cells in facts_of(names).items()]
    for factor in dict.fromkeys(factor for each in columns for factor in each.references):
        rows.append([names.of(factor), "reference", *(each.references.get(factor) for each in columns)])
    return spreadsheets.as_csv(rows)


def paper_files(names: Names) -> dict[str, str]:
    table = paper_table(names)
    blocks = [[row.whole for row in rows] for rows in (chain(*table.terms), table.facts)]
    return {
        "tex": markup.as_latex(table.header, *blocks, notes=table.notes),
        "md": markup.as_markdown(table.header, *blocks, notes=table.notes),
        "csv": as_csv(names),
    }
