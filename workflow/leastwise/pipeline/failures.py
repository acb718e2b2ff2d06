"""Why each analysis failed in the current run. Kept in files, since jobs may run on other machines."""

from pathlib import Path

from leastwise.errors import InputError
from leastwise.pipeline import files


def record(name: str, error: InputError) -> None:
    files.write_text(f"{files.FAILURES}/{name}.txt", str(error))


def recorded() -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in sorted(Path(files.FAILURES).glob("*.txt"))}


def explained(error: Exception, log: str) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, MemoryError):
        return InputError("The memory ran out.", "Use fewer columns or rows, or a machine with more memory.")
    if isinstance(error, OSError):
        return InputError("A file could not be read or written.", f"Mend this and run again: {error}")
    return InputError("leastwise met a fault of its own.", f"Please report it, with {log}: {error!r}")
