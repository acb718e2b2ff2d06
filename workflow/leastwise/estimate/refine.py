"""Iterative refinement, with residuals in twice a double's precision on any processor.

Each exact sum or product is kept as a rounded part and its error (Knuth's and Dekker's methods).
"""

import numpy as np

from leastwise.arrays import Array
from leastwise.estimate.system import System

ROUNDS = 3
SPLITTER = 2.0**27 + 1


def exact_sum(a: Array, b: Array) -> tuple[Array, Array]:
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def halves(a: Array) -> tuple[Array, Array]:
    high = SPLITTER * a
    high -= high - a
    return high, a - high


def exact_product(a: Array, b: Array) -> tuple[Array, Array]:
    product = a * b
    (a_high, a_low), (b_high, b_low) = halves(a), halves(b)
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def column_sums(values: Array, errors: Array) -> tuple[Array, Array]:
    """Rounded to a common grid, the leading digits add up without error."""
    _, exponent = np.frexp(np.abs(values).max(axis=0) * (len(values) + 2))
    grid = np.ldexp(1.0, exponent)
    leading = (values + grid) - grid
    return exact_sum(leading.sum(axis=0), ((values - leading) + errors).sum(axis=0))


def refined(system: System, estimate: Array, inverse: Array) -> tuple[Array, Array]:
    """Better coefficients in the data's units, and their scaled residuals."""
    design, residual = system.design, np.empty(len(system))

    def gradient(rows: slice) -> tuple[Array, Array]:
        columns = design.block(rows).T[system.kept]
        fitted, fitted_error = column_sums(*exact_product(columns, estimate[:, None]))
        high, low = exact_sum(design.target[rows], -fitted)
        high, low = exact_sum(high, low - fitted_error)
        residual[rows] = high
        if design.root_weights is not None:
            weights = design.root_weights[rows] ** 2
            high, error = exact_product(high, weights)
            low = low * weights + error
        centred, centring_error = exact_sum(columns, -system.shift[:, None])
        products, errors = exact_product(centred, high)
        return column_sums(products.T, (errors + centred * low + centring_error * high).T)

    for _ in range(ROUNDS):
        highs, lows = zip(*design.sweep(gradient, "Refining"), strict=True)
        slope = column_sums(np.array(highs), np.array(lows))[0] / (system.scale * system.response_scale)
        step = inverse @ (slope @ inverse)
        change = system.unscaling @ step
        estimate = estimate + change
        if np.all(np.abs(change) <= 1e-13 * np.abs(estimate)):
            break
    scaled = design.weighted(residual / system.response_scale)
    moved = np.concatenate(list(design.sweep(lambda rows: system.block(rows) @ step, "Refining")))
    return estimate, scaled - moved
