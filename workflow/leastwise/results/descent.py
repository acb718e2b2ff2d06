"""How the neuron's runs ended, measured against the estimate that it never saw."""

from dataclasses import dataclass
from typing import Literal

# Routes agree within this many classical errors.
AGREEMENT = 0.01

type Cause = Literal["few_steps", "small_rate", "overshoots", "blows_up", "raw", "narrow", "loose"]


@dataclass(frozen=True)
class Outcome:
    status: str
    optimizer: str
    standardised: bool
    steps: int
    predicted_steps: float | None
    gap_in_std_errors: float | None
    learning_rate: float
    largest_stable_rate: float | None
    decay: float
    is_overshooting: bool
    is_retuned: bool


@dataclass(frozen=True)
class FirstStep:
    """Of the first few terms, on the columns that the neuron trains on."""

    response_centre: float
    response_spread: float
    start: list[float]
    gradient: list[float]
    after: list[float]


@dataclass(frozen=True)
class Advice:
    """Changes to the `descent` settings, with which the run converged in so many steps."""

    cause: Cause
    settings: dict[str, str | float]
    steps: int


@dataclass(frozen=True)
class Convergence(Outcome):
    """The run that the settings ask for, and the experiments beside it."""

    tolerance: float
    loss: float
    slow_terms: list[str]
    start: str
    first_step: FirstStep
    advice: Advice | None
    raw_condition: float
    standardised_condition: float
    race: list[Outcome]
    sweep: dict[str, Outcome]
