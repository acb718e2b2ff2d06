"""The training that the settings ask for, and the experiments that explain it."""

from dataclasses import dataclass

import numpy as np

from leastwise.descent.activated import Activated
from leastwise.descent.advice import advice
from leastwise.descent.forecast import slow_columns
from leastwise.descent.surface import Surface
from leastwise.descent.trainer import Trainer, Trial
from leastwise.descent.tuning import tuned
from leastwise.estimate.likelihood import Likelihood
from leastwise.estimate.system import System
from leastwise.results.descent import Advice, FirstStep
from leastwise.settings import Descent

RACE = (("plain", False), ("plain", True), ("momentum", True), ("adam", True), ("minibatch", True))
# The explorer's rates, as shares of the largest stable one.
EXPLORER_SHARES = (0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 0.97, 1.03, 1.2)
# An experiment gets this many steps at most, and fewer in a model so wide that steps are slow.
RACE_STEPS, SWEEP_STEPS, EXPLORER_STEPS = 3000, 600, 120
WIDE, EXPLORER_COLUMNS = 200, 400
# With a family each step reads all the rows, so only a small table gets a race.
RACE_WORK = 250_000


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


def surfaces_of(system: System) -> dict[bool, Surface]:
    if system.design.family.is_linear:
        return {scale: Surface(system, scale) for scale in (False, True)}
    likelihood, zeros = Likelihood(system), np.zeros(len(system.kept))
    return {scale: Activated(system, scale, likelihood, zeros) for scale in (False, True)}


def train_neuron(system: System, settings: Descent) -> Training:
    trainer, width = Trainer.of(surfaces_of(system), settings), len(system.kept)
    surfaces = trainer.surfaces
    main = trainer.finished(*trainer.asked_for(), settings.max_steps)
    standard, is_quadratic = surfaces[True], surfaces[True].is_quadratic
    # Where the curvature changes, what counts is that at the end.
    end = main.run.path[np.nanargmin(main.run.losses)]
    ends = {
        scale: each.moved_to(each.from_data_units(end)) if isinstance(each, Activated) else each
        for scale, each in surfaces.items()
    }

    def budget(steps: int) -> int:
        return max(steps // 20, int(steps * min(1, (WIDE / width) ** 2))) if is_quadratic else steps // 8

    def entrant(name: str, scale: bool) -> Trial:
        is_main = (name, scale, "auto") == (settings.optimizer, settings.scale, settings.learning_rate)
        if is_main and main.run.status == "converged":
            return main
        return trainer.finished(surfaces[scale], trainer.optimizer(surfaces[scale], name), budget(RACE_STEPS))

    flattest_first = np.argsort(-np.abs(ends[True].spectrum[1][:, 0]), kind="stable")
    slow = flattest_first[np.isin(flattest_first, system.slopes)]
    # The sweep and the explorer are about the one rate at which a run turns unstable. A family has none.
    rates = (
        sweep_rates(trainer.optimizer(standard, "plain").rate, 2 / standard.steepest) if is_quadratic else {}
    )
    return Training(
        settings=settings,
        names=system.names,
        main=main,
        first_step=trainer.first_step(),
        advice=advice(surfaces, settings, main),
        slow_columns=slow_columns(ends[settings.scale]),
        telling_columns=list(range(width)) if width <= 2 else sorted(map(int, slow[:2])),
        conditions={scale: surface.condition for scale, surface in ends.items()},
        race=[
            entrant(name, scale)
            for name, scale in RACE
            if is_quadratic or len(system) * (width + 15) <= RACE_WORK
        ],
        sweep={
            name: trainer.finished(standard, tuned(standard, "plain", each), budget(SWEEP_STEPS))
            for name, each in rates.items()
        },
        explorer=[
            trainer.trial(surface, tuned(surface, name, share * limit), budget(EXPLORER_STEPS), thinning=0.16)
            for surface in surfaces.values()
            for name in ("plain", "momentum")
            if width <= EXPLORER_COLUMNS and (limit := tuned(surface, name).limit)
            for share in EXPLORER_SHARES
        ],
    )


def sweep_rates(best: float, limit: float) -> dict[str, float]:
    """The first takes about ten times the best one's steps, and the third about three times."""
    return {"small": best / 10, "best": best, "oscillating": limit - (limit - best) / 3, "past": 1.05 * limit}
