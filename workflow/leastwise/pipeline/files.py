"""Where each output goes, and writing it whole or not at all."""

import mmap
import pickle
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

REPORT = "reports/site/{name}.html"
INDEX = "reports/site/index.html"
SUMMARY = "results/{name}/summary.json"
COEFFICIENTS = "results/{name}/coefficients.csv"
RESIDUALS = "results/{name}/residuals.parquet"
DESCENT = "results/{name}/descent.csv"
PREDICTIONS = "results/{name}/predictions.csv"
FROM_EVERY_STEP = (REPORT, SUMMARY, COEFFICIENTS)
PUBLISHED = (*FROM_EVERY_STEP, PREDICTIONS, RESIDUALS, DESCENT)
# The names that the configuration has built, so that a removed one can be told from a one-off.
MANIFEST = "results/site.json"

# Beside Snakemake's own records, so that deleting one deletes both.
WORK = ".snakemake/leastwise"
LOCK = f"{WORK}/lock"
DIGESTS = f"{WORK}/digests.json"
FAILURES = f"{WORK}/failures"
FRAME = f"{WORK}/frame.html"
INDEX_DONE = f"{WORK}/index.done"
OWN = WORK + "/analyses/{name}"
MODEL, FIT, TRAINING, DIAGNOSIS, RIVALS, PREDICTED, DRAWINGS = (
    f"{OWN}/{part}.pickle"
    for part in ("model", "fit", "training", "diagnosis", "rivals", "predicted", "drawings")
)
KEYS = OWN + "/keys"
# What belongs to no analysis is kept under this name, which none can have.
SITE = "index"
ALIGNMENT = 64


def any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"


def partial(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")


@contextmanager
def replacing(target: str | Path) -> Iterator[Path]:
    path = Path(target)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield partial(path)
        partial(path).replace(path)
    finally:
        partial(path).unlink(missing_ok=True)


def write_text(target: str | Path, text: str) -> None:
    with replacing(target) as path:
        path.write_text(text, encoding="utf-8", newline="")


def withdraw(name: str, patterns: Iterable[str] = PUBLISHED) -> None:
    """Remove outputs by name, never a whole folder: users may keep files of their own there."""
    for path in (Path(pattern.format(name=name)) for pattern in patterns):
        path.unlink(missing_ok=True)
        partial(path).unlink(missing_ok=True)


def forget(name: str) -> None:
    withdraw(name)
    shutil.rmtree(OWN.format(name=name), ignore_errors=True)
    with suppress(OSError):
        Path(SUMMARY.format(name=name)).parent.rmdir()


def save(target: str, value: Any) -> None:
    """Arrays go after the pickle as they are, so that `restore` can map them without a copy."""
    buffers: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    with replacing(target) as path, path.open("wb") as file:
        pickle.dump((pickled, [buffer.raw().nbytes for buffer in buffers]), file)
        for buffer in buffers:
            file.write(bytes(-file.tell() % ALIGNMENT))
            file.write(buffer.raw())


def restore(source: str) -> Any:
    with Path(source).open("rb") as file:
        pickled, sizes = pickle.load(file)
        place, mapped = file.tell(), memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    buffers = []
    for size in sizes:
        place += -place % ALIGNMENT
        buffers.append(mapped[place : place + size])
        place += size
    return pickle.loads(pickled, buffers=buffers)
