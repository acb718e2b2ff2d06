"""How far rows that were not fitted lie from those that were."""

from dataclasses import dataclass

import numpy as np

from leastwise.arrays import Array
from leastwise.estimate.fit import Fit


@dataclass(frozen=True)
class Reach:
    fit: Fit
    # How the fitted rows make each aliased column out of Q. A new row may not follow suit.
    recipe: Array

    @classmethod
    def of(cls, fit: Fit) -> "Reach":
        system, design, aliased = fit.system, fit.design, list(fit.system.aliased)

        def crossed(rows: slice) -> tuple[Array]:
            return (design.weighted(design.block(rows)[:, aliased], rows).T @ system.block(rows),)

        if not aliased:
            return cls(fit, np.empty((0, len(system.kept))))
        return cls(fit, design.total(crossed, "Predicting")[0] @ fit.solution.inverse)

    def measure(self, block: Array) -> tuple[Array, Array]:
        """Each row's leverage, and whether the fit cannot determine it. `block` is overwritten."""
        left_out = block[:, list(self.fit.system.aliased)]
        basis = self.fit.system.scaled(block) @ self.fit.solution.inverse
        allowed = 1e-6 * (np.abs(basis) @ np.abs(self.recipe.T) + np.abs(left_out))
        breaks = np.abs(left_out - basis @ self.recipe.T) > allowed
        return np.einsum("ij,ij->i", basis, basis), breaks.any(axis=1)
