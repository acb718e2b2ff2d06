"""Runs from one start, with rates as users type them."""

from dataclasses import dataclass, field, replace

import numpy as np

from leastwise.arrays import Array
from leastwise.descent.activated import Activated
from leastwise.descent.forecast import fastest_rate, is_overshooting, predicted_steps
from leastwise.descent.loop import Run, train
from leastwise.descent.pacing import LEAST_CAUTION, Pacing
from leastwise.descent.surface import Surface
from leastwise.descent.tuning import Optimizer, tuned
from leastwise.results.descent import FirstStep
from leastwise.settings import Descent

WORKED_TERMS = 6


@dataclass(frozen=True)
class Trial:
    run: Run
    standardised: bool
    is_overshooting: bool
    # Set when the run was stopped short and the eigenvalues tell the rest.
    predicted_steps: float | None = None


@dataclass(frozen=True)
class Trainer:
    # By whether the columns are standardised.
    surfaces: dict[bool, Surface]
    settings: Descent
    start: Array
    fastest: dict[bool, float] = field(default_factory=dict)

    @classmethod
    def of(cls, surfaces: dict[bool, Surface], settings: Descent) -> "Trainer":
        own = surfaces[settings.scale]
        start = np.zeros(len(own.system.kept))
        if settings.start == "random":
            # Through an activation, the sum must start small: e to the 30th is no count.
            size = 1 if own.is_quadratic else own.stride * 5 / np.sqrt(len(start))
            start = own.in_data_units(size * np.random.default_rng(settings.seed).normal(size=len(start)))
        there = {
            scale: each.moved_to(each.from_data_units(start)) if isinstance(each, Activated) else each
            for scale, each in surfaces.items()
        }
        return cls(there, settings, start)

    def optimizer(
        self, surface: Surface, name: str, rate: float | None = None, caution: float = LEAST_CAUTION
    ) -> Optimizer:
        if name == "plain" and rate is None and surface.is_quadratic:
            if surface.standardised not in self.fastest:
                self.fastest[surface.standardised] = fastest_rate(
                    surface, self.start, self.settings.tolerance
                )
            rate = self.fastest[surface.standardised]
        own = tuned(
            surface,
            name,
            rate,
            batch_size=self.settings.batch_size,
            seed=self.settings.seed,
            caution=1 if surface.is_quadratic else caution,
        )
        # Adam sets its own step sizes.
        return replace(own, is_retuned=rate is None and not surface.is_quadratic and name != "adam")

    def pacing(self, surface: Surface, optimizer: Optimizer) -> Pacing | None:
        def retune(here: Surface, caution: float) -> Optimizer:
            return self.optimizer(here, optimizer.name, None, caution)

        if not isinstance(surface, Activated):
            return None
        return Pacing(surface, self.settings.tolerance, retune if optimizer.is_retuned else None)

    def asked_for(self) -> tuple[Surface, Optimizer]:
        surface = self.surfaces[self.settings.scale]
        name = self.settings.optimizer
        typed = self.settings.learning_rate
        rate = None if isinstance(typed, str) else typed * rate_unit(surface, name)
        return surface, self.optimizer(surface, name, rate)

    def as_typed(self, surface: Surface, optimizer: Optimizer) -> float:
        return optimizer.rate / rate_unit(surface, optimizer.name)

    def trial(self, surface: Surface, optimizer: Optimizer, steps: int, thinning: float = 0.04) -> Trial:
        run = train(
            surface,
            optimizer,
            self.start,
            max_steps=int(min(steps, surface.most_steps)),
            tolerance=self.settings.tolerance,
            thinning=thinning,
            pacing=self.pacing(surface, optimizer),
        )
        limit = optimizer.limit and optimizer.limit / rate_unit(surface, optimizer.name)
        run = replace(run, rate=self.as_typed(surface, optimizer), limit=limit)
        return Trial(
            run, surface.standardised, optimizer.has_forecast and is_overshooting(surface, optimizer)
        )

    def forecast(self, surface: Surface, optimizer: Optimizer) -> float | None:
        return predicted_steps(surface, optimizer, self.start, self.settings.tolerance)

    def finished(self, surface: Surface, optimizer: Optimizer, steps: int) -> Trial:
        trial = self.trial(surface, optimizer, steps)
        if trial.run.status != "step_limit" or not optimizer.has_forecast:
            return trial
        predicted = self.forecast(surface, optimizer)
        return replace(trial, predicted_steps=predicted and max(predicted, steps + 1))

    def first_step(self) -> FirstStep:
        surface, optimizer = self.asked_for()
        system = surface.system
        start = surface.from_data_units(self.start)
        shown = slice(WORKED_TERMS)
        gradient = surface.slope(start)[1]
        with np.errstate(over="ignore"):
            after = start + optimizer.update(gradient, optimizer.state)[0]
        return FirstStep(
            response_centre=system.response_shift,
            response_spread=system.response_scale,
            start=list(start[shown]),
            gradient=list(gradient[shown] * system.design.mean_weight),
            after=list(after[shown]),
        )


def rate_unit(surface: Surface, optimizer: str) -> float:
    """Runs use weights that average one, and rates go with the weights as given. Adam divides them out."""
    return 1 if optimizer == "adam" else surface.system.design.mean_weight
