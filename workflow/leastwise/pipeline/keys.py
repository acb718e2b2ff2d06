"""A job's key: a small file of all that it depends on, besides the results of earlier jobs."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path

from leastwise.configuration import Settings
from leastwise.pipeline import files
from leastwise.pipeline.catalogue import STEPS
from leastwise.pipeline.dependencies import dependencies, of_text
from leastwise.settings import files_in


def of_analysis(own: Settings, contents: dict[str, str | None]) -> dict[str, Settings]:
    """By step. `contents` are the digests of the files that the settings name."""
    keys = {}
    for step in (step for step in STEPS if step.is_wanted(own)):
        settings = {key: value for key, value in own.items() if key in step.setting_keys}
        keys[step.name] = {
            "settings": settings,
            "sha256": {key: contents[path] for key, path in files_in(settings).items()},
            "pictures": of_text(settings["text"]) if "text" in settings else None,
            "after": [each.name for each in step.needs.values() if each.is_wanted(own)],
            "runs": dependencies(step.source),
        }
    return keys


def read_code(analyses: Collection[Settings]) -> None:
    """Ahead of the keys, while the data's digests are worked out."""
    for step in STEPS:
        if any(map(step.is_wanted, analyses)):
            dependencies(step.source)


def of_page(content: Settings) -> Settings:
    return content | {"runs": dependencies("pipeline/site.py")}


def saved(name: str, keys: dict[str, Settings]) -> dict[str, str]:
    """Save each key under its own digest, so that any change gives the rule another input.

    Snakemake's `params` would do too, but comparing them imports pandas, even with nothing to do.
    """
    paths = {}
    for job, key in keys.items():
        text = json.dumps(key)
        paths[job] = (
            f"{files.KEYS.format(name=name)}/{job}.{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"
        )
        if not Path(paths[job]).exists():
            files.write_text(paths[job], text)
    return paths
