"""Effects averaged over the rows, adjusted means, Tukey's pairs, and each predictor's importance."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from leastwise.answers import tukey
from leastwise.answers.averages import Averages
from leastwise.answers.margins import EVERYTHING, Groups, Margins
from leastwise.answers.subjects import Subject, subjects_of
from leastwise.arrays import Array
from leastwise.dataset.names import Header
from leastwise.design.family import Family
from leastwise.errors import InputError, listing, quoted
from leastwise.estimate.fit import Fit
from leastwise.estimate.joint import explained
from leastwise.estimate.quality import null_deviance, total_squares
from leastwise.results.effects import Effect, Estimate, Importance, Mean, Pair

MOST_PAIRED_LEVELS = 25
# Of one predictor within the levels of another.
MOST_WITHIN = 2000


@dataclass(frozen=True)
class Target:
    """An effect before it is measured."""

    variable: str
    level: str | None = None
    within: str | None = None
    within_level: str | None = None


def within_bounds(mean: Estimate, family: Family) -> Estimate:
    """With its interval worked out on the scale of the sum, so that it stays a chance or a count."""
    value = np.array(mean.estimate)
    with np.errstate(divide="ignore", invalid="ignore"):
        half = (mean.ci_high - mean.estimate) / family.variance(value)
        low, high = family.mean(family.link(value) + np.array([-half, half]))
    return replace(mean, ci_low=low, ci_high=high)


@dataclass(frozen=True)
class Effects:
    fit: Fit

    @cached_property
    def margins(self) -> Margins:
        design = self.fit.design
        return Margins(design) if design.family.is_linear else Averages(design, fit=self.fit)

    @cached_property
    def subjects(self) -> list[Subject]:
        return subjects_of(self.fit.design)

    @cached_property
    def absorbed(self) -> set[str]:
        return {each.name for each in self.subjects if each.is_absorbed(self.fit.design)}

    def partners(self, subject: Subject) -> list[Subject]:
        is_alone = all(len(term) == 1 and len(term[0].uses) == 1 for term in subject.terms)
        return [] if is_alone else [other for other in self.subjects if subject.interacts_with(other)]

    def in_focus(self, focus: list[str]) -> list[Subject]:
        """Those that the `focus` setting names."""
        formula = self.fit.design.formula
        behind = {name: {name, *formula.in_file({name: use})} for name, use in formula.predictor_uses.items()}
        header = Header(
            "the formula", list(dict.fromkeys([*behind, *formula.in_file(formula.predictor_uses)]))
        )
        typed = [name.strip("`") for name in focus]
        if absent := [name for name in typed if not header.has(name)]:
            raise InputError(
                f"`focus` names {quoted(absent[0])}, which is no predictor of the formula.",
                f"Name the column itself, one of {listing(map(quoted, header.names), most=20)}.",
            )
        columns = (name for asked in map(header.resolve, typed) for name in behind if asked in behind[name])
        return list(dict.fromkeys(each for name in columns for each in self.subjects if name in each.columns))

    def by_groups(
        self, subject: Subject, groups: Groups, *, is_relative: bool
    ) -> Iterator[tuple[str | None, Array]]:
        """Each level against the reference, 1 against 0, or the slope: a gradient for each group."""
        margins = self.margins
        if not subject.category:
            yield None, margins.slope(margins.derivatives(subject, is_relative=is_relative), groups)
            return
        reference = margins.averaged(margins.at_level(subject, subject.category.reference), groups)
        for code, level in enumerate(subject.levels):
            if code != subject.category.reference:
                gradients = margins.averaged(margins.at_level(subject, code), groups) - reference
                yield level if subject.kind == "category" else None, gradients

    def gradients(self, subject: Subject, *, is_relative: bool = False) -> dict[Target, Array]:
        """Over all rows, then in each level of a category that it interacts with."""
        if subject.name in self.absorbed:
            return {}
        found = {
            Target(subject.name, level): each[0]
            for level, each in self.by_groups(subject, EVERYTHING, is_relative=is_relative)
        }
        for other in self.partners(subject):
            if other.category and len(other.levels) * max(len(subject.levels) - 1, 1) <= MOST_WITHIN:
                groups = Groups(other.category.codes, len(other.levels))
                for level, each in self.by_groups(subject, groups, is_relative=is_relative):
                    found |= {
                        Target(subject.name, level, other.name, name): each[at]
                        for at, name in enumerate(other.levels)
                    }
        return found

    def effects(self) -> list[Effect]:
        gradients = {
            target: each for subject in self.subjects for target, each in self.gradients(subject).items()
        }
        measured = self.fit.measured(list(gradients.values()))
        return [
            Effect(**vars(each), **vars(target)) for target, each in zip(gradients, measured, strict=True)
        ]

    def level_rows(self, subject: Subject) -> Array:
        """The average row, with every row set to each level. In a panel, less the average row as it is."""
        changes = (self.margins.at_level(subject, code) for code in range(len(subject.levels)))
        if self.fit.design.within:
            return np.vstack([self.margins.difference(each, {}) for each in changes])
        return np.array([self.margins.mean_at(each) for each in changes])

    def level_means(self, rows: Array) -> list[Estimate]:
        """In a panel they get no interval, since the absorbed effects' errors are not worked out."""
        means = self.fit.measured(rows)
        average = self.fit.fitted.mean()
        family = self.fit.design.family
        if not family.is_linear:
            return [within_bounds(each, family) for each in means]
        if self.fit.design.within:
            return [Estimate(average + each.estimate, *[np.nan] * 5) for each in means]
        return means

    def means_and_pairs(self) -> tuple[list[Mean], list[Pair]]:
        means, pairs = list[Mean](), list[Pair]()
        for subject in self.subjects:
            if subject.kind != "category" or len(subject.levels) < 2 or subject.name in self.absorbed:
                continue
            rows, name, levels = self.level_rows(subject), subject.name, subject.levels
            means += [
                Mean(**vars(each), variable=name, level=level)
                for level, each in zip(levels, self.level_means(rows), strict=True)
            ]
            places = list(combinations(range(len(levels)), 2)) if len(levels) <= MOST_PAIRED_LEVELS else []
            measured = self.fit.measured([rows[later] - rows[earlier] for earlier, later in places])
            for (earlier, later), each in zip(places, measured, strict=True):
                adjusted = tukey.p_value(each.estimate / (each.std_error or np.nan), len(levels), each.df)
                level, against = levels[later], levels[earlier]
                pairs.append(
                    Pair(**vars(each), variable=name, level=level, against=against, p_adjusted=adjusted)
                )
        return means, pairs

    @cached_property
    def shares(self) -> dict[Subject, float]:
        """The R² that is lost without every term that holds each subject."""
        system, shares = self.fit.system, {}
        total = total_squares(system)
        if not self.fit.design.family.is_linear:  # Wald's χ² stands in for the deviance that is lost.
            total = null_deviance(self.fit.design) * self.fit.solution.variance
        for subject in self.subjects:
            columns = [place for term in subject.terms for place in system.term_columns.get(term, [])]
            lost = explained(self.fit, columns) if columns else 0
            shares[subject] = min(lost / (total or np.inf), 1)
        return shares

    def importance(self) -> list[Importance]:
        return [
            Importance(each.name, self.shares[each])
            for each in sorted(self.subjects, key=lambda each: -self.shares[each])
            if each.name not in self.fit.design.formula.absorbed_uses
        ]
