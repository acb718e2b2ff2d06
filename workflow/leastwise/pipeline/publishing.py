"""The steps that make pages. They import their libraries late: a run with nothing to do imports this."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from leastwise.errors import InputError
from leastwise.pipeline import files
from leastwise.pipeline.job import Job


def record_failure(name: str, error: InputError) -> None:
    files.write_text(
        f"{files.FAILURES}/{name}.json", json.dumps({"problem": error.problem, "advice": error.advice})
    )


def failures() -> dict[str, dict[str, str]]:
    return {path.stem: json.loads(path.read_bytes()) for path in sorted(Path(files.FAILURES).glob("*.json"))}


def built_summary(name: str) -> Any:
    """None unless the report is there too."""
    with suppress(OSError):
        if Path(files.REPORT.format(name=name)).exists():
            return json.loads(Path(files.SUMMARY.format(name=name)).read_bytes())
    return None


def with_state(entry: dict[str, Any], failed: dict[str, dict[str, str]]) -> dict[str, Any]:
    members = [
        with_state({"name": name, "title": label}, failed) for name, label in entry.get("members", {}).items()
    ]
    problem = failed.get(entry["name"], {}).get("problem")
    return entry | {"members": members, "summary": built_summary(entry["name"]), "problem": problem}


def write_index(entries: list[dict[str, Any]], problem: str | None = None) -> None:
    from leastwise.report.site import index_page

    failed = failures()
    files.write_text(files.INDEX, index_page([with_state(entry, failed) for entry in entries], problem))


def write_collection(name: str, collection: dict[str, Any]) -> None:
    from leastwise.report.site import collection_page

    files.write_text(
        files.REPORT.format(name=name), collection_page(with_state(collection | {"name": name}, failures()))
    )


def render_quarto(job: Job) -> None:
    from leastwise.report.quarto import rendered_frame

    files.write_text(job.outputs.frame, rendered_frame())


def fill_report(job: Job) -> None:
    from leastwise.report.page import report_page

    frame, summary = (
        Path(job.inputs.frame).read_text("utf-8"),
        json.loads(Path(job.inputs.summary).read_bytes()),
    )
    files.write_text(
        job.outputs.page, report_page(frame, summary, files.restore(job.inputs.drawings), job.analysis)
    )


def compare_files(job: Job) -> None:
    write_collection(job.name, job.key)


def index(job: Job) -> None:
    write_index(job.key["entries"])
    files.write_text(job.outputs.done, "")
