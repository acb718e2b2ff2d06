"""The figures of the neuron and its training."""

from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure
from matplotlib.patches import Circle

from leastwise.figures.canvas import ALERT, FAINT, GREY, Canvas, Easel, Picture
from leastwise.figures.windows import falling_axes, logged, plane_window
from leastwise.results.descent import Outcome
from leastwise.results.plots import DescentPlots, Line, Plane
from leastwise.wording.names import Names
from leastwise.wording.training import RATES, entrant

EXCESS = "excess loss, L/n"


def falling(
    title: str, y_label: str, curves: list[Line], labels: list[str], ends: Sequence[Outcome], easel: Easel
) -> Canvas:
    curves = list(map(logged, curves))
    canvas = Canvas(*falling_axes(curves), "step", y_label, easel, title)
    for index, (steps, values) in enumerate(curves):
        style = canvas.series(index, labels[index] if labels else None)
        canvas.line(steps, values, gid=f"curve-{len(canvas.axes.lines)}", **style)
        status = ends[index].status
        if status != "diverged":
            canvas.markers(steps[-1], values[-1], style["color"], is_hollow=status == "step_limit")
    return canvas


def path(plane: Plane, names: Names, easel: Easel) -> Canvas:
    x, y, rings = plane_window(plane, plane.path)
    canvas = Canvas(x, y, names.of(plane.terms[0]), names.of(plane.terms[1]), easel, "The path")
    for ring in rings:
        canvas.line(*ring, color=FAINT, linewidth=0.6)
    if plane.region is not None:
        canvas.axes.fill(
            *(plane.centre[:, None] + plane.region), facecolor=(ALERT, 0.18), edgecolor=ALERT, linewidth=0.7
        )
    # Far outside, a path's coordinates would overflow the renderer's.
    near = plane.path[:, (abs(x.share(plane.path[0])) < 1e4) & (abs(y.share(plane.path[1])) < 1e4)]
    canvas.line(*near, color=easel.primary, linewidth=0.8, marker="o", markersize=2.2)
    canvas.markers(plane.path[0, 0], plane.path[1, 0], easel.primary, size=6)
    canvas.markers(plane.centre[0], plane.centre[1], ALERT)
    return canvas


def training_figures(drawn: DescentPlots, names: Names, easel: Easel) -> Iterator[tuple[str, Canvas]]:
    summary, runs = names.summary, names.summary.descent
    yield "loss", falling("The loss", EXCESS, [drawn.loss], [], [runs], easel)
    title = "The coefficients" if len(drawn.distances) == len(summary.terms) else "The slowest coefficients"
    unit = "standard errors" if summary.fit.has_noise else "scaled distance"
    curves = [(drawn.loss[0], distance) for distance in drawn.distances.values()]
    labels, ends = list(map(names.of, drawn.distances)), [runs] * len(curves)
    yield "coefficient-paths", falling(title, f"{unit} from the estimate", curves, labels, ends, easel)
    if drawn.plane:
        yield "path", path(drawn.plane, names, easel)
    if drawn.race:
        labels = list(map(entrant, runs.race))
        yield "race", falling("Five ways to train", EXCESS, drawn.race, labels, runs.race, easel)
    if drawn.sweep:
        curves, swept = list(drawn.sweep.values()), list(runs.sweep.values())
        labels = [RATES[name] for name in drawn.sweep]
        yield "learning-rates", falling("Four learning rates", EXCESS, curves, labels, swept, easel)


def neuron(easel: Easel, activation: str) -> Figure:
    figure = Picture((280 / 72, 125 / 72), dpi=72)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 400), ylim=(180, 1), frameon=False, xticks=[], yticks=[])
    inputs = {"1": (25, "ω₀"), "x₁": (80, "ω₁"), "xₖ": (155, "ωₖ")}
    labels: list[tuple[float, float, str]] = [(45, 119, "⋮"), (292, 78, activation)]
    for y, weight in inputs.values():
        axes.plot([45, 220], [y, 90], color=GREY, linewidth=0.8, zorder=0)
        labels.append((130, (y + 90) / 2 - 13, weight))
    axes.plot([220, 340, 332, 340, 332], [90, 90, 85, 90, 95], color=GREY, linewidth=0.8, zorder=0)
    nodes = [*((45, y, 19, name) for name, (y, _) in inputs.items()), (220, 90, 30, "Σ"), (360, 90, 19, "ŷ")]
    for x, y, radius, name in nodes:
        axes.add_artist(Circle((x, y), radius, facecolor="#f4f6f9", edgecolor=easel.primary))
        labels.append((x, y, name))
    for left, top, label in labels:
        axes.text(left, top, label, ha="center", va="center", fontsize=10)
    return figure
