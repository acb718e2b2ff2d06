"""Quarto renders report.qmd, and its filter puts in the pieces.

The filter runs after Quarto's own, so no text from the data or the settings meets Markdown or a shortcode.
"""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from leastwise.errors import InputError
from leastwise.report import sources
from leastwise.report.document import Contents

WRITERS = {"html": "html", "pdf": "typst", "docx": "docx"}
STACK_LINE = re.compile(r"\s+at .*|\s*[Ss]tack ?trace(back)?:.*|\t.*: in .*|\t\(\.\.\..*|\s*")
SETTINGS_ECHO = re.compile(r"(?m)^(pandoc|metadata) *\n(  .*\n)*")
FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


def rendered(contents: Contents, figures: Mapping[str, bytes], font_folders: Iterable[Path] = ()) -> bytes:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for place, path in sources.template_files().items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / place)
        for file, content in figures.items():
            (folder / file).write_bytes(content)
        (folder / "_text.qmd").write_text(authors_text(contents.text, folder), "utf-8")
        if contents.brand.logo and contents.format != "html":
            copy_logo(contents.brand.logo, folder, contents.logo_file)
        for file, text in contents.files().items():
            (folder / file).write_text(text, "utf-8")
        # A fixed date gives the same bytes for the same inputs.
        variables = {
            "SOURCE_DATE_EPOCH": "946684800",
            "TYPST_FONT_PATHS": os.pathsep.join(map(str, sorted(font_folders))),
        }
        quarto(["render", "report.qmd", "--to", WRITERS[contents.format]], folder, variables)
        return (folder / f"report.{contents.format}").read_bytes()


def quarto(arguments: list[str], folder: Path, variables: dict[str, str]) -> None:
    if not (program := shutil.which("quarto")):
        raise InputError(
            "Quarto is not installed, or not on the PATH.",
            "Get it from https://quarto.org/docs/get-started/, or with `conda install -c conda-forge quarto` "
            "in an activated environment.",
        )
    done = subprocess.run(
        [program, *arguments],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        said = cause(done.stderr) or f"nothing, and ended with status {done.returncode}."
        raise InputError("Quarto could not render the report.", f"It says: {said}")


def cause(output: str) -> str:
    """Quarto prints its settings first, and its error twice, each time with a stack."""
    lines = SETTINGS_ECHO.sub("", re.sub(r"\x1b\[[\d;]*m", "", output)).splitlines()
    return "\n".join(dict.fromkeys(line for line in lines if not STACK_LINE.fullmatch(line)))[:1500]


def authors_text(path: Path | None, folder: Path) -> str:
    """Without its front matter, and with its pictures copied beside it."""
    if path is None:
        return ""
    try:
        text = FRONT_MATTER.sub("", path.read_text("utf-8-sig"))
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"The text {path} cannot be read.", f"It must be Markdown in UTF-8. {error}"
        ) from None
    copies: dict[str, str] = {}
    for address, picture in sources.pictures_in(path).items():
        if not picture.is_file():
            raise InputError(
                f"{path} shows {address}, which is not there.", "Give its path from that file's folder."
            )
        copies[address] = f"text-{len(copies)}{picture.suffix}"
        shutil.copyfile(picture, folder / copies[address])
    return sources.PICTURE.sub(lambda each: each[1] + copies.get(each[2], each[2]), text) + "\n"


def copy_logo(logo: Path, folder: Path, name: str) -> None:
    """Word needs pixels. Typst, which comes with Quarto, makes them."""
    shutil.copyfile(logo, folder / f"logo{logo.suffix.lower()}")
    if not (folder / name).exists():
        (folder / "logo.typ").write_text(
            '#set page(width: auto, height: auto, margin: 0pt)\n#image("logo.svg", height: 2in)'
        )
        quarto(["typst", "compile", "logo.typ", name], folder, {})
