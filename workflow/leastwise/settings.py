"""Every setting, declared once. The schema, the flags and what each step depends on follow from here.

A step asks for the groups that it needs. In the configuration their keys stand side by side.
"""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Any

type Rules = dict[str, Any]
type Codes = list[str] | dict[str, list[str]]

TEXT: Rules = {"type": "string"}
TRUTH: Rules = {"type": "boolean"}
FILE: Rules = {"type": "string", "is_file": True}
TEXTS: Rules = {"type": "array", "items": TEXT}
TEXT_BY_NAME: Rules = {"type": "object", "additionalProperties": TEXT}
CODES: Rules = {
    "type": ["array", "object"],
    "items": TEXT,
    "additionalProperties": {"type": "array", "items": TEXT},
}
SECTIONS = (
    "answer",
    "data",
    "coefficients",
    "comparison",
    "predictions",
    "diagnostics",
    "convergence",
    "method",
)


def setting(placeholder: str, meaning: str, rules: Rules = TEXT, default: Any = None) -> Any:
    """`rules` are JSON Schema. `placeholder` and `meaning` serve the command's help."""
    about = rules | {"title": placeholder, "description": meaning}
    if isinstance(default, list | dict):
        return field(default_factory=default.copy, metadata=about)
    return field(default=default, metadata=about)


def planned() -> Any:
    """Not typed by the user: the plan of a run fills it in."""
    return field(default=None)


def one_of(*words: str) -> Rules:
    return {"enum": list(words)}


def some_of(*words: str) -> Rules:
    return {"type": "array", "items": one_of(*words)}


def whole(minimum: int, maximum: int = 10**18) -> Rules:
    return {"type": "integer", "minimum": minimum, "maximum": maximum}


def rules_of(*groups: type) -> Rules:
    own = [each for group in groups for each in fields(group)]
    return {
        "type": "object",
        "additionalProperties": False,
        "required": [each.name for each in own if each.default is each.default_factory is MISSING],
        "properties": {each.name: dict(each.metadata) for each in own},
    }


@dataclass(frozen=True)
class Read:
    encoding: str | None = setting("NAME", "such as cp1252 or cp932 (default: UTF-8)")
    sheet: str | None = setting("NAME", "the workbook's sheet")
    separator: str | None = setting(
        "SIGN", "one character, or tab", TEXT | {"pattern": r"^([\t !#-~]|tab|\\t)$"}
    )
    decimal: str | None = setting("SIGN", ". or ,", one_of(".", ","))
    header_row: int | None = setting("ROW", "as a spreadsheet numbers it", whole(1, 1000))
    first_data_row: int | None = setting("ROW", "as a spreadsheet numbers it", whole(2))
    missing: Codes = setting("CODE", "a code for no value, such as '?'", CODES, [])
    real: Codes = setting("CODE", "a value such as -999 that is data", CODES, [])
    level_case: str | None = setting(
        "RULE", "ignore or keep the letter case of short codes", one_of("ignore", "keep")
    )
    date_order: str | None = setting(
        "ORDER", "day-first, month-first or year-first", one_of("day-first", "month-first", "year-first")
    )
    latest_year: int | None = setting(
        "YEAR", "the last that a year of two digits can mean", whole(1000, 9999)
    )
    trailing_minus: bool | None = setting("true", "50- is a negative number", TRUTH)
    totals: str | None = setting(
        "RULE", "drop or keep rows that may total the others", one_of("drop", "keep")
    )


@dataclass(frozen=True)
class Descent:
    optimizer: str = setting(
        "NAME", "the update rule", one_of("plain", "momentum", "adam", "minibatch"), "momentum"
    )
    learning_rate: float | str = setting(
        "RATE",
        "a positive number, or auto",
        {"type": ["number", "string"], "exclusiveMinimum": 0, "pattern": "^auto$"},
        "auto",
    )
    batch_size: int = setting("ROWS", "in a mini-batch", whole(1), 32)
    scale: bool = setting("false", "standardise the columns first", TRUTH, True)
    start: str = setting("WHERE", "random or zeros", one_of("random", "zeros"), "random")
    seed: int = setting("NUMBER", "for the start and the batches", whole(0), 0)
    max_steps: int = setting("STEPS", "the most to take", whole(1, 10**8), 100_000)
    tolerance: float = setting(
        "ERRORS", "in classical standard errors", {"type": "number", "exclusiveMinimum": 0}, 0.001
    )


@dataclass(frozen=True)
class Model:
    """What is fitted, and to which rows. From Python, `data` may be a data frame."""

    data: Any = field(
        metadata=FILE | {"title": "DATA", "description": "a table, or a pattern: 'stores/*.csv'"}
    )
    formula: str = field(
        metadata=TEXT | {"title": "FORMULA", "description": "such as 'sales ~ price + region'"}
    )
    family: str = setting(
        "NAME",
        "gaussian, binomial for yes/no, or poisson for counts",
        one_of("gaussian", "binomial", "poisson"),
        "gaussian",
    )
    where: str | None = setting("FILTER", "rows to keep, such as 'year >= 2010 and region != \"Total\"'")
    reference: dict[str, str] = setting(
        "COLUMN=LEVEL", "the level that the others are compared with", TEXT_BY_NAME, {}
    )
    weights: str | None = setting("COLUMN", "precision weights")
    cluster: list[str] = setting(
        "COLUMN", "groups of related rows; one column or two", TEXTS | {"maxItems": 2}, []
    )
    time: str | None = setting("COLUMN", "orders the rows")
    by: str | None = setting("COLUMN", "one report for each level, and a page that compares them")
    private: bool = setting("true", "show nothing that rests on fewer than five rows", TRUTH, False)
    read: Read = setting("KEY=VALUE", "what a file cannot say about itself", rules_of(Read), Read())
    # With `by`, this report's rows, which have been read already.
    group: Any = planned()


@dataclass(frozen=True)
class Inference:
    std_errors: str | None = setting(
        "KIND",
        "classical, hc0 to hc3, cluster, cr2, hac or ewc",
        one_of("classical", "hc0", "hc1", "hc2", "hc3", "cluster", "cr2", "hac", "ewc"),
    )
    hac_lags: int | None = setting("LAGS", "of the Newey-West errors", whole(0))
    confidence: float = setting(
        "LEVEL",
        "of the intervals, as a share such as 0.95",
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        0.95,
    )


@dataclass(frozen=True)
class Focus:
    focus: list[str] = setting("COLUMN", "what the reader asks about", TEXTS, [])


@dataclass(frozen=True)
class Contrasts:
    contrasts: dict[str, list[str]] = setting(
        "NAME=TERMS",
        "arithmetic on the coefficients, such as gap='educ - tenure'",
        {"type": "object", "additionalProperties": TEXTS | {"minItems": 1}, "maxProperties": 200},
        {},
    )


@dataclass(frozen=True)
class Neuron:
    descent: Descent = setting(
        "KEY=VALUE", "a training setting, such as optimizer=adam", rules_of(Descent), Descent()
    )


@dataclass(frozen=True)
class Rivals:
    compare: dict[str, str] = setting(
        "NAME=FORMULA", "a rival formula", TEXT_BY_NAME | {"maxProperties": 50}, {}
    )


@dataclass(frozen=True)
class Predict:
    data: Any = field(metadata=FILE | {"title": "FILE", "description": "rows to predict"})
    sheet: str | None = setting("NAME", "the sheet with the rows to predict")
    keep: list[str] = setting("COLUMN", "shown beside each prediction, such as an address", TEXTS, [])


@dataclass(frozen=True)
class NewRows:
    predict: Predict | None = setting("FILE", "rows to predict", rules_of(Predict) | {"short_for": "data"})


LABEL: Rules = {
    "type": ["string", "object"],
    "additionalProperties": False,
    "properties": {"label": TEXT, "unit": TEXT},
}


@dataclass(frozen=True)
class Wording:
    """What the figures share with the document."""

    labels: dict[str, str | dict[str, str]] = setting(
        "COLUMN=LABEL", "the name that readers see", {"type": "object", "additionalProperties": LABEL}, {}
    )


@dataclass(frozen=True)
class Document:
    title: str | None = setting("TEXT", "the report's heading")
    author: str | None = setting("NAME", "shown under the title")
    text: str | None = setting("FILE", "your own Markdown, shown under the title", FILE)
    sections: list[str] = setting("NAME", f"of {', '.join(SECTIONS)}", some_of(*SECTIONS), list(SECTIONS))
    # The titles of the pages above this one, by their names.
    parents: dict[str, str] | None = planned()


@dataclass(frozen=True)
class Output:
    formats: list[str] = setting(
        "FORMAT", "pdf, docx or png, besides the page", some_of("html", "pdf", "docx", "png"), ["html"]
    )


GROUPS = (Model, Inference, Focus, Contrasts, Neuron, Rivals, NewRows, Wording, Document, Output)


@dataclass(frozen=True)
class Analysis(Document, Wording, NewRows, Rivals, Neuron, Contrasts, Focus, Inference, Model):
    """All that a document shows or says that it used."""


ANALYSIS = rules_of(*GROUPS)
ANALYSIS["properties"] = {key: rules for key, rules in ANALYSIS["properties"].items() if "title" in rules}
NESTED: dict[str, type] = {"read": Read, "descent": Descent, "predict": Predict}


def files_in(settings: Mapping[str, Any]) -> dict[str, str]:
    """The paths in checked settings, by their keys."""
    named = (key for key, rules in ANALYSIS["properties"].items() if rules.get("is_file") and key in settings)
    paths = {key: settings[key] for key in named}
    return paths | ({"predict": settings["predict"]["data"]} if "predict" in settings else {})


def group_of[Group](group: type[Group], settings: Mapping[str, Any]) -> Group:
    """From checked settings, which may hold other groups' keys too."""
    own = {key: settings[key] for key in rules_of(group)["properties"] if key in settings}
    nested = {key: kind(**own[key]) for key, kind in NESTED.items() if key in own}
    return group(**(own | nested))
