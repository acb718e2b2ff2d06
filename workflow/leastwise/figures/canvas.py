"""One matplotlib figure with its title, labels and legend.

The margins come from the text's measured width. matplotlib's layout engines would draw each figure twice.
"""

import io
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from leastwise.arrays import Array
from leastwise.figures.axis import Axis, Ticks
from leastwise.figures.fonts import width, wrapped

# All lengths are in points.
FONT, LINE, PAD = 9.0, 11.5, 5.0
WIDTH, HEIGHT = 280.0, 150.0
CROWD = 300
GREY, FAINT, ALERT = "#56616e", "#aab3bd", "#d55e00"
# Okabe and Ito's colour-blind-safe palette, after the brand's own colour.
PALETTE = (ALERT, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1c2530")
DASHES = ("solid", (0, (4, 1.6)), (0, (1, 1.4)), (0, (5, 1.4, 1, 1.4)))

type Style = dict[str, Any]
type Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Rows:
    """An upright axis of names, the first on top."""

    names: list[str]
    height: float = 15.0


class Picture(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows figures by itself only after pyplot has been used."""
        self.savefig(content := io.BytesIO(), format="png", dpi=130)
        return content.getvalue()


class Easel:
    """Holds one figure after another. Making new axes and ticks would take half the time."""

    def __init__(self, primary: str) -> None:
        self.primary, self.figure = primary, Picture()
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.patch.set(edgecolor="#c5ccd4", linewidth=0.8)

    def wipe(self) -> None:
        figure, axes = self.figure, self.axes
        for artist in [
            *figure.texts,
            *figure.artists,
            *axes.lines,
            *axes.collections,
            *axes.patches,
            *axes.texts,
        ]:
            artist.remove()
        figure.set_dpi(72)


@dataclass
class Canvas:
    x: Axis
    y: Axis | Rows
    x_label: str
    y_label: str
    easel: Easel
    title: str = ""
    size: float = WIDTH
    legend: list[tuple[str, Style]] = field(default_factory=list)
    marked: list[tuple[float, float, int]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.easel.wipe()
        self.figure, self.axes = self.easel.figure, self.easel.axes
        self.axes.set_xlim(self.x.low, self.x.high)
        self.axes.set_ylim(
            (len(self.y.names) - 0.5, -0.5) if isinstance(self.y, Rows) else (self.y.low, self.y.high)
        )

    def series(self, index: int, label: str | None = None) -> Style:
        """Series differ in their dashes too, for print and for colour-blind readers."""
        colours = (self.easel.primary, *PALETTE)
        style = {"color": colours[index % len(colours)], "linestyle": DASHES[index % len(DASHES)]}
        self.legend += [] if label is None else [(label, style)]
        return style

    def line(self, x: Any, y: Any, **style: Any) -> None:
        self.axes.add_artist(Line2D(*np.broadcast_arrays(np.atleast_1d(x), y), **style))

    def segments(self, x: tuple[Any, Any], y: tuple[Any, Any], **style: Any) -> None:
        """Many separate strokes as one path."""
        arrays = np.broadcast_arrays(*(np.atleast_1d(np.asarray(each, float)) for each in (*x, *y, np.nan)))
        across, down = (np.column_stack([*pair, arrays[4]]).ravel() for pair in (arrays[:2], arrays[2:4]))
        self.line(across, down, **style)

    def guide(self, *, x: float | None = None, y: float | None = None) -> None:
        ends = (self.axes.get_xlim(), y) if x is None else (x, self.axes.get_ylim())
        self.line(*ends, color=GREY, linewidth=0.7)

    def dots(self, x: Array, y: Array, colour: str = GREY) -> None:
        """As round-ended strokes, which SVG writes far faster than markers. They are sorted and
        rounded to half a point, so that the file holds no more of a row than the eye sees.
        """
        x = self.x.coarse(x, 2 * WIDTH)
        y = self.y.coarse(y, 2 * HEIGHT) if isinstance(self.y, Axis) else y
        order, is_crowd = np.lexsort((y, x)), len(x) > CROWD
        x, y, tiny = x[order], y[order], (self.x.high - self.x.low) * 1e-5
        style = {"linewidth": 2.4 if is_crowd else 3.8, "alpha": 0.4 if is_crowd else 0.55}
        self.segments(
            (x, x + tiny),
            (y, y),
            color=colour,
            solid_capstyle="round",
            gid=f"rows-{len(self.axes.lines)}",
            **style,
        )

    def markers(self, x: Any, y: Any, colour: str, *, is_hollow: bool = False, size: float = 5) -> None:
        face = "white" if is_hollow else colour
        self.line(x, y, linestyle="none", marker="o", markersize=size, color=colour, markerfacecolor=face)

    def mark(self, x: Array, y: Array, rows: Array, marked: list[int]) -> None:
        chosen = np.isin(rows, marked) & np.isfinite(x + y)
        self.marked += zip(x[chosen].tolist(), y[chosen].tolist(), rows[chosen].tolist(), strict=True)

    def finished(self) -> Figure:
        if isinstance(self.y, Rows):
            names = [wrapped(name, (self.size - 160) / FONT) for name in self.y.names]
            y_ticks: Ticks = list(enumerate(names))
            neighbours = (height_of(one) + height_of(other) for one, other in pairwise([*names, names[-1]]))
            height = len(names) * max(self.y.height, max(neighbours) / 2 + 2)
        else:
            y_ticks, height = self.y.ticks(5), HEIGHT
        left = 2 * PAD + FONT * max(3, *(width(label) for _, label in y_ticks))
        texts = [self.title, self.y_label, self.x_label, *(label for label, _ in self.legend)]
        longest_word = max(width(wrapped(text, 0)) for text in texts) * FONT * 1.15
        whole = max(self.size, left + 0.5 * self.size, left + longest_word + 2 * PAD)
        across = whole - left - 3 * PAD
        x_ticks = self.x.fitting_ticks(lambda label: (width(label) + 1) * FONT / across)
        title, y_label, x_label = (
            wrapped(text, (room - 2 * PAD) / FONT)
            for text, room in ((self.title, whole / 1.15), (self.y_label, whole), (self.x_label, across))
        )
        keys, key_height = self.legend_places(whole)
        below = (
            PAD
            + key_height
            + height_of(x_label)
            + LINE * (1 + any("\n" in each for _, each in x_ticks))
            + PAD
        )
        tall = below + height + height_of(title) + height_of(y_label) + 2.5 * PAD
        self.figure.set_size_inches(whole / 72, tall / 72)
        self.axes.set_position((left / whole, below / tall, across / whole, height / tall))
        for axis, ticks in ((self.axes.xaxis, x_ticks), (self.axes.yaxis, y_ticks)):
            # Or matplotlib measures every tick twice more, to place two empty labels.
            axis.set_label_coords(0, 0)
            for tick in axis.set_ticks([value for value, _ in ticks], [label for _, label in ticks]):
                tick.label1.set_in_layout(False)
        self.grid([value for value, _ in x_ticks], [value for value, _ in y_ticks])
        self.text(PAD, tall - PAD, title, fontweight="bold", gid="title")
        self.text(PAD, tall - PAD - height_of(title), y_label, color=GREY, gid="y-label")
        self.text(
            left + across / 2,
            PAD + key_height + height_of(x_label),
            x_label,
            color=GREY,
            ha="center",
            gid="x-label",
        )
        for x, y, label, style in keys:
            top = PAD + key_height - y - 3
            ends = np.array([x, x + 16]) / 72, np.full(2, top - FONT / 2) / 72
            self.figure.add_artist(Line2D(*ends, transform=self.figure.dpi_scale_trans, **style))
            self.text(x + 20, top, label)
        self.number_marks()
        return self.figure

    def grid(self, across: list[float], down: list[float]) -> None:
        """As one path. A line for each tick takes a fifth of the time."""
        left, right = self.axes.get_xlim()
        low, high = self.axes.get_ylim()
        gap = (np.nan, np.nan)
        upright = (point for x in across for point in ((x, low), (x, high), gap))
        level = (point for y in down for point in ((left, y), (right, y), gap))
        self.line(*np.array([*upright, *level, gap]).T, color="#edf0f3", linewidth=0.8, zorder=0, gid="grid")

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        if text:
            self.figure.text(x / 72, y / 72, text, transform=self.figure.dpi_scale_trans, va="top", **style)

    def legend_places(self, whole: float) -> tuple[list[tuple[float, float, str, Style]], float]:
        """Each key's left and its depth below the legend's top, and the legend's height."""
        places, x, y, bottom = [], PAD, 0.0, 0.0
        for label, style in self.legend:
            label = wrapped(label, (whole - 30) / FONT)
            if x > PAD and x + 20 + FONT * width(label) > whole - PAD:
                x, y = PAD, bottom
            places.append((x, y, label, style))
            x, bottom = x + 30 + FONT * width(label), max(bottom, y + height_of(label))
        return places, bottom + 3 * bool(places)

    def number_marks(self) -> None:
        """Each number takes the nearest place that no other number or marked row has."""
        if not self.marked:
            return
        x, y, rows = zip(*self.marked, strict=True)
        self.markers(x, y, ALERT)
        spots = self.axes.transData.transform(np.column_stack([x, y])).tolist()
        frame = self.axes.bbox
        taken: list[Box] = [(left - 3, top - 3, left + 3, top + 3) for left, top in spots]
        for (left, top), point, row in zip(spots, zip(x, y, strict=True), rows, strict=True):
            wide = FONT * width(str(row))
            offsets = product(
                (5, -5 - wide, 10 + wide, -10 - 2 * wide), (0, 11, -11, 22, -22, 33, -33, 44, -44)
            )
            for dx, dy in sorted(offsets, key=lambda each: abs(each[0] + wide / 2) + abs(each[1])):
                box = (left + dx, top + dy - 5, left + dx + wide, top + dy + 5)
                is_inside = (
                    frame.x0 <= box[0]
                    and box[2] <= frame.x1
                    and frame.y0 - 2 <= box[1]
                    and box[3] <= frame.y1 + 4
                )
                if is_inside and not any(overlap(box, other) for other in taken):
                    taken.append(box)
                    leader = (
                        {"arrowstyle": "-", "color": ALERT, "linewidth": 0.5, "shrinkA": 0}
                        if dy or not -6 - wide < dx < 6
                        else None
                    )
                    self.axes.annotate(
                        str(row),
                        point,
                        (dx, dy),
                        textcoords="offset points",
                        va="center",
                        color="#a03f00",
                        arrowprops=leader,
                        gid=f"row-{row}",
                    )
                    break


def height_of(text: str) -> float:
    return LINE * (text.count("\n") + 1) if text else 0


def overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
