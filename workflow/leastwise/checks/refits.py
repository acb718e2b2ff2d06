"""Trying a fit again another way, and what that does to its conclusions."""

from collections.abc import Callable, Collection, Iterable, Iterator

import numpy as np

from leastwise.arrays import Array
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Change, ErrorChange, Finding, Refit, Remedy


def trials(fit: Fit, formulas: Iterable[str]) -> Iterator[tuple[str, Fit]]:
    for text in formulas:
        if (other := fit.with_formula(text)) and other.df_residual:
            yield text, other


def logged_formulas(fit: Fit, columns: Collection[str] = ()) -> Iterator[str]:
    """The formula with the log of the response, and of these predictors, where they are positive."""
    formula = fit.design.formula
    swap = {
        factor.source: f"log({factor.source})"
        for factor in formula.factors
        if factor.column in columns and is_positive(fit, factor.label)
    }
    if swap:
        yield formula.spelt(swap=swap)
    if formula.response.column and is_positive(fit, formula.response.column):
        yield formula.spelt(response=f"log({formula.response.source})")
        if swap:
            yield formula.spelt(response=f"log({formula.response.source})", swap=swap)


def is_positive(fit: Fit, name: str) -> bool:
    column = fit.design.table.columns[name]
    return (
        column.kind == "numbers"
        and column.codes is None
        and column.values is not None
        and column.values.min() > 0
    )


def cure(
    fit: Fit, formulas: Iterable[str], measure: Callable[[Fit], Finding], good: Collection[str] = ("ok",)
) -> Remedy | None:
    """The first of these formulas under which the check no longer finds the problem."""
    for text, other in trials(fit, formulas):
        if (finding := measure(other)).status in good:
            return Remedy("formula", text, finding.size)
    return None


def changes(fit: Fit, other: Fit, focus: str | None = None, ignore: Collection[str] = ()) -> Refit:
    """The slope that moves most, or the one in focus, and each that changes its verdict."""
    names, places = fit.system.names, {name: place for place, name in enumerate(other.system.names)}
    slopes = [place for place in fit.system.slopes if names[place] not in ignore]
    before, after = fit.excludes_zero(), other.excludes_zero()

    def change(place: int, there: int) -> Change:
        move = abs(other.estimate[there] - fit.estimate[place]) / fit.errors["classical"][place]
        now = after[there] if other.has_noise else None
        return Change(
            names[place],
            fit.estimate[place],
            other.estimate[there],
            move,
            fit.error[place],
            before[place],
            now,
        )

    every = [change(place, places[names[place]]) for place in slopes if names[place] in places]
    largest = max(every, key=lambda each: (each.term == focus, each.move), default=None)
    flips = [
        each for each in every if each.excludes_zero not in (None, each.excluded_zero) and each is not largest
    ]
    return Refit(largest, flips, [names[place] for place in slopes if names[place] not in places])


def error_change(fit: Fit, before: tuple[Array, float], after: tuple[Array, float]) -> ErrorChange:
    """From one pair of errors and multiplier to another."""
    slopes, names = fit.system.slopes, fit.system.names
    ratios = np.maximum(after[0][slopes], 1e-300) / np.maximum(before[0][slopes], 1e-300)
    worst = int(np.argmax(np.abs(np.log(ratios))))
    was, now = (np.abs(fit.estimate) > errors * multiplier for errors, multiplier in (before, after))
    lose = [names[place] for place in slopes if was[place] and not now[place]]
    gain = [names[place] for place in slopes if now[place] and not was[place]]
    return ErrorChange(names[slopes[worst]], ratios[worst], lose, gain)


def errors_of(fit: Fit, kind: str) -> tuple[Array, float]:
    return fit.errors[kind], fit.multiplier(kind)
