"""The steps that make pages. They import their libraries late: a run with nothing to do imports this."""

import json
from pathlib import Path
from typing import Any

from leastwise.errors import InputError
from leastwise.pipeline import files, receipts
from leastwise.pipeline.digests import Digests
from leastwise.pipeline.job import Job


def record_failure(name: str, error: InputError) -> None:
    files.write_text(f"{files.FAILURES}/{name}.txt", str(error))


def failures() -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in sorted(Path(files.FAILURES).glob("*.txt"))}


def built_summary(name: str) -> Any:
    """None unless the report is there too."""
    page, summary = (Path(pattern.format(name=name)) for pattern in (files.REPORT, files.SUMMARY))
    if all(receipts.is_ours(path, Digests()) for path in (page, summary)):
        return json.loads(summary.read_bytes())
    return None


def with_state(entry: dict[str, Any]) -> dict[str, Any]:
    members = [with_state({"name": name, "title": label}) for name, label in entry.get("members", {}).items()]
    has_failed = Path(f"{files.FAILURES}/{entry['name']}.txt").exists()
    return entry | {"members": members, "summary": built_summary(entry["name"]), "has_failed": has_failed}


def write_index(listing: dict[str, Any], *, has_failed: bool = False) -> None:
    from leastwise.report.site import index_page

    entries = list(map(with_state, listing["entries"]))
    has_failed |= files.SITE in failures()
    receipts.write_text(files.INDEX, index_page(entries, listing["one_offs"], has_failed=has_failed))


def write_collection(name: str, collection: dict[str, Any]) -> None:
    from leastwise.report.site import collection_page

    receipts.write_text(
        files.REPORT.format(name=name), collection_page(with_state(collection | {"name": name}))
    )


def refuse(job: Job) -> None:
    raise InputError(job.key["fault"])


def render_quarto(job: Job) -> None:
    from leastwise.report.quarto import rendered_frame

    files.write_text(job.outputs.frame, rendered_frame())


def fill_report(job: Job) -> None:
    from leastwise.report.page import report_page

    frame, summary = (
        Path(job.inputs.frame).read_text("utf-8"),
        json.loads(Path(job.inputs.summary).read_bytes()),
    )
    receipts.write_text(
        job.outputs.page, report_page(frame, summary, files.restore(job.inputs.drawings), job.analysis)
    )


def compare_files(job: Job) -> None:
    write_collection(job.name, job.key)


def index(job: Job) -> None:
    write_index(job.key)
    files.write_text(job.outputs.done, "")
