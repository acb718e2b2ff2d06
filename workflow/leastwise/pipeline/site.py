"""The pages that quote other reports: the index, and the page across a pattern's files."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from leastwise.pipeline import failures, files, receipts, storage
from leastwise.pipeline.digests import Digests
from leastwise.report.entries import Entry
from leastwise.results.summary import Summary
from leastwise.settings import Wording, group_of


def built_summary(name: str) -> Summary | None:
    """None unless the report is there too."""
    with suppress(OSError):
        if receipts.is_ours(Path(files.REPORT.format(name=name)), Digests()):
            summary: Summary = storage.restore(files.result("summarise").format(name=name))
            return summary
    return None


def entry_of(listed: dict[str, Any], failed: dict[str, str]) -> Entry:
    name, wording = listed["name"], group_of(Wording, listed)
    members = [
        entry_of({"name": member, "title": label, "labels": wording.labels}, failed)
        for member, label in listed.get("members", {}).items()
    ]
    formats = [each for each in ("pdf", "docx") if each in listed.get("formats", [])]
    summary = None if members else built_summary(name)
    return Entry(name, listed.get("title"), wording, formats, summary, name in failed, members)


def write_index(listing: dict[str, Any], *, has_failed: bool = False) -> None:
    from leastwise.report.index import index_page

    failed = failures.recorded()
    entries = [entry_of(each, failed) for each in listing["entries"]]
    receipts.write_text(files.INDEX, index_page(entries, listing["one_offs"], has_failed=has_failed))


def finish_index(listing: dict[str, Any]) -> None:
    write_index(listing)
    files.write_text(files.INDEX_DONE, "")


def write_collection(collection: dict[str, Any]) -> None:
    from leastwise.report.collection import collection_page

    page = collection_page(entry_of(collection, failures.recorded()))
    receipts.write_text(files.REPORT.format(name=collection["name"]), page)
