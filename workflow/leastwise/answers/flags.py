"""Why a row gets no prediction, or one to be wary of. Each text is mapped to the rows that it is about."""

from typing import Any

import numpy as np
import pyarrow as pa

from leastwise.arrays import Array
from leastwise.dataset.dates import date_text
from leastwise.design.factors import Category
from leastwise.design.matrix import Design
from leastwise.errors import counted, listing

type Flags = dict[str, Array]


def obstacles(fitted: Design, new: Design, notes: list[str]) -> Flags:
    found = {f"empty cell in {name}": new.table.columns[name].gaps for name in fitted.formula.predictor_uses}
    for factor, values in new.values.items():
        if isinstance(values, Category):
            gaps = np.any([new.table.columns[name].gaps for name in factor.uses], axis=0)
            found[f"unseen level in {factor.label}"] = unseen = (values.codes < 0) & ~gaps
            if unseen.any():
                levels = new.table.columns[next(iter(factor.uses))].take(unseen).categories()[1]
                named = "" if fitted.roles.is_private else f": {listing(levels)}"
                notes.append(
                    f"There is no prediction for {counted(int(unseen.sum()), 'row')} with a level of "
                    f"{factor.label} that the fit never saw{named}."
                )
    for name, places in zip(fitted.within.levels if fitted.within else (), new.absorbed_places, strict=True):
        found[f"empty cell in {name}"] = gaps = new.table.columns[name].gaps
        found[f"unseen level in {name}"] = (places < 0) & ~gaps
    return found


def outside_ranges(fitted: Design, new: Design) -> Flags:
    found = {}
    for name, use in fitted.formula.predictor_uses.items():
        old, values = fitted.table.columns[name], new.table.columns[name].values
        if use.natural and old.kind != "labels" and old.values is not None and values is not None:
            ends = old.extent.low, old.extent.high
            low, high = (date_text(end) if old.kind == "dates" else f"{end:.7g}" for end in ends)
            is_outside = (values < ends[0]) | (values > ends[1])
            found[f"extrapolation in {name} (fitted {low} to {high})"] = is_outside
    return found


def row_notes(flags: Flags, count: int) -> Any:
    notes = np.full(count, "", object)
    for text, rows in flags.items():
        notes[rows] += "; " + text
    return pa.array([note[2:] for note in notes], pa.string())
