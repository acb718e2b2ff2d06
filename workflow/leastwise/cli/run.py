"""`leastwise run`: Snakemake with its chatter held back."""

import io
import json
import re
import sys
from contextlib import redirect_stderr, redirect_stdout
from importlib.util import find_spec
from pathlib import Path

from leastwise.configuration import Settings
from leastwise.errors import InputError
from leastwise.pipeline import files, publishing
from leastwise.pipeline.analyses import Analyses, requested
from leastwise.progress import INTERRUPTED, Progress
from leastwise.project import PROJECT


class Chatter(io.StringIO):
    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self.progress = progress

    def write(self, text: str) -> int:
        if done := re.search(r"\d+ of \d+ steps", text):
            self.progress.show(done[0])
        return super().write(text)


def build(settings: Settings, configuration: Path | None, cores: int | None, *, slurm: bool) -> int:
    if settings and not {"data", "formula"} <= settings.keys():
        raise InputError("Give both a table and a formula:", "leastwise run sales.csv 'sales ~ temperature'")
    if slurm and not find_spec("snakemake_executor_plugin_slurm"):
        raise InputError("Slurm needs its executor:", "pip install snakemake-executor-plugin-slurm")
    one_off = [f"settings={json.dumps(settings)}"] if settings else []
    paths = [configuration] if configuration else []
    if not settings and not Path(files.INDEX).exists():
        requested(one_off, paths)  # In the wrong folder, say so before anything is written there.
    arguments = ["--snakefile", PROJECT / "Snakefile", "--workflow-profile", PROJECT / "profiles/default"]
    arguments += [
        "--cores",
        str(cores or "all"),
        *(["--profile", PROJECT / "profiles/slurm"] if slurm else []),
    ]
    arguments += [*(["--configfile", *paths] if paths else []), *(["--config", *one_off] if one_off else [])]
    status, said = snakemake(list(map(str, arguments)))
    if INTERRUPTED.is_set():
        raise KeyboardInterrupt
    if isinstance(status, str):
        print(status, file=sys.stderr)
        return 1
    analyses = requested(one_off, paths)
    failures = publishing.failures() if status else {}
    if status and not failures:
        print(said[-3000:].strip(), file=sys.stderr)
        return 1
    show_results(analyses, is_whole=not status)
    for name, failure in failures.items():
        whose = f"{name}: " if name in analyses.settings and len(analyses.settings) > 1 else ""
        print(f"Error: {whose}{failure['problem']} {failure['advice']}".strip(), file=sys.stderr)
    return int(bool(status))


def snakemake(arguments: list[str]) -> tuple[str | int | None, str]:
    """Its exit status or parting message, and all that it said."""
    from snakemake.cli import main

    with Progress("Building") as progress, redirect_stderr(said := Chatter(progress)), redirect_stdout(said):
        try:
            main(arguments)
        except SystemExit as end:
            return end.code, said.getvalue()
    return 0, said.getvalue()


def show_results(analyses: Analyses, *, is_whole: bool) -> None:
    from leastwise.report.words import plain_answer, plain_verdict

    for name in analyses.settings:
        if summary := publishing.built_summary(name):
            print(
                plain_answer(summary) if len(analyses.settings) == 1 else f"{name}: {plain_verdict(summary)}"
            )
            print(f"Report: {files.REPORT.format(name=name)}")
    for name in analyses.collections:
        print(f"Across the files: {files.REPORT.format(name=name)}")
    if is_whole and not analyses.is_one_off:
        print(f"Site: {files.INDEX}")
