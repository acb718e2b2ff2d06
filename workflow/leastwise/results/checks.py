"""What the checks find. The report does the wording."""

from dataclasses import dataclass, field
from typing import Literal

type Status = Literal["ok", "handled", "attention", "unchecked"]


@dataclass(frozen=True)
class Test:
    statistic: float | None = None
    p: float | None = None


@dataclass(frozen=True)
class Change:
    """One coefficient, before and after the model is fitted another way."""

    term: str
    before: float
    after: float
    # In classical standard errors.
    move: float
    error_before: float
    excluded_zero: bool
    excludes_zero: bool | None


@dataclass(frozen=True)
class Slope:
    term: str
    straight: float
    error: float
    at: list[float]
    curved: list[float]


@dataclass(frozen=True)
class Refit:
    largest: Change | None
    flips: list[Change]
    lost: list[str]
    formula: str | None = None
    typical_residuals: list[float] = field(default_factory=list)
    slope: Slope | None = None
    rows: list[int] = field(default_factory=list)
    without: str | None = None


@dataclass(frozen=True)
class ErrorChange:
    """From one kind of errors to another: the largest ratio, and the terms that change their verdict."""

    term: str
    ratio: float
    lose: list[str]
    gain: list[str]


@dataclass(frozen=True)
class Remedy:
    """A setting that was fitted and helped, and the problem's size with it."""

    key: str
    value: str | int
    size: float | None = None


@dataclass(frozen=True)
class Curve:
    # None for the fitted values.
    term: str | None
    variables: list[str]
    p: float
    # The predictors, the most bent first.
    ranked: list[str]


@dataclass(frozen=True)
class Spread:
    ratio: float


@dataclass(frozen=True)
class Serial:
    correlation: float
    lags: int


@dataclass(frozen=True)
class Clusters:
    count: int
    effective: float
    jackknife: ErrorChange | None = None


@dataclass(frozen=True)
class Shape:
    skewness: float


@dataclass(frozen=True)
class Pull:
    row: int
    count: int
    alone: list[int]


@dataclass(frozen=True)
class Tangle:
    term: str
    partners: list[str] = field(default_factory=list)
    joint_p: float | None = None


@dataclass(frozen=True)
class Finding:
    status: Status
    threshold: float
    size: float | None = None
    # Which of the check's sentences applies.
    reason: str = ""
    details: Curve | Spread | Serial | Clusters | Shape | Pull | Tangle | None = None
    errors: ErrorChange | None = None
    refit: Refit | None = None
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
