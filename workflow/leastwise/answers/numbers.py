"""What is said of a number: the step that it is told by, and the change along a line or a curve."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from leastwise.answers.curves import Course, clear_turns
from leastwise.answers.effects import Effects
from leastwise.answers.margins import Groups
from leastwise.answers.splits import WHOLE, Split, claims_of, is_known, middle, ranges, splits_of
from leastwise.answers.subjects import Subject
from leastwise.arrays import Array
from leastwise.dataset.table import Column, Extent
from leastwise.design.bins import binned
from leastwise.design.factors import Numeric
from leastwise.results.effects import Answer, Claim

PERCENT_STEP = 10

# The gradient of a change in the mean prediction, for each group of rows.
type Rise = Callable[[Groups], Array]


def natural_step(extent: Extent) -> float:
    """One unit, unless that is far more than the rows differ by, or next to nothing."""
    spread, span = extent.spread, extent.high - extent.low
    return 1 if span >= 2 and 0.25 < spread < 100 else power_of_ten(spread)


def power_of_ten(size: float) -> float:
    return float(10 ** np.floor(np.log10(size or 1)))


@dataclass(frozen=True)
class Number:
    effects: Effects
    subject: Subject
    is_in_focus: bool = False

    @cached_property
    def course(self) -> Course:
        return Course(self.effects.fit, self.subject)

    @property
    def values(self) -> Array:
        return self.effects.margins.numbers(self.subject)

    @property
    def column(self) -> Column:
        return self.effects.fit.design.table.columns[self.subject.name]

    @property
    def is_linear(self) -> bool:
        return self.effects.fit.design.family.is_linear

    def answer(self) -> Answer:
        if not self.course.is_relative and not self.is_in_focus and (whole := self.of_combination()):
            return whole
        answer = self.along_line() if self.course.is_straight else self.along_curve()
        claims, parts = (list(filter(is_known, each)) for each in (answer.claims, answer.parts))
        return replace(
            answer, claims=claims, parts=parts, shape=answer.shape if claims or parts else "unknown"
        )

    @cached_property
    def step(self) -> float:
        extent = self.column.extent
        if self.column.kind == "dates":
            return 365 if extent.high - extent.low > 1000 else 1
        step = natural_step(extent)
        if (
            self.is_linear
            or step <= extent.spread
            or (self.course.is_straight and not (self.values % 1).any())
        ):
            return step
        # Through an activation, a step far beyond the rows' spread says little about them.
        return power_of_ten(extent.spread)

    def along_line(self) -> Answer:
        subject, margins, values = self.subject, self.effects.margins, self.values
        if self.course.is_relative:
            answer = Answer(subject.name, "percent", [], step=PERCENT_STEP, is_relative=True)
            size, spread = math.log1p(PERCENT_STEP / 100), float(np.log(values).std())
        else:
            size, spread = self.step, self.column.extent.spread
            answer = Answer(subject.name, "line", [], step=size)

        def rise_by(amount: float) -> Rise:
            if self.is_linear and not self.course.is_relative:  # The same, for less work.
                derivatives = margins.derivatives(subject)
                return lambda groups: amount * margins.slope(derivatives, groups)
            raised = margins.at_values(
                subject, values * np.exp(amount) if self.course.is_relative else values + amount
            )
            return partial(margins.difference, raised, {})

        return self.with_rise(
            answer, rise_by, size, spread, splits_of(self.effects, subject, self.is_in_focus)
        )

    def with_rise(
        self,
        answer: Answer,
        rise_by: Callable[[float], Rise],
        size: float,
        spread: float,
        splits: list[Split],
    ) -> Answer:
        """Through an activation a rise is not the slope times the step, so each is worked out."""

        def told(amount: float) -> list[Claim]:
            rise = rise_by(amount)
            return [
                claim
                for split in (WHOLE, *splits)
                for claim in claims_of(self.effects, rise(split.groups), split)
            ]

        whole, *parts = told(size)
        answer = replace(answer, claims=[whole], parts=parts)
        if self.is_linear:
            return replace(answer, steps_in_spread=spread / size)
        return replace(answer, for_spread=told(spread))

    def along_curve(self) -> Answer:
        subject, margins, is_relative = self.subject, self.effects.margins, self.course.is_relative
        values, step = self.values, 1 if is_relative else self.step
        size, spread = (0.01, np.log(values).std()) if is_relative else (step, self.column.extent.spread)
        derivatives = margins.derivatives(subject, is_relative=is_relative)

        def told(split: Split) -> list[Claim]:
            return claims_of(self.effects, size * margins.slope(derivatives, split.groups), split)

        if not is_known((claims := told(WHOLE))[0]):
            return self.over_span()
        turns = clear_turns(self.course.turns(), lambda cuts: told(ranges(subject.name, values, cuts)))
        parts = told(ranges(subject.name, values, [each.estimate for each in turns] or [middle(values)]))
        return Answer(subject.name, "curve", claims, parts, step, is_relative, spread / size, turns)

    def of_combination(self) -> Answer | None:
        """Columns that enter only as one number, such as I(pupils / teachers), are told as that number."""
        factor, design = self.subject.factors[0], self.effects.fit.design
        own = design.values[factor]
        sharing = [each for each in self.effects.subjects if set(each.columns) & factor.uses.keys()]
        is_whole = len(sharing) > 1 and all(each.terms == [(factor,)] for each in sharing)
        if not (is_whole and isinstance(own, Numeric) and list(own.columns) == [""]):
            return None
        margins, values = self.effects.margins, own.columns[""]
        step = natural_step(extent := Extent.of(values))

        def rise_by(amount: float) -> Rise:
            return partial(margins.difference, {factor: Numeric({"": values + amount})}, {})

        answer = self.with_rise(Answer(factor.label, "line", [], step=step), rise_by, step, extent.spread, [])
        return answer if is_known(answer.claims[0]) else None

    def over_span(self) -> Answer:
        """For a curve whose slope is infinite somewhere, as a square root's is at zero."""
        subject, values = self.subject, self.values
        ends = np.quantile(values, [0.1, 0.9], method="nearest")
        ends = ends if np.ptp(ends) else np.array([values.min(), values.max()])
        if self.effects.fit.design.roles.is_private:
            means = binned(values, values).x
            ends = means[[len(means) // 10, -1 - len(means) // 10]]
            ends = ends if np.ptp(ends) else means[[0, -1]]
        low, high = (self.effects.margins.at_values(subject, ends[[end]]) for end in (0, 1))
        return Answer(
            subject.name,
            "span",
            claims_of(self.effects, self.effects.margins.difference(high, low), WHOLE),
            ends=ends.tolist(),
        )
