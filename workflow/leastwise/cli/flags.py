"""The command's flags, one for each setting. Those under `read` have their own, as if they stood on top."""

from typing import Any

from leastwise.configuration import Settings
from leastwise.errors import InputError
from leastwise.settings import ANALYSIS, Rules

READING = ANALYSIS["properties"]["read"]["properties"]
PREDICTING = {
    "predict" if key == "data" else f"predict_{key}": rules
    for key, rules in ANALYSIS["properties"]["predict"]["properties"].items()
}
OTHERS = {
    key: rules for key, rules in ANALYSIS["properties"].items() if key not in (*ANALYSIS["required"], "read")
} | PREDICTING


def takes_pairs(rules: Rules) -> bool:
    return rules.get("type") == "object"


def add_flags(group: Any, settings: dict[str, Rules]) -> None:
    for key, rules in settings.items():
        action = "append" if takes_pairs(rules) or "array" in rules.get("type", "") else "store"
        group.add_argument(
            "--" + key.replace("_", "-"), metavar=rules["title"], help=rules["description"], action=action
        )


def settings_of(given: dict[str, Any]) -> Settings:
    settings = {
        key: given[key] for key in (*ANALYSIS["required"], "name", *OTHERS) if given.get(key) is not None
    }
    for key, rules in OTHERS.items():
        if key in settings and takes_pairs(rules):
            if not all("=" in pair for pair in settings[key]):
                raise InputError(f"--{key} takes {rules['title']}.")
            settings[key] = dict(pair.split("=", 1) for pair in settings[key])
    read = {key: given[key] for key in READING if given.get(key) is not None}
    predict = {key.partition("_")[2] or "data": settings.pop(key) for key in PREDICTING if key in settings}
    return settings | {key: own for key, own in (("read", read), ("predict", predict)) if own}
