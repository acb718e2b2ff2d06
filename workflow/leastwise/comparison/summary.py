"""summary.json: every figure that the report states."""

import math
from typing import Any

import numpy as np

from leastwise.arrays import Json
from leastwise.comparison.convergence import Yardstick, convergence_drawings, descent_summary
from leastwise.comparison.drawings import column_summaries, data_drawings, shown_rows
from leastwise.comparison.effects import effects
from leastwise.comparison.profiles import Profiles
from leastwise.descent.training import Training
from leastwise.design.factors import Category
from leastwise.design.formula import term_label
from leastwise.design.model import Model
from leastwise.diagnostics.fitted import Fitted
from leastwise.errors import listing, rows_named
from leastwise.ols.quality import quality
from leastwise.ols.routes import Routes

FORMAT = 1
ERROR_KINDS = ("classical", "hc0", "hc1", "hc2", "hc3", "cluster", "hac")
# Routes agree within this many classical errors or, for an exact fit, this share of the response's spread.
AGREEMENT, EXACT_AGREEMENT = 0.01, 1e-6


def strict(value: Any) -> Any:
    """Plain Python values, with None for every number that does not exist."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def term_rows(fitted: Fitted, routes: dict[str, Any]) -> list[Json]:
    system, fit = fitted.system, fitted.fit
    half = fit.error * fit.multiplier()
    depends = fit.excludes_zero() != fit.excludes_zero("hc3" if fit.kind == "classical" else "classical")
    yardstick = Yardstick(fitted)
    gaps = {
        name: yardstick.gaps(values) if fit.has_noise else np.full(len(half), np.nan)
        for name, values in routes.items()
    }
    return [
        {
            "term": name,
            "estimate": fit.estimate[place],
            "std_error": fit.error[place],
            "t": fit.t[place],
            "p": fit.p[place],
            "ci_low": fit.estimate[place] - half[place],
            "ci_high": fit.estimate[place] + half[place],
            "std_errors": {
                kind: fit.errors[kind][place] if kind in fit.errors else None for kind in ERROR_KINDS
            },
            "routes": {route: values[place] for route, values in routes.items()},
            "route_gaps": {route: values[place] for route, values in gaps.items()},
            "depends_on_errors": depends[place] and place in system.slopes,
            "column": {"centre": system.shift[place], "spread": system.scale[place]},
            "is_level": all(
                isinstance(system.design.values[factor], Category)
                for factor in system.design.column_terms[system.kept[place]]
            ),
        }
        for place, name in enumerate(system.names)
    ]


def route_summary(fitted: Fitted, routes: dict[str, Any]) -> Json:
    yardstick, system = Yardstick(fitted), fitted.system
    summary = {}
    for name, values in routes.items():
        apart = np.abs(system.in_scaled_units(values) - fitted.fit.solution.scaled).max()
        gap = yardstick.largest_gap(values)
        size = max(np.abs(fitted.fit.solution.scaled).max(), 1)
        summary[name] = {
            "gap_in_std_errors": gap,
            "digits": np.clip(np.floor(-np.log10(max(apart / size, 1e-15))), 0, 15),
            "agrees": gap <= AGREEMENT if fitted.fit.has_noise else apart <= EXACT_AGREEMENT * size,
        }
    return summary


def fit_notes(fitted: Fitted) -> list[str]:
    system, fit, design = fitted.system, fitted.fit, fitted.design
    response = design.formula.response.label
    if not system.df_residual:
        return [
            f"There are as many coefficients as rows ({len(system)}), so the fit is exact and has no "
            "standard errors."
        ]
    if system.is_response_constant:
        return [
            f"{response} is the same in every row, so there is nothing to explain: no R², tests or intervals."
        ]
    if not fit.has_noise:
        return [f"The formula gives {response} exactly in every row, so there are no tests or intervals."]
    notes = []
    if fit.alone.any():
        notes.append(
            f"The fit passes through {rows_named(np.sort(design.table.rows[fit.alone]))} whatever the "
            "value there "
            "(leverage 1), so robust errors take the average variance for such a row."
        )
    if fit.kind == "cluster":
        absorbed = [
            term_label(term)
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
    if not system.spans_constant:
        notes.append(
            "The model has no constant, so R² is measured about zero and is higher than it would be "
            "about the mean."
        )
    return notes


def summarise(
    model: Model, fitted: Fitted, direct: Routes, training: Training, parts: list[Json]
) -> tuple[Json, Json]:
    """The summary and the drawings. `parts` are the diagnosis, and the rivals and predictions if any."""
    system, fit, design = fitted.system, fitted.fit, fitted.design
    routes = {"formula": direct.formula, "library": direct.library, "descent": training.main.run.path[-1]}
    profiles = Profiles(fitted)
    summary: Json = {
        "format": FORMAT,
        "response": design.formula.response.label,
        "rows": {
            "read": model.sample.rows_read,
            "used": len(system),
            "dropped": model.sample.rows_read - len(system),
        },
        "std_errors": fit.kind,
        "confidence": fit.confidence,
        "hac_lags": fit.lags,
        "clusters": fit.clusters or None,
        "is_weighted": design.root_weights is not None,
        "terms": term_rows(fitted, routes),
        "aliased": [design.names[place] for place in system.aliased],
        "references": {
            factor.label: values.levels[values.reference]
            for factor, values in design.values.items()
            if isinstance(values, Category) and any((factor, True) in part.factors for part in design.parts)
        },
        "fit": quality(system, fit)
        | {"condition_number": fit.solution.condition, "has_noise": fit.has_noise},
        "effects": effects(profiles),
        "routes": route_summary(fitted, routes),
        "by_hand": direct.by_hand,
        "descent": descent_summary(training, fitted),
        "joint_tests": {
            term_label(term): fit.joint_test(columns) for term, columns in system.term_columns.items() if term
        },
        "columns": column_summaries(fitted),
        "comparisons": [],
        "predictions": None,
    }
    notes = model.notes + fit_notes(fitted)
    for part in parts:
        summary |= part
        notes = notes + summary.pop("notes", [])
    shown = shown_rows(fitted, profiles)
    drawings = data_drawings(fitted, profiles, shown, summary["checks"]["linearity"])
    return strict(summary | {"notes": notes}), drawings | convergence_drawings(training, fitted, shown)
