"""Quarto renders the report's frame: its headings, prose and mathematics, with slots for the results.

The frame is the same for every analysis, so one call serves a whole site, and no text of a user's ever
passes through Markdown or a shortcode.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from leastwise.errors import InputError
from leastwise.project import TEMPLATE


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
                f"It says: {done.stderr.partition('Stack trace')[0][-1000:]}",
            )
        return Path(folder, "report.html").read_text("utf-8")
