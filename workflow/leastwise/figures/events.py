"""An event study: each period's gap against the reference's, in time order."""

import numpy as np

from leastwise.figures.axis import Axis
from leastwise.figures.canvas import GREY, Canvas, Easel
from leastwise.figures.intervals import WIDE, difference_label
from leastwise.results.effects import EventStudy
from leastwise.wording.differences import told
from leastwise.wording.names import Names


def over_periods(study: EventStudy, names: Names, easel: Easel) -> Canvas:
    figures = (told(each, names.summary.story.scale) for each in study.figures.values())
    value, low, high = np.array([[each.value, each.low, each.high] for each in figures], float).T
    periods, places = tuple(study.figures), np.arange(len(value))
    x = Axis(-0.5, len(periods) - 0.5, "whole", periods)
    start = periods.index(study.reference)
    y_label = f"{difference_label(names)} with {names.of(study.treatment)}, against {study.reference}"
    canvas = Canvas(x, Axis.around(value, low, high), names.of(study.period), y_label, easel, size=WIDE)
    canvas.guide(y=0)
    canvas.line([start, start], canvas.axes.get_ylim(), color=GREY, linewidth=0.7, linestyle="dotted")
    canvas.segments((places, places), (low, high), color=easel.primary, linewidth=1.8, gid="intervals")
    has_zero = (low <= 0) & (high >= 0)
    canvas.markers(places[has_zero], value[has_zero], easel.primary, is_hollow=True)
    canvas.markers(places[~has_zero], value[~has_zero], easel.primary)
    canvas.markers(start, 0, GREY)
    return canvas
