"""The rows, and the fitted mean along one predictor."""

import numpy as np
from matplotlib.colors import to_hex, to_rgb

from leastwise.figures.axis import Axis
from leastwise.figures.canvas import GREY, Canvas, Easel, Rows
from leastwise.results.plots import Profile
from leastwise.wording.names import Names


def along(profile: Profile, marked: list[int], names: Names, easel: Easel) -> Canvas:
    series, response = profile.series, names.response_mean()
    values = Axis.around(
        *(part for each in series for part in (each.points.y, each.mean, each.low, each.high))
    )
    predictor = names.with_unit(profile.variable)
    if profile.levels:
        rows = Rows(profile.levels, max(20 if len(profile.levels) > 5 else 30, 7 * len(series)))
        if profile.level_count > len(profile.levels):
            predictor += f": the {len(profile.levels)} highest and lowest of {profile.level_count:,} levels"
        canvas = Canvas(values, rows, response, predictor, easel)
    else:
        x = Axis.around(*(each.grid for each in series), kind=names.kinds[profile.variable])
        canvas = Canvas(x, values, predictor, response, easel)
    if profile.group:
        canvas.x_label += f", by {names.of(profile.group)}"
        if profile.group_count > len(series):
            canvas.x_label += f" (the {len(series)} most different of {profile.group_count:,} levels)"
    styles = [canvas.series(index, each.level) for index, each in enumerate(series)]
    room = 0.8 / len(series)
    for index, (each, style) in enumerate(zip(series, styles, strict=True)):
        x_of, y_of = each.points.x, each.points.y
        if profile.levels:
            # Multiples of the golden ratio spread the points evenly, and alike in every run.
            jitter = (np.argsort(np.lexsort((y_of, x_of))) * 0.618 % 1 - 0.5) * 0.7 * room
            x_of, y_of = y_of, x_of + (index + 0.5) * room - 0.4 + jitter
        canvas.dots(x_of, y_of, style["color"] if profile.group else GREY)
        canvas.mark(x_of, y_of, each.points.rows, marked)
    for index, (each, style) in enumerate(zip(series, styles, strict=True)):
        if profile.levels:
            places, colour = each.grid + (index + 0.5) * room - 0.4, style["color"]
            colour = darker(colour) if profile.group else colour
            canvas.segments((each.low, each.high), (places, places), color=colour, linewidth=2.2)
            canvas.markers(each.mean, places, colour, size=6 if len(series) < 4 else 4.5)
        else:
            canvas.axes.fill_between(
                each.grid,
                each.low,
                each.high,
                color=style["color"],
                alpha=0.18 if len(series) < 5 else 0.06,
                linewidth=0,
                zorder=2,
                gid=f"band-{index}",
            )
            canvas.line(each.grid, each.mean, gid=f"mean-{index}", **style)
    if profile.levels:
        canvas.legend = [
            (label, {"color": style["color"], "linewidth": 2.2}) for label, style in canvas.legend
        ]
    return canvas


def darker(colour: str) -> str:
    """To stand out among dots of the same colour."""
    red, green, blue = to_rgb(colour)
    return to_hex((red / 2, green / 2, blue / 2))
