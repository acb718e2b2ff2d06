"""Notes on how a file was read. A report may be published, so none quotes a row that was left out."""

from collections.abc import Callable, Iterable

from leastwise.arrays import Array

# A note that quotes cells is worded late, once it is known which rows are kept.
type Note = str | Callable[[Array], str | None]


def worded(notes: Iterable[Note], kept: Array) -> list[str]:
    return [text for note in notes if (text := note if isinstance(note, str) else note(kept))]
