"""The page that compares the files of a pattern, or the levels of `by`."""

from dataclasses import dataclass
from functools import cached_property

from leastwise.figures.formats import svg_address
from leastwise.figures.gallery import drawing
from leastwise.figures.intervals import Interval, forest
from leastwise.figures.svg import as_svg
from leastwise.report import spreadsheets
from leastwise.report.entries import Entry
from leastwise.report.words import templates
from leastwise.results.groups import Across
from leastwise.results.names import in_words
from leastwise.wording.brand import data_address, usable_brand
from leastwise.wording.names import Names

MOST_TERMS = 60


@dataclass(frozen=True)
class Collection:
    entry: Entry
    formula: str
    compared: list[Across]
    notes: list[str]
    parents: dict[str, str]

    @cached_property
    def built(self) -> dict[str, Names]:
        return {member.name: names for member in self.entry.members if (names := member.names)}

    @cached_property
    def titles(self) -> dict[str, str]:
        return {member.name: member.title or member.name for member in self.entry.members}

    @cached_property
    def labels(self) -> dict[str, str]:
        return {name: label for names in self.built.values() for name, label in names.labels.items()}

    def as_csv(self) -> str:
        rows: list[list[str | float | None]] = [
            ["group", "rows", "term", "estimate", "std_error", "ci_low", "ci_high", "p_differs", "note"]
        ]
        for name, title in self.titles.items():
            if name not in self.built:
                rows.append([title, *[None] * 7, "no report"])
                continue
            for term in (each for each in self.compared if name in each.figures or name in each.apart):
                own = term.figures.get(name)
                about = title, self.built[name].summary.rows.used, in_words(term.spelling, self.labels)
                if own:
                    rows.append([*about, own.estimate, own.std_error, own.ci_low, own.ci_high, term.p, ""])
                else:
                    rows.append([*about, *[None] * 5, "not comparable"])
        return spreadsheets.as_csv(rows)

    def as_html(self) -> str:
        brand = usable_brand()
        terms = [(in_words(each.spelling, self.labels), each) for each in self.compared[:MOST_TERMS]]
        plots = {}
        with drawing(brand) as easel:
            for label, term in terms:
                known = {name: each for name, each in term.figures.items() if each.estimate is not None}
                intervals = [
                    Interval(self.titles[name], each.estimate, each.ci_low, each.ci_high)
                    for name, each in known.items()
                ]
                if len(intervals) > 1:
                    plots[label] = svg_address(
                        as_svg(forest(intervals, "coefficient", easel, label).finished())
                    )
        return (
            templates()
            .get_template("collection.html")
            .render(
                page=self,
                terms=terms,
                plots=plots,
                download=spreadsheets.csv_address(self.as_csv().encode()),
                parents=self.parents,
                brand=brand,
                logo=brand.logo and data_address(brand.logo),
            )
        )
