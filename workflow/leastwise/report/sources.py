"""What Quarto renders from: its own version, the template's files, and the author's text."""

import re
import shutil
import subprocess
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from leastwise.project import TEMPLATE
from leastwise.wording.brand import Brand

# Where a project keeps its own copy of the template.
OWN_TEMPLATE = Path("reports/template")
PICTURE = re.compile(r"(!\[[^\]]*\]\()(<[^>]*>|[^)\s]+)")


@cache
def quarto_version() -> str | None:
    if not (quarto := shutil.which("quarto")):
        return None
    return subprocess.run([quarto, "--version"], capture_output=True, text=True).stdout.strip()


def template_files() -> dict[Path, Path]:
    """By their places beside report.qmd. The project's own files replace ours."""
    ours = {Path(path.name): path for path in TEMPLATE.iterdir() if path.is_file()}
    own = (path for path in OWN_TEMPLATE.rglob("*") if path.is_file())
    places = {path.relative_to(OWN_TEMPLATE): path for path in own}
    return ours | {place: path for place, path in places.items() if place.parts[0] != "parts"}


def head(brand: Brand) -> str:
    """For every page. It allows no request, so that a page never tells anyone that it was opened."""
    style = (TEMPLATE / "parts/style.css").read_text("utf-8")
    return (
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; img-src data:; '
        "style-src 'unsafe-inline' data:; script-src 'unsafe-inline'\">\n"
        '<link rel="icon" href="data:,">\n'
        f"<style>\n{style}:root {{ --accent: {brand.primary}; --ink: {brand.foreground}; }}\n</style>\n"
    )


def pictures_in(text: Path) -> dict[str, Path]:
    """The local files that a Markdown file shows, by their addresses there."""
    addresses = (
        [each[2] for each in PICTURE.finditer(text.read_text("utf-8", "replace"))] if text.is_file() else []
    )
    return {
        each: text.parent / unquote(each.strip("<>")) for each in addresses if not re.match(r"<?\w+:", each)
    }
