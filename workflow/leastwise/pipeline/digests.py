"""Digests of files. Snakemake goes by their dates, which a copy or a checkout changes."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from leastwise.errors import InputError
from leastwise.pipeline import files

# A file changed this recently could change again within the same tick of its clock.
SETTLED_NS, SETTLED_ON_COARSE_CLOCK_NS = 10**8, 2 * 10**9


def parts_of(path: Path) -> list[Path]:
    """A file, or the files of a Parquet folder. Its reader skips names that start with . or _."""
    if not path.is_dir():
        return [path] if path.is_file() else []
    inside = (part for part in sorted(path.rglob("*")) if part.is_file())
    return [part for part in inside if not any(name[0] in "._" for name in part.relative_to(path).parts)]


def state_of(path: Path) -> list[tuple[int, ...]]:
    """What changes whenever the content does."""
    return [
        (each.st_ctime_ns, each.st_mtime_ns, each.st_size, each.st_ino)
        for each in map(Path.stat, parts_of(path))
    ]


def of_content(path: Path) -> str:
    if path.is_dir():
        listed = "".join(f"{of_content(part)}  {part.relative_to(path)}\n" for part in parts_of(path))
        return hashlib.sha256(listed.encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Digests:
    """SHA-256 by content, remembered by size, dates and inode, so that an unchanged file is not read."""

    def __init__(self) -> None:
        self.known: dict[str, list[str]] = {}
        with suppress(OSError, ValueError):
            self.known = json.loads(Path(files.DIGESTS).read_bytes())
        self.saved = dict(self.known)

    def of(self, name: str | Path) -> str | None:
        """None for a file that cannot be read, which the step that needs it then explains."""
        try:
            path = Path(name).expanduser()
            if not (state := state_of(path)):
                return None
            if self.known.get(str(name), [""])[0] == str(state):
                return self.known[str(name)][1]
            changed = max(state)[0]
            wait = SETTLED_NS if changed % 10**9 else SETTLED_ON_COARSE_CLOCK_NS
            is_settled, digest = time.time_ns() - changed > wait, of_content(path)
        except (OSError, ValueError, RuntimeError):
            return None
        if is_settled:
            self.known[str(name)] = [str(state), digest]
        return digest

    def save(self) -> None:
        if self.known != self.saved:
            with suppress(OSError):  # Only a cache.
                files.write_text(files.DIGESTS, json.dumps(self.known))


@contextmanager
def unchanged(name: str, planned: str | None) -> Iterator[None]:
    """What a step reads must be what the run was planned for, or its results would bear another's digest."""
    path = Path(name).expanduser()
    before = state_of(path)
    is_as_planned = Digests().of(name) == planned
    if is_as_planned:
        yield
    if not is_as_planned or state_of(path) != before:
        raise InputError(f"{path.name} changed during the run.", "Run again.")
