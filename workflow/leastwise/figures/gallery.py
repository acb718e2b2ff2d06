"""All the figures of a report, as files' bytes."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from matplotlib import rc_context, rcParamsDefault
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from leastwise.errors import InputError, listing, quoted
from leastwise.figures import fonts
from leastwise.figures.canvas import FONT, GREY, Easel
from leastwise.figures.data import along
from leastwise.figures.descent import neuron, training_figures
from leastwise.figures.events import over_periods
from leastwise.figures.forecast import after_history
from leastwise.figures.formats import Pngs, Svgs, has_intervals, profile_names
from leastwise.figures.intervals import effect_intervals, importance
from leastwise.figures.residuals import diagnostic_figures
from leastwise.figures.svg import as_svg
from leastwise.results.plots import Plots
from leastwise.results.summary import Summary
from leastwise.wording.brand import Brand
from leastwise.wording.names import Names
from leastwise.wording.training import ACTIVATIONS

STYLE: dict[Any, Any] = {
    "font.size": FONT,
    "font.family": [fonts.FAMILY],
    "text.parse_math": False,
    # Text stays text, so the reader's own fonts draw any script.
    "svg.fonttype": "none",
    "svg.hashsalt": "leastwise",
    "path.simplify": False,
    "path.snap": False,
    "lines.linewidth": 1.5,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    "axes.titley": 1.0,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in (("labelcolor", GREY), ("major.size", 0))
    },
    "xtick.bottom": False,
    "ytick.left": False,
}
PNG_DPI = 200
# matplotlib's settings and fonts are shared by all threads.
DRAWING = threading.Lock()


@cache
def easel_for(brand: Brand) -> Easel:
    return Easel(brand.primary)


@contextmanager
def drawing(brand: Brand) -> Iterator[Easel]:
    """In our own style, whatever the user's matplotlibrc says."""
    defaults = {key: value for key, value in rcParamsDefault.items() if not key.startswith("backend")}
    with DRAWING, rc_context(defaults | STYLE | {"text.color": brand.foreground}):
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield easel_for(brand)


def figures(summary: Summary, plots: Plots, names: Names, easel: Easel) -> Iterator[tuple[str, Figure]]:
    """Each must be saved before the next is drawn."""
    for name, profile in zip(profile_names(plots), plots.profiles, strict=True):
        yield name, along(profile, plots.marked, names, easel).finished()
    if plots.forecast and summary.predictions:
        yield "forecast", after_history(plots.forecast, summary.predictions.response, names, easel).finished()
    for number, study in enumerate(summary.story.studies, 1):
        yield f"event-study-{number}", over_periods(study, names, easel).finished()
    if has_intervals(summary):
        yield "intervals", effect_intervals(summary, names, easel).finished()
    if len(summary.importance) > 1:
        yield "importance", importance(summary, names, easel).finished()
    for group in (diagnostic_figures(plots, names, easel), training_figures(plots.descent, names, easel)):
        yield from ((name, canvas.finished()) for name, canvas in group)
    yield "neuron", neuron(easel, ACTIVATIONS[summary.family])


def with_fonts(figure: Figure) -> Figure:
    texts = figure.findobj(Text)
    families = fonts.families("".join(each.get_text() for each in texts))
    for each in texts:
        each.set_fontfamily(families)
    return figure


def as_png(figure: Figure) -> bytes:
    with_fonts(figure).set_dpi(PNG_DPI)
    FigureCanvasAgg(figure).print_png(content := io.BytesIO())
    return content.getvalue()


def as_svgs(summary: Summary, plots: Plots, names: Names, brand: Brand) -> Svgs:
    with drawing(brand) as easel:
        return Svgs({name: as_svg(figure) for name, figure in figures(summary, plots, names, easel)})


def as_pngs(summary: Summary, plots: Plots, names: Names, brand: Brand) -> Pngs:
    with drawing(brand) as easel:
        return Pngs({name: as_png(figure) for name, figure in figures(summary, plots, names, easel)})


def one_figure(name: str, summary: Summary, plots: Plots, names: Names, brand: Brand) -> Figure:
    """By its file's name, or by the predictor that it runs along. It is the caller's to keep and change."""
    along = {each.variable: own for each, own in zip(plots.profiles, profile_names(plots), strict=True)}
    seen = list(along)
    with drawing(brand):
        for own, figure in figures(summary, plots, names, Easel(brand.primary)):
            if own == along.get(name, name):
                for text in figure.findobj(Text):
                    text.set_in_layout(True)
                return with_fonts(figure)
            seen.append(own)
    raise InputError(f"There is no plot {quoted(name)}.", f"The plots are {listing(seen, most=40)}.")
