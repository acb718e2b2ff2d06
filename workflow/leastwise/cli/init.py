"""`leastwise init`: a project folder that builds as it stands."""

import shutil
from pathlib import Path

from leastwise.errors import InputError
from leastwise.pipeline.analyses import DEFAULT_CONFIGURATION
from leastwise.project import PROJECT, TEMPLATE
from leastwise.report.sources import OWN_TEMPLATE

CONFIGURATION = """\
# One entry for each report. `leastwise run` builds them all.
analyses:
  example:
    title: Three days of ice-cream sales
    data: data/three-days.csv
    formula: sales ~ temperature
    # where: year >= 2010 and region != "Total"
    # cluster: city
    # time: month
    # compare: {curved: sales ~ temperature + I(temperature**2)}
    # predict: data/next-year.csv
"""
# The first two hold a figure for every row.
IGNORED = ("/.snakemake/", "/results/", "/reports/site/")
COPIED = ("data/three-days.csv", ".github/workflows/pages.yml")


def start_project(folder: Path) -> str:
    if (folder / DEFAULT_CONFIGURATION).exists():
        raise InputError(
            f"{folder / DEFAULT_CONFIGURATION} is already there.", "Edit it, or choose another folder."
        )
    contents = {str(DEFAULT_CONFIGURATION): CONFIGURATION}
    for name, text in (contents | {name: (PROJECT / name).read_text("utf-8") for name in COPIED}).items():
        if not (path := folder / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
    ignore_outputs(folder / ".gitignore")
    return (
        f"Put your table in {folder / 'data'}, name it in {folder / DEFAULT_CONFIGURATION}, and run "
        "`leastwise run` in that folder."
    )


def ignore_outputs(path: Path) -> None:
    """Adds to the user's own rules, and changes none."""
    present = path.read_bytes() if path.exists() else b""
    absent = "".join(f"{rule}\n" for rule in IGNORED if rule.encode() not in present.splitlines())
    with path.open("a") as file:
        file.write("\n" * bool(absent and present and not present.endswith(b"\n")) + absent)


def copy_template() -> str:
    path = OWN_TEMPLATE / "report.qmd"
    if path.exists():
        raise InputError(f"{path} is already there.", "Edit it, or move it away to start again.")
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(TEMPLATE / path.name, path)
    return f"Edit {path}. Every report in this folder is now rendered from it."
