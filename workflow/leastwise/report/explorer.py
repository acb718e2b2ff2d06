"""The explorer's charts and frames. The page's script only replays positions that are computed here."""

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np

from leastwise.arrays import Array
from leastwise.figures.axis import Axis
from leastwise.figures.windows import falling_axes, logged, plane_window
from leastwise.report.explorer_chart import Chart
from leastwise.results.plots import Explorer, Plane
from leastwise.wording import training


@dataclass(frozen=True)
class Stage:
    charts: dict[str, Chart]
    # For the page's script, as JSON.
    data: dict[str, Any]


def packed(places: Array) -> str:
    return base64.b64encode(np.nan_to_num(places).round().astype("<i2").tobytes()).decode()


def fit_chart(drawn: Explorer) -> Chart:
    x, best = drawn.x, drawn.best
    if drawn.points:
        start = np.clip(drawn.replays[0].predicted[0], best.min() - np.ptp(best), best.max() + np.ptp(best))
        chart = Chart(Axis.around(x), Axis.around(drawn.points[1], best, start))
        return chart.points(*drawn.points).line(x, best, style="guide").path("", "line own live")
    axis = Axis.around(x, best)
    wide = Axis.around(axis.low - (axis.high - axis.low) / 3, axis.high + (axis.high - axis.low) / 3)
    chart = Chart(axis, wide).line([axis.low, axis.high], [axis.low, axis.high], style="guide")
    return chart.points(x, best).path("", "dots own end live")


def explorer(drawn: Explorer, plane: Plane | None) -> Stage:
    replays = drawn.replays
    charts = {"loss": Chart(*falling_axes(logged(each.loss) for each in replays)), "fit": fit_chart(drawn)}
    if plane:
        plain = (each for each in replays if each.outcome.optimizer == "plain" and each.outcome.standardised)
        settling = [each.path for each in plain if each.outcome.status != "diverged"]
        x, y, rings = plane_window(plane, np.hstack(settling or [replays[0].path]))
        charts["path"] = Chart(x, y)
        for ring in rings:
            charts["path"].line(*ring, style="contour")
        charts["path"].points(*plane.centre, style="target end")
    for name in charts.keys() - {"fit"}:
        charts[name].path("", "line own live").path("", "dots own stops").path("", "dots own end head")
    frames = [
        {
            "status": "overshoots"
            if each.outcome.status == "step_limit" and each.outcome.is_overshooting
            else each.outcome.status,
            "rate": training.rate(each.outcome),
            "limit": training.limit(each.outcome),
            "steps": each.loss[0].tolist(),
            "loss": packed(charts["loss"].place(*logged(each.loss))),
            "path": packed(charts["path"].place(*each.path)) if plane else "",
            "fit": packed(charts["fit"].heights(each.predicted)),
        }
        for each in replays
    ]
    across = charts["fit"].place(drawn.x, drawn.best)[:, 0].round().astype(int).tolist()
    return Stage(
        charts, {"shares": drawn.shares, "isLine": bool(drawn.points), "across": across, "runs": frames}
    )
