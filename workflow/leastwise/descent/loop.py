"""The one training loop, and its stop."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from leastwise.arrays import Array
from leastwise.descent.pacing import Pacing
from leastwise.descent.surface import Surface
from leastwise.descent.tuning import Optimizer
from leastwise.progress import Progress

type Status = Literal["converged", "step_limit", "diverged"]

# Momentum's loss can rise a long way and still come back, so only a vast rise counts as divergence.
RUNAWAY = 1e20
# An exact fit has no standard errors, and has converged when this share of the spread is left.
EXACT_FIT = 1e-10
EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Run:
    """The recorded steps, in the data's units. The first and the last are always among them."""

    optimizer: str
    status: Status
    rate: float
    decay: float
    limit: float | None
    steps: Array
    losses: Array
    path: Array
    is_retuned: bool

    @property
    def step_count(self) -> int:
        return int(self.steps[-1])


@dataclass(frozen=True)
class Stop:
    """Proves from the gradient and the curvature that every weight is within `tolerance` errors.

    The loss is at most |g|²/2λ above its minimum, where λ is the Hessian's smallest eigenvalue.
    """

    flattest: float
    share: float
    exact_loss: float | None
    # How far rounding can have moved the compressed residuals.
    rounding: float

    @classmethod
    def of(cls, surface: Surface, tolerance: float) -> "Stop":
        system = surface.system
        exact_loss = (EXACT_FIT * system.response_scale / surface.unit) ** 2 / 2 if system.is_exact else None
        rounding = 4 * EPSILON * float(np.linalg.norm(surface.compressed[1]))
        return cls(surface.flattest, tolerance**2 / max(system.df_residual, 1), exact_loss, rounding)

    def holds(self, loss: float, gradient_square: float) -> bool:
        if self.exact_loss is not None:
            return loss <= self.exact_loss
        excess = (math.sqrt(gradient_square / self.flattest) + self.rounding) ** 2 / 2
        return excess <= self.share * (loss - excess)


def train(
    surface: Surface,
    optimizer: Optimizer,
    start: Array,
    *,
    max_steps: int,
    tolerance: float,
    thinning: float = 0.04,
    pacing: Pacing | None = None,
) -> Run:
    """Train from `start`, given in the data's units. Recorded steps lie `thinning` of their number apart."""
    weights, current, state = surface.from_data_units(start), optimizer, optimizer.state
    stop = pacing or Stop.of(surface, tolerance)
    history: list[tuple[int, float, Array]] = []
    status: Status | None = None
    step = next_recorded = 0
    with Progress("Training") as progress, np.errstate(over="ignore", invalid="ignore"):
        while status is None:
            loss, gradient = surface.slope(weights)
            if pacing and (turn := pacing.review(step, loss, weights)):
                loss, gradient = (loss, gradient) if turn[0] is weights else surface.slope(turn[0])
                weights, current, state = *turn, turn[1].state
            if history and not math.isfinite(loss):
                status = "diverged"
                break
            square = float(gradient.dot(gradient))
            if stop.holds(weights, square) if isinstance(stop, Pacing) else stop.holds(loss, square):
                status = "converged"
            elif (history and loss > RUNAWAY * history[0][1]) or (pacing and pacing.is_lost(step, loss)):
                status = "diverged"
            elif step == max_steps:
                status = "diverged" if optimizer.rate > (optimizer.limit or math.inf) else "step_limit"
            if status or step == next_recorded:
                history.append((step, loss, weights))
                next_recorded = step + (int(step * thinning) | 1)  # An odd gap keeps a zigzag visible.
            if step % 256 == 255 or pacing:
                progress.show(f"step {step:,} of at most {max_steps:,}")
            change, state = current.update(gradient, state)
            weights, step = weights + change, step + 1
        steps, losses, path = (np.array(each) for each in zip(*history, strict=True))
        losses = losses * surface.unit**2 * surface.system.design.mean_weight
        path = surface.in_data_units(path)
    path[0] = start
    return Run(
        optimizer.name,
        status,
        optimizer.rate,
        optimizer.decay,
        optimizer.limit,
        steps,
        losses,
        path,
        optimizer.is_retuned,
    )
