"""What the checks find. The report does the wording."""

import math
from dataclasses import dataclass, field
from typing import Literal, get_args

from leastwise.results.effects import Estimate

type Status = Literal["ok", "handled", "attention", "unchecked"]
# The gravest first.
type ChangeKind = Literal[
    "lost", "no_interval", "reverses", "loses", "moves", "gains", "wider", "narrower", "none"
]
CHANGES = get_args(ChangeKind.__value__)
# Settings that were fitted and helped.
type Remedy = dict[str, str]


@dataclass(frozen=True)
class Test:
    statistic: float | None = None
    p: float | None = None


@dataclass(frozen=True)
class Question:
    """The effect of a level, or of a rise by `step` (percent, if `is_relative`), or one coefficient."""

    variable: str
    step: float | None = None
    is_relative: bool = False
    level: str | None = None
    against: str | None = None
    within: str | None = None
    within_level: str | None = None
    is_term: bool = False

    @property
    def size(self) -> float:
        """What multiplies the slope."""
        return math.log1p((self.step or 0) / 100) if self.is_relative else self.step or 1


@dataclass(frozen=True)
class Change:
    """An effect as it is reported, and after allowing for a problem."""

    question: Question
    before: Estimate
    after: Estimate
    kind: ChangeKind


@dataclass(frozen=True)
class Curve:
    # None for the fitted values.
    term: str | None
    variables: list[str]
    p: float
    # The predictors, the most bent first.
    ranked: list[str]
    # The typical miss without and with the remedy, and under it an effect in the lowest and highest third.
    misses: list[float] = field(default_factory=list)
    question: Question | None = None
    ends: list[Estimate] = field(default_factory=list)


@dataclass(frozen=True)
class Spread:
    ratio: float


@dataclass(frozen=True)
class Serial:
    correlation: float


@dataclass(frozen=True)
class Structure:
    """A column and its number of groups, or else how many columns were searched."""

    column: str | None
    count: int


@dataclass(frozen=True)
class Shape:
    skewness: float


@dataclass(frozen=True)
class Events:
    """How many there are and, if a predictor has a level with few, how many in that."""

    count: float
    variable: str | None = None
    fewest: float | None = None


@dataclass(frozen=True)
class Zeros:
    seen: int
    expected: float


@dataclass(frozen=True)
class Tangle:
    term: str
    partners: list[str] = field(default_factory=list)
    joint_p: float | None = None
    without: str | None = None


@dataclass(frozen=True)
class Finding:
    status: Status
    threshold: float
    size: float | None = None
    # Which of the check's sentences applies.
    reason: str = ""
    details: Curve | Spread | Serial | Structure | Shape | Events | Zeros | Tangle | None = None
    # The gravest change that allowing for the problem makes, and how many effects change at all.
    change: Change | None = None
    changed: int = 0
    remedy: Remedy | None = None
    # The rows that its paragraph names, which the plots mark.
    rows: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class InfluentialRow:
    row: int
    cooks_distance: float
    leverage: float
    studentized: float | None


@dataclass(frozen=True)
class Diagnosis:
    checks: dict[str, Finding]
    tests: dict[str, Test]
    gvif: dict[str, float]
    influential_rows: list[InfluentialRow]
    autocorrelations: list[float]
    hinge: Change | None
