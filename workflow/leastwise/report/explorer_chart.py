"""The explorer's plots, as inline SVG whose marks the page's script can move."""

from typing import Any

import numpy as np
from markupsafe import Markup

from leastwise.arrays import Array
from leastwise.figures.axis import Axis

WIDTH, HEIGHT, TOP, RIGHT, BOTTOM = 400, 260, 6, 12, 22
CHARACTER_WIDTH = 7.3
# Marks lie on a grid this much finer than the figure's, so that whole numbers place them.
FINE = 3
FAR = 30_000


class Chart:
    def __init__(self, x: Axis, y: Axis) -> None:
        self.x, self.y, self.y_ticks = x, y, y.ticks(5)
        self.left = round(10 + CHARACTER_WIDTH * max([4, *(len(label) for _, label in self.y_ticks)]))
        self.width, self.height = WIDTH - self.left - RIGHT, HEIGHT - TOP - BOTTOM
        self.x_ticks = x.fitting_ticks(lambda label: CHARACTER_WIDTH * (len(label) + 2) / self.width)
        self.marks: list[str] = []

    def heights(self, y: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.clip(FINE * self.height * (1 - self.y.share(y)), -FAR, FAR)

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
        pairs = sorted(self.pairs(x, y))  # Never in the file's order.
        return self.path("M" + "h1M".join(pairs) + "h1", f"dots {style}") if pairs else self

    def line(self, x: Any, y: Any, *, style: str = "") -> "Chart":
        return self.path("M" + " ".join(pairs), f"line {style}") if (pairs := self.pairs(x, y)) else self

    def svg(self, description: str) -> Markup:
        across = [(self.left + self.x.share(at) * self.width, label) for at, label in self.x_ticks]
        down = [(TOP + (1 - self.y.share(at)) * self.height, label) for at, label in self.y_ticks]
        grid = [f"M{x:.1f} {TOP}v{self.height}" for x, _ in across] + [
            f"M{self.left} {y:.1f}h{self.width}" for y, _ in down
        ]
        labels = [
            f'<text x="{min(float(x), WIDTH - CHARACTER_WIDTH * len(label) / 2):.0f}" y="{HEIGHT - 6}" '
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
