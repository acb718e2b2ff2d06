"""Why a run did not arrive, and settings with which it does. Every offer has been run."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from leastwise.descent.surface import Surface
from leastwise.descent.trainer import Trainer, Trial
from leastwise.results.descent import AGREEMENT, Advice, Cause
from leastwise.rounding import rounded_down, rounded_up
from leastwise.settings import Descent

# A run that takes so many times the steps of another has a cause, and does not just need more steps.
SLOWER = 3


def verified(
    surfaces: dict[bool, Surface], settings: Descent, change: dict[str, Any], cause: Cause
) -> Advice | None:
    tried = replace(settings, **change)
    trainer = Trainer.of(surfaces, tried)
    surface, optimizer = trainer.asked_for()
    most = max(min(100_000 if optimizer.has_forecast else 30_000, 10**9 // len(trainer.start) ** 2), 500)
    is_hopeless = optimizer.has_forecast and (trainer.forecast(surface, optimizer) or most + 1) > most
    if is_hopeless or (not change and most <= settings.max_steps):
        return None
    run = trainer.trial(surface, optimizer, most, thinning=1).run
    if run.status != "converged":
        return None
    more = (
        {"max_steps": int(rounded_up(1.05 * run.step_count, 2))} if run.step_count > tried.max_steps else {}
    )
    changed = {key: value for key, value in change.items() if value != getattr(settings, key)}
    return Advice(cause, changed | more, run.step_count)


def offers(surfaces: dict[bool, Surface], settings: Descent, main: Trial) -> Iterator[Advice | None]:
    """The likeliest cause first."""
    status, chosen = main.run.status, settings.learning_rate
    if status == "converged":
        yield verified(surfaces, settings, {"tolerance": Descent.tolerance}, "loose")
        return
    is_raw = not settings.scale and surfaces[False].condition > 100 * surfaces[True].condition
    may_need_more = status == "step_limit" and not (is_raw and isinstance(chosen, str))
    longer = verified(surfaces, settings, {}, "few_steps") if may_need_more else None
    cause: Cause = "blows_up" if status == "diverged" else "raw" if is_raw else "narrow"
    if not isinstance(chosen, str):
        automatic = Trainer.of(surfaces, replace(settings, learning_rate="auto"))
        surface, optimizer = automatic.asked_for()
        rate = rounded_down(automatic.as_typed(surface, optimizer), 3)
        own: Cause = "blows_up" if status == "diverged" else "overshoots" if chosen > rate else "small_rate"
        better = verified(surfaces, settings, {"learning_rate": rate}, own)
        if better and (not longer or longer.steps > SLOWER * better.steps):
            yield better
    if not is_raw:
        yield longer
    standard = {"scale": True, "learning_rate": "auto"}
    if not settings.scale:
        yield verified(surfaces, settings, standard, cause)
    if replace(settings, **standard, optimizer="momentum") != settings:  # type: ignore[arg-type]
        yield verified(surfaces, settings, standard | {"optimizer": "momentum"}, cause)


def advice(surfaces: dict[bool, Surface], settings: Descent, main: Trial) -> Advice | None:
    if main.run.status == "converged" and settings.tolerance <= AGREEMENT:
        return None
    return next(filter(None, offers(surfaces, settings, main)), None)
