"""Which figures answer the reader's question about each predictor. The report does the wording."""

from dataclasses import dataclass, replace

import numpy as np

from leastwise.answers import tukey
from leastwise.answers.effects import Effects
from leastwise.answers.events import event_studies
from leastwise.answers.margins import EVERYTHING
from leastwise.answers.numbers import Number
from leastwise.answers.scale import scale_of
from leastwise.answers.splits import (
    MOST_FOCUS_PARTS,
    MOST_PARTS,
    WHOLE,
    Split,
    claims_of,
    is_known,
    splits_of,
)
from leastwise.answers.staggered import staggered_treatments
from leastwise.answers.subjects import Subject, conditions_on_categories
from leastwise.arrays import Array
from leastwise.dataset.levels import reading_order
from leastwise.results.effects import Answer, Claim, Story

MOST_ANSWERS = 40
# More levels are told by their extremes.
MOST_LEVELS = 4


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
                own = (
                    self.of_category(subject)
                    if subject.category
                    else Number(self.effects, subject, subject in self.focus).answer()
                )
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
                by_level.append(
                    claims_of(self.effects, gradients, split, level=levels[code], against=levels[reference])
                )
            return [claim for part in zip(*by_level, strict=True) for claim in part if is_known(claim)]

        claims = told(WHOLE)
        parts = [
            claim
            for split in splits_of(self.effects, subject, subject in self.focus, len(levels) - 1)
            for claim in told(split)
        ]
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
        (claim,) = claims_of(
            self.effects, rows[[high]] - rows[low], WHOLE, level=levels[high], against=levels[low]
        )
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
            claims += filter(
                is_known, claims_of(self.effects, effect_at(code) - effect_at(start), split, **named)
            )
        answer = Answer(subject.name, "difference", claims, own.parts if len(other.levels) == 2 else [])
        parts = [
            each
            for each in answer.parts
            if each.within == other.name and any(len(term) == 1 for term in subject.terms)
        ]
        if not claims:
            return None
        return replace(answer, parts=parts, partner=other.name, partner_reference=other.levels[start])
