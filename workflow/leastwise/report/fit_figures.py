"""The figures of the data, the coefficients and the diagnostics."""

import numpy as np

from leastwise.arrays import Json
from leastwise.report.axis import Axis
from leastwise.report.chart import Chart

MOST_INTERVALS = 40


def effect(panel: Json) -> Chart:
    series, levels = panel["series"], panel.get("levels")
    ends = [each["line"] + sign * np.nan_to_num(each["half"]) for each in series for sign in (-1, 1)]
    y = Axis.around(*(each["y"] for each in series), *ends)
    x = (
        Axis(-0.5, len(levels) - 0.5)
        if levels
        else Axis.around(*(each["x"] for each in series), is_date=panel["is_date"])
    )
    chart = Chart(x, y, x_ticks=not levels)
    room = 0.8 / len(series)
    for index, each in enumerate(series):
        offset = (index + 0.5) * room - 0.4 if levels else 0
        # Multiples of the golden ratio spread the points evenly, and alike in every run.
        jitter = (np.arange(len(each["x"])) * 0.618 % 1 - 0.5) * 0.6 * room if levels else 0
        chart.points(each["x"] + offset + jitter, each["y"], style=f"s{index}" if panel["group"] else "")
    for index, each in enumerate(series):
        grid, line, half, style = each["grid"], each["line"], each["half"], f"s{index}"
        if not levels:
            chart.band(grid, line - half, line + half, style=style).line(grid, line, style=style)
            continue
        for centre, value, reach in zip(grid + (index + 0.5) * room - 0.4, line, half, strict=True):
            sides = centre + np.array([-0.45, 0.45]) * room
            chart.band(sides, np.full(2, value - reach), np.full(2, value + reach), style=style).line(
                sides, value, style=style
            )
    return chart


def intervals(rows: list[Json]) -> Json:
    """Rows with an `estimate`, a `low` and a `high`, as percentages of one axis that holds zero."""
    keys = ("estimate", "low", "high")
    axis = Axis.around(0, [[np.nan if row[key] is None else row[key] for key in keys] for row in rows])
    placed = [
        row
        | {
            "at": {
                key: None if row[key] is None else round(100 * float(axis.share(row[key])), 1) for key in keys
            }
        }
        for row in rows
    ]
    return {
        "rows": placed,
        "zero": round(100 * float(axis.share(0)), 1),
        "ticks": [(round(100 * share, 1), label) for share, label in axis.ticks(7)],
    }


def coefficient_intervals(summary: Json) -> Json:
    """Times each number's standard deviation, which puts all the terms in the response's units."""
    terms = [term for term in summary["terms"] if term["term"] != "Intercept"] or summary["terms"]
    shown = sorted(sorted(range(len(terms)), key=lambda place: -abs(terms[place]["t"] or 0))[:MOST_INTERVALS])
    rows = []
    for term in (terms[place] for place in shown):
        unit = 1 if term["is_level"] else term["column"]["spread"]
        values = {"estimate": term["estimate"], "low": term["ci_low"], "high": term["ci_high"]}
        rows.append({"label": term["term"]} | {key: value and value * unit for key, value in values.items()})
    return intervals(rows) | {"of": len(terms)}


def diagnostics(drawn: Json, checks: Json) -> Json:
    named = drawn["named"]

    def scatter(x: str, y: str, *floor: float) -> Chart:
        return Chart(Axis.around(drawn[x], *floor[1:]), Axis.around(drawn[y], *floor[:1])).points(
            drawn[x], drawn[y]
        )

    charts = {
        "residuals": (scatter("fitted", "residual", 0).level(0), "fitted", "residual"),
        "spread": (scatter("fitted", "spread", 0), "fitted", "spread"),
        "leverage": (scatter("leverage", "standardized", 0, 0).level(0), "leverage", "standardized"),
    }
    leverage, limit = drawn["cook_contour"]
    charts["leverage"][0].line(leverage, limit, style="limit").line(leverage, -limit, style="limit")
    for chart, x, y in charts.values():
        if trend := drawn.get(f"{y}_trend"):
            chart.line(*trend, style="trend")
        chart.number_points(drawn[x][named], drawn[y][named], drawn["rows"][named])
    figures: Json = {name: chart for name, (chart, _, _) in charts.items()}
    figures["quantiles"] = quantiles(drawn["quantiles"])
    figures["partial"] = [(panel["term"], partial_residuals(panel)) for panel in drawn["partial"]]
    figures["time"] = drawn["time"] and in_time(drawn["time"], drawn["residual"])
    correlations = checks["independence"]["details"]["autocorrelations"]
    figures["correlations"] = correlations and autocorrelations(correlations, drawn["chance_correlation"])
    return figures


def quantiles(drawn: Json) -> Chart:
    x, y = drawn["x"], drawn["y"]
    chart = Chart(Axis.around(x), Axis.around(y, x))
    return chart.band(*drawn["envelope"], style="s0").line(x[[0, -1]], x[[0, -1]], style="guide").points(x, y)


def partial_residuals(panel: Json) -> Chart:
    chart = Chart(Axis.around(panel["x"]), Axis.around(panel["y"])).points(panel["x"], panel["y"])
    chart.line(*panel["line"], style="s0")
    return chart.line(*panel["trend"], style="trend") if panel["trend"] else chart


def in_time(time: Json, residual: np.ndarray) -> Chart:
    chart = Chart(Axis.around(time["x"], is_date=time["is_date"]), Axis.around(residual)).level(0)
    if np.all(np.diff(time["x"]) > 0):
        chart.line(time["x"], residual, style="thin")
    return chart.points(time["x"], residual)


def autocorrelations(correlations: list[float], chance: float) -> Chart:
    reach = len(correlations) + 1
    chart = Chart(Axis(0, max(reach, 6)), Axis.around(correlations, chance, -chance))
    chart.band(np.array([0, max(reach, 6)]), np.full(2, -chance), np.full(2, chance), style="s0").level(0)
    for lag, correlation in enumerate(correlations, 1):
        chart.line(lag, [0, correlation], style="s0 bar")
    return chart
