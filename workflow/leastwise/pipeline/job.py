"""What a step is given."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from leastwise.pipeline import digests
from leastwise.settings import Analysis


@dataclass(frozen=True)
class Job:
    name: str
    inputs: Any
    outputs: Any
    key: dict[str, Any]

    @property
    def analysis(self) -> Analysis:
        """Only the settings in the key: a step cannot use one that would not rerun it."""
        return Analysis.of(self.key["settings"])

    def reading(self, source: str) -> AbstractContextManager[None]:
        """Around all reading of `data` or `predict`."""
        return digests.unchanged(self.key["settings"][source], self.key["sha256"][source])
