"""Which standard errors a fit gets, and whether its rows allow them."""

import numpy as np

from leastwise.design.matrix import Design
from leastwise.errors import InputError, quoted
from leastwise.settings import Inference


def kind_of_errors(design: Design, inference: Inference) -> str:
    roles, chosen = design.roles, inference.std_errors
    if chosen in ("cluster", "cr2") and not roles.cluster:
        raise InputError(f"{chosen} errors need clusters.", "Name their column in `cluster`.")
    if chosen:
        return chosen
    if roles.cluster:
        return "cluster" if roles.second_cluster else "cr2"
    if roles.time:
        return "ewc" if inference.hac_lags is None else "hac"
    return "hc3"


def fewest_clusters(design: Design) -> int:
    """In either column of `cluster`, or zero without one."""
    counts = [int(codes.max()) + 1 for codes in design.cluster_sets]
    if 1 in counts:
        name = design.roles.clusters[counts.index(1)]
        raise InputError(
            f"Every row used has the same value in {quoted(name)}, so cluster errors do not exist.",
            "Remove `cluster`, or name a column with many groups.",
        )
    return min(counts, default=0)


def newey_west_lags(design: Design, chosen: int | None, *, required: bool) -> int | None:
    """None where Newey-West errors do not exist."""
    times, table, count = design.times, design.table, len(design)
    if times is None:
        return None
    if len(ties := np.flatnonzero(times[1:] == times[:-1])):
        if not required:
            return None
        raise InputError(
            f"Rows {table.rows[ties[0]]} and {table.rows[ties[0] + 1]} of {table.file} have the same "
            f"{quoted(design.roles.time)}, and errors for a series need one row for each time.",
            "For several series set `cluster` to the column that tells them apart, or keep one with `where`.",
        )
    if chosen is not None and chosen >= count:
        raise InputError(f"`hac_lags` is {chosen:,}, but there are only {count:,} rows.", "Use fewer lags.")
    return min(int(4 * (count / 100) ** (2 / 9)), count - 1) if chosen is None else chosen
