"""What every kind of error provides. A figure is a direction among the orthonormal columns Q."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from leastwise.arrays import Array


class Covariance(Protocol):
    """`directions` has a row for each figure. A figure that has no interval gets NaN."""

    def variances(self, directions: Array) -> Array: ...

    def degrees(self, directions: Array) -> Array:
        """Of the t distribution behind each p-value and interval."""

    def between(self, directions: Array) -> Array:
        """Their covariance matrix."""


def quadratic(directions: Array, middle: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", directions @ middle, directions))


@dataclass(frozen=True)
class Middle:
    """The middle of a sandwich, with the same degrees of freedom for every figure."""

    matrix: Array
    df: float

    def variances(self, directions: Array) -> Array:
        return np.maximum(quadratic(directions, self.matrix), 0)

    def degrees(self, directions: Array) -> Array:
        return np.full(len(directions), self.df, float)

    def between(self, directions: Array) -> Array:
        return np.asarray(directions @ self.matrix @ directions.T)
