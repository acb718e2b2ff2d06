"""Watching over a run whose curvature changes: setting its rate afresh, and knowing when it has arrived."""

import math
from collections.abc import Callable

from leastwise.arrays import Array
from leastwise.descent.activated import Activated
from leastwise.descent.tuning import Optimizer

# Tuned for a loss twice as steep, no step overshoots while the curvature holds.
LEAST_CAUTION = 2.0
# A curvature that has changed by the first factor gets a new rate, and by the second an early second look.
CHANGED, RACING = 1.3, 2.0
# A run that finds no lower loss in so many steps is going round in circles.
PATIENCE = 300


class Pacing:
    def __init__(
        self, surface: Activated, tolerance: float, retune: Callable[[Activated, float], Optimizer] | None
    ) -> None:
        """Without `retune`, the rate stays as it is."""
        self.tuned_at = self.checked = self.latest = surface
        self.retune, self.caution = retune, LEAST_CAUTION
        self.stretch, self.due, self.checked_loss = 1, 0, math.inf
        self.least_loss, self.least_at = math.inf, 0
        system = surface.system
        self.room = tolerance**2 / (len(system) * system.design.mean_weight)
        self.noise = 1e-12 * (1 + abs(surface.likelihood.saturated))

    def holds(self, weights: Array, gradient_square: float) -> bool:
        """No weight is over |g|√(n/λ) errors from the minimum, with λ the flattest curvature."""
        if gradient_square <= self.room * self.latest.flattest:
            self.latest = self.latest.moved_to(weights)
        return gradient_square <= self.room * self.latest.flattest

    def is_lost(self, step: int, loss: float) -> bool:
        if loss < self.least_loss + self.noise:
            self.least_loss, self.least_at = min(loss, self.least_loss), step
        return not self.retune and step - self.least_at > PATIENCE

    def review(self, step: int, loss: float, weights: Array) -> tuple[Array, Optimizer] | None:
        """Where and how to go on, if that is to change. A stretch that raised the loss is taken back."""
        if step < self.due and loss < 2 * self.checked_loss + 1:
            return None
        if not loss <= self.checked_loss + self.noise:
            if not self.retune:
                return None
            self.caution, self.due, self.tuned_at = 2 * self.caution, step + self.stretch, self.checked
            return self.checked.here, self.retune(self.checked, self.caution)
        self.checked = self.latest = self.latest.moved_to(weights) if step else self.latest
        ratios = self.latest.steepest / self.tuned_at.steepest, self.latest.flattest / self.tuned_at.flattest
        change = max(*ratios, 1 / min(ratios))
        self.stretch = max(self.stretch // 2, 1) if change > RACING else 2 * self.stretch if step else 1
        self.checked_loss, self.due = loss, step + self.stretch
        if not self.retune or (change < CHANGED and self.caution == LEAST_CAUTION):
            return None
        self.caution, self.tuned_at = max(self.caution / 2, LEAST_CAUTION), self.latest
        return weights, self.retune(self.latest, self.caution)
