"""A quick look at the residuals for groups and order that the user did not declare."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

import numpy as np
from scipy import sparse, special

from leastwise.answers.subjects import NAMES_A_BLOCK, NAMES_A_TIME
from leastwise.arrays import Array
from leastwise.checks.serial import THRESHOLD, serial_p
from leastwise.checks.stakes import Stakes, excludes_zero
from leastwise.dataset.table import Column
from leastwise.design.factors import Category
from leastwise.design.matrix import BLOCK_ROWS

# Shared among all the columns, since noise must raise no alarm however many there are.
CHANCE = 0.005
FEWEST_CLUSTERS, MOST_TERM_LEVELS, MOST_FIGURES, MOST_TRIED = 6, 60, 20, 2
# The share of the residual variance that lies between the groups.
LEAST_SHARE = 0.02

type Role = Literal["reversal", "term", "cluster", "time"]


@dataclass(frozen=True)
class Suspect:
    """To be tried as a term, as clusters, or as the time. No column means the file's own order."""

    role: Role
    column: str | None
    size: float
    groups: int = 0


@dataclass(frozen=True)
class Grouping:
    name: str
    codes: Array
    sizes: Array

    def sums(self, values: Array) -> Array:
        count = len(self.codes)
        return np.asarray(sparse.csc_array((np.ones(count), self.codes, np.arange(count + 1))) @ values)

    def within(self, values: Array) -> Array:
        return np.asarray(values - (self.sums(values).T / self.sizes).T[self.codes])

    def likeness(self, residual: Array) -> tuple[float, float]:
        """The correlation within groups, and its p, by a one-way analysis of variance."""
        count, groups = len(residual), len(self.sizes)
        inside = max(np.sum(self.within(residual) ** 2), 1e-300)
        statistic = (count * residual.var() - inside) / (groups - 1) / (inside / (count - groups))
        typical = (count - self.sizes @ self.sizes / count) / (groups - 1)
        p = special.fdtrc(groups - 1, count - groups, max(statistic, 0))
        return (statistic - 1) / (statistic + typical - 1), p

    def inflation(self, scores: Array) -> tuple[float, float]:
        """The most that a variance grows when scores add up by group, and its p."""
        apart = self.sums(scores**2) + 1e-150
        ratios = np.sum(self.sums(scores) ** 2, axis=0) / apart.sum(axis=0)
        df = apart.sum(axis=0) ** 2 / np.sum(apart**2, axis=0)
        return ratios.max(), special.chdtrc(df, df * ratios).min() * len(ratios)


def persistence(residual: Array) -> float:
    """The correlation of neighbours, or zero if it is slight or may be chance."""
    correlation = 1 - np.sum(np.diff(residual) ** 2) / (2 * residual @ residual or 1)
    is_real = serial_p(correlation, len(residual)) < CHANCE
    return float(correlation) if correlation >= THRESHOLD and is_real else 0


def is_sorted(values: Array) -> bool:
    """Either way, and perhaps only within groups."""
    steps = np.diff(values)
    return bool(min(np.mean(steps > 0), np.mean(steps < 0)) < 0.1)


@dataclass(frozen=True)
class Search:
    stakes: Stakes
    places: Array
    columns: dict[str, Column]

    @cached_property
    def residual(self) -> Array:
        return np.asarray(self.stakes.fit.solution.residual[self.places])

    @cached_property
    def pulls(self) -> Array:
        """How much each row's residual moves each effect."""
        fit = self.stakes.fit
        to_pulls = fit.solution.inverse @ self.stakes.directions[:MOST_FIGURES].T
        blocks = np.array_split(self.places, len(self.places) // BLOCK_ROWS + 1)
        return np.vstack([fit.system.times(to_pulls, rows) for rows in blocks])

    @cached_property
    def candidates(self) -> dict[str, Column]:
        design = self.stakes.fit.design
        taken = {
            *design.formula.in_file(design.formula.response.uses),
            *design.formula.derived,
            *design.formula.absorbed_uses,
            *design.roles.columns,
        }
        return {
            name: each for name, each in self.columns.items() if name not in taken and each.gaps.mean() <= 0.1
        }

    @cached_property
    def groupings(self) -> list[Grouping]:
        found = []
        for name, column in self.candidates.items():
            if column.kind == "numbers" and column.values is not None and np.any(column.values[:200] % 1 > 0):
                continue
            codes = np.unique(column.categories()[0], return_inverse=True)[1]
            if 2 <= len(sizes := np.bincount(codes)) <= 0.75 * len(codes):
                found.append(Grouping(name, codes, sizes))
        return found

    def is_measurement(self, grouping: Grouping) -> bool:
        """Rows of one age or one count are no cluster, even where the model misses a trend along them."""
        name, design = grouping.name, self.stakes.fit.design
        is_named = NAMES_A_BLOCK.fullmatch(name) or NAMES_A_TIME.fullmatch(name)
        is_category = any(
            isinstance(each, Category) and name in factor.uses for factor, each in design.values.items()
        )
        if self.columns[name].kind != "numbers" or is_named or is_category:
            return False
        if grouping.sizes.max() > len(grouping.codes) / 2:  # As in a count that is mostly zero.
            return True
        ranks = np.cumsum(grouping.sizes)[grouping.codes] / len(grouping.codes)
        response = design.response[self.places]
        if (
            name in design.formula.uses
            or abs(np.cov(ranks, response)[0, 1]) > 0.5 * ranks.std() * response.std()
        ):
            return True
        powers = np.vander(ranks, 5)
        share, p = grouping.likeness(self.residual - powers @ np.linalg.lstsq(powers, self.residual)[0])
        return share < 0.1 or p > CHANCE / len(self.groupings)

    def may_reverse(self, grouping: Grouping) -> bool:
        """Whether an effect within the groups is at most half of what it is overall."""
        inside = grouping.within(self.pulls)
        lengths = np.sum(self.stakes.directions[:MOST_FIGURES] ** 2, axis=1)
        spread = np.sum(inside**2, axis=0)
        shifts = lengths * (self.residual @ inside) / np.where(spread > 1e-9 * lengths, spread, np.inf)
        figures = zip(self.stakes.reported, shifts, strict=False)
        return any(excludes_zero(each) and shift / each.estimate < -0.5 for each, shift in figures)

    @cached_property
    def alike(self) -> dict[str, float]:
        """The columns within whose groups the residuals clearly go together, and how much."""
        tests = {each.name: each.likeness(self.residual) for each in self.groupings}
        return {
            name: share
            for name, (share, p) in tests.items()
            if share > LEAST_SHARE and p < CHANCE / len(tests)
        }

    @cached_property
    def possible_terms(self) -> list[Grouping]:
        used = self.stakes.fit.design.formula.uses
        found = (each for each in self.groupings if each.name in self.alike and each.name not in used)
        few = (each for each in found if len(each.sizes) <= MOST_TERM_LEVELS)
        return sorted(few, key=lambda each: -self.alike[each.name])

    def suspect(self, role: Role, grouping: Grouping) -> Suspect:
        return Suspect(role, grouping.name, self.alike.get(grouping.name, 0), len(grouping.sizes))

    def reversals(self) -> list[Suspect]:
        likely = (each for each in self.possible_terms if self.may_reverse(each))
        groups = (
            each for each in likely if len(each.sizes) < FEWEST_CLUSTERS or not self.is_measurement(each)
        )
        return [self.suspect("reversal", each) for each in islice(groups, MOST_TRIED)]

    def clusters(self) -> list[Suspect]:
        scores, found = self.pulls * self.residual[:, None], []
        for each in (each for each in self.groupings if len(each.sizes) >= FEWEST_CLUSTERS):
            ratio, p = each.inflation(scores)
            is_clear = each.name in self.alike or p < CHANCE / len(self.groupings)
            if is_clear and not self.is_measurement(each):
                found.append((p, -ratio, self.suspect("cluster", each)))
        return [each[2] for each in sorted(found, key=lambda each: each[:2])[:MOST_TRIED]]

    @cached_property
    def orders(self) -> dict[str, Array]:
        """The columns that give every row a place of its own, with the rows in that order."""
        found: dict[str, Array] = {}
        for name, column in self.candidates.items():
            values = None if column.kind == "labels" else column.order
            if values is not None and (self.is_time(name) or np.all(np.diff(values) > 0)):
                order = np.argsort(values, kind="stable")
                found |= {name: order} if np.all(np.diff(values[order]) > 0) else {}
        return found

    def is_time(self, name: str) -> bool:
        return self.columns[name].kind == "dates" or bool(NAMES_A_TIME.fullmatch(name))

    def times(self) -> list[Suspect]:
        sizes = {
            name: persistence(self.residual[order])
            for name, order in self.orders.items()
            if self.is_time(name)
        }
        return [Suspect("time", name, size) for name, size in sizes.items() if size][:1]

    def file_order(self) -> list[Suspect]:
        design, size = self.stakes.fit.design, persistence(self.residual)
        if not size or is_sorted(design.response[self.places]):
            return []
        for each in self.possible_terms:
            # The file is sorted by this column, and is no series.
            if len(each.sizes) < FEWEST_CLUSTERS and not persistence(each.within(self.residual)):
                return [self.suspect("term", each)]
        counters = (name for name, order in self.orders.items() if np.all(np.diff(order) > 0))
        ranked = sorted(counters, key=lambda name: (not self.is_time(name), name in design.formula.uses))
        return [Suspect("time", next(iter(ranked), None), size)]
