"""An optimizer made ready for one surface, with its rate taken from the curvature."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from leastwise.arrays import Array
from leastwise.descent import optimizers
from leastwise.descent.surface import Surface

# Beyond this, rates tuned to the flattest direction would round to the edge of stability.
WORST_CONDITION = 1e12
# Tuned exactly, momentum's steepest direction first grows by the root of the condition number.
MOMENTUM_MARGIN = 1.02
LONGEST_PERIOD = 100
ROWS_FETCHED = 4096


@dataclass(frozen=True)
class Optimizer:
    name: str
    rate: float
    decay: float
    # The rate past which the loss grows. Adam and a family have none, and a mini-batch's is an upper bound.
    limit: float | None
    update: Callable[[Array, Any], tuple[Array, Any]]
    state: Any
    # Whether the rate is only the first, and follows the curvature from there.
    is_retuned: bool = False

    @property
    def has_forecast(self) -> bool:
        """Whether the eigenvalues tell how a run goes."""
        return self.name in ("plain", "momentum") and self.limit is not None


def tuned(
    surface: Surface,
    name: str,
    rate: float | None = None,
    *,
    batch_size: int = 32,
    seed: int = 0,
    caution: float = 1,
) -> Optimizer:
    """An automatic rate takes the loss to be `caution` times as steep as it is here."""
    steepest = surface.steepest * caution
    flattest = max(surface.flattest, steepest / WORST_CONDITION)
    zeros = np.zeros(len(surface.system.kept))
    limit = 2 / steepest if surface.is_quadratic else None
    if name == "plain":
        rate = rate or 2 / (steepest + flattest)
        return Optimizer(name, rate, 0, limit, partial(optimizers.plain, rate=rate), None)
    if name == "minibatch":
        count = len(surface.system)
        size = min(batch_size, count)
        # A batch is as steep as the whole loss, plus a share of its steepest row that shrinks with its size.
        stride = rate or 1 / (
            steepest + caution * surface.longest_row * (count - size) / (size * max(count - 1, 1))
        )
        period = min(math.ceil(count / size), LONGEST_PERIOD)
        batches = batches_of(surface, size, seed)

        def update(gradient: Array, anchor: optimizers.Anchor) -> tuple[Array, optimizers.Anchor]:
            change = partial(surface.batch_change, *next(batches))
            return optimizers.minibatch(gradient, anchor, change, rate=stride, period=period)

        return Optimizer(name, stride, 0, limit, update, optimizers.Anchor(zeros, zeros, zeros, 0))
    high, low = math.sqrt(steepest * MOMENTUM_MARGIN), math.sqrt(flattest)
    decay = ((high - low) / (high + low)) ** 2
    if name == "momentum":
        rate = rate or 4 / (high + low) ** 2
        rule = partial(optimizers.momentum, rate=rate, decay=decay)
        return Optimizer(name, rate, decay, limit and limit * (1 + decay), rule, zeros)
    # Adam's first steps are as long as its rate, and it needs a longer stride where the valley is flatter.
    rate, decay = rate or surface.stride * (high / low) ** 0.5, max(decay, 0.9)
    moments = optimizers.Moments(0, zeros, zeros, zeros)
    return Optimizer(name, rate, decay, None, partial(optimizers.adam, rate=rate, decay=decay), moments)


def batches_of(surface: Surface, size: int, seed: int) -> Iterator[tuple[Array, Array]]:
    """Batches of shuffled rows with their places, without end."""
    count, random = len(surface.system), np.random.default_rng([seed, 1])
    whole = surface.data_rows(slice(None)) if count <= ROWS_FETCHED else None
    while True:
        rows = random.choice(count, min(count, max(size, ROWS_FETCHED)), replace=False)
        block = np.ascontiguousarray(surface.data_rows(rows) if whole is None else whole[rows])
        for start in range(0, len(rows) - size + 1, size):
            yield rows[start : start + size], block[start : start + size]
