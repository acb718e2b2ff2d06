"""The parts of a table that an effect is told in, and its figure in each."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from leastwise.answers.effects import Effects
from leastwise.answers.margins import EVERYTHING, Groups
from leastwise.answers.subjects import Subject
from leastwise.arrays import Array
from leastwise.dataset.levels import reading_order
from leastwise.results.effects import Claim, Estimate

# More parts are left to the plots.
MOST_PARTS, MOST_FOCUS_PARTS = 6, 12


@dataclass(frozen=True)
class Split:
    """Parts of the table, and the claim that each is about."""

    groups: Groups
    about: list[dict[str, str | float | None]]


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


def is_known(claim: Estimate) -> bool:
    return bool(np.isfinite(claim.estimate))


def claims_of(effects: Effects, gradients: Array, split: Split, **about: str | None) -> list[Claim]:
    measured = effects.fit.measured(gradients)
    return [Claim(**vars(each), **about, **own) for each, own in zip(measured, split.about, strict=True)]  # type: ignore[arg-type]


def splits_of(effects: Effects, subject: Subject, is_in_focus: bool, figures: int = 1) -> list[Split]:
    """By the levels of each category that it interacts with, and by the halves of each number."""
    splits, room = [], MOST_FOCUS_PARTS if is_in_focus else MOST_PARTS
    for other in effects.partners(subject):
        if other.category:
            order = reading_order(other.levels)
            groups = Groups(np.argsort(order)[other.category.codes], len(order))
            split = Split(
                groups, [{"within": other.name, "within_level": other.levels[code]} for code in order]
            )
        elif any(
            set(term) & set(subject.factors) and set(term) - set(subject.factors) for term in other.terms
        ):
            values = effects.margins.numbers(other)
            split = ranges(other.name, values, [middle(values)])
        else:
            continue
        if (needed := figures * len(split.about)) <= room and split.groups.count > 1:
            splits.append(split)
            room -= needed
    return splits
