"""The stated limits (docs/limits.md), and the check of memory before it is allocated."""

import resource
from pathlib import Path

import psutil

from leastwise.errors import InputError

COEFFICIENTS = 2_500
LEVELS = 2_000
GROUPS = 500
FORMULA_CHARACTERS = 100_000
NESTING = 30
EXPRESSION_DEPTH = 100
BASIS_COLUMNS = 100
MAGNITUDE = 1e60
UNPACKED_BYTES = 32 * 10**9
UNPACKED_WORKBOOK_BYTES = 2 * 10**9
# A packed file may always unpack to the first size, and beyond it to so many times its own.
UNPACKED_ALWAYS_BYTES = 200 * 10**6
UNPACKING_RATIO = 200


def free_memory() -> int:
    """Bytes left under the tightest of the machine's, the container's and the process's caps."""
    held = psutil.Process().memory_info()
    free = [psutil.virtual_memory().available]
    if (cap := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        free.append(cap - held.vms)
    container = Path("/sys/fs/cgroup/memory.max")
    if container.exists() and (written := container.read_text().strip()).isdigit():
        free.append(int(written) - held.rss)
    return int(max(0, min(free)))


def require_memory(needed: float, work: str) -> None:
    if needed > 50e6 and needed > (free := free_memory()):
        raise InputError(
            f"{work} needs about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free.",
            "Use fewer columns or rows, or a machine with more memory.",
        )


def require_unpackable(name: str, packed: int, unpacked: int, most: int = UNPACKED_BYTES) -> None:
    allowed = min(most, max(UNPACKED_ALWAYS_BYTES, packed * UNPACKING_RATIO))
    if unpacked > allowed:
        raise InputError(
            f"{name} unpacks to more than {allowed / 1e6:,.0f} MB, the limit for a file of its size.",
            "If it really is a table, save it as an uncompressed CSV file or as Parquet.",
        )
