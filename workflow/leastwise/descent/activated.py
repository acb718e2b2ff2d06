"""The loss of a neuron with an activation. Every step reads all the rows, and the curvature changes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg

from leastwise.arrays import Array
from leastwise.descent.surface import Surface
from leastwise.estimate.likelihood import Likelihood

# A run may take so many multiplications, which is about a minute, and always so many steps.
MOST_WORK, FEWEST_STEPS = 5e10, 500


@dataclass(frozen=True)
class Activated(Surface):
    """Its curvature is that at the weights `here`."""

    likelihood: Likelihood
    here: Array

    def moved_to(self, weights: Array) -> Self:
        return replace(self, here=weights)

    def as_scaled(self, weights: Array) -> Array:
        return weights if self.standardised else self.system.in_scaled_units(weights)

    def standard_rows(self) -> tuple[Array, Array]:
        curvature = self.likelihood.at(self.as_scaled(self.here), with_curvature=True)[2]
        width = len(curvature)
        # Rounding can leave a direction with no curvature at all.
        triangle = linalg.cholesky(curvature + (1e-15 * np.trace(curvature) + 1e-200) * np.eye(width))
        return np.vstack([triangle, np.zeros(width)]), np.zeros(width + 1)

    @property
    def is_quadratic(self) -> bool:
        return False

    @property
    def most_steps(self) -> float:
        return max(MOST_WORK // (self.likelihood.rows.matrix.size + 15 * len(self.system)), FEWEST_STEPS)

    @property
    def stride(self) -> float:
        return 0.2 * Surface(self.system, self.standardised).stride

    def batch_change(self, rows: Array, batch: Array, moved: Array, offset: Array) -> Array:
        design = self.system.design
        roots = 1 if design.root_weights is None else design.root_weights[rows]
        fixed = self.likelihood.offset[rows] - self.system.response_shift * (not self.standardised)
        before, after = (
            design.family.mean(batch @ (self.here + offset + each) / roots + fixed) for each in (0, moved)
        )
        return np.asarray((roots * (after - before)) @ batch / len(batch))

    @cached_property
    def longest_row(self) -> float:
        family = self.system.design.family
        variances = family.variance(family.mean(self.likelihood.sums(self.as_scaled(self.here))))

        def longest(rows: slice) -> float:
            block = self.data_rows(rows)
            return float(np.max(np.einsum("ij,ij->i", block, block) * variances[rows]))

        return max(self.system.design.sweep(longest, "Measuring the rows"))

    def slope(self, weights: Array) -> tuple[float, Array]:
        system = self.system
        loss, gradient, _ = self.likelihood.at(self.as_scaled(weights))
        if self.standardised:
            return loss, gradient
        return loss, gradient * system.scale + (gradient * system.scale) @ system.constant * system.shift
