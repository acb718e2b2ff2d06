"""How many steps a run would take, from the Hessian's eigenvalues, without taking them."""

import numpy as np

from leastwise.arrays import Array
from leastwise.descent.loop import Stop
from leastwise.descent.surface import Surface
from leastwise.descent.tuning import Optimizer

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
    curvatures, directions = surface.spectrum
    shrinkage = log_shrinkage(optimizer.rate * curvatures, optimizer.decay)
    squares = (surface.slope(surface.from_data_units(start))[1] @ directions) ** 2
    least, stop = float(surface.compressed[1][-1]) ** 2 / 2, Stop.of(surface, tolerance)

    def stops_by(steps: float) -> bool:
        with np.errstate(over="ignore"):
            left = squares * np.exp(2 * steps * shrinkage)
        return stop.holds(least + float(np.sum(left / curvatures)) / 2, float(left.sum()))

    if shrinkage.max() >= 0 or not stops_by(MOST_STEPS):
        return None
    low, high = 0.0, np.log(MOST_STEPS)
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (low, middle) if stops_by(np.exp(middle)) else (middle, high)
    return float(np.ceil(np.exp(high) - 1e-6))


def slow_columns(surface: Surface) -> list[int]:
    """The columns that make up the flattest direction, the largest share first."""
    shares = surface.spectrum[1][:, 0] ** 2
    if not surface.standardised:
        shares = shares * np.sum(surface.compressed[0] ** 2, axis=0)
    ranked = np.argsort(-shares, kind="stable")
    return [int(place) for place in ranked[:5] if shares[place] > 0.1 * shares.max()]
