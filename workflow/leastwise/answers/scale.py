"""The response in its own units, where the formula takes its logarithm."""

import ast
import math

import numpy as np

from leastwise.answers.subjects import as_flag
from leastwise.arrays import Array
from leastwise.design.matrix import Design
from leastwise.estimate.fit import Fit
from leastwise.formula.expression import Expression
from leastwise.results.effects import Scale

LOG_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0}


def to_natural(design: Design) -> float | None:
    base = LOG_BASES.get(design.formula.response.function or "")
    return math.log(base) if base else None


def inner_response(design: Design) -> Expression:
    """What the logarithm is taken of, or the response itself."""
    response = design.formula.response
    if not (to_natural(design) and isinstance(response.tree, ast.Call)):
        return response
    return Expression(response.source.partition("(")[2][:-1], response.tree.args[0], response.uses)


def in_own_units(design: Design, values: Array) -> Array:
    factor = to_natural(design)
    return np.asarray(np.exp(np.minimum(factor * values, 300))) if factor else values


def typical_miss(fit: Fit) -> float:
    """The residuals' standard deviation, after undoing any logarithm."""
    design = fit.design
    if not to_natural(design):
        return fit.typical_residual
    misses = design.weighted(in_own_units(design, design.response) - in_own_units(design, fit.fitted))
    return float(np.sqrt(misses @ misses / (fit.df_residual or np.nan)))


def scale_of(fit: Fit) -> Scale:
    factor, name = to_natural(fit.design), inner_response(fit.design).label
    if factor:
        return Scale("percent", name, factor, typical_miss(fit))
    return Scale("points" if as_flag(fit.design.response) else "plain", name, 1, typical_miss(fit))
