"""A difference in the response, as readers are told it: in its units, in percent or in percentage points."""

import math
from dataclasses import dataclass

from leastwise.results.effects import Answer, Estimate, Scale


@dataclass(frozen=True)
class Told:
    value: float
    low: float | None
    high: float | None
    # What sets the digits.
    error: float | None


def told(figure: Estimate, scale: Scale, times: float = 1) -> Told:
    def converted(difference: float) -> float:
        if scale.kind == "percent":
            return 100 * math.expm1(min(scale.to_natural * difference * times, 300))
        return difference * times * (100 if scale.kind == "points" else 1)

    value = converted(figure.estimate)
    if figure.ci_low is None:
        return Told(value, None, None, abs(value) / 20)
    low, high = converted(figure.ci_low), converted(figure.ci_high)
    return Told(value, low, high, min(value - low, high - value) / 2)


def in_own_units(value: float | None, scale: Scale) -> float | None:
    """A level of the response, not a difference."""
    return (
        math.exp(min(scale.to_natural * value, 300))
        if scale.kind == "percent" and value is not None
        else value
    )


def elasticity(figure: Estimate, answer: Answer, scale: Scale) -> float:
    return scale.to_natural * figure.estimate / math.log1p(answer.step / 100)
