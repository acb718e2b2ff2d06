"""The figures of the neuron's training."""

from collections.abc import Iterable

import numpy as np

from leastwise.arrays import Array, Json
from leastwise.report.axis import Axis
from leastwise.report.chart import Chart

# A falling curve is shown down to this share of its start, and a rising one up to this multiple.
DEEPEST, HIGHEST = 1e-18, 1e4


def falling(curves: Iterable[tuple[Array, Array]]) -> Chart:
    """Empty log axes for curves of steps. Step 0 stands half a step before step 1."""
    steps, values = zip(*curves, strict=True)
    start = max(max(float(each[0]) for each in values), 1e-280)
    bounded = np.clip(np.concatenate(values), start * DEEPEST, start * HIGHEST)
    return Chart(Axis.around(0.5, 10, *steps, is_log=True), Axis.around(bounded, is_log=True))


def at(steps: Array) -> Array:
    return np.maximum(steps, 0.5)


def lines(curves: list[tuple[Array, Array]]) -> Chart:
    chart = falling(curves)
    for index, (steps, values) in enumerate(curves):
        values = np.maximum(values, values[0] * DEEPEST)
        chart.line(at(steps), values, style=f"s{index}").points(
            at(steps[-1:]), values[-1:], style=f"s{index} end"
        )
    return chart


def losses(runs: Iterable[Json]) -> Chart:
    return lines([(run["steps"], run["excess"]) for run in runs])


def contours(plane: Json, shown: Array) -> Chart:
    """The loss contours around the estimate, in a window that holds these points."""
    centre, contour, region = plane["centre"][:, None], plane["contour"], plane["region"]
    start = np.abs(shown[:, :1] - centre)
    # A run that diverges would otherwise shrink everything else to a dot.
    reach = (
        3
        * np.max(start / np.abs(contour).max(axis=1, keepdims=True))
        * np.abs(contour).max(axis=1, keepdims=True)
    )
    held = np.hstack(
        [
            np.clip(shown, centre - reach, centre + reach),
            centre + (contour if region is None else region),
            centre - 0.25 * (shown[:, :1] - centre),
        ]
    )
    chart = Chart(Axis.around(held[0]), Axis.around(held[1]))
    corners = np.array([[x, y] for x in (chart.x.low, chart.x.high) for y in (chart.y.low, chart.y.high)]).T
    # A contour's points are a linear map of the unit circle's, so two of them a quarter apart give the map.
    largest = np.linalg.norm(
        np.linalg.solve(contour[:, [0, contour.shape[1] // 4]], corners - centre), axis=0
    ).max()
    for size in largest * np.linspace(0.1, 0.95, 9) ** 2:
        chart.line(*(centre + size * contour), style="contour")
    if region is not None:
        chart.area(*(centre + region), style="s1 outlined")
    return chart


def path(plane: Json) -> Chart:
    chart = (
        contours(plane, plane["path"])
        .line(*plane["path"], style="s0 thin")
        .points(*plane["path"], style="s0 small")
    )
    return chart.points(*plane["path"][:, :1], style="s0 end").points(*plane["centre"], style="s1 end")


def convergence(drawn: Json) -> Json:
    steps = drawn["loss"]["steps"]
    return {
        "loss": losses([drawn["loss"]]),
        "distances": lines([(steps, distance) for distance in drawn["distances"].values()]),
        "path": drawn["plane"] and path(drawn["plane"]),
        "race": losses(drawn["race"]),
        "sweep": losses(drawn["sweep"].values()),
    }
