"""Matching the names that users type with those in a header."""

import re
from collections import defaultdict
from collections.abc import Sequence

from leastwise.errors import InputError, listing, quoted, suggestion
from leastwise.text import folded, tidy


class Header:
    """A table's column names. `repeats_mean_first` is the reading that `read.header_row` asks for."""

    def __init__(self, file: str, names: Sequence[str], *, repeats_mean_first: bool = False) -> None:
        self.file = file
        self.names = [tidy(name) for name in names]
        self.repeats_mean_first = repeats_mean_first
        self.labels: dict[str, str] = {}
        self.places: dict[str, list[int]] = defaultdict(list)
        for place, name in enumerate(self.names):
            if name:
                self.places[folded(name)].append(place)

    def has(self, typed: str) -> bool:
        return folded(typed) in self.places

    def resolve(self, typed: str) -> str:
        """The header's own spelling of a name."""
        fitting = dict.fromkeys(self.names[place] for place in self.places.get(folded(typed), []))
        if tidy(typed) in fitting:
            return tidy(typed)
        if len(fitting) == 1:
            return next(iter(fitting))
        if fitting:
            raise InputError(
                f"{quoted(typed)} could mean more than one column of {self.file}.",
                f"Spell it exactly as one of {listing(map(quoted, fitting))}.",
            )
        advice = suggestion(typed, self.names)
        longer = [name for name in self.names if re.match(re.escape(folded(typed)) + r"\W", folded(name))]
        if longer:
            advice = f"Did you mean `{longer[0]}`? A name with spaces or signs goes in backticks."
        raise InputError(f"{self.file} has no column {quoted(typed)}.", advice)

    def place(self, name: str) -> int:
        places = [place for place in self.places[folded(name)] if self.names[place] == name]
        if len(places) > 1 and not self.repeats_mean_first:
            raise InputError(
                f"{len(places)} columns of {self.file} are headed {quoted(name)}.",
                "Rename all but one, or set `read.header_row` to take the first "
                "(and `read.first_data_row`, if the header takes several rows).",
            )
        return places[0]
