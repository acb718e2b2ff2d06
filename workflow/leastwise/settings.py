"""An analysis's settings and their defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Read:
    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    first_data_row: int | None = None
    missing: list[str] | dict[str, list[str]] = field(default_factory=list)
    real: list[str] | dict[str, list[str]] = field(default_factory=list)
    level_case: str | None = None
    date_order: str | None = None
    latest_year: int | None = None
    trailing_minus: bool | None = None
    totals: str | None = None


@dataclass(frozen=True)
class Descent:
    optimizer: str = "momentum"
    learning_rate: float | str = "auto"
    batch_size: int = 32
    scale: bool = True
    start: str = "random"
    seed: int = 0
    max_steps: int = 100_000
    tolerance: float = 0.001


@dataclass(frozen=True)
class Analysis:
    data: str = ""
    formula: str = ""
    title: str | None = None
    where: str | None = None
    reference: dict[str, str] = field(default_factory=dict)
    weights: str | None = None
    cluster: str | None = None
    time: str | None = None
    hac_lags: int | None = None
    std_errors: str | None = None
    confidence: float = 0.95
    compare: dict[str, str] = field(default_factory=dict)
    predict: str | None = None
    read: Read = Read()
    descent: Descent = Descent()

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        nested = {"read": Read(**settings.get("read", {})), "descent": Descent(**settings.get("descent", {}))}
        return cls(**{**settings, **nested})
