"""What the rules ask about a run: its targets, what each step depends on, and its resources."""

import hashlib
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from leastwise.configuration import Settings
from leastwise.pipeline import digests, files
from leastwise.pipeline.analyses import Analyses
from leastwise.project import TEMPLATE

LOADING = ("data", "formula", "where", "reference", "weights", "cluster", "time", "read")
INFERENCE = ("std_errors", "hac_lags", "confidence")
SHARED_CODE = ("errors.py", "limits.py", "parallel.py", "settings.py")
# For each step: the settings that it sees, and the code that it runs beyond that of the steps before it.
STEPS = {
    "load": (LOADING, ("dataset", "design", *SHARED_CODE, "pipeline/computing.py", "pipeline/files.py")),
    "fit_ols": (INFERENCE, ("ols", "comparison/tables.py")),
    "train_descent": (("descent",), ("descent", "comparison/tables.py", "report/exports.py")),
    "diagnose": (INFERENCE, ("diagnostics",)),
    "fit_rivals": ((*LOADING, *INFERENCE, "compare"), ("comparison/rivals.py",)),
    "predict": (("data", "read", "predict"), ("comparison/predictions.py", "report/exports.py")),
    "compare": (("data", "formula", "predict"), ("comparison", "report/exports.py")),
}
# Packed and columnar files hold several times their size.
PLAIN_SUFFIXES, PACKED_GROWTH = (".csv", ".tsv", ".txt", ".dta", ".sav"), 6


def saved_keys(name: str, keys: dict[str, Settings]) -> dict[str, str]:
    """Save each step's key under its own digest, so that any change gives the rule another input.

    Snakemake's `params` would do too, but comparing them imports pandas, even with nothing to do.
    """
    paths = {}
    for step, key in keys.items():
        text = json.dumps(key)
        paths[step] = (
            f"{files.KEYS.format(name=name)}/{step}.{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"
        )
        if not Path(paths[step]).exists():
            files.write_text(paths[step], text)
    return paths


class Plan:
    def __init__(self, requested: Analyses) -> None:
        self.requested = requested
        self.analyses, self.collections = requested.settings, requested.collections
        self.digests = digests.DataDigests()
        paths = {each[key] for each in self.analyses.values() for key in ("data", "predict") if key in each}
        self.contents = {path: self.digests.of(path) for path in paths}
        self.template = digests.of_files(path for path in (TEMPLATE / "parts").iterdir() if path.is_file())
        self.keys = {name: saved_keys(name, self.analysis_keys(own)) for name, own in self.analyses.items()}
        for name, collection in self.collections.items():
            self.keys[name] = saved_keys(name, {"compare_files": self.page_key(collection)})
        sources = digests.of_files(path for path in TEMPLATE.iterdir() if path.is_file())
        site: dict[str, Settings] = {
            "render_quarto": {"code": [sources, digests.of_code("report/quarto.py")]}
        }
        if not requested.is_one_off:
            site["index"] = self.page_key({"entries": self.entries()})
        self.keys[files.SITE] = self.site_keys = saved_keys(files.SITE, site)

    def analysis_keys(self, own: Settings) -> dict[str, Settings]:
        keys = {"fill_report": self.page_key({"settings": own})}
        for step, (seen, code) in STEPS.items():
            settings = {key: value for key, value in own.items() if key in seen}
            keys[step] = {
                "settings": settings,
                "sha256": {
                    key: self.contents[settings[key]] for key in ("data", "predict") if key in settings
                },
                "code": list(map(digests.of_code, code)),
                "versions": digests.versions(),
            }
        return keys

    def page_key(self, content: Settings) -> Settings:
        return content | {
            "code": [digests.of_code("report"), digests.of_code("pipeline/publishing.py"), self.template]
        }

    def key(self, step: str) -> Callable[[Any], str]:
        return lambda wildcards: self.keys[wildcards.name][step]

    def remove_old_keys(self) -> None:
        for name, current in self.keys.items():
            for path in Path(files.KEYS.format(name=name)).iterdir():
                if path.name.partition(".")[0] in current and str(path) not in current.values():
                    path.unlink()

    def entries(self) -> list[Settings]:
        """The index's list, in which a pattern's files stand under it."""
        members = {name for collection in self.collections.values() for name in collection["members"]}
        singles = [name for name in [*self.analyses, *self.requested.faults] if name not in members]
        return [{"name": name, "title": self.analyses.get(name, {}).get("title")} for name in singles] + [
            {"name": name} | collection for name, collection in self.collections.items()
        ]

    def parts(self, wildcards: Any) -> list[str]:
        own = self.analyses[wildcards.name]
        return [
            files.DIAGNOSIS,
            *[files.RIVALS] * bool(own.get("compare")),
            *[files.PREDICTED] * ("predict" in own),
        ]

    def tables(self, wildcards: Any) -> list[str]:
        return [
            files.RESIDUALS,
            files.DESCENT,
            *[files.PREDICTIONS] * ("predict" in self.analyses[wildcards.name]),
        ]

    def members_reports(self, wildcards: Any) -> list[str]:
        return [files.REPORT.format(name=name) for name in self.collections[wildcards.name]["members"]]

    def pages(self) -> list[str]:
        return [files.REPORT.format(name=name) for name in [*self.analyses, *self.collections]]

    def targets(self) -> list[str]:
        results = [
            pattern.format(name=name)
            for name, own in self.analyses.items()
            for pattern in files.PUBLISHED
            if pattern != files.PREDICTIONS or "predict" in own
        ]
        return results + self.pages() + ([] if self.requested.is_one_off else [files.INDEX, files.INDEX_DONE])

    def data_megabytes(self, name: str) -> float:
        own = self.analyses[name]
        paths = [
            Path(own[key]).expanduser() for key in ("data", "predict") if self.contents.get(own.get(key))
        ]
        return (
            sum(
                path.stat().st_size * (1 if path.suffix.lower() in PLAIN_SUFFIXES else PACKED_GROWTH)
                for path in paths
            )
            / 1e6
        )

    def megabytes(self, wildcards: Any, attempt: int) -> int:
        return math.ceil(1000 + 4 * self.data_megabytes(wildcards.name)) << (attempt - 1)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return math.ceil(3 + self.data_megabytes(wildcards.name) / 200) << (attempt - 1)
