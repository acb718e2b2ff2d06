"""How the neuron's runs ended, measured against the estimate that it never saw."""

from dataclasses import dataclass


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


@dataclass(frozen=True)
class Convergence(Outcome):
    """The run that the settings ask for, and the experiments beside it."""

    tolerance: float
    loss: float
    slow_terms: list[str]
    predicted_steps_with_defaults: float | None
    raw_condition: float
    standardised_condition: float
    race: list[Outcome]
    sweep: dict[str, Outcome]
