"""One report: the frame that Quarto rendered, with its slots filled."""

import re
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

import jinja2
import numpy as np
from markupsafe import Markup

from leastwise.arrays import Json
from leastwise.report import descent_figures, exports, fit_figures
from leastwise.report.explorer import explorer
from leastwise.report.words import sentence, templates
from leastwise.settings import Analysis


@lru_cache(maxsize=1)
def slotted(frame: str) -> jinja2.Template:
    """The slots are HTML comments, which Quarto leaves alone."""
    slots = jinja2.Environment(
        block_start_string="<!--%",
        block_end_string="%-->",
        variable_start_string="<!--{",
        variable_end_string="}-->",
        comment_start_string="<!--#",
        comment_end_string="#-->",
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    frame = re.sub("<title>.*?</title>", "<title><!--{ title }--></title>", frame, count=1)
    return slots.from_string(frame.replace("</head>", '<!--{ part("head") }--></head>', 1))


def shown_settings(analysis: Analysis) -> dict[str, str]:
    """Files by name alone, since a path can tell who and where the user is."""
    settings = asdict(analysis) | {
        key: Path(path).name for key in ("data", "predict") if (path := getattr(analysis, key))
    }
    flat: dict[str, str] = {}
    for key, value in settings.items():
        inner = (
            {f"{key}.{name}": item for name, item in value.items()}
            if isinstance(value, dict)
            else {key: value}
        )
        flat |= {
            name: str(item) for name, item in inner.items() if item not in (None, [], {}) and name != "title"
        }
    return flat


def downloads(summary: Json) -> list[tuple[str, str, str]]:
    kinds = (
        ("CSV", "csv", "text/csv", exports.as_csv(exports.coefficient_rows(summary))),
        ("Markdown", "md", "text/markdown", exports.as_markdown(summary)),
        ("LaTeX", "tex", "application/x-tex", exports.as_latex(summary)),
    )
    return [
        (label, suffix, f"data:{kind};charset=utf-8,{quote(text, safe=',|')}")
        for label, suffix, kind, text in kinds
    ]


def day_text(day: float) -> str:
    return str(np.datetime64(round(day), "D"))


def report_page(frame: str, summary: Json, drawings: Json, analysis: Analysis) -> str:
    title = analysis.title or sentence("default_title", summary)
    generator = re.search(r'content="quarto-([\w.]+)"', frame)
    context = {
        "s": summary,
        "title": title,
        "formula": analysis.formula,
        "drawn": drawings,
        "settings": shown_settings(analysis),
        "quarto": generator[1] if generator else None,
        "downloads": downloads(summary),
        "day_text": day_text,
        "effects": [(panel, fit_figures.effect(panel)) for panel in drawings["effects"]],
        "intervals": fit_figures.coefficient_intervals(summary),
        "diagnostics": drawings["diagnostics"]
        and fit_figures.diagnostics(drawings["diagnostics"], summary["checks"]),
        "convergence": descent_figures.convergence(drawings),
        "explorer": explorer(drawings["explorer"], drawings["plane"]),
    }

    def part(name: str) -> Markup:
        """A template, or with a dot one macro of a template."""
        file, _, macro = name.partition(".")
        template = templates().get_template(f"{file}.html")
        return Markup(getattr(template.make_module(context), macro)() if macro else template.render(context))

    return slotted(frame).render(context, part=part)
