"""Reading YAML as it was typed, and checking it against the schema."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from leastwise.errors import InputError, quoted, suggestion
from leastwise.settings import ANALYSIS, Rules

type Settings = dict[str, Any]

TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
KINDS = {
    "string": "text (put it in quotes)",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "keys with values",
}


class AsTyped(yaml.CSafeLoader):  # type: ignore[misc]
    """Leaves `No` and `01` as text. The schema says which values are numbers."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":merge", ":null"))]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.YAMLError(f"{quoted(key.value)} comes again in line {key.start_mark.line + 1}")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def parse_yaml(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, AsTyped)
    except yaml.YAMLError as error:
        detail = " ".join(re.sub(r'in "<[^>]*>",', "in", str(error)).split())
        raise InputError(
            f"{origin} is not valid YAML: {detail}.",
            "Save it as UTF-8, use ordinary spaces (no tabs or no-break ones), and put 'single "
            "quotes' around a value that starts with a backtick or holds a colon and a space.",
        ) from None


def read_configuration(path: Path) -> Settings:
    """The file's analyses by name, not yet checked one by one."""
    try:
        content = parse_yaml(path.read_bytes(), path.name)
    except OSError as error:
        raise InputError(
            f"The configuration {path.name} cannot be read: {error.strerror}.",
            f"It should be at {path}. `leastwise init` writes one to start from.",
        ) from None
    partial = {"predict": ANALYSIS["properties"]["predict"] | {"required": []}}
    defaults_rules: Rules = ANALYSIS | {"required": [], "properties": ANALYSIS["properties"] | partial}
    outline = {
        "properties": {"defaults": defaults_rules, "analyses": {"type": "object"}},
        "required": ["analyses"],
    }
    checked = checked_against(
        outline | {"type": "object", "additionalProperties": False}, content or {}, path.name
    )
    defaults = checked.get("defaults", {})
    return {str(name).strip(): with_defaults(own, defaults) for name, own in checked["analyses"].items()}


def with_defaults(own: Any, defaults: Settings) -> Any:
    """Keys under `read`, `labels` and the like are merged one by one. An empty value undoes a default."""
    if not isinstance(own or {}, dict):
        return own
    merged = defaults | (own or {})
    if merged.get("predict") and isinstance(merged["predict"], str):
        merged["predict"] = {"data": merged["predict"]}
    both = (key for key in defaults if isinstance(defaults[key], dict) and isinstance(merged[key], dict))
    return merged | {key: defaults[key] | merged[key] for key in both}


def checked_analysis(settings: Any, origin: str) -> Settings:
    checked: Settings = checked_against(ANALYSIS, settings, origin)
    if checked.get("std_errors") == "cr2" and len(checked.get("cluster", [])) > 1:
        raise InputError(
            f"{origin} asks for cr2 errors, which take one `cluster`.", "Set `std_errors: cluster`."
        )
    for kind, column in (("hac", "time"), ("ewc", "time")):
        if checked.get("std_errors") == kind and column not in checked:
            raise InputError(f"{origin} asks for {kind} errors and has no `{column}`.", "Name that column.")
    # Absorbed effects bring their own clusters.
    if (
        checked.get("std_errors") in ("cluster", "cr2")
        and not checked.get("cluster")
        and "|" not in checked["formula"]
    ):
        raise InputError(
            f"{origin} asks for {checked['std_errors']} errors and has no `cluster`.", "Name that column."
        )
    if "hac_lags" in checked and "time" not in checked:
        raise InputError(f"{origin} sets `hac_lags` and has no `time`.", "Name the column of times.")
    if "main" in checked.get("compare", {}):
        raise InputError(f'{origin} calls a rival "main", which is the main formula\'s name.', "Rename it.")
    return checked


def checked_against(rules: Any, value: Any, origin: str) -> Any:
    value = typed(value, rules)
    errors = list(jsonschema.Draft202012Validator(rules).iter_errors(value))
    if errors:
        # A misspelt key also makes a required one absent, and is the more useful of the two to hear.
        raise explained(min(errors, key=lambda error: error.validator != "additionalProperties"), origin)
    return value


def typed(value: Any, rules: Any) -> Any:
    """Give each value the type that the schema wants, where it can have it."""
    kinds = rules.get("type", []) if isinstance(rules, dict) else []
    if isinstance(value, str | Path) and "short_for" in rules:
        value = {rules["short_for"]: value}
    if isinstance(value, Mapping):
        known, others = rules.get("properties", {}), rules.get("additionalProperties") or {}
        pairs = ((str(key).strip(), item) for key, item in value.items())
        return {
            key: typed(item, known.get(key, others))
            for key, item in pairs
            if key not in known or item not in (None, "")
        }
    if isinstance(value, list | tuple):
        items = rules.get("items", {})
        if "enum" in items:  # As in --formats pdf,docx.
            value = [word for item in value for word in str(item).split(",")]
        return [typed(item, items) for item in value if item is not None]
    if value is None:
        return None
    text = str(value)
    if "array" in kinds:
        return typed([text], rules)
    if "boolean" in kinds:
        return TRUTHS.get(text.strip().casefold(), text)
    if "number" in kinds or "integer" in kinds:
        with suppress(ValueError):
            if math.isfinite(number := float(text)):
                return int(number) if "integer" in kinds and number.is_integer() else number
    return text.strip().casefold() if "enum" in rules else text


def explained(error: Any, origin: str) -> InputError:
    key = ".".join(map(str, error.absolute_path))
    place = f"`{key}` of {origin}" if key else origin
    place = place[0].upper() + place[1:] if place.startswith("the ") else place
    hint = f"It takes: {error.schema['description']}." if "description" in error.schema else ""
    match error.validator:
        case "additionalProperties":
            known = error.schema["properties"]
            unknown = next(name for name in error.instance if name not in known)
            homes = [name for name, rules in known.items() if unknown in rules.get("properties", {})]
            advice = f"It belongs under `{homes[0]}`." if homes else suggestion(unknown, known)
            return InputError(f"{place} has the unknown key {quoted(unknown)}.", advice)
        case "required":
            absent = next(name for name in error.validator_value if name not in error.instance)
            return InputError(f"{place} has no `{absent}`.", "Add it.")
        case "enum":
            advice = suggestion(str(error.instance), error.validator_value)
            if key == "std_errors" and str(error.instance).startswith(
                ("robust", "white", "hetero", "sandwich")
            ):
                advice = "Write hc3, which is robust and the default, or hc1 to match Stata's `robust`."
            if key == "family" and str(error.instance).startswith(("logi", "bern", "bina")):
                advice = "Write binomial, which is logistic regression."
            return InputError(f"{place} cannot be {quoted(error.instance)}.", advice)
        case "type":
            wanted = " or ".join(words for kind, words in KINDS.items() if kind in error.validator_value)
            return InputError(f"{place} must be {wanted}.", f"It is {quoted(error.instance)}. {hint}")
        case "pattern":
            return InputError(f"{place} cannot be {quoted(error.instance)}.", hint)
    return InputError(f"{place} is out of range: {error.message}.", hint)
