"""The pieces of one report: escaped HTML that serves every format."""

import json
import re
from collections import defaultdict
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from leastwise.figures.formats import Svgs, partial_names, profile_names, svg_address
from leastwise.formula.tokens import without_backticks
from leastwise.report import exports, sources
from leastwise.report.explorer import explorer
from leastwise.report.words import context_for, sentence, templates
from leastwise.results.plots import Plots
from leastwise.results.predicted import Predicted
from leastwise.results.summary import Summary
from leastwise.settings import (
    ANALYSIS,
    GROUPS,
    Analysis,
    Contrasts,
    Descent,
    Document,
    Output,
    Predict,
    Read,
    Wording,
    rules_of,
)
from leastwise.wording.brand import Brand, data_address, project_brand
from leastwise.wording.names import Names

# Each of these templates has a macro for every piece, and report.qmd names them as file.macro.
PARTS = (
    "answer",
    "data",
    "effects",
    "coefficients",
    "rivals",
    "predictions",
    "checks",
    "diagnostics",
    "convergence",
    "method",
)


@dataclass(frozen=True)
class Page:
    """As Quarto rendered it, with empty places for the figures, which are drawn meanwhile."""

    html: str


@dataclass(frozen=True)
class Finished:
    content: bytes


@dataclass(frozen=True)
class Contents:
    summary: Summary
    plots: Plots
    analysis: Analysis
    format: str
    predicted: Predicted | None = None

    @cached_property
    def brand(self) -> Brand:
        return project_brand()

    @property
    def text(self) -> Path | None:
        return Path(self.analysis.text).expanduser() if self.analysis.text else None

    @property
    def logo_file(self) -> str:
        suffix = self.brand.logo.suffix.lower() if self.brand.logo else ""
        return f"logo{'.png' if (suffix, self.format) == ('.svg', 'docx') else suffix}"

    @cached_property
    def names(self) -> Names:
        return Names(self.summary, self.analysis)

    @cached_property
    def title(self) -> str:
        return self.analysis.title or sentence("default_title", self.names)

    @cached_property
    def shown(self) -> list[str]:
        """The sections that were asked for and have something to say, and the parts within them that do."""
        summary, residuals = self.summary, self.plots.residuals
        empty = {"comparison": not summary.comparisons, "predictions": not summary.predictions}
        parts = {
            "residuals": residuals,
            "partial-residuals": residuals and residuals.partial,
            "race": summary.descent.race,
            "sweep": summary.descent.sweep,
        }
        sections = [name for name in self.analysis.sections if not empty.get(name)]
        return sections + [name for name in parts if parts[name]]

    @cached_property
    def pieces(self) -> dict[str, str]:
        is_page = self.format == "html"
        context = context_for(self.names) | {
            "title": self.title,
            "analysis": self.analysis,
            "shown": self.shown,
            "is_page": is_page,
            "plots": self.plots,
            "profile_names": profile_names(self.plots),
            "partial_names": partial_names(self.plots),
            "settings": shown_settings(self.analysis),
            "quarto": sources.quarto_version(),
            "brand": self.brand,
            "logo": self.brand.logo and (data_address(self.brand.logo) if is_page else self.logo_file),
            "downloads": defaultdict(list, exports.downloads(self.names, self.predicted) if is_page else {}),
        }
        pieces: dict[str, str] = {}
        for part in PARTS:
            module = templates().get_template(f"{part}.html").make_module(context)
            pieces |= {
                f"{part}.{name}": str(getattr(module, name)()).strip() for name in vars(module)["PIECES"]
            }
        pieces["explorer"] = ""
        if is_page and "convergence" in self.shown and (drawn := self.plots.descent.explorer):
            pieces["explorer"] = (
                templates()
                .get_template("explorer.html")
                .render(context, explorer=explorer(drawn, self.plots.descent.plane))
            )
        return pieces

    def for_filter(self) -> str:
        colours = [self.brand.primary, self.brand.foreground]
        summary = self.names.summary
        facts = [summary.descent.optimizer, summary.family]
        if summary.family != "gaussian":
            facts.append("family")
        else:
            facts.append("weighted" if summary.is_weighted else "unweighted")
        given = {
            "title": self.title,
            "colours": colours,
            "shown": [*self.shown, *facts],
            "pieces": self.pieces,
        }
        return json.dumps(given, ensure_ascii=False)

    def all_text(self) -> str:
        levels = (level for each in self.plots.profiles for level in each.levels)
        own = self.text.read_text("utf-8", "replace") if self.text and self.text.is_file() else ""
        return "".join([self.title, own, *levels, *self.pieces.values()])


def file_name(data: object) -> str:
    return Path(data).name if isinstance(data, str) else "the data frame"


def as_entries(key: str, value: Any) -> dict[str, Any]:
    """Files by name alone, since a path can tell who and where the user is."""
    if key == "data":
        return {key: file_name(value)}
    if isinstance(value, Predict):
        return {key: file_name(value.data)}
    if isinstance(value, Read | Descent):
        value = asdict(value)
    if isinstance(value, dict):
        return {f"{key}.{name}": item for name, item in value.items()}
    return {} if key == "private" and not value else {key: value}


def shown_settings(analysis: Analysis) -> dict[str, str]:
    """Those behind the figures."""
    groups = (group for group in GROUPS if group not in (Contrasts, Wording, Document, Output))
    keys = (key for key in rules_of(*groups)["properties"] if key in ANALYSIS["properties"])
    return {
        name: without_backticks("; ".join(item) if isinstance(item, list) else str(item))
        for key in keys
        for name, item in as_entries(key, getattr(analysis, key)).items()
        if item not in (None, [], {})
    }


def with_figures(page: Page, figures: Svgs) -> str:
    def filled(place: re.Match[str]) -> str:
        return f'{place[1]} src="{svg_address(figures[place[2]])}"'

    return re.sub(r'(<img [^<>]*?data-figure="([\w-]+)") src="data:,"', filled, page.html)
