"""Other formulas to try, and which of them may be offered."""

from collections.abc import Callable, Collection, Iterable, Iterator

from leastwise.answers.scale import typical_miss
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Remedy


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
    if fit.design.family.is_linear and formula.response.column and is_positive(fit, formula.response.column):
        yield formula.spelt(response=f"log({formula.response.source})")
        if swap:
            yield formula.spelt(response=f"log({formula.response.source})", swap=swap)


def is_positive(fit: Fit, name: str) -> bool:
    column = fit.design.table.columns[name]
    return (
        column.kind == "numbers"
        and column.codes is None
        and column.values is not None
        and column.extent.low > 0
    )


def cure(fit: Fit, formulas: Iterable[str], has_problem: Callable[[Fit], bool]) -> Remedy | None:
    """The first of these formulas that ends the problem and misses by no more, in the response's units."""
    for text, other in trials(fit, formulas):
        if typical_miss(other) <= typical_miss(fit) and not has_problem(other):
            return {"formula": text}
    return None
