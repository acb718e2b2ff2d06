"""The neuron's runs, measured against the least-squares estimate that it never saw."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from leastwise.arrays import Array, Json
from leastwise.descent.loop import Run
from leastwise.descent.training import EXPLORER_SHARES, Training, Trial
from leastwise.diagnostics.fitted import Fitted

MOST_PATHS = 8
EXPLORER_POINTS = 20


@dataclass(frozen=True)
class Yardstick:
    fitted: Fitted

    @cached_property
    def sigma(self) -> float:
        """Scaled. An exact fit has none, and is measured by the response's own spread."""
        return float(np.sqrt(self.fitted.fit.solution.variance)) if self.fitted.fit.has_noise else 1.0

    @cached_property
    def errors(self) -> Array:
        return np.asarray(self.sigma * np.linalg.norm(self.fitted.fit.solution.loadings, axis=1))

    def gaps(self, coefficients: Array) -> Array:
        return np.asarray((coefficients - self.fitted.fit.estimate) / self.errors)

    def largest_gap(self, coefficients: Array) -> float:
        """In classical standard errors, where they exist."""
        return float(np.abs(self.gaps(coefficients)).max()) if self.fitted.fit.has_noise else np.nan

    def excess_loss(self, run: Run) -> Array:
        """Computed from the distance, because subtracting two nearly equal losses leaves only rounding."""
        system = self.fitted.system
        apart = run.path - self.fitted.fit.estimate
        scaled = (apart + np.outer(apart @ system.shift, system.constant)) * system.scale
        with np.errstate(over="ignore"):
            return np.asarray(
                np.sum((scaled @ system.triangle.T) ** 2, axis=1)
                * system.design.mean_weight
                / (2 * len(system))
            )


def outcome(trial: Trial, yardstick: Yardstick) -> Json:
    run = trial.run
    return {
        "status": run.status,
        "optimizer": run.optimizer,
        "standardised": trial.standardised,
        "steps": run.step_count,
        "predicted_steps": trial.predicted_steps,
        "gap_in_std_errors": yardstick.largest_gap(run.path[-1]),
        "learning_rate": run.rate,
        "largest_stable_rate": run.limit,
        "decay": run.decay,
    }


def descent_summary(training: Training, fitted: Fitted) -> Json:
    yardstick, is_slow = Yardstick(fitted), training.main.run.status == "step_limit"
    return outcome(training.main, yardstick) | {
        "tolerance": training.settings.tolerance,
        "loss": training.main.run.losses[-1],
        "slow_terms": [fitted.system.names[place] for place in training.slow_columns] if is_slow else [],
        "predicted_steps_with_defaults": training.momentum_steps,
        "condition_number": {"raw": training.conditions[False], "standardised": training.conditions[True]},
        "race": [outcome(trial, yardstick) for trial in training.race],
        "sweep": {name: outcome(trial, yardstick) for name, trial in training.sweep.items()},
    }


def loss_curve(trial: Trial, yardstick: Yardstick) -> Json:
    return {"steps": trial.run.steps, "excess": yardstick.excess_loss(trial.run)}


def plane(training: Training, yardstick: Yardstick) -> Json | None:
    """Two coefficients' plane. With the others at their best, each loss contour there is an ellipse."""
    fit, pair = yardstick.fitted.fit, training.telling_columns
    if len(pair) < 2:
        return None
    angles = np.linspace(0, 2 * np.pi, 73)
    circle, loadings = np.stack([np.cos(angles), np.sin(angles)]), fit.solution.loadings[pair]
    contour = yardstick.sigma * np.linalg.qr(loadings.T, mode="r").T @ circle
    region = None
    if fit.has_noise:
        lengths = np.linalg.norm(loadings, axis=1)[:, None]
        variances, axes = np.linalg.eigh((loadings / lengths) @ fit.sandwich.middle @ (loadings / lengths).T)
        radius = np.sqrt(2 * special.fdtri(2, fit.df, fit.confidence))
        region = radius * lengths * (axes * np.sqrt(np.maximum(variances, 0))) @ circle
    return {
        "names": [yardstick.fitted.system.names[place] for place in pair],
        "centre": fit.estimate[pair],
        "contour": contour,
        "region": region,
        "path": training.main.run.path[:, pair].T,
    }


def explorer(training: Training, yardstick: Yardstick, shown: Array, is_line: bool) -> Json:
    """The replayed runs. They predict only rows that the figures show: for a line, its two ends."""
    design, system = yardstick.fitted.design, yardstick.fitted.system
    if is_line:
        x = design.block(shown)[:, system.kept[-1]]
        rows = shown[[np.argmin(x), np.argmax(x)]]
    else:
        ranked = shown[np.argsort(design.response[shown], kind="stable")]
        rows = ranked[np.unique(np.linspace(0, len(ranked) - 1, EXPLORER_POINTS).round().astype(int))]
        x = design.response[rows]
    block = design.block(rows)[:, system.kept]
    few = slice(None, None, max(1, len(x) // 150))
    return {
        "shares": EXPLORER_SHARES,
        "is_line": is_line,
        "points": (x[few], design.response[shown][few]) if is_line else None,
        "x": block[:, -1] if is_line else x,
        "best": block @ yardstick.fitted.fit.estimate,
        "runs": [
            outcome(trial, yardstick)
            | loss_curve(trial, yardstick)
            | {"path": trial.run.path[:, training.telling_columns].T, "predicted": trial.run.path @ block.T}
            for trial in training.explorer
        ],
    }


def convergence_drawings(training: Training, fitted: Fitted, shown: Array) -> Json:
    yardstick, system = Yardstick(fitted), fitted.system
    distances = np.abs(yardstick.gaps(training.main.run.path)).T
    slowest = np.sort(
        np.argsort(-distances[:, len(distances[0]) // 2 :].max(axis=1), kind="stable")[:MOST_PATHS]
    )
    is_line = (
        len(system.kept) - fitted.design.formula.intercept == 1 and len(fitted.design.formula.terms) == 1
    )
    return {
        "loss": loss_curve(training.main, yardstick),
        "distances": {system.names[place]: distances[place] for place in slowest},
        "plane": plane(training, yardstick),
        "race": [loss_curve(trial, yardstick) for trial in training.race],
        "sweep": {name: loss_curve(trial, yardstick) for name, trial in training.sweep.items()},
        "explorer": explorer(training, yardstick, shown, is_line),
    }
