"""One formula's coefficients side by side where they mean the same, and the test of whether they differ."""

from collections import Counter
from dataclasses import replace

import numpy as np
from scipy import special

from leastwise.results.effects import Estimate
from leastwise.results.groups import Across
from leastwise.results.names import Spelling, in_words
from leastwise.results.summary import Coefficient, Summary, plain
from leastwise.text import folded


def in_raw_units(spelling: Spelling) -> Spelling:
    return [replace(each, pattern="{0}") if each.pattern == "scale({0})" else each for each in spelling]


def figure_of(term: Coefficient) -> Estimate:
    scaled = np.array([term.estimate, term.std_error, term.ci_low, term.ci_high], float) * term.unit
    return Estimate(scaled[0], scaled[1], term.df or np.inf, np.nan, scaled[2], scaled[3])


def welch(figures: list[Estimate]) -> tuple[float, int, float]:
    """Welch's F that independent estimates, each with its own error, have one true value."""
    estimates, errors, df = np.reshape(
        [[each.estimate, each.std_error, each.df] for each in figures], (-1, 3)
    ).T
    if (count := len(estimates)) < 2:
        return np.nan, 0, np.nan
    shares = errors**-2 / np.sum(errors**-2)
    doubt = max(np.sum((1 - shares) ** 2 / df), 1e-9) / (count**2 - 1)
    squares = np.sum(((estimates - shares @ estimates) / errors) ** 2)
    statistic = squares / (count - 1) / (1 + 2 * (count - 2) * doubt)
    return statistic, count - 1, special.fdtrc(count - 1, 1 / (3 * doubt), statistic)


def across(summaries: dict[str, Summary]) -> list[Across]:
    found: dict[str, tuple[Spelling, dict[str, Coefficient]]] = {}
    for name, summary in summaries.items():
        keys = [folded(in_words(summary.spellings[term.term], {})) for term in summary.terms]
        counts = Counter(keys)
        for key, term in zip(keys, summary.terms, strict=True):
            # Names that differ in letter case alone are one, unless a file has both.
            own = key if counts[key] == 1 else term.term
            found.setdefault(own, (summary.spellings[term.term], {}))[1][name] = term
    compared = []
    for spelling, terms in sorted(found.values(), key=lambda each: not each[0]):
        ((usual, _),) = Counter(term.basis for term in terms.values()).most_common(1)
        figures = {name: figure_of(term) for name, term in terms.items() if term.basis == usual}
        test = welch([each for each in figures.values() if each.std_error > 0])
        apart = [name for name in terms if name not in figures]
        compared.append(Across(in_raw_units(spelling), figures, apart, *test))
    return plain(compared)
