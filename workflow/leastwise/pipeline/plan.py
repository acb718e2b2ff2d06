"""What the rules ask about a run: its targets, each job's inputs, and its resources."""

import math
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from leastwise.configuration import Settings
from leastwise.pipeline import built, digests, division, files, keys, receipts
from leastwise.pipeline.analyses import Analyses
from leastwise.pipeline.catalogue import STEPS, Step
from leastwise.settings import files_in

# Packed and columnar files hold several times their size.
PLAIN_SUFFIXES, PACKED_GROWTH = (".csv", ".tsv", ".txt", ".dta", ".sav"), 6
# Snakemake takes braces for wildcards, and pastes a job's inputs into a cluster's shell.
SAFE_PATH = re.compile(r"[\w ./+,@=()-]+")


class Plan:
    def __init__(self, requested: Analyses) -> None:
        self.digests = digests.Digests()
        division.divide(requested, self.digests)
        requested.link_pages()
        self.requested, self.collections = requested, requested.collections
        self.analyses: dict[str, Settings] = requested.settings | {name: {} for name in requested.faults}
        paths = {path for own in self.analyses.values() for path in files_in(own).values()}
        with ThreadPoolExecutor(1) as pool:
            hashed = pool.map(self.digests.of, sorted(paths))
            keys.read_code(self.analyses.values())
            self.contents = dict(zip(sorted(paths), hashed, strict=True))
        every = {name: keys.of_analysis(own, self.contents) for name, own in self.analyses.items()}
        every |= {name: {"compare_files": keys.of_page(own)} for name, own in self.collections.items()}
        if not requested.is_one_off:
            every[files.SITE] = {"index": keys.of_page(self.listing())}
        obstacles = {
            name: receipts.obstacle(self.outputs(name), self.files_read(name), self.digests) for name in every
        }
        self.faults = {name: fault for name, fault in obstacles.items() if fault} | requested.faults
        for name, fault in self.faults.items():
            every[name] = {job: {"fault": str(fault)} for job in ("refuse", *every[name])}
        self.keys = {name: keys.saved(name, own) for name, own in every.items()}

    def files_read(self, name: str | None = None) -> set[Path]:
        """By one analysis, or by any."""
        chosen = self.analyses.values() if name is None else [self.analyses.get(name, {})]
        return {Path(path).expanduser().resolve() for own in chosen for path in files_in(own).values()}

    def outputs(self, name: str) -> list[str]:
        if name not in self.analyses:
            patterns = [files.REPORT] if name == files.SITE else [files.REPORT, files.ACROSS]
            return [each.format(name=name) for each in patterns]
        wanted = (step for step in STEPS if step.is_wanted(self.analyses[name]))
        return [pattern.format(name=name) for step in wanted for pattern in step.publishes.values()]

    def targets(self) -> list[str]:
        refusals = [files.ACCEPTED.format(name=name) for name in self.faults]
        outputs = [path for name in self.keys for path in self.outputs(name)]
        return refusals + outputs + ([] if self.requested.is_one_off else [files.INDEX_DONE])

    def listing(self) -> Settings:
        """What the index lists. A collection's members stand under it."""
        entries = [
            self.collections.get(name)
            or {"name": name}
            | {key: own for key, own in self.analyses[name].items() if key in ("title", "labels", "formats")}
            for name in self.requested.order
        ]
        one_offs = built.one_off_names(self.digests, set(self.requested.names))
        return {"entries": entries, "one_offs": one_offs}

    def waits_for(self, name: str, job: str) -> dict[str, Any]:
        """A refusal is never made, so Snakemake never starts the job, nor deletes what is in its way."""
        refusal = [files.ACCEPTED.format(name=name)] if name in self.faults and job != "refuse" else []
        return {"key": self.keys[name].get(job, []), "refusal": refusal}

    def inputs(self, step: Step) -> Callable[[Any], dict[str, Any]]:
        def of_job(wildcards: Any) -> dict[str, Any]:
            from snakemake.io import ancient

            name, own = wildcards.name, self.analyses[wildcards.name]
            earlier = {
                each.name: each.outputs["result"] for each in step.needs.values() if each.is_wanted(own)
            }
            # Only for the graph of jobs. The key holds their digests, so their dates do not count.
            upstream = {key for each in step.needs.values() for key in each.keys_so_far}
            first_read = (path for key, path in files_in(own).items() if key in step.setting_keys - upstream)
            shown = [path for path in first_read if self.contents[path] and SAFE_PATH.fullmatch(path)]
            data = [] if name in self.faults else list(map(ancient, shown))
            return self.waits_for(name, step.name) | earlier | {"data": data}

        return of_job

    def refusal_inputs(self, wildcards: Any) -> dict[str, Any]:
        return self.waits_for(wildcards.name, "refuse")

    def collection_inputs(self, wildcards: Any) -> dict[str, Any]:
        pages = [files.REPORT.format(name=name) for name in self.collections[wildcards.name]["members"]]
        return self.waits_for(wildcards.name, "compare_files") | {"reports": pages}

    def index_inputs(self, _: Any) -> dict[str, Any]:
        if self.requested.is_one_off:
            raise ValueError("A one-off run does not build the index.")
        pages = [files.REPORT.format(name=name) for name in self.requested.names]
        return self.waits_for(files.SITE, "index") | {"reports": pages}

    @property
    def resources(self) -> dict[str, Callable[[Any, int], int]]:
        return {"mem_mb": self.megabytes, "runtime": self.minutes}

    def data_megabytes(self, name: str) -> float:
        parts = [part for path in self.files_read(name) for part in digests.parts_of(path)]
        growth = [1 if part.suffix.lower() in PLAIN_SUFFIXES else PACKED_GROWTH for part in parts]
        return sum(part.stat().st_size * times for part, times in zip(parts, growth, strict=True)) / 1e6

    def megabytes(self, wildcards: Any, attempt: int) -> int:
        return math.ceil(1000 + 4 * self.data_megabytes(wildcards.name)) << (attempt - 1)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return math.ceil(3 + self.data_megabytes(wildcards.name) / 200) << (attempt - 1)
