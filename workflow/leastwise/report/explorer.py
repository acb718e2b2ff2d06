"""The explorer's charts and frames. The page's script only replays positions that are computed here."""

import base64

import numpy as np

from leastwise.arrays import Array, Json
from leastwise.report import numbers
from leastwise.report.axis import Axis
from leastwise.report.chart import FAR, FINE, Chart
from leastwise.report.descent_figures import at, contours, falling


def packed(places: Array) -> str:
    return base64.b64encode(np.nan_to_num(places).round().astype("<i2").tobytes()).decode()


def fit_chart(drawn: Json) -> Chart:
    x, best = drawn["x"], drawn["best"]
    if drawn["is_line"]:
        start = drawn["runs"][0]["predicted"][0]
        chart = Chart(
            Axis.around(x),
            Axis.around(
                drawn["points"][1], best, np.clip(start, best.min() - np.ptp(best), best.max() + np.ptp(best))
            ),
        )
        return chart.points(*drawn["points"]).line(x, best, style="guide").path("", "line s0 live")
    axis = Axis.around(x, best)
    wide = Axis.around(axis.low - (axis.high - axis.low) / 3, axis.high + (axis.high - axis.low) / 3)
    chart = Chart(axis, wide).line([axis.low, axis.high], [axis.low, axis.high], style="guide")
    return chart.points(x, best).path("", "dots s0 end live")


def explorer(drawn: Json, plane: Json | None) -> Json:
    runs = drawn["runs"]
    charts = {"loss": falling((run["steps"], run["excess"]) for run in runs), "fit": fit_chart(drawn)}
    if plane:
        settling = [
            run["path"]
            for run in runs
            if run["status"] != "diverged" and run["optimizer"] == "plain" and run["standardised"]
        ]
        charts["path"] = contours(plane, np.hstack(settling or [runs[0]["path"]])).points(
            *plane["centre"], style="s1 end"
        )
    for name in charts.keys() - {"fit"}:
        charts[name].path("", "line s0 live").path("", "dots s0 end head")
    fit = charts["fit"]
    frames = [
        {
            "status": run["status"],
            "rate": numbers.significant(run["learning_rate"]),
            "limit": numbers.significant(run["largest_stable_rate"]),
            "steps": run["steps"].tolist(),
            "loss": packed(charts["loss"].place(at(run["steps"]), np.minimum(run["excess"], 1e300))),
            "path": packed(charts["path"].place(*run["path"])) if plane else "",
            "fit": packed(np.clip(FINE * fit.height * (1 - fit.y.share(run["predicted"])), -FAR, FAR)),
        }
        for run in runs
    ]
    across = fit.place(drawn["x"], drawn["best"])[:, 0].round().astype(int).tolist()
    return {
        "charts": charts,
        "data": {"shares": drawn["shares"], "isLine": drawn["is_line"], "across": across, "runs": frames},
    }
