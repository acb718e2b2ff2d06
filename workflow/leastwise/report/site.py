"""The index, and the page that compares the files of a pattern."""

from leastwise.arrays import Json
from leastwise.report.words import templates

MOST_TERMS = 60


def index_page(entries: list[Json], one_offs: list[str], *, has_failed: bool) -> str:
    return (
        templates()
        .get_template("index.html")
        .render(entries=entries, one_offs=one_offs, has_failed=has_failed)
    )


def collection_page(collection: Json) -> str:
    from leastwise.report.fit_figures import intervals

    built = [member for member in collection["members"] if member["summary"]]
    rows: dict[str, list[Json]] = {}
    for member in built:
        for term in member["summary"]["terms"]:
            figures = {
                "estimate": term["estimate"],
                "low": term["ci_low"],
                "high": term["ci_high"],
                "error": term["std_error"],
            }
            rows.setdefault(term["term"], []).append(
                {"label": member["title"], "name": member["name"]} | figures
            )
    references: dict[str, set[str]] = {}
    for member in built:
        for factor, level in member["summary"]["references"].items():
            references.setdefault(factor, set()).add(level)
    order = sorted(rows, key=lambda term: term == "Intercept")
    return (
        templates()
        .get_template("collection.html")
        .render(
            collection=collection,
            built=built,
            terms={term: intervals(rows[term]) for term in order[:MOST_TERMS]},
            term_count=len(rows),
            mixed_references=[factor for factor, levels in references.items() if len(levels) > 1],
        )
    )
