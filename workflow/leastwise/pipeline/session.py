"""What happens around the rules: the lock, and keeping the site true at every moment."""

import atexit
import fcntl
import gc
import json
import os
import shutil
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO, Any

from leastwise.errors import InputError
from leastwise.parallel import CORES
from leastwise.pipeline import (
    built,
    catalogue,
    cluster,
    division,
    failures,
    files,
    jobs,
    receipts,
    site,
    withdrawal,
)
from leastwise.pipeline.analyses import Analyses, requested
from leastwise.pipeline.plan import Plan
from leastwise.progress import INTERRUPTED
from leastwise.report import quarto

# Blocks run in parallel, so the libraries need start no threads of their own.
ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@dataclass
class Session:
    """What the command needs to tell, after it has held back Snakemake's output."""

    plan: Plan | None = None
    has_started: bool = False
    notices: list[str] = field(default_factory=list)


CURRENT = Session()


def open_plan(workflow: Any) -> Plan:
    """Called as the Snakefile is read, before any job, and again inside each cluster job."""
    os.environ.update(dict.fromkeys(ONE_THREAD, "1"))
    # The collector would scan every imported object many times over, and once more at exit.
    gc.freeze()
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
    # Each call into NumPy or pyarrow may wait this long for its turn after an import or a figure.
    sys.setswitchinterval(0.001)
    if not workflow.is_main_process:
        return cluster.received_plan(workflow)
    CORES.set(workflow.resource_settings.cores or 1)
    arguments = workflow.config_settings.config_args or []
    may_write = not workflow.output_settings.dryrun
    try:
        try:
            CURRENT.plan = plan = Plan(requested(arguments, workflow.config_settings.configfiles))
        except InputError:
            if may_write and not arguments and Path(files.INDEX).exists():
                withdraw_everything()
            raise
        if may_write:
            plan.digests.save()
            cluster.hand_over(plan, workflow)
    except (InputError, OSError) as error:
        # Anything else that is raised here, Snakemake prints with a traceback.
        sys.exit(f"Error: {error}")
    return plan


def withdraw_everything() -> None:
    """Without a configuration, no report is known to be current."""
    hold_lock(Path.cwd())
    empty = Plan(Analyses())
    for name in built.configured_names():
        withdrawal.withdraw(empty, name)
    refresh_pages(empty, has_failed=True)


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


def start(plan: Plan, workflow: Any) -> None:
    """All that is outdated goes before the first job, so that not even kill -9 leaves it looking current."""
    hold_lock(Path.cwd())
    CURRENT.has_started = True
    signal.signal(signal.SIGINT, interrupt)
    shutil.rmtree(files.FAILURES, ignore_errors=True)
    receipts.hide_from_git(Path(files.WORK))
    cluster.remove_other_plans(workflow)
    cluster.keep_refusals()
    division.remove_outdated(plan.requested)
    if plan.requested.is_one_off:
        record_one_offs(plan)
    else:
        remove_unlisted(plan)
    if withdrawal.withdraw_outdated(plan):
        refresh_pages(plan)
    if workflow.local_exec:
        # Only here, or it would hold back a cluster's jobs too.
        workflow.register_resource("presses", quarto.presses_for(workflow.cores))
        start_early(plan, list(workflow.dag.needrun_jobs()), workflow.cores)


def start_early(plan: Plan, waiting: list[Any], cores: int) -> None:
    """What the jobs will need and can have before their inputs: Quarto running, and libraries imported."""
    pages = [job.wildcards.name for job in waiting if job.rule.name == catalogue.render_html.name]
    quarto.prepare_for(
        sum(name not in plan.faults and "text" not in plan.analyses[name] for name in pages), cores
    )
    if cores > 1 and not plan.faults:
        rules = {job.rule.name for job in waiting}
        jobs.import_ahead([step for step in catalogue.STEPS if step.name in rules])


def record_one_offs(plan: Plan) -> None:
    for name, own in (plan.analyses | plan.collections).items():
        if name not in plan.faults and (notice := built.record_one_off(name, own["data"])):
            CURRENT.notices.append(notice)
            print(notice, file=sys.stderr)


def remove_unlisted(plan: Plan) -> None:
    names = plan.requested.names
    for name in built.configured_names().difference(names):
        withdrawal.forget(plan, name)
    for name in names:
        built.forget_one_off(name)
    if not receipts.obstacle([files.MANIFEST], plan.files_read(), plan.digests):
        receipts.write_text(files.MANIFEST, json.dumps(names, indent=1))


def after_success(plan: Plan) -> None:
    """A run for a few targets does not reach the pages that quote them."""
    if not Path(files.INDEX_DONE).exists():
        refresh_pages(plan)


def after_failure(plan: Plan) -> None:
    """Snakemake leaves a failed analysis's earlier outputs in place, and never reaches the index."""
    for name in failures.recorded().keys() & plan.analyses.keys():
        withdrawal.withdraw(plan, name)
    refresh_pages(plan, even_if_absent=True)


def refresh_pages(plan: Plan, *, even_if_absent: bool = False, has_failed: bool = False) -> None:
    """Write the pages that quote other reports again, from those that are there now."""
    names = list(plan.collections) if plan.requested.is_one_off else [*plan.collections, files.SITE]
    for name in (name for name in names if name not in plan.faults):
        page = Path(files.REPORT.format(name=name))
        if name == files.SITE:
            Path(files.INDEX_DONE).unlink(missing_ok=True)
        if even_if_absent or page.exists():
            for path in plan.outputs(name):
                Path(path).unlink(missing_ok=True)
            with suppress(OSError):  # On a full disk, no page is better than the old one.
                if name == files.SITE:
                    site.write_index(plan.listing(), has_failed=has_failed)
                else:
                    site.write_collection(plan.collections[name])
