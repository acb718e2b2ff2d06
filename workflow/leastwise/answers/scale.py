"""The response in its own units, where the formula takes its logarithm."""

import ast
import math
from dataclasses import dataclass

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
    return math.log(base) if base and design.family.is_linear else None


def inner_response(design: Design) -> Expression:
    """What the logarithm is taken of, or the response itself."""
    response = design.formula.response
    return argument_of(response) if to_natural(design) else response


def argument_of(call: Expression) -> Expression:
    assert isinstance(call.tree, ast.Call)
    return Expression(call.source.partition("(")[2][:-1], call.tree.args[0], call.uses)


@dataclass(frozen=True)
class Unlogging:
    response: Expression
    to_natural: float
    # What was added before the logarithm was taken.
    shift: float
    # Duan's: the mean of the residuals, each with the logarithm undone.
    smearing: float

    def value(self, logs: Array) -> Array:
        return np.asarray(np.exp(np.minimum(self.to_natural * logs, 300)) - self.shift)

    def mean(self, logs: Array) -> Array:
        return np.asarray((self.value(logs) + self.shift) * self.smearing - self.shift)


def unlogging(fit: Fit) -> Unlogging | None:
    response = fit.design.formula.response
    shift = float(response.function == "log1p" and fit.design.family.is_linear)
    if not (factor := to_natural(fit.design) or shift):
        return None
    smearing = np.mean(np.exp(np.minimum(factor * fit.residual, 300)))
    return Unlogging(argument_of(response), factor, shift, smearing)


def in_own_units(design: Design, values: Array) -> Array:
    """From the neuron's sum."""
    factor = to_natural(design)
    return np.asarray(np.exp(np.minimum(factor * values, 300))) if factor else design.family.mean(values)


def typical_miss(fit: Fit) -> float:
    """The residuals' standard deviation, after undoing any logarithm. A family's is that of the deviance."""
    design = fit.design
    if not design.family.is_linear:
        return float(np.sqrt(fit.deviance / (fit.df_residual or np.nan)))
    if not to_natural(design):
        return fit.typical_residual
    misses = design.weighted(in_own_units(design, design.response) - in_own_units(design, fit.fitted))
    return float(np.sqrt(misses @ misses / (fit.df_residual or np.nan)))


def scale_of(fit: Fit) -> Scale:
    factor, name = to_natural(fit.design), inner_response(fit.design).label
    if not fit.design.family.is_linear:
        outcomes = fit.design.outcome_words
        return Scale("points" if outcomes else "plain", name, 1, typical_miss(fit), outcomes and outcomes[1])
    if factor:
        return Scale("percent", name, factor, typical_miss(fit))
    return Scale("points" if as_flag(fit.design.response) else "plain", name, 1, typical_miss(fit))
