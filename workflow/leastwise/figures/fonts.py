"""Measuring text, and finding the fonts for scripts that matplotlib's own lacks."""

import os
import unicodedata
from contextlib import suppress
from functools import cache
from pathlib import Path

from matplotlib import font_manager, get_data_path
from matplotlib.ft2font import FT2Font, LoadFlags

from leastwise.errors import InputError, quoted

FAMILY = "DejaVu Sans"
OWN = Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf")


@cache
def own_font() -> FT2Font:
    font = FT2Font(str(OWN))
    font.set_size(100, 72)
    return font


@cache
def sign_width(sign: str) -> float:
    if not own_font().get_char_index(ord(sign)):
        return 0 if unicodedata.combining(sign) else 1
    return float(own_font().load_char(ord(sign), LoadFlags.NO_HINTING).linearHoriAdvance / 65_536 / 100)


def width(text: str) -> float:
    """Of the widest line, in units of the font's size."""
    return max(sum(map(sign_width, line)) for line in text.split("\n"))


def wrapped(text: str, most: float) -> str:
    """Lines break at spaces, or between signs of a script that has none. No word is broken."""
    lines, word = [""], ""
    for sign in text + " ":
        word += sign
        if sign == " " or unicodedata.east_asian_width(sign) in "WF":
            if lines[-1] and width((lines[-1] + word).rstrip()) > most:
                lines.append("")
            lines[-1], word = lines[-1] + word, ""
    return "\n".join(line.strip() for line in lines)


@cache
def installed() -> list[Path]:
    """Plain sans-serif faces first. Conda keeps its fonts where the system does not look."""
    conda = [str(Path(prefix, "fonts")) for prefix in [os.environ.get("CONDA_PREFIX")] if prefix]
    found = map(Path, {*font_manager.findSystemFonts(), *font_manager.findSystemFonts(conda)})
    return sorted(found, key=lambda path: ("Sans" not in path.name, "Regular" not in path.name, path.name))


def covering(text: str) -> list[Path]:
    """Font files that between them have every sign. A browser finds its own, but a PNG cannot."""
    lacking = {
        sign
        for sign in text
        if unicodedata.category(sign)[0] in "LNPS" and not own_font().get_char_index(ord(sign))
    }
    chosen = [OWN]
    for path in installed() if lacking else []:
        with suppress(OSError, RuntimeError):
            font = FT2Font(str(path))
            if found := {sign for sign in lacking if font.get_char_index(ord(sign))}:
                chosen.append(path)
                lacking -= found
        if not lacking:
            break
    if letters := sorted(sign for sign in lacking if sign.isalnum()):
        raise InputError(
            f"No installed font can draw {quoted(''.join(letters), 12)}, as PDF, Word and PNG need.",
            "Install one, such as Debian's fonts-noto-cjk or conda-forge's font-ttf-noto-cjk.",
        )
    return chosen


def families(text: str) -> list[str]:
    """Makes those fonts known to matplotlib."""
    others = covering(text)[1:]
    for path in others:
        font_manager.fontManager.addfont(path)
    return [FAMILY, *(FT2Font(str(path)).family_name for path in others)]
