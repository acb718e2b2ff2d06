"""The logo and colours in the project's `_brand.yml`, the file that Quarto and Shiny share."""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leastwise.configuration import parse_yaml
from leastwise.errors import InputError, quoted

BRAND = Path("_brand.yml")
PICTURES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}


@dataclass(frozen=True)
class Brand:
    """Colours are #rrggbb."""

    primary: str = "#0072b2"
    foreground: str = "#1c2530"
    logo: Path | None = None


def project_brand() -> Brand:
    if not BRAND.is_file():
        return Brand()
    content = mapping(parse_yaml(BRAND.read_bytes(), BRAND.name))
    colours = mapping(content.get("color"))
    primary = colour(colours, "primary") or Brand.primary
    # Pages are white, so the text of a brand with a background of its own might not show.
    is_on_white = (colour(colours, "background") or "#fff")[1] in "def"
    foreground = colour(colours, "foreground") if is_on_white else None
    return Brand(primary, foreground or Brand.foreground, logo(content.get("logo")))


def usable_brand() -> Brand:
    """For pages that must be written even when a mistake in the brand has failed the reports."""
    with suppress(InputError):
        return project_brand()
    return Brand()


def data_address(picture: Path) -> str:
    return f"data:{PICTURES[picture.suffix.lower()]};base64,{base64.b64encode(picture.read_bytes()).decode()}"


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def for_light_pages(value: Any) -> Any:
    return mapping(value).get("light", value)


def colour(colours: dict[str, Any], role: str) -> str | None:
    """A colour may be the name of another, in the palette or among the roles."""
    value = colours.get(role)
    for _ in range(10):
        value = for_light_pages(value)
        value = (
            (colours | mapping(colours.get("palette"))).get(value, value) if isinstance(value, str) else value
        )
    if not isinstance(value, str):
        return None
    if re.fullmatch("#[0-9a-fA-F]{6}", value):
        return value.lower()
    from matplotlib.colors import is_color_like, to_hex

    if not is_color_like(value):
        raise InputError(f"`color.{role}` of {BRAND} cannot be {quoted(value)}.", 'Write it as "#0072b2".')
    return to_hex(value)


def logo(given: Any) -> Path | None:
    sizes = mapping(given)
    chosen = for_light_pages(sizes.get("medium") or sizes.get("large") or sizes.get("small") or given)
    chosen = mapping(sizes.get("images")).get(chosen, chosen) if isinstance(chosen, str) else chosen
    if not isinstance(chosen := mapping(chosen).get("path", chosen), str):
        return None
    if not Path(chosen).is_file() or Path(chosen).suffix.lower() not in PICTURES:
        raise InputError(
            f"The logo {quoted(chosen)} in {BRAND} is no PNG, JPEG or SVG file here.", "Correct its path."
        )
    return Path(chosen)
