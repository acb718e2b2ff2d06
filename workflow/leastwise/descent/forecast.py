"""How many steps a run would take, from the Hessian's eigenvalues, without taking them."""

from collections.abc import Callable

import numpy as np

from leastwise.arrays import Array
from leastwise.descent.loop import Stop
from leastwise.descent.surface import Surface
from leastwise.descent.tuning import Optimizer, tuned

MOST_STEPS = 1e300


def log_shrinkage(stride: Array, decay: float) -> Array:
    """The log of the factor by which each step shrinks the error along each eigenvector.

    `stride` is rate × eigenvalue. The factor is the larger root of z² - (1 + β - stride)z + β.
    """
    middle = (1 + decay - stride) / 2
    room = middle**2 - decay
    root = np.sqrt(np.maximum(room, 0))
    # Written as one less the factor, since that can be far below a double's precision.
    short_of_one = np.where(middle > 0, stride / np.maximum(1 - middle + root, 1e-300), 1 + middle - root)
    short_of_one = np.where(room < 0, 1 - np.sqrt(decay), short_of_one)
    return np.asarray(np.log1p(-np.minimum(short_of_one, 1 - 1e-16)))


def predicted_steps(surface: Surface, optimizer: Optimizer, start: Array, tolerance: float) -> float | None:
    """For the plain rule and momentum. None when the run would never stop."""
    steps = steps_by_rate(surface, start, tolerance)(optimizer.rate, optimizer.decay)
    return float(np.ceil(steps - 1e-6)) if steps < MOST_STEPS else None


def steps_by_rate(surface: Surface, start: Array, tolerance: float) -> Callable[[float, float], float]:
    """From a rate and a decay to the steps, with their fraction."""
    curvatures, directions = surface.spectrum
    squares = (surface.slope(surface.from_data_units(start))[1] @ directions) ** 2
    least, stop = float(surface.compressed[1][-1]) ** 2 / 2, Stop.of(surface, tolerance)

    def stops_by(steps: float, shrinkage: Array) -> bool:
        left = squares * np.exp(2 * steps * shrinkage)
        return stop.holds(least + float(np.sum(left / curvatures)) / 2, float(left.sum()))

    def needed(rate: float, decay: float) -> float:
        with np.errstate(over="ignore", invalid="ignore"):
            shrinkage = log_shrinkage(rate * curvatures, decay)
            if not shrinkage.max() < 0 or not stops_by(MOST_STEPS, shrinkage):
                return MOST_STEPS
            low, high = 0.0, np.log(MOST_STEPS)
            for _ in range(36):
                middle = (low + high) / 2
                low, high = (low, middle) if stops_by(np.exp(middle), shrinkage) else (middle, high)
        return float(np.exp(high))

    return needed


def fastest_rate(surface: Surface, start: Array, tolerance: float) -> float:
    """Of the plain rule. The textbook's 2/(Λ + λ) is too high for a stop that looks at the gradient."""
    from scipy.optimize import minimize_scalar

    needed = steps_by_rate(surface, start, tolerance)
    textbook = tuned(surface, "plain").rate
    limit = 2 / surface.steepest
    if surface.condition < 1.01 or needed(textbook, 0) == MOST_STEPS:
        return textbook
    found = minimize_scalar(
        lambda log_gap: np.log(needed(limit * (1 - np.exp(log_gap)), 0)),
        bounds=(np.log((1 - textbook / limit) / 4), np.log(0.5)),
        method="bounded",
        options={"xatol": 0.005},
    )
    return min(textbook, float(limit * (1 - np.exp(found.x))), key=lambda rate: needed(rate, 0))


def is_overshooting(surface: Surface, optimizer: Optimizer) -> bool:
    """Whether the run is held up by jumping across the valley, and not by creeping along it."""
    strides = optimizer.rate * np.array([surface.flattest, surface.steepest])
    with np.errstate(over="ignore", invalid="ignore"):
        flat, steep = log_shrinkage(strides, optimizer.decay)
    return bool(strides[1] > 1 + optimizer.decay and steep >= flat - 1e-9)


def slow_columns(surface: Surface) -> list[int]:
    """The columns that make up the flattest direction, the largest share first."""
    shares = surface.spectrum[1][:, 0] ** 2
    if not surface.standardised:
        shares = shares * np.sum(surface.compressed[0] ** 2, axis=0)
    ranked = np.argsort(-shares, kind="stable")
    return [int(place) for place in ranked[:5] if shares[place] > 0.1 * shares.max()]
