"""Quarto renders report.qmd, and its filter puts in the pieces.

The filter runs after Quarto's own, so no text from the data or the settings meets Markdown or a shortcode.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from leastwise.errors import InputError
from leastwise.project import TEMPLATE
from leastwise.report import sources
from leastwise.report.press import Press, program
from leastwise.wording.brand import Brand, project_brand

if TYPE_CHECKING:
    from leastwise.report.document import Contents

FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
MOST_PRESSES = 8
# Started and free, for pages that have no text of their own.
READY: list[Press] = []


def presses_for(cores: int) -> int:
    """Pages that render at one time. The other cores' jobs draw and fit meanwhile."""
    return min(max(cores // 2, 1), MOST_PRESSES)


def prepare_for(pages: int, cores: int) -> None:
    with suppress(InputError, OSError):  # Each page's own job says what is wrong.
        for _ in range(min(pages, presses_for(cores))):
            READY.append(press_for("html", project_brand(), None, {}, copies=min(pages, 1000)))


def rendered(contents: "Contents", figures: Mapping[str, bytes], fonts: Iterable[Path] = ()) -> bytes:
    if contents.format == "html" and not contents.text and (press := free_press()):
        page = press.render(contents.for_filter())
        READY.append(press)
        return page
    logo = (
        {contents.logo_file: logo_for(contents)} if contents.brand.logo and contents.format != "html" else {}
    )
    with closing(
        press_for(contents.format, contents.brand, contents.text, {**figures, **logo}, fonts=fonts)
    ) as own:
        return own.render(contents.for_filter())


def free_press() -> Press | None:
    with suppress(IndexError):
        while (press := READY.pop()).process.poll() is not None:
            press.close()
        return press
    return None


def press_for(
    suffix: str,
    brand: Brand,
    text: Path | None,
    pictures: Mapping[str, bytes],
    *,
    copies: int = 1,
    fonts: Iterable[Path] = (),
) -> Press:
    template = sources.template_files()
    files = {str(place): path.read_bytes() for place, path in template.items()}
    files |= {"_head.html": sources.head(brand).encode(), **authors_files(text), **pictures}
    # Embedding takes another run of pandoc, and only an author's own files need it.
    is_ours = not text and all(path.resolve().parent == TEMPLATE for path in template.values())
    return Press(files, suffix, [] if is_ours else ["--metadata", "embed-resources:true"], copies, fonts)


def authors_files(path: Path | None) -> dict[str, bytes]:
    """The text without its front matter, and the pictures that it shows."""
    try:
        text = FRONT_MATTER.sub("", path.read_text("utf-8-sig")) if path else ""
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"The text {path} cannot be read.", f"It must be Markdown in UTF-8. {error}"
        ) from None
    names, files = dict[str, str](), {}
    for address, picture in sources.pictures_in(path).items() if path else []:
        if not picture.is_file():
            raise InputError(
                f"{path} shows {address}, which is not there.", "Give its path from that file's folder."
            )
        names[address] = f"text-{len(names)}{picture.suffix}"
        files[names[address]] = picture.read_bytes()
    text = sources.PICTURE.sub(lambda each: each[1] + names.get(each[2], each[2]), text)
    return files | {"_text.qmd": f"{text}\n".encode()}


def logo_for(contents: "Contents") -> bytes:
    """Word needs pixels. Typst, which comes with Quarto, makes them of an SVG file."""
    assert contents.brand.logo
    content = contents.brand.logo.read_bytes()
    if contents.logo_file.endswith(contents.brand.logo.suffix.lower()):
        return content
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "logo.svg").write_bytes(content)
        Path(folder, "logo.typ").write_text(
            '#set page(width: auto, height: auto, margin: 0pt)\n#image("logo.svg", height: 2in)'
        )
        if subprocess.run(
            [program(), "typst", "compile", "logo.typ", "logo.png"], cwd=folder, capture_output=True
        ).returncode:
            raise InputError(f"The logo {contents.brand.logo} cannot be drawn.", "Save it as a PNG file.")
        return Path(folder, "logo.png").read_bytes()
