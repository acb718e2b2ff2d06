"""The SVG files, read back as a reader would: by their ticks' labels."""

import calendar
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from leastwise.api import compute
from leastwise.figures.fonts import wrapped
from leastwise.pipeline import catalogue
from leastwise.results.summary import Source
from support import FORMULA, Svg, shop

TABLE = shop(60)
MONTHS = calendar.month_name[1:]


def drawn(table, formula, **settings):
    made = {"Source": Source("a.csv", None)}
    compute(catalogue.draw_figures, {"data": table, "formula": formula} | settings, made)
    return {name: Svg(content) for name, content in made["Svgs"].items()}


def near(values):
    return pytest.approx(np.asarray(values, float), abs=np.ptp(values) / 250)


def test_dots_and_the_line_stand_where_the_ticks_say():
    figure = drawn(TABLE, "sales ~ temperature")["fit-1"]
    ordered = TABLE.sort_values(["temperature", "sales"])
    assert figure.read("rows", "x")[::2] == near(ordered.temperature)
    assert figure.read("rows", "y")[::2] == near(ordered.sales)
    line = np.polyval(np.polyfit(TABLE.temperature, TABLE.sales, 1), figure.read("mean", "x"))
    assert figure.read("mean", "y") == near(line)
    assert figure.groups("x-label")[0].findtext(".//{*}text") == "temperature"


def test_the_band_is_the_interval_of_the_mean():
    figure = drawn(TABLE, "sales ~ temperature", std_errors="classical")["fit-1"]
    x, y = figure.read("band", "x"), figure.read("band", "y")
    ends = (
        smf.ols("sales ~ temperature", TABLE)
        .fit()
        .get_prediction(pd.DataFrame({"temperature": x}))
        .conf_int()
    )
    assert y == near(np.where(y < ends.mean(axis=1), ends[:, 0], ends[:, 1]))


def test_the_loss_falls():
    heights = (figure := drawn(TABLE, FORMULA)["loss"]).places(figure.groups("curve")[0])[:, 1]
    # In SVG, y grows downwards.
    assert heights[-1] > heights[0] + 100


def test_the_diagnostics_show_statsmodels_figures():
    figures, peer = drawn(TABLE, FORMULA), smf.ols(FORMULA, TABLE).fit()
    order, influence = np.argsort(peer.fittedvalues.to_numpy()), peer.get_influence()
    standard = influence.resid_studentized_internal
    assert figures["residuals"].read("rows", "x")[::2] == near(peer.fittedvalues[order])
    assert figures["residuals"].read("rows", "y")[::2] == near(peer.resid[order])
    assert figures["spread"].read("rows", "y")[::2] == near(np.sqrt(np.abs(standard[order])))
    assert figures["quantiles"].read("rows", "y")[::2] == near(np.sort(standard))
    assert figures["leverage"].read("rows", "x")[::2] == near(np.sort(influence.hat_matrix_diag))


def test_each_interval_is_drawn_beside_its_own_name():
    figure = drawn(TABLE, "sales ~ region", std_errors="classical")["intervals"]
    expected = smf.ols("sales ~ region", TABLE).fit().conf_int()[1:].to_numpy().ravel()
    assert figure.read("intervals", "x") == near(expected)
    heights = figure.places(figure.groups("intervals")[0])[::2, 1]
    assert figure.ticks("y") == pytest.approx(
        dict(zip(["region: South", "region: West"], heights, strict=True)), abs=0.2
    )


def test_a_trend_follows_a_curve_smoothly():
    x = np.linspace(-3, 3, 400)
    figure = drawn(pd.DataFrame({"x": x, "y": x + x**2 + np.sin(1e3 * x)}), "y ~ x")["residuals"]
    along, trend = figure.read("trend", "x") - 3, figure.read("trend", "y")
    assert np.abs(trend - (along**2 - 3)).max() < 0.9
    assert np.abs(np.diff(trend, 2)).max() < 0.15


def test_all_twelve_months_show_in_calendar_order_and_years_and_dates_as_such():
    table = shop(120).assign(month=MONTHS * 10, year=np.repeat(range(2001, 2011), 12))
    table["day"] = (
        pd.date_range("2020-01-01", periods=120, freq="W").to_series().sample(frac=1, random_state=0).array
    )
    figures = [
        each for name, each in drawn(table, "sales ~ price * month + year + day").items() if "fit" in name
    ]
    assert any(list(each.ticks("y")) == MONTHS for each in figures)
    assert any(each.texts[-12:] == MONTHS and len(each.groups("mean")) == 12 for each in figures)
    labels = [list(each.ticks("x")) for each in figures]
    assert ["2002", "2004", "2006", "2008", "2010"] in labels
    assert any(all(re.fullmatch(r"202\d(-\d\d)?", label) for label in each) for each in labels)


def test_named_rows_are_numbered_and_no_two_numbers_touch():
    table = TABLE.copy()
    table.loc[[3, 4, 5], ["temperature", "sales"]] = [[90, 100], [90, 101], [90.1, 102]]
    table.loc[6, ["price", "sales"]] = 30, 9000
    figure = drawn(table, FORMULA)["residuals"]
    labels = [each.find(".//{*}text") for each in figure.groups("row-")]
    assert "7" in [each.text for each in labels]
    spots = [(float(each.get("x")), float(each.get("y"))) for each in labels]
    assert all(abs(a - c) > 5 or abs(b - d) > 9 for (a, b), (c, d) in combinations(spots, 2))


def test_lines_break_between_words_only():
    assert wrapped("Donaudampfschifffahrt and sons", 5).split("\n") == ["Donaudampfschifffahrt", "and sons"]
    assert wrapped("平均気温の合計", 4).split("\n") == ["平均気温", "の合計"]
