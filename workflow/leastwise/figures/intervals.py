"""Estimates with their intervals, one to a row."""

from dataclasses import dataclass

import numpy as np

from leastwise.figures.axis import Axis
from leastwise.figures.canvas import Canvas, Easel, Rows
from leastwise.results.summary import Summary
from leastwise.wording.names import Names

MOST_INTERVALS = 40
WIDE = 370


@dataclass(frozen=True)
class Interval:
    label: str
    estimate: float
    low: float | None
    high: float | None


def forest(rows: list[Interval], x_label: str, easel: Easel, title: str = "") -> Canvas:
    estimate, low, high = np.array([[row.estimate, row.low, row.high] for row in rows], float).T
    labels, places = Rows([row.label for row in rows]), np.arange(len(rows))
    canvas = Canvas(Axis.around(0, estimate, low, high), labels, x_label, "", easel, title, WIDE)
    canvas.guide(x=0)
    canvas.segments((low, high), (places, places), color=easel.primary, linewidth=1.8, gid="intervals")
    has_zero = (low <= 0) & (high >= 0)
    canvas.markers(estimate[has_zero], places[has_zero], easel.primary, is_hollow=True)
    canvas.markers(estimate[~has_zero], places[~has_zero], easel.primary)
    return canvas


def coefficient_intervals(summary: Summary, names: Names, easel: Easel) -> Canvas:
    """Times each number's standard deviation, which puts all the terms in the response's units."""
    terms = [term for term in summary.terms if term.term != "Intercept"] or summary.terms
    clearest = {term.term for term in sorted(terms, key=lambda term: -abs(term.t or 0))[:MOST_INTERVALS]}
    shown, rows = {term.term: term for term in terms if term.term in clearest}, []
    for term in (shown[name] for name in names.in_order(shown)):
        unit = (
            1 if all(each.level is not None for each in summary.spellings[term.term]) else term.column_spread
        )
        low, high = (end and end * unit for end in (term.ci_low, term.ci_high))
        rows.append(Interval(names.of(term.term), term.estimate * unit, low, high))
    return forest(rows, f"Difference in {names.with_unit(summary.response)}", easel)
