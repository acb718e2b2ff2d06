"""Removing the outputs that no longer follow from the inputs."""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from leastwise.pipeline import catalogue, files, receipts
from leastwise.pipeline.plan import Plan


def withdraw(plan: Plan, name: str, patterns: Iterable[str] | None = None) -> None:
    """By default all of them. One figure stands for the others of its kind."""
    paths = []
    for pattern in (*catalogue.load.outdates, files.ACROSS) if patterns is None else patterns:
        path = Path(pattern.format(name=name))
        paths += [path, *(path.parent.glob(f"*{path.suffix}") if pattern in (files.SVG, files.PNG) else [])]
    receipts.remove(paths, plan.files_read(name if name in plan.analyses else None), plan.digests)


def forget(plan: Plan, name: str) -> None:
    """Of an analysis that has left the configuration."""
    withdraw(plan, name)
    for folder in (files.OWN.format(name=name), f"{files.LOGS}/{name}"):
        shutil.rmtree(folder, ignore_errors=True)
    figure = Path(files.SVG.format(name=name))
    for emptied in (*figure.parents[:2], *receipts.receipt_for(figure).parents[:2]):
        with suppress(OSError):  # Users may keep files of their own there.
            emptied.rmdir()


def withdraw_outdated(plan: Plan) -> bool:
    """Of every analysis, whichever targets were asked for. Gives whether any key has changed."""
    has_changed = False
    for name, current in plan.keys.items():
        record = Path(files.STARTED.format(name=name))
        before = json.loads(record.read_bytes()) if record.exists() else {}
        for path in Path(files.KEYS.format(name=name)).iterdir():
            if str(path) not in current.values():
                path.unlink()
        if before == current:
            continue
        has_changed = True
        # It may have been a collection before, or a single analysis.
        if name in plan.collections:
            withdraw(plan, name, catalogue.load.outdates - {files.REPORT})
        if name in plan.analyses:
            withdraw(plan, name, [files.ACROSS])
            changed = [step for step in catalogue.STEPS if before.get(step.name) != current.get(step.name)]
            # A step that is no longer wanted takes only its own outputs. The other keys tell the rest.
            outdated = (
                step.outdates if step.name in current else step.publishes.values() for step in changed
            )
            withdraw(plan, name, set().union(*outdated))
        files.write_text(record, json.dumps(current))
    return has_changed
