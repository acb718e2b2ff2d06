"""What the index says about one analysis, or about a collection and its members."""

from dataclasses import dataclass

from leastwise.results.summary import Summary
from leastwise.settings import Wording
from leastwise.wording.names import Names


@dataclass(frozen=True)
class Entry:
    name: str
    title: str | None
    wording: Wording
    formats: list[str]
    summary: Summary | None
    has_failed: bool
    members: list["Entry"]
    by: str | None

    @property
    def names(self) -> Names | None:
        return Names(self.summary, self.wording) if self.summary else None
