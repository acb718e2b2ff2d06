"""The diagnostic figures."""

from collections.abc import Iterator

import numpy as np

from leastwise.figures.axis import Axis
from leastwise.figures.canvas import ALERT, DASHES, GREY, Canvas, Easel
from leastwise.figures.formats import partial_names
from leastwise.results.plots import Plots, Points
from leastwise.wording.names import Names


def diagnostic_figures(plots: Plots, names: Names, easel: Easel) -> Iterator[tuple[str, Canvas]]:
    if not (drawn := plots.residuals):
        return
    fitted = f"fitted {names.with_unit(names.summary.response)}"
    residual = "√weight × residual" if names.summary.is_weighted else "residual"

    def scatter(
        title: str, points: Points, x_label: str, y_label: str, x: Axis | None = None, y: Axis | None = None
    ) -> Canvas:
        canvas = Canvas(
            x or Axis.around(points.x), y or Axis.around(points.y, 0), x_label, y_label, easel, title
        )
        canvas.dots(points.x, points.y)
        canvas.mark(points.x, points.y, points.rows, plots.marked)
        if points.trend:
            canvas.line(*points.trend, color=ALERT, linestyle=DASHES[1], gid="trend")
        return canvas

    canvas = scatter("Residuals against fitted", drawn.against_fitted, fitted, residual)
    canvas.guide(y=0)
    yield "residuals", canvas

    points, scores = drawn.quantiles, drawn.envelope[0]
    canvas = scatter(
        "Normal Q-Q", points, "normal quantile", "standardised residual", y=Axis.around(points.x, points.y)
    )
    canvas.axes.fill_between(*drawn.envelope, color=easel.primary, alpha=0.18, linewidth=0)
    canvas.line(scores[[0, -1]], scores[[0, -1]], color=GREY, linewidth=0.7)
    yield "quantiles", canvas

    yield "spread", scatter("Scale and location", drawn.spread, fitted, "√|standardised residual|")

    if drawn.leverage:
        canvas = scatter(
            "Leverage", drawn.leverage, "leverage", "standardised residual", Axis.around(drawn.leverage.x, 0)
        )
        canvas.guide(y=0)
        for sign in (-1, 1):
            canvas.line(
                drawn.cook_contour[0],
                sign * drawn.cook_contour[1],
                color=ALERT,
                linewidth=0.8,
                linestyle=DASHES[1],
            )
        yield "leverage", canvas

    if drawn.time and drawn.in_time:
        points = drawn.in_time
        kind = names.kinds[drawn.time].replace("labels", "whole")
        canvas = scatter(
            "Residuals in order", points, names.of(drawn.time), residual, Axis.around(points.x, kind=kind)
        )
        canvas.guide(y=0)
        if np.all(np.diff(points.x) > 0):
            canvas.line(points.x, points.y, color=GREY, linewidth=0.5)
        yield "residuals-in-order", canvas

    if correlations := drawn.autocorrelations:
        x, chance = Axis(0, max(len(correlations) + 1, 6), "whole"), drawn.chance_correlation
        canvas = Canvas(
            x,
            Axis.around(correlations, chance, -chance),
            "rows apart",
            "correlation",
            easel,
            "Autocorrelation",
        )
        canvas.axes.fill_between(
            [x.low, x.high], -chance, chance, color=easel.primary, alpha=0.18, linewidth=0
        )
        canvas.guide(y=0)
        lags = np.arange(1, len(correlations) + 1)
        canvas.segments(
            (lags, lags), (0, correlations), color=easel.primary, linewidth=4, solid_capstyle="butt"
        )
        yield "autocorrelation", canvas

    for name, panel in zip(partial_names(plots), drawn.partial, strict=True):
        x = Axis.around(
            panel.points.x, kind=names.kinds.get(panel.term, "numbers").replace("labels", "numbers")
        )
        canvas = scatter(
            "Partial residuals", panel.points, names.with_unit(panel.term), "partial residual", x
        )
        canvas.line(*panel.line, color=easel.primary)
        yield name, canvas
