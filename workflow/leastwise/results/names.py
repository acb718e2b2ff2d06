"""What a term is made of, so that a reader can be told it in their own words."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Phrase:
    """One factor: `pattern` has a {} for each of `columns`, as in "log({})"."""

    pattern: str
    columns: list[str]
    level: str | None = None
    # The level's place as readers expect it, which for months is not the alphabet's.
    rank: int = 0


type Spelling = list[Phrase]


def in_words(spelling: Spelling, labels: dict[str, str]) -> str:
    """Such as "species: Gentoo × log(mass)". The intercept has no phrase."""
    words = [
        each.pattern.format(*(labels.get(name, name) for name in each.columns))
        + ("" if each.level is None else f": {each.level}")
        for each in spelling
    ]
    return " × ".join(words) or "Intercept"
