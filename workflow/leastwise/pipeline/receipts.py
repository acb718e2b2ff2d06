"""Proof of which files leastwise wrote. It replaces or removes no other.

Each output's SHA-256 is kept in a hidden folder at the top of `results/` or `reports/`, so the proof lasts
exactly as long as the files do, and is no part of the site.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from leastwise.errors import InputError
from leastwise.pipeline import files
from leastwise.pipeline.digests import Digests, of_content

HIDDEN = ".leastwise"
# Version 0.1 kept no receipts. Its results are known by how they start, in a folder that it had built.
OPENINGS = {
    "summary.json": b'{\n "format": 1,\n "response"',
    "coefficients.csv": b"term,estimate,std_error,t,p,ci_low,ci_high,descent\n",
    "descent.csv": b"step,loss,",
    "predictions.csv": b"row,prediction,mean_low,mean_high,low,high,note\n",
    "residuals.parquet": b"PAR1",
}
FOOTER = re.compile(rb"<footer>Made with leastwise[^<]*</footer>")


def receipt_for(path: Path) -> Path:
    return Path(path.parts[0], HIDDEN, *path.parts[1:-1], f"{path.name}.sha256")


def hide_from_git(folder: Path) -> None:
    if not (folder / ".gitignore").exists():
        files.write_text(folder / ".gitignore", "*\n")


@contextmanager
def writing(target: str | Path) -> Iterator[Path]:
    """The receipt comes first, so that no interruption leaves an output without one."""
    path = Path(target)
    with files.replacing(path) as partial:
        yield partial
        path.unlink(missing_ok=True)
        hide_from_git(Path(path.parts[0], HIDDEN))
        files.write_text(receipt_for(path), of_content(partial))


def write_text(target: str | Path, text: str) -> None:
    write_bytes(target, text.encode())


def write_bytes(target: str | Path, content: bytes) -> None:
    with writing(target) as path:
        path.write_bytes(content)


def write_beside(target: str, contents: dict[str, bytes]) -> None:
    """Files in the target's folder, whose names the plan could not know."""
    paths = {str(Path(target).with_name(name)): content for name, content in contents.items()}
    if fault := obstacle(paths, [], Digests()):
        raise fault
    for each, content in paths.items():
        write_bytes(each, content)


def is_ours(path: Path, digests: Digests) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with suppress(OSError, ValueError):
        if receipt_for(path).exists():
            return receipt_for(path).read_text() == digests.of(path)
        return is_from_last_release(path)
    return False


def is_from_last_release(path: Path) -> bool:
    if path.suffix == ".html":
        return bool(FOOTER.search(path.read_bytes()))
    if str(path) == files.MANIFEST:
        names = json.loads(path.read_bytes())
        return isinstance(names, list) and path.read_text() == json.dumps(list(map(str, names)), indent=1)
    summary = path.with_name("summary.json")
    model = Path(files.OWN.format(name=path.parent.name), "model.pickle")
    return starts_as_ours(path) and (starts_as_ours(summary) or model.exists())


def starts_as_ours(path: Path) -> bool:
    if path.name not in OPENINGS or not path.is_file():
        return False
    with path.open("rb") as file:
        opening = file.read(100).removeprefix("\ufeff".encode()).replace(b'"', b"")
        file.seek(max(path.stat().st_size - 4000, 0))
        has_columns = path.suffix != ".parquet" or b"cooks_distance" in file.read()
    return has_columns and opening.startswith(OPENINGS[path.name].replace(b'"', b""))


def obstacle(paths: Iterable[str], inputs: Collection[Path], digests: Digests) -> InputError | None:
    """Why these outputs may not be written, if they may not."""
    for path in map(Path, paths):
        if path.resolve() in inputs:
            return InputError(f"{path} is an input, and would be replaced.", "Move it to another folder.")
        if blocked := next((each for each in path.parents if each.is_file()), None):
            return InputError(f"{blocked} is a file, where leastwise needs a folder.", "Move it away.")
        if (path.is_symlink() or path.exists()) and not is_ours(path, digests):
            why = (
                "was changed after leastwise wrote it"
                if receipt_for(path).exists()
                else "is not from leastwise"
            )
            return InputError(f"{path} {why}, and would be replaced.", "Move it away or delete it.")
    return None


def remove(paths: Iterable[str | Path], inputs: Collection[Path], digests: Digests) -> None:
    """Those of them that leastwise wrote, and that no analysis reads."""
    # All are judged first, since a summary of the last release vouches for the files beside it.
    judged = {path: path.resolve() not in inputs and is_ours(path, digests) for path in map(Path, paths)}
    for path, may_go in judged.items():
        with suppress(NotADirectoryError):
            files.partial(path).unlink(missing_ok=True)
            if may_go:
                path.unlink()
            if not path.exists():
                receipt_for(path).unlink(missing_ok=True)
