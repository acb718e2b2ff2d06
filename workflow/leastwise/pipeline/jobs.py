"""Running one rule's job: its inputs and outputs, its log, its cores, and what a failure leaves behind."""

import json
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from leastwise.errors import InputError
from leastwise.parallel import CORES
from leastwise.pipeline import digests, failures, files, storage
from leastwise.pipeline.catalogue import Step, summarise
from leastwise.results.summary import Source
from leastwise.settings import files_in

# Two threads that import the same libraries at once can each see them half made.
IMPORTING = threading.Lock()
MODULES: dict[Step, ModuleType] = {}
# The document's steps, whose libraries wait until the first result is being stored.
AWAITING: list[Step] = []


def run(step: Step, inputs: Any, outputs: Any, log: Any, cores: int) -> None:
    CORES.set(cores)
    logged(partial(run_step, step, inputs, outputs), inputs, log)


def logged(work: Callable[[dict[str, Any]], None], inputs: Any, log: Any) -> None:
    """`work` is given the job's key."""
    started, path = time.perf_counter(), Path(log[0])
    name = path.parent.name
    try:
        work(json.loads(Path(inputs.key).read_bytes()))
        path.write_text(f"{time.perf_counter() - started:.3f} s\n")
        return
    except Exception as error:
        failure = failures.explained(error, log[0])
        with suppress(OSError):
            failures.record(name, failure)
            path.write_text(f"{failure}\n" if failure is error else traceback.format_exc(), encoding="utf-8")
    # Raised anew, since Snakemake prints every frame of a traceback.
    raise InputError(failure.problem if name == files.SITE else f"{name}: {failure.problem}", failure.advice)


def refuse(key: dict[str, Any]) -> None:
    raise InputError(key["fault"])


def run_step(step: Step, inputs: Any, outputs: Any, key: dict[str, Any]) -> None:
    """The step sees only the settings in its key, so it cannot use one that would not rerun it."""
    own, paths = key["settings"], {name: str(path) for name, path in outputs.items()}
    stored = {kind: str(inputs[each.name]) for kind, each in step.needs.items() if inputs.get(each.name)}
    module = imported(step)
    given = {kind: storage.restore(path) for kind, path in stored.items()}
    source = Source(Path(own["data"]).name, key["sha256"]["data"]) if "data" in own else None
    with ExitStack() as reading:
        for setting, digest in key["sha256"].items():
            reading.enter_context(digests.unchanged(files_in(own)[setting], digest))
        result = step.call(own, given | {"Source": source, "Outputs": paths})
    if "result" in paths:
        import_beside(AWAITING[:])
        AWAITING.clear()
        storage.save(paths["result"], result, {path: given[kind] for kind, path in stored.items()})
    if hasattr(module, "export"):
        module.export(result, paths)


def imported(step: Step) -> ModuleType:
    """Linear algebra stays on one thread, so that the bytes do not depend on the cores."""
    if step not in MODULES:
        with IMPORTING:
            had_scipy, module = "scipy.linalg" in sys.modules, step.module()
            if "scipy.linalg" in sys.modules and not had_scipy:
                from threadpoolctl import threadpool_limits

                threadpool_limits(1)
            MODULES[step] = module
    return MODULES[step]


def import_ahead(steps: list[Step]) -> None:
    """Reading a large table leaves Python itself idle, and storing it a whole core. Libraries load then."""
    AWAITING[:] = [step for step in steps if step.stage >= summarise.stage]
    import_beside([step for step in steps if step not in AWAITING])


def import_beside(steps: list[Step]) -> None:
    def work() -> None:
        with suppress(Exception):  # The step's own job reports it.
            for step in steps:
                imported(step)
                time.sleep(0.001)  # Or a job that waits for the lock would not get it until the last.

    if steps:
        threading.Thread(target=work).start()
