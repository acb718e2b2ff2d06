"""Two of the three routes to the line, each left as it comes out: nothing here is refined."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from sklearn.linear_model import LinearRegression

from leastwise.arrays import Array
from leastwise.estimate.system import System
from leastwise.results.summary import ByHand


@dataclass(frozen=True)
class Routes:
    formula: Array
    library: Array
    by_hand: ByHand | None


def direct_routes(system: System) -> Routes:
    rows, responses = system.compressed if system.is_tall else system.whole()
    library = LinearRegression(fit_intercept=False, tol=1e-15).fit(rows, responses).coef_
    return Routes(
        system.in_data_units(normal_equations(rows, responses)),
        system.in_data_units(library),
        by_hand(system),
    )


def normal_equations(rows: Array, responses: Array) -> Array:
    """NaN when forming XᵀX has rounded it into a matrix that has no inverse."""
    try:
        return np.asarray(linalg.cho_solve(linalg.cho_factor(rows.T @ rows), rows.T @ responses))
    except linalg.LinAlgError:
        return np.full(rows.shape[1], np.nan)


def by_hand(system: System) -> ByHand | None:
    """The textbook sums, for a line with one predictor."""
    design = system.design
    if len(system.kept) != 2 or not design.formula.intercept:
        return None
    x = np.concatenate(list(design.sweep(lambda rows: design.block(rows)[:, system.kept[1]], "Summing")))
    weights = np.ones(len(x)) if design.root_weights is None else design.mean_weight * design.root_weights**2
    mean_x, mean_y = np.average(x, weights=weights), np.average(design.response, weights=weights)
    products, squares = weights @ ((x - mean_x) * (design.response - mean_y)), weights @ (x - mean_x) ** 2
    slope = products / squares
    return ByHand(mean_x, mean_y, products, squares, slope, mean_y - slope * mean_x)
