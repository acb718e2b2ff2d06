"""The kinds of response. Each has its canonical link, so the slope of its activation is also its variance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from leastwise.arrays import Array

# Beyond this a count would overflow.
LARGEST_LOG = 600


@dataclass(frozen=True)
class Family:
    name: str
    # From the neuron's sum η: the function b with which half of a row's deviance is b(η) - yη + saturated(y),
    # and its slope, the mean.
    activation: Callable[[Array], tuple[Array, Array]]
    # The mean alone, which costs less.
    mean: Callable[[Array], Array]
    link: Callable[[Array], Array]
    saturated: Callable[[Array], Array]
    # The variance at a mean μ is the polynomial with these coefficients, from the constant up.
    variance_terms: tuple[float, float, float]
    bounds: tuple[float, float]

    @property
    def is_linear(self) -> bool:
        return self.name == "gaussian"

    def variance(self, mean: Array) -> Array:
        constant, linear, square = self.variance_terms
        return np.asarray(constant + mean * (linear + square * mean))

    def bend(self, mean: Array) -> Array:
        """The activation's second derivative."""
        return np.asarray(self.variance(mean) * (self.variance_terms[1] + 2 * self.variance_terms[2] * mean))

    def deviances(self, response: Array, sums: Array) -> Array:
        halves = self.activation(sums)[0] - response * sums + self.saturated(response)
        return np.asarray(2 * np.maximum(halves, 0))


def half_square(values: Array) -> Array:
    return np.asarray(values**2 / 2)


def identity(sums: Array) -> tuple[Array, Array]:
    return half_square(sums), sums


def sigmoid(sums: Array) -> tuple[Array, Array]:
    """One exponential serves both. log1p would take twice as long, and the loss needs no more digits."""
    capped = np.minimum(sums, LARGEST_LOG)
    whole = (odds := np.exp(capped)) + 1
    return np.log(whole) + (sums - capped), odds / whole


def count(sums: Array) -> Array:
    return np.asarray(np.exp(np.minimum(sums, LARGEST_LOG)))


def chance(sums: Array) -> Array:
    odds = count(sums)
    return np.asarray(odds / (odds + 1))


def exponential(sums: Array) -> tuple[Array, Array]:
    mean = count(sums)
    return mean, mean


def of_shares(response: Array) -> Array:
    values, between = np.zeros(len(response)), np.flatnonzero(response * (1 - response))
    values[between] = -special.entr(response[between]) - special.entr(1 - response[between])
    return values


def of_counts(response: Array) -> Array:
    return np.asarray(-special.entr(response) - response)


FAMILIES = {
    each.name: each
    for each in (
        Family("gaussian", identity, np.asarray, np.asarray, half_square, (1, 0, 0), (-np.inf, np.inf)),
        Family("binomial", sigmoid, chance, special.logit, of_shares, (0, 1, -1), (0, 1)),
        Family("poisson", exponential, count, np.log, of_counts, (0, 1, 0), (0, np.inf)),
    )
}
