"""Columns, terms and values in the reader's words."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta

from leastwise.results.effects import Claim
from leastwise.results.names import in_words
from leastwise.results.summary import Summary
from leastwise.settings import Wording
from leastwise.text import folded
from leastwise.wording import numbers

# Units that lose their s after a 1. Others, such as m/s or Celsius, must keep it.
PLURAL = re.compile(
    r"(year|month|week|day|hour|minute|second|point|dollar|euro|pound|mile|degree|\w*(gram|met(re|er)))s"
)


class Names:
    def __init__(self, summary: Summary, wording: Wording) -> None:
        self.summary = summary
        self.kinds = {column.name: column.kind for column in summary.columns}
        # Two columns with one stored label could not be told apart.
        counts = Counter(summary.stored_labels.values())
        self.labels = {name: label for name, label in summary.stored_labels.items() if counts[label] == 1}
        self.units: dict[str, str] = {}
        given = {folded(name): each for name, each in wording.labels.items()}
        spelt = (
            name for phrases in summary.spellings.values() for phrase in phrases for name in phrase.columns
        )
        others = [*(summary.group or ())[:1], *(summary.predictions.columns if summary.predictions else ())]
        for name in {*self.kinds, *spelt, *others}:
            own = wording.labels.get(name) or given.get(folded(name)) or {}
            own = {"label": own} if isinstance(own, str) else own
            self.labels |= {name: own["label"]} if "label" in own else {}
            self.units |= {name: own["unit"]} if "unit" in own else {}

    def of(self, name: str) -> str:
        """A column, a factor, a term or a coefficient."""
        if name in self.summary.spellings:
            return in_words(self.summary.spellings[name], self.labels)
        return self.labels.get(name, name)

    def with_unit(self, name: str) -> str:
        return f"{self.of(name)} ({self.units[name]})" if name in self.units else self.of(name)

    def response_mean(self) -> str:
        scale = self.summary.story.scale
        return f"chance of {self.of(scale.name)}{self.event()}" if scale.event else self.with_unit(scale.name)

    def event(self) -> str:
        """What follows the response's name. A condition needs nothing."""
        scale = self.summary.story.scale
        return (
            f" “{scale.event}”" if scale.event and (scale.name in self.kinds or scale.event != "true") else ""
        )

    def amount(self, text: str, name: str) -> str:
        """A number, followed by that column's unit."""
        if not (unit := self.units.get(name)):
            return text
        return f"{text}\u00a0{unit.removesuffix('s') if text == '1' and PLURAL.fullmatch(unit) else unit}"

    def value(self, value: float, name: str, digits: int = 4) -> str:
        """A place on a column's scale."""
        if self.kinds.get(name) == "dates":
            is_whole = digits < 10 or value == round(value)
            stamp = datetime(1970, 1, 1) + timedelta(
                seconds=round(value) * 86_400 if is_whole else round(value * 86_400)
            )
            return stamp.isoformat(" ").removesuffix(" 00:00:00")
        if self.kinds.get(name) == "years":
            return f"{value:.{max(digits, 5)}g}"
        return numbers.significant(value, digits)

    def place(self, value: float, name: str, error: float | None) -> str:
        """An estimated place on a column's scale."""
        if self.kinds.get(name) == "dates":
            return self.value(min(max(value, -700_000), 2_900_000), name)
        text = numbers.within(value, error)
        return text.replace(",", "") if self.kinds.get(name) == "years" else self.amount(text, name)

    def columns(self, name: str) -> list[str]:
        """Those that a predictor is made of."""
        return (
            [name]
            if name in self.kinds
            else [column for each in self.summary.spellings[name] for column in each.columns]
        )

    def is_in_focus(self, term: str) -> bool:
        asked = {name for each in self.summary.story.focus for name in self.columns(each)}
        return any(asked.intersection(each.columns) for each in self.summary.spellings[term])

    def is_category(self, name: str) -> bool:
        return name in self.summary.level_orders

    def level(self, name: str, level: str) -> str:
        """Of a 0/1 column, or of a condition."""
        return level if name in self.kinds else ("false", "true")[level == "1"]

    def levels_in_order(self, name: str, levels: Iterable[str]) -> list[str]:
        ranks = {level: rank for rank, level in enumerate(self.summary.level_orders[name])}
        return sorted(levels, key=ranks.__getitem__)

    def range(self, claim: Claim) -> str:
        ends = (("above", claim.above), ("up to", claim.up_to))
        name = claim.within or ""
        return " and ".join(
            f"{words} {self.amount(self.value(end, name), name)}" for words, end in ends if end is not None
        )

    def part(self, claim: Claim) -> str:
        """The rows that a claim is about."""
        name = claim.within or ""
        if claim.within_level is None:
            return f"{self.of(name)} is {self.range(claim)}"
        level = claim.within_level if self.is_category(name) else self.level(name, claim.within_level)
        return f"{self.of(name)} is {level}"

    def in_order(self, terms: Iterable[str]) -> list[str]:
        """As given, but with each term's levels in the order that readers expect."""
        firsts: dict[str, int] = {}

        def place(term: str) -> list[int]:
            phrases = self.summary.spellings.get(term, [])
            family = str([(each.columns, each.pattern.partition(" (curve")[0]) for each in phrases])
            return [firsts.setdefault(family, len(firsts)), *(each.rank for each in reversed(phrases))]

        return sorted(terms, key=place)
