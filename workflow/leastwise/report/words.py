"""The templates, where every sentence of a report lives."""

import math
from functools import cache
from typing import Any

import jinja2
import yaml
from markupsafe import Markup

from leastwise.errors import listing
from leastwise.project import TEMPLATE
from leastwise.report import numbers

MOST_EQUATION_TERMS = 10


def equation_terms(summary: dict[str, Any]) -> list[dict[str, Any]]:
    """With four digits, or more where rounding would move a prediction by a twentieth of σ."""
    terms = []
    for term in summary["terms"][:MOST_EQUATION_TERMS]:
        value, size = term["estimate"], math.hypot(*term["column"].values())
        digits = 8
        if (noise := summary["fit"]["typical_residual"]) and value:
            digits = min(max(4, numbers.magnitude(value) - numbers.magnitude(noise / size / 10) + 1), 15)
        elif abs(value) * size < 1e-12 * max(
            abs(each["estimate"]) * math.hypot(*each["column"].values()) for each in summary["terms"]
        ):
            value = 0
        terms.append(
            {"term": term["term"], "is_negative": value < 0, "size": numbers.significant(abs(value), digits)}
        )
    return terms


def names(items: list[str]) -> Markup:
    return Markup(listing(Markup("<var>{}</var>").format(item) for item in items))


def as_yaml(value: str | int) -> str:
    """A value as it must be pasted into the configuration."""
    return str(yaml.safe_dump([value], allow_unicode=True, width=math.inf)).removeprefix("- ").strip()


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATE / "parts"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "sig": numbers.significant,
        "within": numbers.within,
        "bare": numbers.bare,
        "p": numbers.p_value,
        "fixed": numbers.fixed,
        "percent": numbers.percent,
        "whole": numbers.count,
        "rough": numbers.rough,
        "as_yaml": as_yaml,
        "listing": listing,
        "names": names,
        "equation_terms": equation_terms,
    }
    return environment


def sentence(macro: str, *arguments: Any) -> str:
    """One of the shared sentences, without its markup."""
    return Markup(getattr(templates().get_template("sentences.html").module, macro)(*arguments)).striptags()


def plain_verdict(summary: dict[str, Any]) -> str:
    return sentence("verdict", summary)


def plain_answer(summary: dict[str, Any]) -> str:
    notes = [f"Note: {note}" for note in summary["notes"]]
    return "\n".join([sentence("equation", summary), *notes, plain_verdict(summary)])
