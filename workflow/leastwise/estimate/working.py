"""A family's fit as weighted least squares, so that errors, leverage and checks are those of a line."""

import warnings
from dataclasses import dataclass, fields, replace

import numpy as np

from leastwise.arrays import Array
from leastwise.design.matrix import Design
from leastwise.errors import InputError
from leastwise.estimate.factorise import factorise
from leastwise.estimate.system import System

# A row that the fit is surer of than this counts for no less, or its residual would swamp the others' digits.
LEAST_VARIANCE = 1e-12


@dataclass(frozen=True)
class Working(Design):
    """Each row weighs by its variance, and its response is the sum moved along the activation's tangent."""

    given: Design
    adjusted: Array

    @property
    def as_given(self) -> Design:
        return self.given

    @property
    def target(self) -> Array:
        return self.adjusted


def by_statsmodels(system: System) -> Array:
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    warnings.filterwarnings("ignore", module="statsmodels.genmod")
    design = system.design
    model = GLM(
        design.response,
        system.scaled(design.block(slice(None))),
        getattr(families, design.family.name.capitalize())(),
        offset=design.offset + system.response_shift,
        var_weights=np.array(design.weights),
        hasconst=False,
    )
    result = model.fit(tol=1e-10, rtol=1e-12, maxiter=50)
    # Its steps are never shortened, so from its own start they can run away.
    return np.asarray((result if result.converged else model.fit(system.reweighted)).params)


def working_system(system: System, *, from_rows: bool) -> System:
    """At statsmodels' estimate or, for a tall table or a trial, where reweighting settled."""
    design = system.design
    scaled = by_statsmodels(system) if from_rows else system.reweighted
    assert scaled is not None
    coefficients = np.zeros(len(design.names))
    coefficients[system.kept] = system.in_data_units(scaled)
    sums = design.times_coefficients(coefficients)
    mean = design.family.mean(sums + design.offset)
    variance = np.maximum(design.family.variance(mean), LEAST_VARIANCE)
    size = float(np.mean(weights := design.weights * variance))
    own = {each.name: getattr(design, each.name) for each in fields(Design)}
    own |= {"root_weights": np.sqrt(weights / size), "mean_weight": design.mean_weight * size}
    working = factorise(Working(**own, given=design, adjusted=sums + (design.response - mean) / variance))
    if working.names != system.names:
        raise InputError("The rows that inform the fit cannot tell some terms apart.", "Use fewer terms.")
    return replace(working, separation=system.separation)
