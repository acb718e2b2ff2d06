"""Quarto renders the report's frame: its headings, prose and mathematics, with slots for the results.

The frame is the same for every analysis, so one call serves a whole site, and no text of a user's ever
passes through Markdown or a shortcode.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from leastwise.errors import InputError
from leastwise.project import TEMPLATE

STACK_LINE = re.compile(r"\s+at .*|\s*[Ss]tack ?trace(back)?:.*|\t.*: in .*|\t\(\.\.\..*|\s*")


def cause(output: str) -> str:
    """Quarto prints its settings first, and its error twice, each time with a stack."""
    lines = [
        line for line in re.sub(r"\x1b\[[\d;]*m", "", output).splitlines() if not STACK_LINE.fullmatch(line)
    ]
    start = next((place for place, line in enumerate(lines) if re.search("(?i)error", line)), -10)
    return "\n".join(dict.fromkeys(lines[start:]))[:1500]


def rendered_frame() -> str:
    if not (quarto := shutil.which("quarto")):
        raise InputError(
            "Quarto is not installed, or not on the PATH.",
            "Get it from https://quarto.org/docs/get-started/, or with `conda install -c conda-forge quarto` "
            "in an activated environment.",
        )
    with tempfile.TemporaryDirectory() as folder:
        for path in TEMPLATE.iterdir():
            if path.is_file():
                shutil.copyfile(path, Path(folder, path.name))
        done = subprocess.run(
            [quarto, "render", "report.qmd"],
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            raise InputError(
                "Quarto could not render the report's template.",
                f"It says: {cause(done.stderr) or f'nothing, and ended with status {done.returncode}.'}",
            )
        return Path(folder, "report.html").read_text("utf-8")
