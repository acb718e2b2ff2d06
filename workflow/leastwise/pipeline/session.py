"""What happens around the rules: the lock, and keeping the site true after removals and failures."""

import atexit
import fcntl
import gc
import json
import os
import shutil
import signal
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

from leastwise.errors import InputError
from leastwise.pipeline import files, publishing
from leastwise.pipeline.analyses import Analyses, built_names, requested
from leastwise.pipeline.plan import Plan
from leastwise.progress import INTERRUPTED

# Blocks run in parallel, so the libraries need start no threads of their own.
ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def open_plan(workflow: Any) -> Plan:
    """Called as the Snakefile is read, before any job, and again inside each cluster job."""
    os.environ.update(dict.fromkeys(ONE_THREAD, "1"))
    # The collector would scan every imported object many times over, and once more at exit.
    gc.freeze()
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
    given = workflow.config_settings
    may_write = workflow.is_main_process and not workflow.output_settings.dryrun
    try:
        plan = checked_plan(given.config_args or [], given.configfiles, may_write=may_write)
    except (InputError, OSError) as error:
        # Anything else that is raised here, Snakemake prints with a traceback.
        sys.exit(f"Error: {error}")
    if may_write:
        plan.digests.save()
    return plan


def checked_plan(arguments: list[str], paths: list[Path], *, may_write: bool) -> Plan:
    try:
        analyses = requested(arguments, paths)
    except InputError as error:
        if may_write and not arguments and Path(files.INDEX).exists():
            hold_lock(Path.cwd())
            for name in built_names():
                files.withdraw(name)
            write_failed_index([], error.problem)
        raise
    plan = Plan(analyses)
    if analyses.faults:
        if may_write:
            start(plan)
            for name, fault in analyses.faults.items():
                publishing.record_failure(name, fault)
            after_failure(plan)
        raise InputError("\n".join(map(str, analyses.faults.values())))
    return plan


@cache
def hold_lock(folder: Path) -> IO[str]:
    """The cache keeps the file open, and so locked, until the process ends."""
    (folder / files.WORK).mkdir(parents=True, exist_ok=True)
    lock = (folder / files.LOCK).open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit("Error: Another run holds the lock on this folder. Wait for it to end, and try again.")
    return lock


def interrupt(*_: object) -> None:
    INTERRUPTED.set()
    raise KeyboardInterrupt


def start(plan: Plan) -> None:
    hold_lock(Path.cwd())
    signal.signal(signal.SIGINT, interrupt)
    shutil.rmtree(files.FAILURES, ignore_errors=True)
    plan.remove_old_keys()
    if not plan.requested.is_one_off:
        remove_unlisted(plan.requested)


def remove_unlisted(analyses: Analyses) -> None:
    before = built_names()
    for name in set(before).difference(analyses.names):
        files.forget(name)
        shutil.rmtree(f"logs/{name}", ignore_errors=True)
    if analyses.names != before:
        files.write_text(files.MANIFEST, json.dumps(analyses.names, indent=1))


def after_failure(plan: Plan) -> None:
    """Snakemake leaves a failed analysis's later outputs in place, and never reaches the index."""
    failures = publishing.failures()
    for name in failures.keys() & plan.requested.names:
        files.withdraw(name)
    if not plan.requested.is_one_off:
        write_failed_index(plan.entries(), failures.get(files.SITE, {}).get("problem"))
    for name, collection in plan.collections.items():
        files.withdraw(name, [files.REPORT])
        with suppress(OSError):
            publishing.write_collection(name, collection)


def write_failed_index(entries: list[Any], problem: str | None) -> None:
    Path(files.INDEX_DONE).unlink(missing_ok=True)
    Path(files.INDEX).unlink(missing_ok=True)
    with suppress(OSError):  # On a full disk, no index is better than the old one.
        publishing.write_index(entries, problem)
