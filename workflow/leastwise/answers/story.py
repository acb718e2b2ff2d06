"""Which figures answer the reader's question about each predictor. The report does the wording."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from leastwise.answers import tukey
from leastwise.answers.curves import Course, clear_turns
from leastwise.answers.effects import Effects
from leastwise.answers.events import event_studies
from leastwise.answers.margins import EVERYTHING, Groups
from leastwise.answers.scale import scale_of
from leastwise.answers.staggered import staggered_treatments
from leastwise.answers.subjects import Subject, conditions_on_categories
from leastwise.arrays import Array
from leastwise.dataset.levels import reading_order
from leastwise.design.bins import binned
from leastwise.design.factors import Numeric
from leastwise.results.effects import Answer, Claim, Estimate, Story

MOST_ANSWERS = 40
# More levels are told by their extremes, and more parts are left to the plots.
MOST_LEVELS, MOST_PARTS, MOST_FOCUS_PARTS = 4, 6, 12
PERCENT_STEP = 10


def story_of(effects: Effects, focus: list[str]) -> Story:
    design, chosen = effects.fit.design, effects.in_focus(focus)
    blocks = [each for each in effects.subjects if each not in chosen and each.is_block(design)]
    others = sorted(set(effects.subjects) - set(chosen), key=effects.subjects.index)
    others.sort(key=lambda each: (each in blocks, is_only_a_divisor(each), -effects.shares[each]))
    worth_telling = [each for each in others if each not in blocks and not is_only_a_divisor(each)]
    told = chosen + worth_telling or others[:1]
    teller = Teller(effects, chosen)
    answers = teller.answers(told[: max(MOST_ANSWERS, len(chosen))])
    studies = event_studies(effects)
    # A study's picture tells its periods better than a list of them.
    drawn = {each.treatment for each in studies}
    answers = [
        each
        for each in answers
        if each.variable not in drawn or (each.shape != "unknown" and len(each.claims) <= MOST_PARTS)
    ]
    if not answers and design.within and not studies:
        answers = [Answer(told[0].name, "unknown", [])]
    if not answers and not studies:
        (mean,) = effects.fit.measured(effects.margins.as_observed)
        answers = [Answer(design.formula.response.label, "mean", [Claim(**vars(mean))])]
    return Story(
        scale=scale_of(effects.fit),
        order=[each.name for each in (*chosen, *others)],
        focus=[each.name for each in chosen],
        answers=answers,
        absorbed=sorted(effects.absorbed),
        studies=studies,
        staggered=staggered_treatments(
            effects.fit,
            [term for each in chosen or effects.subjects if each.name not in drawn for term in each.terms],
        ),
        blocks={each.name: len(each.levels) for each in blocks},
    )


def is_only_a_divisor(subject: Subject) -> bool:
    """As cpi is in log(price / cpi)."""
    return subject.is_column and all(
        next(iter(factor.uses)) != subject.name and "/" in factor.source for factor in subject.factors
    )


def is_known(claim: Estimate) -> bool:
    return bool(np.isfinite(claim.estimate))


def natural_step(values: Array, is_date: bool) -> float:
    """One unit, unless that is far more than the rows differ by, or next to nothing."""
    spread, span = values.std(), np.ptp(values)
    if is_date:
        return 365 if span > 1000 else 1
    return 1 if span >= 2 and 0.25 < spread < 100 else float(10 ** np.floor(np.log10(spread or 1)))


@dataclass(frozen=True)
class Split:
    """Parts of the table, and the claim that each is about."""

    groups: Groups
    about: list[dict[str, str | float | None]]


@dataclass(frozen=True)
class Teller:
    effects: Effects
    focus: list[Subject]

    def answers(self, subjects: list[Subject]) -> list[Answer]:
        answers: list[Answer] = []
        paired: set[Subject] = set()
        # State == "Ohio" moves with State, and yet can be one side of a difference in differences.
        conditions = conditions_on_categories(self.effects.fit.design, self.effects.subjects)
        for condition in conditions:
            for other in filter(condition.interacts_with, [*conditions, *subjects]):
                is_new = other not in paired and condition.factors[0] not in other.factors
                if is_new and (difference := self.difference(condition, other, Answer("", "unknown", []))):
                    answers.append(difference)
                    paired |= {condition, other}
        for subject in subjects:
            if subject.name in self.effects.absorbed:
                own = Answer(subject.name, "unknown", [])
            else:
                own = self.of_category(subject) if subject.category else self.of_number(subject)
            for other in self.effects.partners(subject) if subject not in paired else []:
                if difference := self.difference(subject, other, own):
                    answers.append(difference)
                    paired |= {subject, other}
            has_own_term = any(len(term) == 1 and len(term[0].uses) == 1 for term in subject.terms)
            is_told = subject in paired and (own.shape == "unknown" or not has_own_term)
            is_told |= subject.name in self.effects.absorbed and bool(self.effects.partners(subject))
            if not is_told and own not in answers:
                answers.append(replace(own, parts=[]) if subject in paired else own)
        return sorted(
            answers, key=lambda each: (each.shape == "unknown", each.shape != "difference" and not self.focus)
        )

    def claims(self, gradients: Array, split: Split, **about: str | None) -> list[Claim]:
        measured = self.effects.fit.measured(gradients)
        return [Claim(**vars(each), **about, **own) for each, own in zip(measured, split.about, strict=True)]  # type: ignore[arg-type]

    def splits(self, subject: Subject, figures: int = 1) -> list[Split]:
        """By the levels of each category that it interacts with, and by the halves of each number."""
        splits, room = [], MOST_FOCUS_PARTS if subject in self.focus else MOST_PARTS
        for other in self.effects.partners(subject):
            if other.category:
                order = reading_order(other.levels)
                groups = Groups(np.argsort(order)[other.category.codes], len(order))
                split = Split(
                    groups, [{"within": other.name, "within_level": other.levels[code]} for code in order]
                )
            elif any(
                set(term) & set(subject.factors) and set(term) - set(subject.factors) for term in other.terms
            ):
                values = self.effects.margins.numbers(other)
                split = ranges(other.name, values, [middle(values)])
            else:
                continue
            if (needed := figures * len(split.about)) <= room and split.groups.count > 1:
                splits.append(split)
                room -= needed
        return splits

    def of_category(self, subject: Subject) -> Answer:
        assert subject.category
        margins = self.effects.margins
        levels = subject.levels
        reference = subject.category.reference
        if len(levels) > (MOST_FOCUS_PARTS if subject in self.focus else MOST_LEVELS):
            return self.by_extremes(subject)
        before = margins.at_level(subject, reference)

        def told(split: Split) -> list[Claim]:
            by_level = []
            for code in (code for code in reading_order(levels) if code != reference):
                gradients = margins.difference(margins.at_level(subject, code), before, split.groups)
                by_level.append(self.claims(gradients, split, level=levels[code], against=levels[reference]))
            return [claim for part in zip(*by_level, strict=True) for claim in part if is_known(claim)]

        claims = told(WHOLE)
        parts = [claim for split in self.splits(subject, len(levels) - 1) for claim in told(split)]
        return Answer(
            subject.name, "levels" if claims or parts else "unknown", claims, parts, level_count=len(levels)
        )

    def by_extremes(self, subject: Subject) -> Answer:
        """The two are picked for being furthest apart, so their interval is Tukey's."""
        fit = self.effects.fit
        rows = self.effects.level_rows(subject)
        levels = subject.levels
        means = np.array([each.estimate for each in fit.measured(rows)])
        if np.isfinite(means).sum() < 2:
            return Answer(subject.name, "unknown", [], level_count=len(levels))
        high, low = np.nanargmax(means), np.nanargmin(means)
        (claim,) = self.claims(rows[[high]] - rows[low], WHOLE, level=levels[high], against=levels[low])
        if np.isfinite(claim.ci_low):
            half = claim.std_error * tukey.multiplier(fit.inference.confidence, len(levels), claim.df)
            p = tukey.p_value(claim.estimate / (claim.std_error or np.nan), len(levels), claim.df)
            claim = replace(claim, ci_low=claim.estimate - half, ci_high=claim.estimate + half, p=p)
        return Answer(subject.name, "extremes", [claim], level_count=len(levels))

    def difference(self, subject: Subject, other: Subject, own: Answer) -> Answer | None:
        """Of two flags, or of a flag between levels where its effect in each cannot be told on its own."""
        if not (subject.category and other.category and len(subject.levels) == 2):
            return None
        if len(other.levels) > 2 and (own.shape != "unknown" or len(other.levels) > 2 * MOST_FOCUS_PARTS):
            return None
        margins = self.effects.margins
        before = subject.category.reference
        start = other.category.reference

        def effect_at(code: int) -> Array:
            after, first = (margins.at_both(subject, at, other, code) for at in (1 - before, before))
            return margins.difference(after, first)

        claims: list[Claim] = []
        for code in (code for code in reading_order(other.levels) if code != start):
            split = Split(EVERYTHING, [{"within": other.name, "within_level": other.levels[code]}])
            named = {"level": subject.levels[1 - before], "against": subject.levels[before]}
            claims += filter(is_known, self.claims(effect_at(code) - effect_at(start), split, **named))
        answer = Answer(subject.name, "difference", claims, own.parts if len(other.levels) == 2 else [])
        parts = [
            each
            for each in answer.parts
            if each.within == other.name and any(len(term) == 1 for term in subject.terms)
        ]
        if not claims:
            return None
        return replace(answer, parts=parts, partner=other.name, partner_reference=other.levels[start])

    def of_number(self, subject: Subject) -> Answer:
        margins, course = self.effects.margins, Course(self.effects.fit, subject)
        values, is_relative = margins.numbers(subject), course.is_relative
        if not is_relative and subject not in self.focus and (whole := self.of_combination(subject)):
            return whole
        if is_relative and course.is_straight:
            raised = margins.at_values(subject, values * (1 + PERCENT_STEP / 100))

            def raised_in(split: Split) -> list[Claim]:
                return self.claims(margins.difference(raised, {}, split.groups), split)

            claims = raised_in(WHOLE)
            parts = [claim for split in self.splits(subject) for claim in raised_in(split)]
            steps = np.log(values).std() / np.log1p(PERCENT_STEP / 100)
            answer = Answer(subject.name, "percent", claims, parts, PERCENT_STEP, True, steps)
        else:
            is_date = self.effects.fit.design.table.columns[subject.name].kind == "dates"
            step = 1 if is_relative else natural_step(values, is_date)
            size, spread = (0.01, np.log(values).std()) if is_relative else (step, values.std())
            derivatives = margins.derivatives(subject, is_relative=is_relative)

            def told(split: Split) -> list[Claim]:
                return self.claims(size * margins.slope(derivatives, split.groups), split)

            answer = Answer(subject.name, "line", told(WHOLE), [], step, is_relative, spread / size)
            if course.is_straight:
                answer = replace(
                    answer, parts=[claim for split in self.splits(subject) for claim in told(split)]
                )
            elif is_known(answer.claims[0]):
                turns = clear_turns(course.turns(), lambda cuts: told(ranges(subject.name, values, cuts)))
                cuts = [each.estimate for each in turns] or [middle(values)]
                answer = replace(
                    answer, shape="curve", parts=told(ranges(subject.name, values, cuts)), turns=turns
                )
            else:
                answer = self.over_span(subject, values)
        claims, parts = (list(filter(is_known, each)) for each in (answer.claims, answer.parts))
        return replace(
            answer, claims=claims, parts=parts, shape=answer.shape if claims or parts else "unknown"
        )

    def of_combination(self, subject: Subject) -> Answer | None:
        """Columns that enter only as one number, such as I(pupils / teachers), are told as that number."""
        factor, design = subject.factors[0], self.effects.fit.design
        own = design.values[factor]
        sharing = [each for each in self.effects.subjects if set(each.columns) & factor.uses.keys()]
        is_whole = len(sharing) > 1 and all(each.terms == [(factor,)] for each in sharing)
        if not (is_whole and isinstance(own, Numeric) and list(own.columns) == [""]):
            return None
        step = natural_step(own.columns[""], is_date=False)
        gradient = self.effects.margins.slope({factor: Numeric({"": np.array([step])})})
        claims = list(filter(is_known, self.claims(gradient, WHOLE)))
        steps = own.columns[""].std() / step
        return Answer(factor.label, "line", claims, step=step, steps_in_spread=steps) if claims else None

    def over_span(self, subject: Subject, values: Array) -> Answer:
        """For a curve whose slope is infinite somewhere, as a square root's is at zero."""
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
            self.claims(self.effects.margins.difference(high, low), WHOLE),
            ends=ends.tolist(),
        )


WHOLE = Split(EVERYTHING, [{}])


def middle(values: Array) -> float:
    """A value of the column's own that leaves rows on both sides."""
    median = np.quantile(values[:: len(values) // 50_000 + 1], 0.5, method="lower")
    return float(median if median < values.max() else values[values < median].max(initial=values.min()))


def ranges(name: str, values: Array, cuts: list[float]) -> Split:
    about: list[dict[str, str | float | None]] = [
        {"within": name, "above": above, "up_to": up_to} for above, up_to in pairwise([None, *cuts, None])
    ]
    return Split(Groups(np.searchsorted(cuts, values), len(about)), about)
