"""A small plot as inline SVG.

It holds marks and ticks alone. Titles, labels and legends are HTML, so they wrap on a phone and show
any script, and the style sheet gives every figure its look.
"""

from typing import Any

import numpy as np
from markupsafe import Markup

from leastwise.arrays import Array
from leastwise.report.axis import Axis

WIDTH, HEIGHT, TOP, RIGHT, BOTTOM = 400, 260, 6, 12, 22
CHARACTER_WIDTH = 7.3
# Marks lie on a grid this much finer than the figure's, so that whole numbers place them.
FINE = 3
FAR = 30_000
CROWD = 300


class Chart:
    def __init__(self, x: Axis, y: Axis, *, x_ticks: bool = True) -> None:
        self.x, self.y = x, y
        self.y_ticks = y.ticks(5)
        self.left = round(10 + CHARACTER_WIDTH * max([4, *(len(label) for _, label in self.y_ticks)]))
        self.x_ticks = x.ticks(6) if x_ticks else []
        if (longest := max([0, *(len(label) for _, label in self.x_ticks)])) > 6:
            self.x_ticks = x.ticks(3 if longest < 12 else 2)
        self.width, self.height = WIDTH - self.left - RIGHT, HEIGHT - TOP - BOTTOM
        self.marks: list[str] = []

    @property
    def side_margins(self) -> str:
        """As CSS, for labels that stand under the plot."""
        return f"0 {RIGHT / WIDTH:.1%} 0 {self.left / WIDTH:.1%}"

    def place(self, x: Any, y: Any) -> Array:
        """Rows of grid positions. A point far outside is pulled straight toward the middle."""
        size = FINE * np.array([self.width, self.height])
        with np.errstate(over="ignore", invalid="ignore"):
            offsets = (
                np.stack(np.broadcast_arrays(self.x.share(x) - 0.5, 0.5 - self.y.share(y)), axis=-1) * size
            )
            offsets /= np.maximum(np.abs(offsets).max(axis=-1, keepdims=True) / FAR, 1)
        return np.asarray(offsets + size / 2).reshape(-1, 2)

    def pairs(self, x: Any, y: Any) -> list[str]:
        places = self.place(x, y)
        return [
            f"{left} {top}"
            for left, top in places[np.isfinite(places).all(axis=1)].round().astype(int).tolist()
        ]

    def path(self, outline: str, style: str) -> "Chart":
        self.marks.append(f'<path class="{style}" d="{outline}"/>')
        return self

    def points(self, x: Any, y: Any, *, style: str = "") -> "Chart":
        pairs = self.pairs(x, y)
        style = f"dots {style}" + " crowd" * (len(pairs) > CROWD)
        return self.path("M" + "h1M".join(pairs) + "h1", style) if pairs else self

    def line(self, x: Any, y: Any, *, style: str = "") -> "Chart":
        return self.path("M" + " ".join(pairs), f"line {style}") if (pairs := self.pairs(x, y)) else self

    def area(self, x: Any, y: Any, *, style: str = "") -> "Chart":
        return (
            self.path("M" + " ".join(pairs) + "z", f"area {style}") if (pairs := self.pairs(x, y)) else self
        )

    def band(self, x: Array, low: Array, high: Array, *, style: str = "") -> "Chart":
        return self.area(np.append(x, x[::-1]), np.append(low, high[::-1]), style=style)

    def level(self, y: float, style: str = "guide") -> "Chart":
        return self.path(
            f"M0 {FINE * self.height * (1 - float(self.y.share(y))):.0f}H{FINE * self.width}", f"line {style}"
        )

    def number_points(self, x: Array, y: Array, rows: Array) -> "Chart":
        for (left, top), row in zip(self.place(x, y), rows, strict=True):
            if np.isfinite(left + top):
                anchor, step = ("end", -20) if left > FINE * self.width / 2 else ("start", 20)
                self.marks.append(
                    f'<text x="{left + step:.0f}" y="{max(top + 12, 32):.0f}" '
                    f'text-anchor="{anchor}">{int(row)}</text>'
                )
        return self.points(x, y, style="marked")

    def svg(self, description: str) -> Markup:
        across = [(self.left + share * self.width, label) for share, label in self.x_ticks]
        down = [(TOP + (1 - share) * self.height, label) for share, label in self.y_ticks]
        grid = [f"M{x:.1f} {TOP}v{self.height}" for x, _ in across] + [
            f"M{self.left} {y:.1f}h{self.width}" for y, _ in down
        ]
        labels = [
            f'<text x="{min(x, WIDTH - CHARACTER_WIDTH * len(label) / 2):.0f}" y="{HEIGHT - 6}" '
            f'text-anchor="middle">{label}</text>'
            for x, label in across
        ]
        labels += [
            f'<text x="{self.left - 5}" y="{y + 4:.0f}" text-anchor="end">{label}</text>' for y, label in down
        ]
        box = f'x="{self.left}" y="{TOP}" width="{self.width}" height="{self.height}"'
        return Markup(
            f'<svg class="chart" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{{}}">'
        ).format(Markup(description).striptags()) + Markup(
            f'<path class="grid" d="{"".join(grid)}"/>{"".join(labels)}<rect {box}/>'
            f'<svg class="marks" {box} viewBox="0 0 {FINE * self.width} '
            f'{FINE * self.height}">{"".join(self.marks)}</svg></svg>'
        )
