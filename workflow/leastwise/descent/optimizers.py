"""The four update rules. Each takes a gradient and its state, and gives the change and the next state."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from leastwise.arrays import Array


class Moments(NamedTuple):
    steps: int
    mean: Array
    square: Array
    largest_square: Array


class Anchor(NamedTuple):
    """Where the full gradient was last taken, how far the weights have moved since, and that gradient."""

    place: Array
    moved: Array
    gradient: Array
    age: int


def plain(gradient: Array, state: None, *, rate: float) -> tuple[Array, None]:
    """ω ← ω - η g."""
    return -rate * gradient, state


def momentum(gradient: Array, velocity: Array, *, rate: float, decay: float) -> tuple[Array, Array]:
    """v ← β v + g, then ω ← ω - η v."""
    velocity = decay * velocity + gradient
    return -rate * velocity, velocity


def adam(
    gradient: Array, state: Moments, *, rate: float, decay: float, square_decay: float = 0.999
) -> tuple[Array, Moments]:
    """ω ← ω - η m/√v, with running means m of g and v of g².

    v is never let fall (the AMSGrad form). Otherwise the steps grow again near the minimum.
    """
    steps = state.steps + 1
    mean = decay * state.mean + (1 - decay) * gradient
    square = square_decay * state.square + (1 - square_decay) * gradient**2
    largest = np.maximum(state.largest_square, square / (1 - square_decay**steps))
    change = -rate * mean / (1 - decay**steps) / (np.sqrt(largest) + 1e-30)
    return change, Moments(steps, mean, square, largest)


def minibatch(
    gradient: Array,
    anchor: Anchor,
    batch_change: Callable[[Array, Array], Array],
    *,
    rate: float,
    period: int,
) -> tuple[Array, Anchor]:
    """ω ← ω - η (the batch's gradient here - its gradient at the anchor + the anchor's full gradient).

    The correction (SVRG) makes the batches' noise fade near the minimum. The full gradient is used
    once in `period` steps.
    """
    if anchor.age % period == 0:
        anchor = Anchor(anchor.place + anchor.moved, np.zeros_like(gradient), gradient, 0)
    change = -rate * (batch_change(anchor.moved, anchor.place) + anchor.gradient)
    return change, Anchor(anchor.place, anchor.moved + change, anchor.gradient, anchor.age + 1)
