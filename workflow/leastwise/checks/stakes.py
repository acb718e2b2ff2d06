"""The effects that a verdict is about, and the one rule for whether a problem changes them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leastwise.answers.effects import Effects
from leastwise.answers.numbers import PERCENT_STEP, Number
from leastwise.answers.splits import MOST_FOCUS_PARTS
from leastwise.answers.story import is_only_a_divisor
from leastwise.answers.subjects import Subject
from leastwise.arrays import Array
from leastwise.estimate.fit import Fit
from leastwise.results.checks import CHANGES, Change, ChangeKind, Finding, Question, Status
from leastwise.results.effects import Estimate

WIDTH_FACTOR = 1.5


def excludes_zero(figure: Estimate) -> bool:
    return figure.ci_low > 0 or figure.ci_high < 0


def kind_of(before: Estimate, after: Estimate) -> ChangeKind:
    if np.isnan(after.estimate):
        return "lost"
    is_outside = not before.ci_low <= after.estimate <= before.ci_high
    if np.isnan(after.ci_low):
        return "moves" if is_outside else "narrower" if after.std_error == 0 else "no_interval"
    was, now = excludes_zero(before), excludes_zero(after)
    if was and now and before.estimate * after.estimate < 0:
        return "reverses"
    if was != now:
        return "loses" if was else "gains"
    if is_outside:
        return "moves"
    widths = after.ci_high - after.ci_low, before.ci_high - before.ci_low
    if max(widths) > WIDTH_FACTOR * min(widths):
        return "wider" if widths[0] > widths[1] else "narrower"
    return "none"


def gravity(change: Change) -> tuple[int, float]:
    """The gravest kind comes first, and within it the interval that shifts most."""
    before, after = change.before, change.after
    shift = abs(after.ci_low - before.ci_low) + abs(after.ci_high - before.ci_high)
    return CHANGES.index(change.kind), -np.nan_to_num(shift / (before.std_error or np.nan))


def concluded(finding: Finding, changes: list[Change], otherwise: Status = "ok") -> Finding:
    """With its status by the rule, and the change that the report tells."""
    count = sum(each.kind != "none" for each in changes)
    change = min(changes, key=gravity, default=None)
    return replace(finding, status="attention" if count else otherwise, change=change, changed=count)


@dataclass(frozen=True)
class Stakes:
    fit: Fit
    focus: list[str]

    @cached_property
    def effects(self) -> Effects:
        return Effects(self.fit)

    @cached_property
    def subjects(self) -> list[Subject]:
        every = self.effects.subjects
        told = [each for each in every if not (each.is_block(self.fit.design) or is_only_a_divisor(each))]
        return self.effects.in_focus(self.focus) or told or every

    @cached_property
    def columns(self) -> set[str]:
        return {name for each in self.subjects for name in each.columns}

    @cached_property
    def steps(self) -> dict[str, Question]:
        """For each number, the step by which its sentence tells it."""
        steps = {}
        for subject in (each for each in self.subjects if not each.category):
            number = Number(self.effects, subject)
            is_relative = bool(number.course.is_relative)
            steps[subject.name] = Question(
                subject.name, PERCENT_STEP if is_relative else number.step, is_relative
            )
        return steps

    def gradients_in(self, effects: Effects) -> dict[Question, Array]:
        """In this model or another. Where no effect of a predictor can be told, its coefficients stand in."""
        fit, names, found = effects.fit, {each.name for each in self.subjects}, {}
        for subject in (each for each in effects.subjects if each.name in names):
            asked = self.steps.get(subject.name, Question(subject.name))
            against = subject.levels[subject.category.reference] if subject.category else None
            own = effects.gradients(subject, is_relative=asked.is_relative)
            has_room = sum(bool(target.within) for target in own) <= MOST_FOCUS_PARTS
            own = {target: each for target, each in own.items() if has_room or not target.within}
            rows = fit.as_rows(list(own.values()))
            is_known = np.isfinite(rows).all(axis=1) & ~fit.reach(np.nan_to_num(rows))[1]
            for target, gradient, known in zip(own, rows, is_known, strict=True):
                if known:
                    found[replace(asked, **vars(target), against=against)] = asked.size * gradient
            if not is_known.any():
                found |= coefficients(
                    fit, [at for term in subject.terms for at in fit.system.term_columns.get(term, [])]
                )
        return found or coefficients(fit, list(fit.system.slopes))

    @cached_property
    def figures(self) -> dict[Question, tuple[Array, Estimate]]:
        gradients = self.gradients_in(self.effects)
        measured = zip(gradients.items(), self.fit.measured(list(gradients.values())), strict=True)
        known = {
            asked: (row, each) for (asked, row), each in measured if np.isfinite(each.estimate) and row.any()
        }
        # Where the data cannot tell the focus at all, the other effects are still worth checking.
        return Stakes(self.fit, []).figures if self.focus and not known else known

    @cached_property
    def gradients(self) -> Array:
        return self.fit.as_rows([row for row, _ in self.figures.values()])

    @cached_property
    def directions(self) -> Array:
        return np.asarray(self.gradients[:, self.fit.system.kept] @ self.fit.solution.loadings)

    @property
    def reported(self) -> list[Estimate]:
        return [each for _, each in self.figures.values()]

    def changes_to(self, after: list[Estimate]) -> list[Change]:
        return self.paired(dict(zip(self.figures, after, strict=True)))

    def paired(self, after: dict[Question, Estimate]) -> list[Change]:
        return [
            Change(asked, before, after[asked], kind_of(before, after[asked]))
            for asked, (_, before) in self.figures.items()
            if asked in after and np.isfinite(before.ci_low)
        ]

    def changes(self, other: Fit, ignore: Collection[str] = ()) -> list[Change]:
        """To a fit of the same response. An effect that its formula does not have is passed over."""
        has_same_tangents = other.design.family.is_linear or other.solution is self.fit.solution
        if has_same_tangents and other.design.names == self.fit.design.names:
            changes = self.changes_to(other.measured(self.gradients))
        else:
            gradients = self.gradients_in(Effects(other))
            after = dict(zip(gradients, other.measured(list(gradients.values())), strict=True))
            lost = dict.fromkeys(self.figures, Estimate(*[np.nan] * 6)) if other.system.separation else {}
            changes = self.paired(lost | after)
        return [each for each in changes if each.question.variable not in ignore]


def coefficients(fit: Fit, places: list[int]) -> dict[Question, Array]:
    """Each as it is reported, which is with the aliased terms held at zero."""
    system, rows = fit.system, np.zeros((len(places), len(fit.design.names)))
    rows[np.arange(len(places)), system.kept[places]] = 1
    rows[:, list(system.aliased)] = fit.solution.loadings[places] @ fit.recipe.T / system.response_scale
    return {Question(system.names[place], is_term=True): row for place, row in zip(places, rows, strict=True)}
