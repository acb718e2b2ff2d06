"""The coefficients, and how closely the three routes reach them."""

from dataclasses import replace
from typing import Any

import numpy as np

from leastwise.answers.bases import bases
from leastwise.arrays import Array
from leastwise.design.factors import Category
from leastwise.design.spellings import phrase_of
from leastwise.errors import listing, rows_named
from leastwise.estimate.fit import Fit
from leastwise.estimate.joint import joint_test
from leastwise.estimate.prepared import is_at_reference
from leastwise.formula.terms import term_label
from leastwise.results.descent import AGREEMENT
from leastwise.results.names import in_words
from leastwise.results.summary import Agreement, Coefficient, JointTest

ERROR_KINDS = ("classical", "hc0", "hc1", "hc2", "hc3", "cluster", "cr2", "hac", "ewc")
# In an exact fit, routes agree within this share of the response's spread.
EXACT_AGREEMENT = 1e-6


def coefficients(fit: Fit, routes: dict[str, Array]) -> list[Coefficient]:
    system, half = fit.system, fit.error * fit.multiplier(fit.df)
    other = fit.errors["hc3" if fit.kind == "classical" else "classical"]
    other_half = other * fit.multiplier(np.array([system.df_of_t]))
    depends = ((np.abs(fit.estimate) > half) != (np.abs(fit.estimate) > other_half)) & np.isfinite(half)
    gaps = {name: fit.gaps(values) * (1 if fit.has_noise else np.nan) for name, values in routes.items()}
    errors = {kind: own for kind, own in fit.errors.items() if kind != "cr2" or fit.reported_kind == "cr2"}
    found = [
        Coefficient(
            term=name,
            estimate=fit.estimate[place],
            std_error=fit.error[place],
            t=fit.t[place],
            df=fit.df[place],
            p=fit.p[place],
            ci_low=fit.estimate[place] - half[place],
            ci_high=fit.estimate[place] + half[place],
            std_errors={kind: errors[kind][place] if kind in errors else None for kind in ERROR_KINDS},
            routes={route: values[place] for route, values in routes.items()},
            route_gaps={route: values[place] for route, values in gaps.items()},
            depends_on_errors=depends[place] and place in system.slopes,
            column_centre=fit.standard.shift[place],
            column_spread=fit.standard.scale[place],
            basis=basis,
            unit=unit,
        )
        for place, (name, (basis, unit)) in enumerate(zip(system.names, bases(system), strict=True))
    ]
    found = [
        without_figures(each) if is_lost else each for each, is_lost in zip(found, fit.unbounded, strict=True)
    ]
    lost = system.separation.terms if system.separation else {}
    return found + [replace(without_figures(found[0]), term=name) for name in lost]


def without_figures(term: Coefficient) -> Coefficient:
    """Of a term that has no finite estimate."""
    blank: dict[str, Any] = dict.fromkeys(("estimate", "std_error", "t", "df", "p", "ci_low", "ci_high"))
    blank |= {name: dict.fromkeys(getattr(term, name)) for name in ("std_errors", "routes", "route_gaps")}
    return replace(term, **blank, depends_on_errors=False)


def type_two_tests(fit: Fit) -> dict[str, JointTest]:
    """Each term after all the others, except those that contain it."""
    columns = fit.system.term_columns
    joint = [term for term in columns if len(term) > 1]
    return {
        term_label(term): joint_test(
            fit, own, [place for other in joint if set(term) < set(other) for place in columns[other]]
        )
        for term, own in columns.items()
        if term
    }


def agreement(fit: Fit, values: Array) -> Agreement:
    apart, gap = fit.standard.share_apart(values, fit.estimate), fit.largest_gap(values)
    digits = np.clip(np.floor(-np.log10(max(apart, 1e-15))), 0, 15)
    return Agreement(gap, digits, gap <= AGREEMENT if fit.has_noise else apart <= EXACT_AGREEMENT)


def references(fit: Fit) -> dict[str, str]:
    design = fit.design
    lost = [
        design.column_terms[place]
        for place in fit.system.aliased
        if design.within and is_at_reference(design, place)
    ]
    return {
        factor.label: values.levels[values.reference]
        for factor, values in design.values.items()
        if isinstance(values, Category)
        and (
            any((factor, True) in part.factors for part in design.parts)
            or any(factor in term for term in lost)
        )
    }


def fit_notes(fit: Fit) -> list[str]:
    system, design = fit.system, fit.design
    response = in_words([phrase_of(design.formula.response)], {})
    if not system.df_residual and design.family.is_linear:
        return [
            f"There are as many coefficients as rows ({len(system)}), so the fit is exact and has no "
            "standard errors."
        ]
    if system.is_response_constant and design.family.is_linear:
        return [
            f"{response} is the same in every row, so there is nothing to explain: no R², tests or intervals."
        ]
    if not fit.has_noise:
        return [f"The formula gives {response} exactly in every row, so there are no tests or intervals."]
    notes = []
    if fit.reported_kind != fit.kind:
        notes.append(
            "So many absorbed levels cross the clusters that CR2 errors are out of reach. These are CR1 "
            "errors, each with degrees of freedom from the clusters that inform it."
        )
    if fit.alone.any():
        notes.append(
            f"The fit passes through {rows_named(np.sort(design.table.rows[fit.alone]))} whatever the "
            "value there (leverage 1), so robust errors take the average variance for such a row."
        )
    if fit.kind == "cluster":
        absorbed = [
            str(design.roles.cluster)
            for term in system.term_columns
            if len(term) == 1
            and term[0].uses.keys() == {design.roles.cluster}
            and isinstance(design.values[term[0]], Category)
        ]
        if absorbed:
            notes.append(
                f"Each level of {listing(absorbed)} is one cluster, so the cluster errors of its own "
                "coefficients mean little."
            )
    if np.isnan(fit.error).any():
        terms = dict.fromkeys(design.column_terms[place] for place in system.kept[np.isnan(fit.error)])
        named = listing(in_words([phrase_of(factor) for factor in term], {}) for term in terms)
        notes.append(
            f"Coefficients of {named} get no interval where they rest on one cluster of "
            f"{design.roles.cluster}: one cluster cannot show how much clusters differ."
        )
    if not system.spans_constant and design.family.is_linear:
        notes.append(
            "The model has no constant, so R² is measured about zero and is higher than it would be "
            "about the mean."
        )
    return notes
