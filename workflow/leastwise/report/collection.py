"""The page that compares the files of a pattern."""

from leastwise.figures.formats import svg_address
from leastwise.figures.gallery import as_svg, drawing
from leastwise.figures.intervals import Interval, forest
from leastwise.report.entries import Entry
from leastwise.report.words import templates
from leastwise.results.summary import Coefficient
from leastwise.wording.brand import data_address, usable_brand

MOST_TERMS = 60


def collection_page(collection: Entry) -> str:
    brand, built = (
        usable_brand(),
        [(member, names) for member in collection.members if (names := member.names)],
    )
    rows: dict[str, list[tuple[str, Coefficient]]] = {}
    references: dict[str, set[str]] = {}
    for member, names in built:
        for term in names.summary.terms:
            rows.setdefault(names.of(term.term), []).append((member.title or member.name, term))
        for factor, level in names.summary.references.items():
            references.setdefault(names.of(factor), set()).add(level)
    plots = {}
    with drawing(brand) as easel:
        for label in sorted(rows, key=lambda label: label == "Intercept")[:MOST_TERMS]:
            intervals = [
                Interval(file, term.estimate, term.ci_low, term.ci_high) for file, term in rows[label]
            ]
            plots[label] = svg_address(as_svg(forest(intervals, "coefficient", easel, label).finished()))
    return (
        templates()
        .get_template("collection.html")
        .render(
            collection=collection,
            built=[names.summary for _, names in built],
            rows=rows,
            plots=plots,
            mixed_references=[factor for factor, levels in references.items() if len(levels) > 1],
            brand=brand,
            logo=brand.logo and data_address(brand.logo),
        )
    )
