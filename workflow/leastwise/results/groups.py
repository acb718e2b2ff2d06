"""One formula's coefficients across groups or files."""

from dataclasses import dataclass

from leastwise.results.effects import Estimate
from leastwise.results.names import Spelling


@dataclass(frozen=True)
class Across:
    """One coefficient, by the groups' names."""

    spelling: Spelling
    figures: dict[str, Estimate]
    # The groups in which it means something else, and is left out.
    apart: list[str]
    # That it is the same in all the groups that have an error for it.
    statistic: float | None
    df: int
    p: float | None
