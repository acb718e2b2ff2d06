"""A family's loss L/n on the rows, with its gradient and curvature. L is half the deviance."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg

from leastwise import limits
from leastwise.arrays import Array
from leastwise.design.sparse import SparseRows, entries_per_row
from leastwise.errors import InputError
from leastwise.estimate.system import System
from leastwise.parallel import in_order

PART_ROWS = 16_384
# Of the deviance that another step would still gain.
SETTLED, MOST_ITERATIONS = 1e-9, 200


@dataclass(frozen=True)
class DenseRows:
    matrix: Array

    def times(self, coefficients: Array) -> Array:
        return np.asarray(self.matrix @ coefficients)

    def crossed(self, values: Array) -> Array:
        return np.asarray(values @ self.matrix)

    def gram(self, weights: Array) -> Array:
        scaled = self.matrix * np.sqrt(weights)[:, None]
        return np.asarray(scaled.T @ scaled)


@dataclass(frozen=True)
class Likelihood:
    """Coefficients are those of the system's centred and scaled columns."""

    system: System

    @cached_property
    def rows(self) -> SparseRows | DenseRows:
        """Without the weights. A tall design that is mostly zeros is never made dense."""
        system, design = self.system, replace(self.system.design, root_weights=None)
        if system.is_tall and 3 * entries_per_row(design) <= len(system.kept):
            return SparseRows.of(design, system.kept, system.shift).scaled(system.scale)
        limits.require_memory(8 * len(system) * len(system.kept), "Fitting this family")
        return DenseRows(system.scaled(design.block(slice(None))))

    @cached_property
    def parts(self) -> list[tuple[slice, SparseRows | DenseRows]]:
        if isinstance(self.rows, SparseRows):
            return [(slice(None), self.rows)]
        spans = (slice(start, start + PART_ROWS) for start in range(0, len(self.system), PART_ROWS))
        return [(span, DenseRows(self.rows.matrix[span])) for span in spans]

    @cached_property
    def weights(self) -> Array:
        return self.system.design.weights / len(self.system)

    @cached_property
    def offset(self) -> Array:
        return np.asarray(self.system.design.offset + self.system.response_shift)

    @cached_property
    def saturated(self) -> float:
        design = self.system.design
        return float(self.weights @ design.family.saturated(design.response))

    def sums(self, coefficients: Array) -> Array:
        return np.asarray(self.rows.times(coefficients) + self.offset)

    def at(self, coefficients: Array, *, with_curvature: bool = False) -> tuple[float, Array, Array]:
        design, every, offset = self.system.design, self.weights, self.offset

        def of_part(part: tuple[slice, SparseRows | DenseRows]) -> tuple[float, Array, Array]:
            span, rows = part
            with np.errstate(over="ignore", invalid="ignore"):
                sums = rows.times(coefficients) + offset[span]
                response = design.response[span]
                weights = every[span]
                cumulant, mean = design.family.activation(sums)
                loss = weights @ (cumulant - response * sums)
                gradient = rows.crossed(weights * (mean - response))
                if not with_curvature:
                    return loss, gradient, np.zeros(0)
                return loss, gradient, rows.gram(weights * np.abs(design.family.variance(mean)))

        each = in_order(of_part, self.parts) if len(self.parts) > 1 else map(of_part, self.parts)
        loss, gradient, curvature = map(sum, zip(*each, strict=True))
        return loss + self.saturated, np.asarray(gradient), np.asarray(curvature)

    def reweighted(self, start: Array) -> tuple[Array, Array]:
        """The normal equations with weights from the last solution, until they settle; and the last step."""
        coefficients = start
        loss, gradient, curvature = self.at(start, with_curvature=True)
        for _ in range(MOST_ITERATIONS):
            step = -solved(curvature, gradient)
            if -(step @ gradient) * len(self.system) < SETTLED * max(loss, 1):
                return coefficients + step, step
            for _ in range(60):
                after = self.at(coefficients + step, with_curvature=True)
                if after[0] <= loss + 1e-12 * (loss + abs(self.saturated)):
                    break
                step = step / 2
            coefficients, (loss, gradient, curvature) = coefficients + step, after
        raise InputError(
            f"The fit did not settle in {MOST_ITERATIONS} rounds of reweighting.",
            "Centre the predictors that have powers, or use fewer terms.",
        )


def solved(curvature: Array, gradient: Array) -> Array:
    try:
        return np.asarray(linalg.cho_solve(linalg.cho_factor(curvature), gradient))
    except linalg.LinAlgError:  # Under separation, some direction loses all its weight.
        return np.asarray(linalg.pinvh(curvature) @ gradient)
