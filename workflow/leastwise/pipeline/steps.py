"""Running one rule's step: its log, its cores, and what a failure leaves behind."""

import json
import threading
import time
import traceback
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from leastwise.errors import InputError
from leastwise.parallel import CORES
from leastwise.pipeline import files, publishing
from leastwise.pipeline.job import Job

PUBLISHING_STEPS = ("refuse", "render_quarto", "fill_report", "compare_files", "index")
# Two threads that import the same libraries at once can each see them half made.
IMPORTING = threading.Lock()


def run(rule: str, inputs: Any, outputs: Any, log: Any, wildcards: Any, cores: int) -> None:
    started, name = time.perf_counter(), wildcards.get("name")
    CORES.set(cores)
    try:
        module = publishing
        if rule not in PUBLISHING_STEPS:
            with IMPORTING:
                module = computing_steps()
        imported = time.perf_counter()
        getattr(module, rule)(Job(name, inputs, outputs, json.loads(Path(inputs.key).read_bytes())))
        ended = time.perf_counter()
        Path(log[0]).write_text(f"imports: {imported - started:.3f} s\nwork: {ended - imported:.3f} s\n")
        return
    except Exception as error:
        failure = explained(error, log[0])
        with suppress(OSError):
            publishing.record_failure(name or files.SITE, failure)
            Path(log[0]).write_text(
                f"{failure}\n" if failure is error else traceback.format_exc(), encoding="utf-8"
            )
    # Raised anew, since Snakemake prints every frame of a traceback.
    raise InputError(
        f"{name}: {failure.problem}" if name not in (None, files.SITE) else failure.problem, failure.advice
    )


@cache
def computing_steps() -> ModuleType:
    """Linear algebra stays on one thread, so that the bytes do not depend on the cores."""
    from threadpoolctl import threadpool_limits

    from leastwise.pipeline import computing

    threadpool_limits(1)
    return computing


def explained(error: Exception, log: str) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, MemoryError):
        return InputError("The memory ran out.", "Use fewer columns or rows, or a machine with more memory.")
    if isinstance(error, OSError):
        return InputError("A file could not be read or written.", f"Mend this and run again: {error}")
    return InputError("leastwise met a fault of its own.", f"Please report it, with {log}: {error!r}")
