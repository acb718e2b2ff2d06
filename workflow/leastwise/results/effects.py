"""What a fit says. Each figure is a function of the coefficients, with its interval."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Estimate:
    """On the response's scale as written. All are None where the data cannot determine the figure."""

    estimate: float
    std_error: float
    df: float
    p: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True)
class Effect(Estimate):
    variable: str
    level: str | None = None
    within: str | None = None
    within_level: str | None = None


@dataclass(frozen=True)
class Mean(Estimate):
    variable: str
    level: str


@dataclass(frozen=True)
class Pair(Estimate):
    variable: str
    level: str
    against: str
    p_adjusted: float


@dataclass(frozen=True)
class Contrast(Estimate):
    name: str
    source: str
    # True of a ratio whose denominator may be zero, which no interval can bound.
    is_unbounded: bool


@dataclass(frozen=True)
class JointContrast:
    name: str
    source: str
    statistic: float | None
    df: int
    p: float | None


@dataclass(frozen=True)
class Importance:
    variable: str
    r_squared_lost: float


@dataclass(frozen=True)
class Claim(Estimate):
    """One figure of a sentence. It is about all rows, or those where `within` is a level or in a range."""

    level: str | None = None
    against: str | None = None
    within: str | None = None
    within_level: str | None = None
    above: float | None = None
    up_to: float | None = None


type Shape = Literal[
    "levels", "extremes", "line", "percent", "curve", "span", "difference", "unknown", "mean"
]


@dataclass(frozen=True)
class Answer:
    """What is said of one predictor. A number rises by `step`, or by that many percent if `is_relative`."""

    variable: str
    shape: Shape
    claims: list[Claim]
    # The same claims in parts of the table.
    parts: list[Claim] = field(default_factory=list)
    step: float = 1
    is_relative: bool = False
    # How many steps make one standard deviation.
    steps_in_spread: float = 1
    turns: list[Estimate] = field(default_factory=list)
    level_count: int = 0
    # For a span, its ends. For a difference in differences, the other variable and its reference level.
    ends: list[float] = field(default_factory=list)
    partner: str | None = None
    partner_reference: str | None = None
    # The claims and parts for one standard deviation, where they are no multiple of those for a step.
    for_spread: list[Claim] = field(default_factory=list)


@dataclass(frozen=True)
class Scale:
    """How a difference in the response is told: plain, as percent, or in percentage points."""

    kind: Literal["plain", "percent", "points"]
    # What the logarithm was taken of, or the response itself.
    name: str
    # Times a difference in the response gives one in natural logarithms.
    to_natural: float
    typical_miss: float
    # With the binomial family, the level whose chance is fitted.
    event: str | None = None


@dataclass(frozen=True)
class EventStudy:
    """How the gap that a treatment makes differs, in each period, from that in the reference."""

    treatment: str
    # The two levels of the treatment, or None for a rise by one.
    level: str | None
    against: str | None
    period: str
    reference: str
    # In time order. The reference has zeros.
    figures: dict[str, Estimate]
    # The average of the periods after the reference, and the test that all before it are zero.
    later: Estimate | None
    earlier_count: int
    earlier_p: float | None


@dataclass(frozen=True)
class Staggered:
    """A treatment that starts at different times. Its weights on the treated rows add up to one."""

    term: str
    unit: str
    starts: int
    negative_weight: float
    negative_rows: float


@dataclass(frozen=True)
class Story:
    scale: Scale
    # The predictors, in the order in which the report takes them.
    order: list[str]
    focus: list[str]
    answers: list[Answer]
    # The predictors that never vary within the levels of some absorbed effect.
    absorbed: list[str]
    studies: list[EventStudy]
    staggered: list[Staggered]
    # Blocks and identifiers, with their numbers of levels.
    blocks: dict[str, int]


@dataclass(frozen=True)
class Answers:
    story: Story
    level_orders: dict[str, list[str]]
    effects: list[Effect]
    means: list[Mean]
    pairs: list[Pair]
    contrasts: list[Contrast | JointContrast]
    importance: list[Importance]
