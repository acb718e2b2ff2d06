"""Finished figures by name. Apart from the drawing, so that their readers need not import matplotlib."""

import base64

from leastwise.results.plots import Plots
from leastwise.results.summary import Summary


class Svgs(dict[str, bytes]):
    pass


class Pngs(dict[str, bytes]):
    pass


def profile_names(plots: Plots) -> list[str]:
    return [f"fit-{number}" for number in range(1, len(plots.profiles) + 1)]


def partial_names(plots: Plots) -> list[str]:
    count = len(plots.residuals.partial) if plots.residuals else 0
    return [f"partial-residuals-{number}" for number in range(1, count + 1)]


def svg_address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def has_intervals(summary: Summary) -> bool:
    return any(each.shape not in ("mean", "unknown") for each in summary.story.answers)
