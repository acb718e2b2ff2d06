"""Mean predictions through an activation, with one predictor changed.

They are not linear in the coefficients, so each is given as its tangent at the estimate: the gradient,
and last what is left of the value.
"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from leastwise.answers.margins import EVERYTHING, Changed, Groups, Margins, length, only_row
from leastwise.arrays import Array
from leastwise.design.coding import Part
from leastwise.design.factors import Numeric
from leastwise.estimate.fit import Fit
from leastwise.formula.expression import Expression


@dataclass(frozen=True, kw_only=True)
class Averages(Margins):
    fit: Fit
    remembered: dict[Hashable, Array] = field(default_factory=dict)

    @cached_property
    def coefficients(self) -> Array:
        whole = np.zeros(len(self.design.names))
        whole[self.fit.system.kept] = self.fit.estimate
        return whole

    @cached_property
    def as_observed(self) -> Array:
        return np.ravel(self.averaged({}))

    @cached_property
    def variance(self) -> Array:
        return self.design.family.variance(self.fit.fitted)

    def share(self, factors: Collection[Expression], changed: Changed) -> Any:
        """What the terms and offsets that hold these factors add to each row's sum."""
        values = self.design.values | changed
        offsets = (values[each] for each in self.design.formula.offsets if each in factors)
        own = sum(part.times(self.coefficients[span], values) for part, span in self.touched(factors))
        return own + sum(each.columns[""] for each in offsets if isinstance(each, Numeric))

    def column_means(
        self, weights: Array, changed: Changed, groups: Groups, parts: list[tuple[Part, slice]] | None = None
    ) -> Array:
        """Of the design's columns times `weights`, in each group."""
        design, means = self.design, np.zeros((groups.count, len(self.design.names)))
        values = design.values | changed
        for part, span in zip(design.parts, design.spans, strict=True) if parts is None else parts:
            width = span.stop - span.start
            for places, products in part.entries(values):
                if np.size(places) == 1:
                    means[:, span.start + np.ravel(places)[0]] += group_means(weights, groups, products)
                else:
                    cells = places if groups.codes is None else groups.codes.astype(np.intp) * width + places
                    sums = np.bincount(cells, weights * products, groups.count * width).reshape(-1, width)
                    means[:, span] += sums / sizes_of(groups, len(design))[:, None]
        return means

    def tangent(self, gradients: Array, values: Array) -> Array:
        return np.column_stack([gradients, values - gradients @ self.coefficients])

    def averaged(
        self, changed: Changed, groups: Groups = EVERYTHING, holding: Collection[Expression] = ()
    ) -> Array:
        if any(length(each) > 1 for each in changed.values()):
            return self.mean_prediction(changed, groups)
        key = groups, *((factor, only_row(each).tobytes()) for factor, each in changed.items())
        if key not in self.remembered:
            self.remembered[key] = self.mean_prediction(changed, groups)
        return self.remembered[key]

    def mean_prediction(self, changed: Changed, groups: Groups) -> Array:
        family = self.design.family
        mean = family.mean(self.fit.sums + (self.share(changed, changed) - self.share(changed, {})))
        gradients = self.column_means(family.variance(mean), changed, groups)
        return self.tangent(gradients, group_means(mean, groups))

    def mean_at(self, changed: Changed) -> Array:
        return np.ravel(self.averaged(changed))

    def slope(self, derivatives: Changed, groups: Groups = EVERYTHING) -> Array:
        rises = sum(self.share([factor], {factor: each}) for factor, each in derivatives.items())
        own = sum(
            self.column_means(self.variance, {factor: each}, groups, self.touched([factor]))
            for factor, each in derivatives.items()
        )
        if np.size(rises) > 1:
            bent = self.column_means(self.design.family.bend(self.fit.fitted) * rises, {}, groups)
        else:  # All straight terms share these.
            if groups not in self.remembered:
                self.remembered[groups] = self.column_means(
                    self.design.family.bend(self.fit.fitted), {}, groups
                )
            bent = self.remembered[groups] * rises
        return self.tangent(own + bent, group_means(self.variance, groups, rises))


def sizes_of(groups: Groups, count: int) -> Array:
    sizes = np.array([count]) if groups.codes is None else np.bincount(groups.codes, minlength=groups.count)
    return np.where(sizes > 0, sizes, np.nan)


def group_means(values: Array, groups: Groups, times: Any = 1.0) -> Array:
    with np.errstate(invalid="ignore", over="ignore"):
        if groups.codes is not None:
            sums = np.bincount(groups.codes, values * times, groups.count)
        else:
            sums = values @ times if np.size(times) > 1 else values.sum() * np.ravel(times)
        return np.asarray(sums / sizes_of(groups, len(values)))
