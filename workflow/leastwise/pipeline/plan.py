"""What the rules ask about a run: its targets, what each step depends on, and its resources."""

import hashlib
import json
import math
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from leastwise.configuration import Settings
from leastwise.pipeline import built, digests, files, receipts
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
# What a change in each step's key outdates, where that is not the summary and what is made from it.
OUTDATES = {
    "load": files.PUBLISHED,
    "fit_ols": (*files.FROM_EVERY_STEP, files.RESIDUALS, files.PREDICTIONS),
    "train_descent": (*files.FROM_EVERY_STEP, files.DESCENT),
    "predict": (*files.FROM_EVERY_STEP, files.PREDICTIONS),
    "fill_report": (files.REPORT,),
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
        self.requested, self.collections = requested, requested.collections
        self.analyses: dict[str, Settings] = requested.settings | {name: {} for name in requested.faults}
        self.digests = digests.Digests()
        paths = {each[key] for each in self.analyses.values() for key in ("data", "predict") if key in each}
        self.contents = {path: self.digests.of(path) for path in sorted(paths)}
        self.template = digests.of_files(path for path in (TEMPLATE / "parts").iterdir() if path.is_file())
        keys = {name: self.analysis_keys(own) for name, own in self.analyses.items()}
        keys |= {name: {"compare_files": self.page_key(own)} for name, own in self.collections.items()}
        sources = digests.of_files(path for path in TEMPLATE.iterdir() if path.is_file())
        keys[files.SITE] = {"render_quarto": {"code": [sources, digests.of_code("report/quarto.py")]}}
        if not requested.is_one_off:
            keys[files.SITE]["index"] = self.page_key(self.listing())
        obstacles = {
            name: receipts.obstacle(self.outputs(name), self.inputs(name), self.digests) for name in keys
        }
        self.faults = {name: fault for name, fault in obstacles.items() if fault} | requested.faults
        for name, fault in self.faults.items():
            own = [step for step in keys[name] if step != "render_quarto"]
            keys[name] |= {step: {"fault": str(fault)} for step in ("refuse", *own)}
        self.keys = {name: saved_keys(name, own) for name, own in keys.items()}
        self.site_keys = self.keys[files.SITE]

    def inputs(self, name: str | None = None) -> set[Path]:
        """The files that one analysis reads, or that any does."""
        chosen = self.analyses.values() if name is None else [self.analyses.get(name, {})]
        return {
            Path(own[key]).expanduser().resolve()
            for own in chosen
            for key in ("data", "predict")
            if key in own
        }

    def outputs(self, name: str) -> list[str]:
        if name not in self.analyses:
            return (
                [] if name == files.SITE and self.requested.is_one_off else [files.REPORT.format(name=name)]
            )
        has_predictions = "predict" in self.analyses[name]
        return [
            each.format(name=name) for each in files.PUBLISHED if each != files.PREDICTIONS or has_predictions
        ]

    def withdraw(self, name: str, patterns: Iterable[str] = files.PUBLISHED) -> None:
        inputs = self.inputs(name if name in self.analyses else None)
        receipts.remove((pattern.format(name=name) for pattern in patterns), inputs, self.digests)

    def forget(self, name: str) -> None:
        """Of an analysis that has left the configuration."""
        self.withdraw(name)
        for folder in (files.OWN.format(name=name), f"{files.LOGS}/{name}"):
            shutil.rmtree(folder, ignore_errors=True)
        results = Path(files.SUMMARY.format(name=name))
        for path in (results, receipts.receipt_for(results)):
            with suppress(OSError):  # Users may keep files of their own there.
                path.parent.rmdir()

    def withdraw_outdated(self) -> bool:
        """Of every analysis, whichever targets were asked for. Gives whether any key has changed."""
        has_changed = False
        for name, current in self.keys.items():
            record = Path(files.STARTED.format(name=name))
            before = json.loads(record.read_bytes()) if record.exists() else {}
            changed = [step for step, key in current.items() if before.get(step) != key]
            for step in changed if name in self.analyses else []:
                self.withdraw(name, OUTDATES.get(step, files.FROM_EVERY_STEP))
            for path in Path(files.KEYS.format(name=name)).iterdir():
                if path.name.partition(".")[0] in current and str(path) not in current.values():
                    path.unlink()
            if changed:
                has_changed = True
                files.write_text(record, json.dumps(before | current))
        return has_changed

    def refusal(self, wildcards: Any) -> list[str]:
        """An input that keeps Snakemake from starting a job, and so from deleting its outputs."""
        name = wildcards.get("name", files.SITE)
        return [files.ACCEPTED.format(name=name)] if name in self.faults else []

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

    def listing(self) -> Settings:
        """What the index lists. A pattern's files stand under it."""
        members = {name for collection in self.collections.values() for name in collection["members"]}
        singles = [{"name": name, "title": own.get("title")} for name, own in self.analyses.items()]
        entries = [entry for entry in singles if entry["name"] not in members]
        entries += [{"name": name} | collection for name, collection in self.collections.items()]
        return {"entries": entries, "one_offs": built.one_off_names(self.digests, set(self.requested.names))}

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
        refusals = [files.ACCEPTED.format(name=name) for name in self.faults]
        outputs = [path for name in self.keys for path in self.outputs(name)]
        return refusals + outputs + [files.INDEX_DONE] * (not self.requested.is_one_off)

    def data_megabytes(self, name: str) -> float:
        own = self.analyses[name]
        paths = [
            Path(own[key]).expanduser() for key in ("data", "predict") if self.contents.get(own.get(key))
        ]
        parts = [part for path in paths for part in digests.parts_of(path)]
        growth = [1 if part.suffix.lower() in PLAIN_SUFFIXES else PACKED_GROWTH for part in parts]
        return sum(part.stat().st_size * times for part, times in zip(parts, growth, strict=True)) / 1e6

    def megabytes(self, wildcards: Any, attempt: int) -> int:
        return math.ceil(1000 + 4 * self.data_megabytes(wildcards.name)) << (attempt - 1)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return math.ceil(3 + self.data_megabytes(wildcards.name) / 200) << (attempt - 1)
