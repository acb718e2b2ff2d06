"""Two of the three routes to the line, each left as it comes out: nothing here is refined."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor

from leastwise.arrays import Array
from leastwise.design.sparse import SparseRows
from leastwise.estimate.likelihood import Likelihood
from leastwise.estimate.separation import SAMPLE_ROWS
from leastwise.estimate.system import System
from leastwise.results.summary import ByHand


@dataclass(frozen=True)
class Routes:
    formula: Array
    library: Array
    by_hand: ByHand | None


def direct_routes(system: System) -> Routes:
    if system.reweighted is not None:
        return Routes(system.in_data_units(system.reweighted), without_penalty(system), None)
    rows, responses = system.compressed if system.is_tall else system.whole()
    library = LinearRegression(fit_intercept=False, tol=1e-15).fit(rows, responses).coef_
    return Routes(
        system.in_data_units(normal_equations(rows, responses)),
        system.in_data_units(library),
        by_hand(system),
    )


def without_penalty(system: System) -> Array:
    """scikit-learn takes no offset. For counts it comes to the same to fit rates, weighted by exposure."""
    design, rows = system.design, Likelihood(system).rows
    if design.outcomes and design.formula.offsets:
        return np.full(len(system.kept), np.nan)
    matrix, shift = rows.matrix, system.shift
    if isinstance(rows, SparseRows):
        matrix, shift = rows.matrix[:, :-1], shift - rows.offsets * system.scale
    exposure = np.exp(design.offset)
    response, weights = design.response / exposure, design.weights * exposure
    # It starts from a mean of one.
    unit = 1 if design.outcomes or not design.constant_columns else np.average(response, weights=weights)
    response = response / unit
    shared = {"fit_intercept": False, "solver": "newton-cholesky", "tol": 1e-9, "warm_start": True}
    model, no_penalty = (
        (LogisticRegression(**shared), {"C": np.inf})
        if design.outcomes
        else (PoissonRegressor(alpha=1e-4, **shared), {"alpha": 0})
    )
    warnings.filterwarnings("ignore", module="sklearn.linear_model")
    few = slice(None, None, len(system) // SAMPLE_ROWS + 1)
    if len(system) > 10 * SAMPLE_ROWS and np.ptp(response[few]):  # Its own fit to a sample is a good start.
        model.fit(matrix[few], response[few], weights[few])
    fitted = model.set_params(**no_penalty).fit(matrix, response, weights)
    return replace(system, shift=shift, response_shift=np.log(unit)).in_data_units(np.ravel(fitted.coef_))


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
    mean_x = np.average(x, weights=weights)
    mean_y = np.average(design.response, weights=weights)
    products = weights @ ((x - mean_x) * (design.response - mean_y))
    squares = weights @ (x - mean_x) ** 2
    slope = products / squares
    return ByHand(mean_x, mean_y, products, squares, slope, mean_y - slope * mean_x)
