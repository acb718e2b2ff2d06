"""From data and settings to a system that is ready to fit."""

from dataclasses import dataclass, replace

import numpy as np

from leastwise.design.factors import Category
from leastwise.design.groups import Group
from leastwise.design.matrix import Design
from leastwise.design.pool import MAIN, read_pool
from leastwise.design.sample import Sample, draw_sample
from leastwise.design.spellings import phrase_of, readable_names, spellings_of
from leastwise.errors import listing
from leastwise.estimate.separation import separation_notes, system_of
from leastwise.estimate.system import System
from leastwise.parallel import in_order
from leastwise.results.names import Spelling, in_words
from leastwise.settings import Model


@dataclass(frozen=True)
class Prepared:
    sample: Sample
    system: System
    notes: list[str]
    group: Group | None


def prepare(model: Model, group: Group | None = None) -> Prepared:
    sample = group.drawn()[MAIN] if group else draw_sample(read_pool(model, {}))
    system = system_of(Design.of(sample.formula, sample.table, sample.roles))
    sample = replace(sample, table=system.design.table, is_whole=sample.is_whole and not system.separation)
    # Measured now, so that they are stored with the table and no later step reads it for them.
    list(in_order(lambda each: each.values is None or each.extent, sample.table.columns.values()))
    return Prepared(sample, system, sample.notes + term_notes(system), group)


def is_at_reference(design: Design, place: int) -> bool:
    """Beside absorbed effects, a product of categories has to lose that column, and needs no note."""
    values = (design.values[factor] for factor in design.column_terms[place])
    return any(
        isinstance(each, Category) and f"[{each.levels[each.reference]}]" in design.names[place]
        for each in values
    )


def response_notes(design: Design) -> list[str]:
    name = in_words([phrase_of(design.formula.response)], {})
    if outcomes := design.outcome_words:
        return [f"The event is that {name} is {outcomes[1]}, rather than {outcomes[0]}."]
    if not design.family.is_linear and np.any(design.response % 1):
        return [
            f"{name} is not a whole number in every row. The estimates and robust errors hold all the same."
        ]
    return []


def term_notes(system: System) -> list[str]:
    design = system.design
    names = readable_names(design) if system.aliased else []
    aliased = system.truly_aliased
    notes = response_notes(design) + separation_notes(system)
    notes += [
        f"{in_words([phrase_of(factor)], {})} is {values.levels[0]} in every row used, "
        "so it explains nothing."
        for factor, values in design.values.items()
        if isinstance(values, Category) and len(values.levels) == 1 and not system.separation
    ]
    flat = [names[place] for place, parts in aliased.items() if not len(parts)]
    if flat and design.within:
        notes.append(
            f"Left out for never varying once {listing(design.formula.absorbed_uses)} "
            f"{'is' if len(design.formula.absorbed) == 1 else 'are'} absorbed: {listing(flat, most=30)}."
        )
    elif flat:
        reason = "repeating the intercept" if design.constant_columns else "adding nothing"
        notes.append(f"Left out for being the same in every row, and so {reason}: {listing(flat, most=30)}.")
    is_reference = {place: design.within and is_at_reference(design, place) for place in aliased}
    absorbed = ["the absorbed effects"] if design.within else []
    combined = [
        f"{names[place]} was left out: it is an exact combination of "
        f"{listing([*(names[part] for part in parts), *absorbed])}."
        for place, parts in aliased.items()
        if len(parts) and not is_reference[place]
    ]
    more = (
        [f"So were {len(combined) - 20} more terms, which summary.json lists."] if len(combined) > 20 else []
    )
    return notes + combined[:20] + more


def every_spelling(system: System) -> dict[str, Spelling]:
    return spellings_of(system.design) | (system.separation.terms if system.separation else {})
