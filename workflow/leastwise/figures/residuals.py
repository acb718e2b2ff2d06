"""The diagnostic figures."""

from collections.abc import Iterator

import numpy as np

from leastwise.figures.axis import Axis
from leastwise.figures.canvas import ALERT, DASHES, GREY, Canvas, Easel
from leastwise.figures.formats import partial_names
from leastwise.results.plots import BinnedResiduals, Plots, Points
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

    if own := drawn.rows:
        canvas = scatter("Residuals against fitted", own.against_fitted, fitted, residual)
        canvas.guide(y=0)
        yield "residuals", canvas

        points, scores = own.quantiles, own.envelope[0]
        canvas = scatter(
            "Normal Q-Q",
            points,
            "normal quantile",
            "standardised residual",
            y=Axis.around(points.x, points.y),
        )
        canvas.axes.fill_between(*own.envelope, color=easel.primary, alpha=0.18, linewidth=0)
        canvas.line(scores[[0, -1]], scores[[0, -1]], color=GREY, linewidth=0.7)
        yield "quantiles", canvas

        yield "spread", scatter("Scale and location", own.spread, fitted, "√|standardised residual|")

    if drawn.binned:
        yield from in_bins(drawn.binned, names, easel)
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
        x = Axis(0, max(len(correlations) + 1, 6), "whole")
        chance = drawn.chance_correlation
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


def in_bins(drawn: BinnedResiduals, names: Names, easel: Easel) -> Iterator[tuple[str, Canvas]]:
    fitted, gaps, mean = drawn.fitted, drawn.seen - drawn.fitted, names.response_mean()
    both = Axis.around(fitted, drawn.seen)
    canvas = Canvas(both, both, f"fitted {mean}", "seen", easel, "Calibration")
    canvas.line([both.low, both.high], [both.low, both.high], color=GREY, linewidth=0.7)
    canvas.dots(fitted, drawn.seen, easel.primary)
    yield "calibration", canvas
    y = Axis.around(gaps, drawn.margin, -drawn.margin)
    canvas = Canvas(Axis.around(fitted), y, f"fitted {mean}", "mean residual", easel, "Binned residuals")
    canvas.axes.fill_between(
        fitted, -drawn.margin, drawn.margin, color=easel.primary, alpha=0.18, linewidth=0
    )
    canvas.guide(y=0)
    canvas.dots(fitted, gaps)
    yield "binned-residuals", canvas
