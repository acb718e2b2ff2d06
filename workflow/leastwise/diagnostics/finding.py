"""What a check returns. The report does the wording."""

from dataclasses import dataclass, field
from typing import Literal

from leastwise.arrays import Json

type Status = Literal["ok", "handled", "attention", "unchecked"]

# A problem must be both large and this unlikely to be chance.
STRICT_P = 0.01
# With fewer spare rows, residuals show the design more than the noise.
FEWEST_SPARE_ROWS = 5
# The studentised residual of a gross outlier.
OUTLYING = 3.5


@dataclass(frozen=True)
class Remedy:
    """A setting that was fitted and helped, and the problem's size with it."""

    key: str
    value: str | int
    size: float | None = None


@dataclass(frozen=True)
class Finding:
    status: Status
    threshold: float
    size: float | None = None
    # Which of the check's sentences applies.
    reason: str = ""
    details: Json = field(default_factory=dict)
    effect: Json | None = None
    remedy: Remedy | None = None
