"""The neuron's runs, measured against the estimate that it never saw."""

import numpy as np
from scipy import special

from leastwise.arrays import Array
from leastwise.descent.trainer import Trial
from leastwise.descent.training import EXPLORER_SHARES, Training
from leastwise.design.bins import bin_means, bin_order
from leastwise.estimate.fit import Fit
from leastwise.results.descent import Convergence, Outcome
from leastwise.results.plots import DescentPlots, Explorer, Line, Plane, Replay

MOST_PATHS = 6
EXPLORER_POINTS = 20


def outcome(trial: Trial, fit: Fit) -> Outcome:
    run = trial.run
    return Outcome(
        status=run.status,
        optimizer=run.optimizer,
        standardised=trial.standardised,
        steps=run.step_count,
        predicted_steps=trial.predicted_steps,
        gap_in_std_errors=fit.largest_gap(run.path[-1]),
        learning_rate=run.rate,
        largest_stable_rate=run.limit,
        decay=run.decay,
        is_overshooting=trial.is_overshooting,
        is_retuned=run.is_retuned,
    )


def convergence(training: Training, fit: Fit) -> Convergence:
    is_slow = training.main.run.status == "step_limit"
    return Convergence(
        **vars(outcome(training.main, fit)),
        tolerance=training.settings.tolerance,
        loss=training.main.run.losses[-1],
        slow_terms=[fit.system.names[place] for place in training.slow_columns] if is_slow else [],
        start=training.settings.start,
        first_step=training.first_step,
        advice=training.advice,
        raw_condition=training.conditions[False],
        standardised_condition=training.conditions[True],
        race=[outcome(trial, fit) for trial in training.race],
        sweep={name: outcome(trial, fit) for name, trial in training.sweep.items()},
    )


def excess_loss(trial: Trial, fit: Fit) -> Line:
    """A line's comes from the distance, since two nearly equal losses differ by rounding alone."""
    if not fit.design.family.is_linear:
        least = fit.deviance / (2 * len(fit.system))
        return trial.run.steps, np.maximum(trial.run.losses - least, 1e-14 * least)
    system, apart = fit.system, trial.run.path - fit.estimate
    scaled = (apart + np.outer(apart @ system.shift, system.constant)) * system.scale
    with np.errstate(over="ignore"):
        squares = np.sum((scaled @ system.triangle.T) ** 2, axis=1)
        return trial.run.steps, squares * system.design.mean_weight / (2 * len(system))


def plane(training: Training, fit: Fit) -> Plane | None:
    if len(pair := training.telling_columns) < 2 or not fit.design.family.is_linear:
        return None
    angles = np.linspace(0, 2 * np.pi, 73)
    circle = np.stack([np.cos(angles), np.sin(angles)])
    loadings = fit.solution.loadings[pair]
    contour = fit.scaled_sigma * np.linalg.qr(loadings.T, mode="r").T @ circle
    region = None
    lengths = np.linalg.norm(loadings, axis=1)[:, None]
    if np.isfinite(df := fit.df[pair].min()):
        variances, axes = np.linalg.eigh(fit.covariance.between(loadings / lengths))
        radius = np.sqrt(2 * special.fdtri(2, df, fit.inference.confidence))
        region = radius * lengths * (axes * np.sqrt(np.maximum(variances, 0))) @ circle
    names = [fit.system.names[place] for place in pair]
    return Plane(names, fit.estimate[pair], contour, region, training.main.run.path[:, pair].T)


def explorer(training: Training, fit: Fit, shown: Array) -> Explorer:
    """The replayed runs predict only rows that the figures show: for a line, its two ends."""
    design, kept, points, pair = fit.design, fit.system.kept, None, training.telling_columns
    is_line = len(kept) - design.formula.intercept == 1 and len(design.formula.terms) == 1
    rows = np.column_stack([design.block(shown)[:, kept], design.target[shown]])
    order = bin_order(rows[:, -2 if is_line else -1])
    rows = bin_means(order, rows) if design.roles.is_private else rows[order]
    if is_line:
        few = rows[:: max(1, len(rows) // 150)]
        rows, points = rows[[0, -1]], (few[:, -2], few[:, -1])
    else:
        rows = rows[np.unique(np.linspace(0, len(rows) - 1, EXPLORER_POINTS).round().astype(int))]
    block = rows[:, :-1]
    replays = [
        Replay(outcome(each, fit), excess_loss(each, fit), each.run.path[:, pair].T, each.run.path @ block.T)
        for each in training.explorer
    ]
    x = rows[:, -2 if is_line else -1]
    return Explorer(list(EXPLORER_SHARES), points, x, block @ fit.estimate, replays)


def descent_plots(training: Training, fit: Fit, shown: Array) -> DescentPlots:
    distances = np.abs(fit.gaps(training.main.run.path)).T
    slowest = np.argsort(-distances[:, len(distances[0]) // 2 :].max(axis=1), kind="stable")[:MOST_PATHS]
    return DescentPlots(
        loss=excess_loss(training.main, fit),
        distances={fit.system.names[place]: distances[place] for place in np.sort(slowest)},
        plane=plane(training, fit),
        race=[excess_loss(trial, fit) for trial in training.race],
        sweep={name: excess_loss(trial, fit) for name, trial in training.sweep.items()},
        explorer=explorer(training, fit, shown) if training.explorer else None,
    )
