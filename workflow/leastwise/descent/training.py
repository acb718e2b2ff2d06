"""The training that the settings ask for, and the experiments that explain it."""

from dataclasses import dataclass

import numpy as np

from leastwise.descent.advice import advice
from leastwise.descent.forecast import slow_columns
from leastwise.descent.surface import Surface
from leastwise.descent.trainer import Trainer, Trial
from leastwise.descent.tuning import tuned
from leastwise.estimate.system import System
from leastwise.results.descent import Advice, FirstStep
from leastwise.settings import Descent

RACE = (("plain", False), ("plain", True), ("momentum", True), ("adam", True), ("minibatch", True))
# The explorer's rates, as shares of the largest stable one.
EXPLORER_SHARES = (0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 0.97, 1.03, 1.2)
# An experiment gets this many steps at most, and fewer in a model so wide that steps are slow.
RACE_STEPS, SWEEP_STEPS, EXPLORER_STEPS = 3000, 600, 120
WIDE = 350


@dataclass(frozen=True)
class Training:
    settings: Descent
    names: list[str]
    main: Trial
    first_step: FirstStep
    advice: Advice | None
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


def train_neuron(system: System, settings: Descent) -> Training:
    surfaces = {scale: Surface(system, scale) for scale in (False, True)}
    own, standard, width = surfaces[settings.scale], surfaces[True], len(system.kept)
    trainer = Trainer.of(surfaces, settings)
    main = trainer.finished(*trainer.asked_for(), settings.max_steps)

    def budget(steps: int) -> int:
        return max(steps // 8, int(steps * min(1, (WIDE / width) ** 2)))

    def entrant(name: str, scale: bool) -> Trial:
        if (name, scale, "auto") == (
            settings.optimizer,
            settings.scale,
            settings.learning_rate,
        ) and main.run.status == "converged":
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
        first_step=trainer.first_step(),
        advice=advice(surfaces, settings, main),
        slow_columns=slow_columns(own),
        telling_columns=list(range(width)) if width <= 2 else sorted(map(int, slow[:2])),
        conditions={scale: surface.condition for scale, surface in surfaces.items()},
        race=[entrant(name, scale) for name, scale in RACE],
        sweep={
            name: trainer.finished(standard, tuned(standard, "plain", each), budget(SWEEP_STEPS))
            for name, each in sweep_rates(
                trainer.optimizer(standard, "plain").rate, 2 / standard.steepest
            ).items()
        },
        explorer=[
            trainer.trial(surface, tuned(surface, name, share * limit), budget(EXPLORER_STEPS), thinning=0.16)
            for surface in surfaces.values()
            for name in ("plain", "momentum")
            if (limit := tuned(surface, name).limit)
            for share in EXPLORER_SHARES
        ],
    )


def sweep_rates(best: float, limit: float) -> dict[str, float]:
    """The first takes about ten times the best one's steps, and the third about three times."""
    return {"small": best / 10, "best": best, "oscillating": limit - (limit - best) / 3, "past": 1.05 * limit}
