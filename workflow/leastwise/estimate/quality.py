"""How well a model fits, by statsmodels' conventions."""

import numpy as np
from scipy import special

from leastwise.arrays import Array
from leastwise.design.matrix import Design
from leastwise.estimate.fit import Fit
from leastwise.estimate.system import System
from leastwise.results.summary import Quality


def total_squares(system: System) -> float:
    """Scaled, and about the mean when the columns span a constant."""
    response, constant = system.factor[:, -2], system.factor[:, -1]
    if system.spans_constant:
        response = response - constant * (response @ constant) / (constant @ constant)
    return float(response @ response)


def null_deviance(design: Design) -> float:
    """With an intercept and the offset alone."""
    family, weights, offset = design.family, design.weights / len(design), design.offset
    mean = weights @ design.response
    level = family.link(mean) - weights @ offset
    for _ in range(100 * bool(design.formula.offsets)):
        fitted = family.mean(level + offset)
        level += (step := np.clip((mean - weights @ fitted) / (weights @ family.variance(fitted)), -1, 1))
        if abs(step) < 1e-10:
            break
    return float(design.mean_weight * design.weights @ family.deviances(design.response, level + offset))


def area_under_curve(response: Array, scores: Array, weights: Array) -> float:
    """The chance that a row with the event has a higher score than one without. A tie counts half."""
    order = np.argsort(scores)
    starts = np.flatnonzero(np.diff(scores[order], prepend=-np.inf) > 1e-10)
    events, others = (np.add.reduceat((weights * each)[order], starts) for each in (response, 1 - response))
    return float(events @ (np.cumsum(others) - others / 2) / (events.sum() * others.sum()))


def of_family(fit: Fit) -> Quality:
    design, count, width = fit.design, len(fit.system), len(fit.system.kept)
    response = design.response
    perfect = design.family.saturated(response) - (0 if design.outcomes else special.gammaln(response + 1))
    best = design.mean_weight * float(design.weights @ perfect)
    likelihood, held_out = best - fit.deviance / 2, fit.held_out[~fit.alone]
    return Quality(
        centred=True,
        typical_residual=fit.typical_residual,
        df_residual=fit.df_residual,
        log_likelihood=likelihood,
        aic=2 * width - 2 * likelihood,
        bic=np.log(count) * width - 2 * likelihood,
        condition_number=fit.solution.condition,
        has_noise=True,
        from_rows=fit.solution.from_rows,
        deviance=fit.deviance,
        deviance_explained=r_squared_about_mean(fit),
        log_loss=held_out @ held_out / (len(held_out) or np.nan) / 2 - best / design.mean_weight / count,
        auc=area_under_curve(response, fit.sums, design.weights) if design.outcomes else None,
    )


def r_squared_about_mean(fit: Fit) -> float:
    """Below zero where a model with no constant does worse than the mean. A family's is of the deviance."""
    design, weights = fit.design, fit.design.weights
    if not design.family.is_linear:
        return 1 - fit.deviance / null_deviance(design)
    total = weights @ (design.response - np.average(design.response, weights=weights)) ** 2
    return np.nan if fit.system.is_response_constant else float(1 - weights @ fit.residual**2 / total)


def within_r_squared(fit: Fit) -> float | None:
    squares = float(fit.solution.residual @ fit.solution.residual)
    return 1 - min(squares / total_squares(fit.system), 1) if fit.design.within else None


def quality(fit: Fit) -> Quality:
    if not fit.design.family.is_linear:
        return of_family(fit)
    system = fit.system
    design, count = system.design, len(system)
    df_residual = system.df_residual or np.nan
    df_model, width = system.df_model, count - system.df_residual
    squares = float(fit.solution.residual @ fit.solution.residual)
    is_flat = system.is_response_constant and (system.spans_constant or not design.response[0])
    unexplained = np.nan if is_flat else min(squares / total_squares(system), 1)
    f_statistic = (1 - unexplained) / (df_model or np.nan) / ((unexplained or np.nan) / df_residual)
    likelihood = (
        -count / 2 * (np.log(2 * np.pi * (squares or np.nan) / count) + 1 + 2 * np.log(system.response_scale))
    )
    if design.root_weights is not None:
        likelihood += np.log(design.root_weights).sum()
    overall = 1 - r_squared_about_mean(fit) if design.within else unexplained
    held_out = fit.held_out[~fit.alone]
    return Quality(
        r_squared=1 - overall,
        within_r_squared=within_r_squared(fit),
        adj_r_squared=1 - overall * (count - system.spans_constant) / df_residual,
        centred=system.spans_constant,
        sigma=system.response_scale * np.sqrt(fit.solution.variance * design.mean_weight),
        typical_residual=fit.typical_residual,
        df_residual=system.df_residual,
        f_statistic=f_statistic,
        f_p=special.fdtrc(df_model, df_residual, f_statistic),
        log_likelihood=likelihood,
        aic=2 * width - 2 * likelihood,
        bic=np.log(count) * width - 2 * likelihood,
        loo_rmse=np.sqrt(held_out @ held_out / (len(held_out) or np.nan)),
        condition_number=fit.solution.condition,
        has_noise=fit.has_noise,
        from_rows=fit.solution.from_rows,
    )
