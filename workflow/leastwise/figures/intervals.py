"""Estimates with their intervals, one to a row, and the predictors' importance."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from leastwise.figures.axis import Axis
from leastwise.figures.canvas import Canvas, Easel, Rows
from leastwise.results.effects import Answer, Claim
from leastwise.results.summary import Summary
from leastwise.wording.differences import told
from leastwise.wording.names import Names

MOST_INTERVALS, MOST_BARS = 40, 20
WIDE = 370


@dataclass(frozen=True)
class Interval:
    label: str
    estimate: float
    low: float | None
    high: float | None


def forest(rows: list[Interval], x_label: str, easel: Easel, title: str = "") -> Canvas:
    estimate, low, high = np.array([[row.estimate, row.low, row.high] for row in rows], float).T
    labels, places = Rows([row.label for row in rows]), np.arange(len(rows))
    canvas = Canvas(Axis.around(0, estimate, low, high), labels, x_label, "", easel, title, WIDE)
    canvas.guide(x=0)
    canvas.segments((low, high), (places, places), color=easel.primary, linewidth=1.8, gid="intervals")
    has_zero = (low <= 0) & (high >= 0)
    canvas.markers(estimate[has_zero], places[has_zero], easel.primary, is_hollow=True)
    canvas.markers(estimate[~has_zero], places[~has_zero], easel.primary)
    return canvas


def effect_rows(answer: Answer, names: Names) -> Iterator[Interval]:
    summary, claims = names.summary, answer.for_spread or [*answer.claims, *answer.parts]
    if answer.shape == "extremes":
        own = {
            each.level: each
            for each in summary.effects
            if each.variable == answer.variable and not each.within
        }
        ordered = [own[level] for level in names.levels_in_order(answer.variable, map(str, own))]
        claims = [
            Claim(each.estimate, each.std_error, each.df, each.p, each.ci_low, each.ci_high, each.level)
            for each in ordered
        ]
        claims = [each for each in claims if each.estimate is not None] or answer.claims
    for claim in answer.parts if answer.turns else claims:
        if claim.estimate is not None:
            label = names.of(answer.variable) + (
                f": {claim.level}" if claim.level and names.is_category(answer.variable) else ""
            )
            if answer.shape == "difference" and claim in answer.claims:
                label += f" × {names.part(claim)}"
            elif claim.within:
                label += f", where {names.part(claim)}"
            figure = told(claim, summary.story.scale, answer.steps_in_spread)
            yield Interval(label, figure.value, figure.low, figure.high)


def difference_label(names: Names) -> str:
    scale = names.summary.story.scale
    unit = {
        "percent": f"{names.of(scale.name)} (%)",
        "points": f"{names.response_mean()} (percentage points)",
    }
    return f"Difference in {unit.get(scale.kind, names.with_unit(scale.name))}"


def effect_intervals(summary: Summary, names: Names, easel: Easel) -> Canvas:
    answers = [each for each in summary.story.answers if each.shape != "mean"]
    rows = [row for answer in answers for row in effect_rows(answer, names)]
    label = difference_label(names)
    cut = f" (the first {MOST_INTERVALS} of {len(rows)} effects)" if len(rows) > MOST_INTERVALS else ""
    return forest(rows[:MOST_INTERVALS], label + cut, easel)


def importance(summary: Summary, names: Names, easel: Easel) -> Canvas:
    shown = summary.importance[:MOST_BARS]
    shares = np.array([100 * (each.r_squared_lost or 0) for each in shown])
    places = np.arange(len(shown))
    measure = (
        "Explained deviance" if summary.family != "gaussian" else "Within R²" if summary.absorbed else "R²"
    )
    x = Axis(0, 1.05 * shares.max() or 1)
    canvas = Canvas(
        x,
        Rows([names.of(each.variable) for each in shown]),
        f"{measure} lost without it (percentage points)",
        "",
        easel,
        size=WIDE,
    )
    canvas.segments(
        (0, shares), (places, places), color=easel.primary, linewidth=8, solid_capstyle="butt", gid="bars"
    )
    return canvas
