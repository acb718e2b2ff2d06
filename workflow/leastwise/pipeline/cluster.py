"""Jobs that run in another process get the plan from a file, so no text of the user's meets a shell."""

import hashlib
import pickle
from pathlib import Path
from typing import Any

from leastwise.errors import InputError
from leastwise.pipeline import failures, files
from leastwise.pipeline.plan import Plan

PLANS = Path(files.WORK, "plans")


def hand_over(plan: Plan, workflow: Any) -> Path:
    """Snakemake would paste the arguments of --config into each job's command line, badly quoted."""
    pickled = pickle.dumps(plan)
    path = PLANS / hashlib.sha256(pickled).hexdigest()[:16]
    if not path.exists():
        with files.replacing(path) as partial:
            partial.write_bytes(pickled)
    workflow.config_settings.config_args = [f"plan={path.name}"]
    return path


def received_plan(workflow: Any) -> Plan:
    (argument,) = workflow.config_settings.config_args
    plan: Plan = pickle.loads((PLANS / argument.removeprefix("plan=")).read_bytes())
    return plan


def remove_other_plans(workflow: Any) -> None:
    for path in PLANS.iterdir():
        if [f"plan={path.name}"] != workflow.config_settings.config_args:
            path.unlink()


def keep_refusals() -> None:
    """Snakemake 9 drops what an executor says about a group of jobs, such as why sbatch refused it."""
    from snakemake.jobs import GroupJob
    from snakemake.logging import logger

    log_error = GroupJob.log_error

    def log_with_message(group: Any, msg: str | None = None, **details: Any) -> None:
        log_error(group, msg, **details)
        cause = (msg or "").partition("sbatch call:")[0].partition("For further error details")[0].strip()
        for name in {job.wildcards.name for job in group.jobs} - failures.recorded().keys() if cause else ():
            logger.error(f"{name}: {cause}")
            failures.record(name, InputError("The cluster did not run it.", cause))

    GroupJob.log_error = log_with_message
