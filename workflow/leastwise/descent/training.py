"""The training that the settings ask for, and the experiments that explain it."""

from dataclasses import dataclass, replace

import numpy as np

from leastwise.arrays import Array
from leastwise.descent.forecast import predicted_steps, slow_columns
from leastwise.descent.loop import Run, train
from leastwise.descent.surface import Surface
from leastwise.descent.tuning import Optimizer, tuned
from leastwise.estimate.system import System
from leastwise.settings import Descent

RACE = (("plain", False), ("plain", True), ("momentum", True), ("adam", True), ("minibatch", True))
# The explorer's rates, as shares of the largest stable one.
EXPLORER_SHARES = (0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 0.97, 1.03, 1.2)
# An experiment gets this many steps at most, and fewer in a model so wide that steps are slow.
RACE_STEPS, SWEEP_STEPS, EXPLORER_STEPS = 3000, 600, 120
WIDE = 350


@dataclass(frozen=True)
class Trial:
    run: Run
    standardised: bool
    # Set when the run was stopped short and the eigenvalues tell the rest.
    predicted_steps: float | None


@dataclass(frozen=True)
class Training:
    settings: Descent
    names: list[str]
    main: Trial
    momentum_steps: float | None
    slow_columns: list[int]
    telling_columns: list[int]
    # Condition numbers of the Hessian, by whether the columns are standardised.
    conditions: dict[bool, float]
    race: list[Trial]
    sweep: dict[str, Trial]
    explorer: list[Trial]

    def recorded_steps(self) -> list[list[str | float]]:
        """Of the main run, under a header."""
        run = self.main.run
        steps = zip(run.steps.tolist(), run.losses.tolist(), run.path.tolist(), strict=True)
        return [["step", "loss", *self.names], *([step, loss, *weights] for step, loss, weights in steps)]


@dataclass(frozen=True)
class Trainer:
    """Every run starts from the same coefficients."""

    settings: Descent
    start: Array

    def trial(self, surface: Surface, optimizer: Optimizer, steps: int, thinning: float = 0.04) -> Trial:
        run = train(
            surface,
            optimizer,
            self.start,
            max_steps=steps,
            tolerance=self.settings.tolerance,
            thinning=thinning,
        )
        # Runs use weights that average one, and users' rates go with the weights as given.
        if optimizer.limit:
            mean_weight = surface.system.design.mean_weight
            run = replace(run, rate=run.rate / mean_weight, limit=optimizer.limit / mean_weight)
        return Trial(run, surface.standardised, None)

    def forecast(self, surface: Surface, optimizer: Optimizer) -> float | None:
        return predicted_steps(surface, optimizer, self.start, self.settings.tolerance)

    def finished(self, surface: Surface, optimizer: Optimizer, steps: int) -> Trial:
        trial = self.trial(surface, optimizer, steps)
        if trial.run.status != "step_limit" or optimizer.name not in ("plain", "momentum"):
            return trial
        predicted = self.forecast(surface, optimizer)
        return replace(trial, predicted_steps=predicted and max(predicted, steps + 1))

    def optimizer(self, surface: Surface, name: str, rate: float | None = None) -> Optimizer:
        return tuned(surface, name, rate, batch_size=self.settings.batch_size, seed=self.settings.seed)


def train_neuron(system: System, settings: Descent) -> Training:
    surfaces = {scale: Surface(system, scale) for scale in (False, True)}
    own, standard, width = surfaces[settings.scale], surfaces[True], len(system.kept)
    start = np.zeros(width)
    if settings.start == "random":
        start = own.in_data_units(np.random.default_rng(settings.seed).normal(size=width))
    trainer = Trainer(settings, start)
    rate = None
    if not isinstance(settings.learning_rate, str):
        rate = settings.learning_rate * (1 if settings.optimizer == "adam" else system.design.mean_weight)
    main = trainer.finished(own, trainer.optimizer(own, settings.optimizer, rate), settings.max_steps)

    def budget(steps: int) -> int:
        return max(steps // 8, int(steps * min(1, (WIDE / width) ** 2)))

    def entrant(name: str, scale: bool) -> Trial:
        if (name, scale, rate, main.run.status) == (settings.optimizer, settings.scale, None, "converged"):
            return main
        return trainer.finished(surfaces[scale], trainer.optimizer(surfaces[scale], name), budget(RACE_STEPS))

    slow = [
        place
        for place in np.argsort(-np.abs(standard.spectrum[1][:, 0]), kind="stable")
        if place in system.slopes
    ]
    return Training(
        settings=settings,
        names=system.names,
        main=main,
        momentum_steps=trainer.forecast(standard, tuned(standard, "momentum")),
        slow_columns=slow_columns(own),
        telling_columns=list(range(width)) if width <= 2 else sorted(map(int, slow[:2])),
        conditions={scale: surface.condition for scale, surface in surfaces.items()},
        race=[entrant(name, scale) for name, scale in RACE],
        sweep={
            name: trainer.finished(standard, tuned(standard, "plain", each), budget(SWEEP_STEPS))
            for name, each in sweep_rates(standard).items()
        },
        explorer=[
            trainer.trial(surface, tuned(surface, name, share * limit), budget(EXPLORER_STEPS), thinning=0.16)
            for surface in surfaces.values()
            for name in ("plain", "momentum")
            if (limit := tuned(surface, name).limit)
            for share in EXPLORER_SHARES
        ],
    )


def sweep_rates(surface: Surface) -> dict[str, float]:
    best, limit = tuned(surface, "plain").rate, 2 / surface.steepest
    return {
        "small": best / 10,
        "best": best,
        "oscillating": limit - (limit - best) / 10,
        "past": 1.05 * limit,
    }
