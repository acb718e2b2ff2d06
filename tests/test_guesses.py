"""A reading that changes the fit needs proof from its whole column. Without it, the run stops."""

import numpy as np
import pandas as pd
import pytest

import leastwise
from support import FORMULA, by_numpy, estimates, refusal, shop, summary

TABLE = shop()


@pytest.fixture
def with_column(write):
    def saved(cells, separator=",", table=TABLE):
        return write(table.assign(g=np.resize(cells, len(table))).to_csv(index=False, sep=separator))

    return saved


def slope_on(values):
    return pytest.approx(np.polyfit(np.resize(values, len(TABLE)), TABLE.sales, 1)[0])


@pytest.mark.parametrize(
    "levels",
    [
        ["Market01", "Market02", "Market03"],
        ["Decile 10", "Decile 11", "Junior 12"],
        ["Mar-01", "Mar-02", "Mar-03"],
        ["May1", "May2", "Aug3"],
        ["2008-09", "2009-10", "2010-11"],
        ["2010/11", "2011/12", "2012/13"],
        ["1/1000", "1/2000", "1/4000"],
        ["1:10", "1:20", "1:40"],
        ["08:00", "12:00", "16:00"],
        ["Ca", "K", "Na"],
    ],
    ids=" ".join,
)
def test_levels_that_look_like_something_else_stay_levels(with_column, levels):
    result = summary(with_column(levels), "sales ~ g")
    assert set(estimates(result)) == {"Intercept", *(f"g[T.{level}]" for level in sorted(levels)[1:])}
    assert result["rows"]["used"] == 40


def test_seasons_give_an_order_in_time(with_column):
    years = np.random.default_rng(0).permutation(np.arange(1975, 2015))
    expected = summary(TABLE.assign(g=years), time="g")["tests"]["durbin_watson"]
    path = with_column([f"{year}-{(year + 1) % 100:02}" for year in years])
    assert summary(path, time="g")["tests"]["durbin_watson"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cells", "separator", "key", "setting", "values"),
    [
        (["50-", "55-", "60-"], ",", "trailing_minus", True, [-50, -55, -60]),
        (["10", "20", "30-"], ",", "trailing_minus", True, [10, 20, -30]),
        (["1", "1,2", "2,3"], ",", "decimal", ",", [1, 1.2, 2.3]),
        (["1.200 €", "950 €", "1.050 €"], "\t", "decimal", ".", [1.2, 950, 1.05]),
        (["1.200", "950", "1.050"], ",", "decimal", ".", [1.2, 950, 1.05]),
        (["5/17/55", "1/1/70", "1/13/99"], ",", "latest_year", 2020, [-5343, 0, 10604]),
        (["5/17/55", "1/1/70", "1/13/99"], ",", "latest_year", 2060, [31182, 0, 10604]),
    ],
)
def test_two_readings_stop_the_run_until_a_key_settles_them(
    with_column, cells, separator, key, setting, values
):
    path = with_column(cells, separator)
    assert f"read.{key}" in refusal(path, "sales ~ g")
    assert estimates(summary(path, "sales ~ g", read={key: setting}))["g"] == slope_on(values)
    assert len(summary(path, "sales ~ C(g)")["terms"]) == 3


def test_ticked_boxes_are_not_decimals_in_a_file_of_whole_numbers(with_column):
    whole = TABLE[["sales"]].astype(int)
    assert "C(g)" in refusal(with_column(["1", "1,2", "2,3"], table=whole), "sales ~ g")
    assert len(summary(with_column(["1", "1,2", "2,1"], table=whole), "sales ~ g")["terms"]) == 2


def test_a_ledger_proves_its_trailing_minus_and_a_dash_for_no_cents_is_none(with_column):
    amounts = np.arange(40) * 7.25 - 100
    path = with_column([f"{abs(each):.2f}{'-' * int(each < 0)}" for each in amounts])
    assert estimates(summary(path, "sales ~ g"))["g"] == slope_on(amounts)
    assert estimates(summary(with_column(["50.-", "12.50", "7.-"]), "sales ~ g"))["g"] == slope_on(
        [50, 12.5, 7]
    )


@pytest.mark.parametrize("word", ["Na", "Nan", "Null"])
def test_a_word_that_may_be_a_gap_is_asked_about(with_column, word):
    path = with_column(["Male", "Female", word, "Male"])
    assert "read.real" in refusal(path, "sales ~ g")
    used = [summary(path, "sales ~ g", read={key: [word]})["rows"]["used"] for key in ("real", "missing")]
    assert used == [40, 30]


@pytest.mark.parametrize(
    ("cells", "hours"),
    [(["1:30", "25:00", "0:15"], [1.5, 25, 0.25]), ([f"{h}:30:00" for h in range(12)], np.arange(12) + 0.5)],
)
def test_times_are_numbers(with_column, cells, hours):
    assert estimates(summary(with_column(cells), "sales ~ g"))["g"] == slope_on(hours)


def test_minutes_beside_hours_are_refused(with_column):
    assert "hours:minutes:seconds" in refusal(with_column(["59:30", "1:02:10"]), "sales ~ g")


STAMPS = pd.date_range("2024-01-20 00:30", periods=40, freq="13h")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S+09:00",
        "%Y-%m-%dT%H:%M:%S.000-0500",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y/%m/%d %-I:%M:%S %p GMT+1",
        "%Y/%m/%d %-I:%M:%S %p EST",
        "%-m/%-d/%y %-H:%M:%S",
        "%a %b %d %Y %H:%M:%S GMT+0100 (Central European Standard Time)",
        "%A, %B %d, %Y at %-I:%M %p",
        "%d.%m.%Y, %H:%M",
    ],
)
def test_a_timestamp_is_on_the_files_own_clock(with_column, form):
    path = with_column(STAMPS.strftime(form))
    result = summary(path, "sales ~ g", where='g >= "2024-01-20" and g < "2024-02-01"')
    assert result["rows"]["used"] == (STAMPS.month == 1).sum()
    assert estimates(summary(path, "sales ~ g"))["g"] == slope_on(np.arange(40) * 13 / 24)


@pytest.mark.parametrize("form", [None, "%Y-%m-%d %H:%M%z", "%Y/%m/%d %H:%M %Z"])
def test_the_hour_that_repeats_in_autumn_keeps_its_order(form):
    stamps = pd.date_range("2024-10-27", periods=40, freq="15min", tz="Europe/Berlin")
    expected = summary(TABLE.assign(t=range(40)), time="t")["tests"]["durbin_watson"]
    shuffled = TABLE.assign(t=stamps.strftime(form) if form else stamps).sample(frac=1, random_state=0)
    assert summary(shuffled, time="t")["tests"]["durbin_watson"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("real", "codes"),
    [
        (np.linspace(-5, 40, 30), [-200]),
        (np.linspace(650, 2000, 30), [-200]),
        (np.linspace(0, 90_000, 30), [-99]),
        (np.arange(18, 60), [-1]),
        (np.arange(1, 6), [9]),
        (np.arange(1, 6), [-9, -8]),
        (np.arange(0, 18), [98, 99]),
        (np.linspace(0, 30, 30), [-999, 999.9]),
        (np.linspace(0, 30, 30), [1e20]),
    ],
)
def test_a_code_far_from_the_other_values_stops_the_run(real, codes):
    values = np.append(np.resize(real, 34), np.resize(codes, 6))
    table, listed = TABLE.assign(g=values), [f"{code:g}" for code in codes]
    message = refusal(table, "sales ~ g")
    assert all(text in message for text in [*listed, "6 rows", "read.missing", "read.real"]), message
    assert summary(table, "sales ~ g", read={"missing": listed})["rows"]["used"] == 34
    assert estimates(summary(table, "sales ~ g", read={"real": {"g": listed}}))["g"] == slope_on(values)
    assert summary(table, "sales ~ g", where=f"g not in [{', '.join(listed)}]")["rows"]["used"] == 34
    assert "read.missing" in refusal(table, where="g != 12345")


@pytest.mark.parametrize(
    "values",
    [
        [0] * 20 + list(range(900, 920)),
        [999, 999, *range(100, 1000, 30)],
        [-1, 0, 1, 2],
        [-1, 1],
        [1, 10, 100, 1000],
        [0, 1, 2, 3, 4, 9],
        [92, 95, 99],
        [-10, -10, *range(-6, 30)],
        [-999, *range(39)],
    ],
)
def test_ordinary_values_are_no_codes(values):
    assert summary(TABLE.assign(g=np.resize(values, 40)), "sales ~ g")["rows"]["used"] == 40


def test_a_category_of_a_value_that_does_not_exist_is_refused():
    assert "no finite value in rows 2, 4" in refusal(TABLE.assign(k=[1, -1] * 20), "sales ~ C(log(k))")


def test_no_note_quotes_a_row_that_the_filter_left_out(write):
    table = TABLE.assign(keep="yes", day="31/01/2024", amount="1,5")
    hidden = {"keep": "no", "region": ["Hospice", "hospice"], "day": "17/05/1955", "amount": "7,777"}
    rows = pd.concat([pd.DataFrame(hidden).assign(sales=1.0, temperature=1.0, price=1.0), table])
    rows["sales"], rows["temperature"], rows["price"] = (
        rows[name].astype(str).str.replace(".", ",") for name in ("sales", "temperature", "price")
    )
    path = write(rows.to_csv(index=False, sep=";"))
    result = leastwise.fit(path, FORMULA + " + day + amount", where='keep == "yes"').summary
    assert estimates(result) == by_numpy(TABLE)
    assert [word for word in ("ospice", "1955", "7,777") if word in str(result["notes"])] == []
