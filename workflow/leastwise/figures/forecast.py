"""The history of a series, and the predictions after it."""

import numpy as np

from leastwise.figures.axis import Axis
from leastwise.figures.canvas import ALERT, GREY, Canvas, Easel
from leastwise.figures.intervals import WIDE
from leastwise.results.plots import Forecast
from leastwise.wording.names import Names


def after_history(drawn: Forecast, response: str, names: Names, easel: Easel) -> Canvas:
    (past, history), times = drawn.history, drawn.times
    x = Axis.around(past, times, kind=names.kinds[drawn.time].replace("labels", "whole"))
    y = Axis.around(history, drawn.prediction, drawn.low, drawn.high, drawn.actual)
    canvas = Canvas(x, y, names.of(drawn.time), names.with_unit(response), easel, size=WIDE)
    if np.all(np.diff(past) > 0):
        canvas.line(past, history, color=GREY, linewidth=1, gid="history")
    else:
        canvas.dots(past, history)
    if len(times) > 1 and np.all(np.diff(times) > 0):
        canvas.axes.fill_between(times, drawn.low, drawn.high, color=easel.primary, alpha=0.18, linewidth=0)
        canvas.line(times, drawn.prediction, color=easel.primary, gid="predicted")
    else:
        canvas.segments((times, times), (drawn.low, drawn.high), color=easel.primary, alpha=0.3)
        canvas.dots(times, drawn.prediction, easel.primary)
    canvas.legend = [
        ("fitted rows", {"color": GREY}),
        ("predicted, with one row's interval", {"color": easel.primary}),
    ]
    if (known := np.isfinite(drawn.actual)).any():
        canvas.dots(times[known], drawn.actual[known], ALERT)
        canvas.legend.append(
            ("actual", {"color": ALERT, "linestyle": (0, (0.1, 2)), "linewidth": 3, "dash_capstyle": "round"})
        )
    return canvas
