"""The site's first page."""

from leastwise.report.entries import Entry
from leastwise.report.words import templates
from leastwise.wording.brand import data_address, usable_brand


def index_page(entries: list[Entry], one_offs: list[str], *, has_failed: bool) -> str:
    brand = usable_brand()
    return (
        templates()
        .get_template("index.html")
        .render(
            entries=entries,
            parents={},
            one_offs=one_offs,
            has_failed=has_failed,
            brand=brand,
            logo=brand.logo and data_address(brand.logo),
        )
    )
