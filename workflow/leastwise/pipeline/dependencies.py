"""What a module's work depends on, found from its imports. Snakemake does not watch imported code."""

import hashlib
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from leastwise import __version__
from leastwise.project import PACKAGE, TEMPLATE
from leastwise.report import sources
from leastwise.wording import brand

IMPORT = re.compile(r"(?m)^\s*(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))")
# Where a library is installed under another name than it is imported by.
DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "pyyaml"}


@cache
def imports_of(source: Path) -> tuple[set[Path], set[str]]:
    """The package's own files, and the libraries."""
    own, libraries = set(), set()
    for plain, module, names in IMPORT.findall(source.read_text("utf-8")):
        top, *inner = (plain or module).split(".")
        if top == "leastwise":
            candidates = [inner, *([*inner, name] for name in re.findall(r"\w+", names))]
            own |= {
                path
                for parts in candidates
                if (path := PACKAGE.joinpath(*parts).with_suffix(".py")).is_file()
            }
        elif top not in sys.stdlib_module_names:
            libraries.add(DISTRIBUTIONS.get(top, top))
    return own, libraries


def reached_from(*sources: str) -> set[Path]:
    found, waiting = set(), [PACKAGE / source for source in sources]
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += imports_of(path)[0]
    return found


@cache
def of_file(path: Path) -> bytes:
    return hashlib.sha256(
        path.name.encode() + b"\0" + (path.read_bytes() if path.is_file() else b"")
    ).digest()


def of_files(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(sorted(map(of_file, paths)))).hexdigest()[:16]


@cache
def of_library(name: str) -> str:
    return version(name)


@cache
def dependencies(*starts: str) -> dict[str, str | None]:
    """A digest of the code and of the files that it reads, and the versions of what it runs."""
    code = reached_from(*starts, "pipeline/storage.py")
    read: list[Path] = []
    versions: dict[str, str | None] = {"leastwise": __version__}
    versions |= {name: of_library(name) for path in sorted(code) for name in sorted(imports_of(path)[1])}
    if PACKAGE / "report/words.py" in code:
        read += (TEMPLATE / "parts").iterdir()
    if PACKAGE / "report/quarto.py" in code:
        read += sources.template_files().values()
        versions["quarto"] = sources.quarto_version()
    if PACKAGE / "wording/brand.py" in code:
        read += filter(None, [brand.BRAND, brand.usable_brand().logo])
    return {"code": of_files([*code, *read])} | versions


def of_text(text: str) -> str:
    """The pictures that an author's text shows."""
    return of_files(sources.pictures_in(Path(text).expanduser()).values())
