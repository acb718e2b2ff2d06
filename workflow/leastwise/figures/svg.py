"""A figure as an SVG file."""

import io
import re
from typing import Any, ClassVar

from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from leastwise.figures import fonts

SPARE_DIGITS = re.compile(r"\d(?<=\.\d\d)\d*")


class Renderer(RendererSVG):
    """matplotlib measures the same labels again for each figure, which is a fifth of its time."""

    sizes: ClassVar[dict[tuple[str, int], tuple[float, float, float]]] = {}

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        if (key := (s, hash(prop))) not in self.sizes:
            self.sizes[key] = super().get_text_width_height_descent(s, prop, ismath)  # type: ignore[no-untyped-call]
        return self.sizes[key]


def as_svg(figure: Figure) -> bytes:
    figure.set_dpi(72)
    renderer = Renderer(*figure.bbox.size, text := io.StringIO(), metadata={"Date": None})  # type: ignore[no-untyped-call]
    figure.draw(renderer)
    renderer.finalize()  # type: ignore[no-untyped-call]
    # A tenth of a point is finer than the eye, and keeps the rows' values coarse.
    svg = re.sub(
        r' d="[^"]*"', lambda path: SPARE_DIGITS.sub("", path[0]).replace(" \n", ""), text.getvalue()
    )
    return svg.replace(f"'{fonts.FAMILY}'", f"'{fonts.FAMILY}', Verdana, sans-serif").encode()
