"""Snakemake with its chatter held back, and then what came of it. `./run` passes its arguments here."""

import io
import re
import sys
from contextlib import redirect_stderr
from pathlib import Path

from leastwise.pipeline import failures, files, session, site
from leastwise.pipeline.plan import Plan
from leastwise.progress import INTERRUPTED, Progress
from leastwise.settings import Wording, group_of
from leastwise.wording.names import Names

INTERRUPTED_STATUS = 130


class Chatter(io.StringIO):
    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self.progress = progress

    def write(self, text: str) -> int:
        if done := re.search(r"\d+ of \d+ steps", text):
            self.progress.show(done[0])
        return super().write(text)


def snakemake(arguments: list[str]) -> int:
    from snakemake.cli import main

    status: str | int | None = 0
    with Progress("Building") as progress, redirect_stderr(chatter := Chatter(progress)):
        try:
            main(arguments)
        except SystemExit as end:
            status = end.code
        except KeyboardInterrupt:
            INTERRUPTED.set()
    said, current = chatter.getvalue(), session.CURRENT
    if INTERRUPTED.is_set():
        return INTERRUPTED_STATUS
    if isinstance(status, str):
        print(status, file=sys.stderr)
        return 1
    failed = failures.recorded() if current.has_started else {}
    has_built = current.has_started or "Nothing to be done" in said
    if not has_built or (status and not failed) or "--verbose" in arguments:
        print(said, end="", file=sys.stderr)
    if current.plan and has_built:
        for notice in current.notices:
            print(notice)
        show_results(current.plan, is_whole=not status)
        for name, message in failed.items():
            whose = f"{name}: " if name != files.SITE and len(current.plan.analyses) > 1 else ""
            print(f"Error: {whose}{message}", file=sys.stderr)
    return int(bool(status))


def show_results(plan: Plan, *, is_whole: bool) -> None:
    from leastwise.report.words import plain_answer, plain_findings, plain_verdict

    members = {name for collection in plan.collections.values() for name in collection["members"]}
    is_one_off, has_site = plan.requested.is_one_off, Path(files.INDEX).exists()
    if is_one_off and has_site and is_whole:
        print(
            "This page will be uploaded with the site, whose next build lists it. Delete it if it is private."
        )
    for name, own in plan.analyses.items():
        if summary := site.built_summary(name):
            names = Names(summary, group_of(Wording, own))
            whose = f"{name} ({own['data']})" if name in members and "by" not in own else name
            if len(plan.analyses) == 1:
                print(plain_answer(names))
            else:
                print(f"{whose}: {plain_findings(names)[0]} {plain_verdict(names)}")
            for label, pattern in (("PDF", files.PDF), ("Word", files.DOCX), ("Report", files.REPORT)):
                if (path := pattern.format(name=name)) in plan.outputs(name) and Path(path).exists():
                    print(f"{label}: {path}")
    for name in plan.collections:
        if Path(page := files.REPORT.format(name=name)).exists():
            print(f"Across the {'groups' if 'by' in plan.collections[name] else 'files'}: {page}")
    if is_whole and has_site and not is_one_off:
        print(f"Site: {files.INDEX}")


if __name__ == "__main__":
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    sys.exit(snakemake(sys.argv[1:]))
