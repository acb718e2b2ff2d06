"""A fit that can be tried again another way, and what that does to its conclusions."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leastwise.arrays import Array, Json
from leastwise.dataset.names import Header
from leastwise.design.formula import parse_formula
from leastwise.design.matrix import Design
from leastwise.design.system import System, factorise
from leastwise.diagnostics.finding import FEWEST_SPARE_ROWS, Finding, Remedy
from leastwise.errors import InputError
from leastwise.ols.fit import Fit, fit_ols
from leastwise.settings import Analysis


@dataclass(frozen=True)
class Fitted:
    system: System
    fit: Fit
    analysis: Analysis

    @property
    def design(self) -> Design:
        return self.system.design

    def unchecked(self, threshold: float, spare_rows: int = FEWEST_SPARE_ROWS) -> Finding | None:
        """The finding to give when the residuals cannot tell."""
        if self.system.df_residual and not self.fit.has_noise:
            return Finding("unchecked", threshold, reason="exact")
        return (
            Finding("unchecked", threshold, reason="few_rows")
            if self.system.df_residual < spare_rows
            else None
        )

    def refitted(self, build: Callable[[], Design]) -> "Fitted | None":
        try:
            system = factorise(build())
            return Fitted(system, fit_ols(system, self.analysis), self.analysis)
        except InputError:
            return None

    def with_formula(self, text: str) -> "Fitted | None":
        table = self.design.table
        header = Header(table.file, list(table.columns))
        return self.refitted(lambda: Design.of(parse_formula(text, header), table, self.design.roles))

    def without(self, places: Array) -> "Fitted | None":
        kept = np.ones(len(self.system), bool)
        kept[places] = False
        return self.refitted(lambda: self.design.take(kept))

    def trials(self, formulas: Iterable[str]) -> Iterator[tuple[str, "Fitted"]]:
        for text in formulas:
            if (other := self.with_formula(text)) and other.system.df_residual:
                yield text, other

    def logged_formulas(self, columns: Collection[str] = ()) -> Iterator[str]:
        """The formula with the log of the response, and of these predictors, where they are positive."""
        formula = self.design.formula
        swap = {
            factor.source: f"log({factor.source})"
            for factor in formula.factors
            if factor.column in columns and self.is_positive(factor.label)
        }
        if swap:
            yield formula.spelt(swap=swap)
        if formula.response.column and self.is_positive(formula.response.column):
            yield formula.spelt(response=f"log({formula.response.source})")
            if swap:
                yield formula.spelt(response=f"log({formula.response.source})", swap=swap)

    def is_positive(self, name: str) -> bool:
        column = self.design.table.columns[name]
        return (
            column.kind == "numbers"
            and column.codes is None
            and column.values is not None
            and column.values.min() > 0
        )

    def cure(
        self, formulas: Iterable[str], measure: Callable[["Fitted"], Finding], good: Collection[str] = ("ok",)
    ) -> Remedy | None:
        """The first of these formulas under which the check no longer finds the problem."""
        for text, other in self.trials(formulas):
            if (finding := measure(other)).status in good:
                return Remedy("formula", text, finding.size)
        return None

    def changes(self, other: "Fitted", focus: str | None = None, ignore: Collection[str] = ()) -> Json:
        """The slope that moves most, or the one in focus, and each that changes its verdict."""
        places = {name: place for place, name in enumerate(other.system.names)}
        slopes = [place for place in self.system.slopes if self.system.names[place] not in ignore]
        shared = [place for place in slopes if self.system.names[place] in places]
        before, after = self.fit.excludes_zero(), other.fit.excludes_zero()

        def change(place: int) -> Json:
            name = self.system.names[place]
            there = places[name]
            return {
                "term": name,
                "before": self.fit.estimate[place],
                "after": other.fit.estimate[there],
                "move": abs(other.fit.estimate[there] - self.fit.estimate[place])
                / self.fit.errors["classical"][place],
                "error_before": self.fit.error[place],
                "error_after": other.fit.error[there],
                "excluded_zero": before[place],
                "excludes_zero": after[there] if other.fit.has_noise else None,
            }

        changes = [change(place) for place in shared]
        largest = max(
            changes,
            key=lambda each: (
                each["term"] == focus,
                each["move"],
            ),
            default=None,
        )
        flips = [each for each in changes if each["excludes_zero"] not in (None, each["excluded_zero"])]
        lost = [self.system.names[place] for place in sorted(set(slopes) - set(shared))]
        return {"largest": largest, "flips": [each for each in flips if each is not largest], "lost": lost}

    def error_changes(self, before: tuple[Array, float], after: tuple[Array, float]) -> Json:
        """From one pair of errors and multiplier to another: the largest ratio, and who changes verdict."""
        slopes, names = self.system.slopes, self.system.names
        ratios = np.maximum(after[0][slopes], 1e-300) / np.maximum(before[0][slopes], 1e-300)
        worst = int(np.argmax(np.abs(np.log(ratios))))
        was, now = (np.abs(self.fit.estimate) > errors * multiplier for errors, multiplier in (before, after))
        return {
            "term": names[slopes[worst]],
            "ratio": ratios[worst],
            "lose": [names[place] for place in slopes if was[place] and not now[place]],
            "gain": [names[place] for place in slopes if now[place] and not was[place]],
        }

    def errors_of(self, kind: str) -> tuple[Array, float]:
        return self.fit.errors[kind], self.fit.multiplier(kind)

    @cached_property
    def scaled_fit(self) -> Array:
        """The fitted values, scaled like the response and without weights."""
        roots = 1 if self.design.root_weights is None else self.design.root_weights
        return np.asarray((self.system.target(slice(None)) - self.fit.solution.residual) / roots)
