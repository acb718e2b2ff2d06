"""The pages that quote other reports: the index, and the page across a collection's members."""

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
    return Entry(
        name, listed.get("title"), wording, formats, summary, name in failed, members, listed.get("by")
    )


def write_index(listing: dict[str, Any], *, has_failed: bool = False) -> None:
    from leastwise.report.index import index_page

    failed = failures.recorded()
    entries = [entry_of(each, failed) for each in listing["entries"]]
    receipts.write_text(files.INDEX, index_page(entries, listing["one_offs"], has_failed=has_failed))


def finish_index(listing: dict[str, Any]) -> None:
    write_index(listing)
    files.write_text(files.INDEX_DONE, "")


def write_collection(collection: dict[str, Any]) -> None:
    from leastwise.answers.groups import across
    from leastwise.report.collection import Collection

    entry = entry_of(collection, failures.recorded())
    compared = across({each.name: each.summary for each in entry.members if each.summary})
    page = Collection(entry, collection["formula"], compared, collection["notes"], collection["parents"])
    receipts.write_text(files.ACROSS.format(name=entry.name), page.as_csv())
    receipts.write_text(files.REPORT.format(name=entry.name), page.as_html())
