"""The shape of the fit along a number: straight, straight in its logarithm, or curved and where it turns."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from leastwise.answers.margins import Margins
from leastwise.answers.subjects import Subject
from leastwise.arrays import Array
from leastwise.design.factors import Numeric
from leastwise.estimate.fit import Fit
from leastwise.formula.expression import function_of
from leastwise.results.effects import Estimate

LOGS = ("log", "log2", "log10", "log1p")
# The shape is judged on an even sample of so many rows. Every stated slope uses them all.
SAMPLE_ROWS = 5000
# A turn counts with this share of the rows on each side.
SIDE = 0.04


def outside_logs(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.Name):
        return node.id == name
    children = node.args if isinstance(node, ast.Call) else list(ast.iter_child_nodes(node))
    return function_of(node) not in LOGS and any(outside_logs(child, name) for child in children)


@dataclass(frozen=True)
class Course:
    fit: Fit
    subject: Subject

    @cached_property
    def sample(self) -> Margins:
        return Margins(self.fit.design.take(slice(None, None, len(self.fit.system) // SAMPLE_ROWS + 1)))

    @cached_property
    def is_relative(self) -> bool:
        """Whether the number enters through logarithms alone."""
        is_logged = not any(outside_logs(factor.tree, self.subject.name) for factor in self.subject.factors)
        return is_logged and self.fit.design.table.columns[self.subject.name].extent.low > 0

    @cached_property
    def is_straight(self) -> bool:
        """In the number or, if it is relative, in its logarithm."""
        subject = self.subject
        if any(sum(factor in subject.factors for factor in term) > 1 for term in subject.terms):
            return False
        if all(
            factor.column
            or (self.is_relative and factor.function in LOGS and len(factor.source.split("log")) == 2)
            for factor in subject.factors
        ):
            return True
        values = self.sample.numbers(subject)
        low, high = values.min(), values.max()
        places = np.geomspace(low, high, 5) if self.is_relative else np.linspace(low, high, 5)
        along = [self.sample.at_values(subject, np.array([place])) for place in places]
        for factor in subject.factors:
            at = [each[factor] for each in along]
            heights = np.array([list(each.columns.values()) for each in at if isinstance(each, Numeric)])
            if not np.abs(np.diff(heights, 2, axis=0)).max() <= 1e-8 * np.ptp(heights, axis=0).max():
                return False
        return True

    def slope_at(self, place: float, step: float) -> Array:
        high, low = (self.sample.at_values(self.subject, np.array([place + each])) for each in (step, -step))
        return np.asarray(self.sample.difference(high, low)[0] / (2 * step))

    def turns(self) -> list[Estimate]:
        """Where the mean prediction peaks or dips, with its interval by the delta method."""
        values = self.sample.numbers(self.subject)
        kept = self.fit.system.kept
        estimate = self.fit.estimate
        grid = np.unique(np.quantile(values, np.linspace(SIDE, 1 - SIDE, 25)))
        step = 1e-5 * np.ptp(values) if values.min() <= 0 else 1e-5 * min(np.ptp(values), grid[0])

        def slope(place: float) -> float:
            return float(self.slope_at(place, step)[kept] @ estimate)

        found = []
        for (low, at_low), (high, at_high) in pairwise(zip(grid, map(slope, grid), strict=True)):
            if at_low * at_high < 0:
                from scipy.optimize import brentq

                place = brentq(slope, low, high, xtol=1e-9 * (high - low))
                bend = (slope(place + 100 * step) - slope(place - 100 * step)) / (200 * step)
                found += self.fit.measured([-self.slope_at(place, step) / (bend or np.nan)], [place])
        return found


def clear_turns(turns: list[Estimate], slopes: Callable[[list[float]], Sequence[Estimate]]) -> list[Estimate]:
    """Without the wiggles that may be noise. A last turn stays if the data show a slope on one side of it."""
    while turns:
        sides = slopes([each.estimate for each in turns])
        flat = [at for at, each in enumerate(sides) if each.ci_low <= 0 <= each.ci_high]
        if not flat or (len(turns), len(flat)) == (1, 1):
            return turns if all(one.estimate * two.estimate < 0 for one, two in pairwise(sides)) else []
        flattest = max(flat, key=lambda at: sides[at].p)
        turns = turns[: max(flattest - 1, 0)] + turns[flattest + 1 :]
    return []
