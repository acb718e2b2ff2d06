"""Digests of the data and the code. Snakemake goes by dates, and does not watch imported code."""

import hashlib
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from leastwise import __version__
from leastwise.pipeline import files
from leastwise.project import PACKAGE

LIBRARIES = ("statsmodels", "scikit-learn", "formulaic", "numpy", "scipy", "pandas", "pyarrow")
# A file changed this recently could change again within the same tick of its clock.
SETTLED_NS, SETTLED_ON_COARSE_CLOCK_NS = 10**8, 2 * 10**9


class DataDigests:
    """SHA-256 by content, remembered by size, dates and inode, so that an unchanged file is not read."""

    def __init__(self) -> None:
        self.known: dict[str, list[str]] = {}
        with suppress(OSError, ValueError):
            self.known = json.loads(Path(files.DIGESTS).read_bytes())
        self.saved = dict(self.known)

    def of(self, name: str) -> str | None:
        """None for a file that cannot be read, which the step that needs it then explains."""
        try:
            path = Path(name).expanduser()
            if not path.is_file():
                return None
            status = path.stat()
            state = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
            if self.known.get(name, [""])[0] == state:
                return self.known[name][1]
            wait = SETTLED_NS if status.st_ctime_ns % 10**9 else SETTLED_ON_COARSE_CLOCK_NS
            is_settled = time.time_ns() - status.st_ctime_ns > wait
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except (OSError, ValueError, RuntimeError):
            return None
        if is_settled:
            self.known[name] = [state, digest]
        return digest

    def save(self) -> None:
        if self.known != self.saved:
            with suppress(OSError):  # Only a cache.
                files.write_text(files.DIGESTS, json.dumps(self.known))


def of_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        digest.update(path.name.encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()[:16]


@cache
def of_code(part: str) -> str:
    """Of a folder or a file of the package."""
    return of_files(PACKAGE.glob(part if part.endswith(".py") else f"{part}/*.py"))


@cache
def versions() -> dict[str, str]:
    return {"leastwise": __version__} | {name: version(name) for name in LIBRARIES}
