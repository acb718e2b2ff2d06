"""What earlier runs left in this folder: the configuration's analyses, and one-off reports."""

import json
from contextlib import suppress
from pathlib import Path

from leastwise.pipeline import files, receipts
from leastwise.pipeline.digests import Digests

# A file for each one-off report, which holds the path of its data.
ONE_OFFS = Path("reports", receipts.HIDDEN, "one-offs")


def configured_names() -> set[str]:
    """From the results and from the site, since users delete either."""
    pages = receipts.receipt_for(Path(files.INDEX)).parent.glob("*.html.sha256")
    names = {page.name.partition(".")[0] for page in pages} - {each.name for each in ONE_OFFS.glob("*")}
    with suppress(OSError, ValueError, TypeError):
        listed = json.loads(Path(files.MANIFEST).read_bytes())
        names.update(name for name in listed if name and files.slug(name) == name)
    return names - {files.SITE}


def one_off_names(digests: Digests, configured: set[str]) -> list[str]:
    """Every other report in the site's folder, since it is uploaded with the rest."""
    others = configured | configured_names() | {files.SITE}
    pages = sorted(Path(files.INDEX).parent.glob("*.html"))
    return [page.stem for page in pages if page.stem not in others and receipts.is_ours(page, digests)]


def record_one_off(name: str, data: str) -> str | None:
    """Gives a notice if this run replaces the report of other data."""
    record = ONE_OFFS / name
    page = Path(files.REPORT.format(name=name))
    source = Path(data).expanduser().resolve()
    earlier = record.read_text("utf-8") if record.exists() else "an earlier run"
    receipts.hide_from_git(ONE_OFFS.parent)
    files.write_text(record, str(source))
    if page.exists() and earlier != str(source):
        return f"This replaces {page}, which was the report of {earlier}. Give a `name` to keep both."
    return None


def forget_one_off(name: str) -> None:
    (ONE_OFFS / name).unlink(missing_ok=True)
