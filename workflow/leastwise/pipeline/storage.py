"""A step's result on disk, for the steps after it."""

import io
import mmap
import os
import pickle
from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from leastwise.pipeline import files

ALIGNMENT = 64
# Jobs that run at one time share a file's pages. No inode is used again while it is mapped.
MAPPED: WeakValueDictionary[tuple[int, int], mmap.mmap] = WeakValueDictionary()


def save(target: str, value: Any, inputs: Mapping[str, Any]) -> None:
    """Arrays go after the pickle as they are, so that `restore` can map them without a copy.

    `inputs` are earlier results by their paths. Their parts are pointed to, so a fit holds no second table.
    """
    parts = {
        id(part): (path, name)
        for path, each in inputs.items()
        for name, part in getattr(each, "__dict__", {}).items()
        if is_dataclass(part)
    }

    class Pickler(pickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            return (part_of, parts[id(part)]) if id(part) in parts else NotImplemented

    buffers: list[pickle.PickleBuffer] = []
    Pickler(pickled := io.BytesIO(), protocol=5, buffer_callback=buffers.append).dump(value)
    with files.replacing(target) as path, path.open("wb") as file:
        pickle.dump((pickled.getvalue(), [buffer.raw().nbytes for buffer in buffers]), file)
        for buffer in buffers:
            file.write(bytes(-file.tell() % ALIGNMENT))
            file.write(buffer.raw())


def part_of(source: str, name: str) -> Any:
    return getattr(restore(source), name)


def restore(source: str) -> Any:
    with Path(source).open("rb") as file:
        pickled, sizes = pickle.load(file)
        state, place = os.fstat(file.fileno()), file.tell()
        own = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        mapped = memoryview(MAPPED.setdefault((state.st_dev, state.st_ino), own))
    buffers = []
    for size in sizes:
        place += -place % ALIGNMENT
        buffers.append(mapped[place : place + size])
        place += size
    return pickle.loads(pickled, buffers=buffers)
