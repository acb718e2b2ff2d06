"""The templates, where every sentence of a report lives."""

import math
import re
import shlex
from functools import cache, partial
from typing import Any

import jinja2
import yaml
from markupsafe import Markup, escape

from leastwise.errors import listing
from leastwise.figures.formats import has_intervals
from leastwise.formula.tokens import without_backticks
from leastwise.project import TEMPLATE
from leastwise.report.paper import paper_table
from leastwise.report.sources import head
from leastwise.results.checks import Remedy
from leastwise.results.descent import AGREEMENT
from leastwise.results.effects import Answer, Mean
from leastwise.results.summary import Coefficient, Summary
from leastwise.wording import differences, numbers, training
from leastwise.wording.errors import ERRORS
from leastwise.wording.names import Names

MOST_EQUATION_TERMS, MOST_ANSWERS = 10, 5


def sorted_terms(names: Names) -> list[Coefficient]:
    by_name = {term.term: term for term in names.summary.terms}
    return [by_name[name] for name in names.in_order(by_name)]


def focus_terms(names: Names) -> list[Coefficient]:
    return [term for term in sorted_terms(names) if names.is_in_focus(term.term)]


def leading_answers(summary: Summary) -> list[Answer]:
    """Those that the reader asked about, or else the most important."""
    focus, answers = summary.story.focus, summary.story.answers
    asked = [each for each in answers if each.variable in focus or each.partner in focus]
    return asked or answers[:MOST_ANSWERS]


def told_variables(summary: Summary) -> set[str | None]:
    names = {name for each in leading_answers(summary) for name in (each.variable, each.partner)}
    names |= {name for each in summary.story.studies for name in (each.treatment, each.period)}
    names |= summary.absorbed.keys()
    phrases = (
        phrase for name in names - {*summary.story.order} for phrase in summary.spellings.get(name or "", [])
    )
    return names | {column for phrase in phrases for column in phrase.columns}


def as_arguments(remedy: Remedy) -> str:
    """For `leastwise run`, after the file."""
    flags = (
        [value] if key == "formula" else ["--" + key.replace("_", "-"), value]
        for key, value in remedy.items()
    )
    return shlex.join(word for flag in flags for word in flag)


def by_level(means: list[Mean], variable: str, names: Names) -> list[Mean]:
    own = {each.level: each for each in means if each.variable == variable}
    return [own[level] for level in names.levels_in_order(variable, own)]


def equation_terms(names: Names) -> list[tuple[str, bool, str]]:
    """Each term, whether it is negative, and its size.

    With four digits, or more where rounding would move a prediction by a twentieth of σ.
    """
    sizes = {term.term: math.hypot(term.column_centre, term.column_spread) for term in names.summary.terms}
    finite = [term for term in sorted_terms(names) if term.estimate is not None]
    largest = max((abs(term.estimate) * sizes[term.term] for term in finite), default=0)
    terms = []
    for term in finite[:MOST_EQUATION_TERMS]:
        value, size, digits = term.estimate, sizes[term.term], 8
        if (noise := names.summary.fit.typical_residual) and value:
            digits = min(max(4, numbers.magnitude(value) - numbers.magnitude(noise / size / 10) + 1), 15)
        elif abs(value) * size < 1e-12 * largest:
            value = 0
        terms.append((term.term, value < 0, numbers.significant(abs(value), digits)))
    return terms


def as_var(name: str, names: Names | None = None) -> Markup:
    return Markup("<var>{}</var>").format(names.of(name) if names else name)


def as_yaml(value: str | int) -> str:
    """A value as it must be pasted into the configuration."""
    value = without_backticks(value) if isinstance(value, str) else value
    return str(yaml.safe_dump([value], allow_unicode=True, width=math.inf)).removeprefix("- ").strip()


def with_code(note: str) -> Markup:
    """Notes put the names of settings in backticks, as messages do."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(note)))


def with_headings(rows: Markup, headings: list[str]) -> Markup:
    """Each cell carries its column's heading, which a phone shows beside it."""

    def row(found: re.Match[str]) -> str:
        labels = iter(headings[1:])
        return re.sub("<td", lambda _: f'<td data-heading="{escape(next(labels))}"', found[0])

    return Markup(re.sub(r"(?s)<tr>.*?</tr>", row, rows))


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATE / "parts"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        # Compiling the templates takes a third of a second.
        bytecode_cache=jinja2.FileSystemBytecodeCache(),
    )
    environment.filters |= {
        "sig": numbers.significant,
        "within": numbers.within,
        "p": numbers.p_value,
        "fixed": numbers.fixed,
        "percent": numbers.percent,
        "whole": numbers.count,
        "rough": numbers.rough,
        "as_yaml": as_yaml,
        "as_arguments": as_arguments,
        "times": numbers.times,
        "typed": without_backticks,
        "listing": listing,
        "var": as_var,
        "vars": lambda items, names=None: Markup(listing(as_var(item, names) for item in items)),
        "with_code": with_code,
        "with_headings": with_headings,
        "sorted_terms": sorted_terms,
        "paper_table": paper_table,
        "exp": lambda value: None if value is None else math.exp(min(value, 300)),
        "equation_terms": equation_terms,
        "focus_terms": focus_terms,
        "leading_answers": leading_answers,
        "bound": numbers.bound,
        "told_variables": told_variables,
        "by_level": by_level,
        "has_intervals": has_intervals,
        "told": differences.told,
        "own_units": differences.in_own_units,
        "elasticity": differences.elasticity,
        "entrant": training.entrant,
        "rate": training.rate,
        "limit": training.limit,
        "to_paste": training.to_paste,
    }
    environment.globals |= {
        "head": head,
        "ERRORS": ERRORS,
        "AGREEMENT": AGREEMENT,
        "OPTIMIZERS": training.OPTIMIZERS,
        "RATES": training.RATES,
    }
    return environment


def context_for(names: Names) -> dict[str, Any]:
    return {"n": names, "s": names.summary}


def sentence(macro: str, *arguments: Any, file: str = "sentences.html") -> str:
    """One of the shared sentences, without its markup."""
    return Markup(getattr(templates().get_template(file).module, macro)(*arguments)).striptags()


def plain_verdict(names: Names) -> str:
    said = (sentence(macro, names, file="verdicts.html") for macro in ("verdict", "astray"))
    return " ".join(filter(None, said))


def plain_findings(names: Names) -> list[str]:
    """The same as "What the data show"."""
    summary, said = names.summary, partial(sentence, file="claims.html")
    answers = [said("sentences", names, each) for each in leading_answers(summary)]
    answers = [said("study", names, each) for each in summary.story.studies] + answers
    return answers + [said("contrast", names, each) for each in summary.contrasts]


def plain_answer(names: Names) -> str:
    notes = [f"Note: {note}" for note in names.summary.notes]
    return "\n".join([sentence("equation", names), *plain_findings(names), *notes, plain_verdict(names)])


def notebook_answer(names: Names) -> str:
    # On one line, or Markdown would take its indented parts for code.
    return " ".join(templates().get_template("notebook.html").render(context_for(names)).split())
