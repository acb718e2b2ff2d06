"""The figures behind the plain sentences."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Statement:
    """`kind` says how the variable changes: level, unit, days, percent or range."""

    variable: str
    kind: str
    estimate: float
    low: float | None
    high: float | None
    start: str | float
    end: str | float
    within: str | None = None
    within_level: str | None = None


@dataclass(frozen=True)
class Effects:
    response: str
    in_percent: bool
    variables: list[str]
    statements: list[Statement]
    unstated: list[str]
