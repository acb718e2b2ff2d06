"""lag and diff stay within a series, and never jump a gap."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import leastwise
from support import estimates, refusal, summary

RANDOM = np.random.default_rng(0)
WHOLE = pd.DataFrame(
    {
        "firm": np.repeat(list("abcde"), 30),
        "step": np.tile(range(30), 5),
        "x": RANDOM.normal(size=150),
        "y": RANDOM.normal(size=150),
    }
)
GAPPY = WHOLE.drop([4, 37, 38, 100]).query("step != 20").sample(frac=1, random_state=0)
CLOCKS = {
    "years": 1990 + np.arange(30),
    "censuses": 1800 + 5 * np.arange(30),
    "fractions": (1990 + np.arange(30) / 12).round(3),
    "yyyymm": pd.period_range("2020-01", periods=30, freq="M").strftime("%Y%m").astype(int),
    "month ends": pd.date_range("2020-01-31", periods=30, freq="ME"),
    "quarters": pd.date_range("2020-01-01", periods=30, freq="QS"),
    "working days": pd.bdate_range("2024-01-01", periods=30),
    "hours": pd.date_range("2024-01-01", periods=30, freq="h"),
}


def by_merging(table, count):
    before = table.assign(step=table.step + count)[["firm", "step", "x", "y"]]
    return table.merge(before, on=["firm", "step"], suffixes=("", "_before"))


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("count", [1, 12, -1])
def test_a_lag_is_the_same_firms_row_so_many_periods_before(clock, count):
    table = GAPPY.assign(when=np.asarray(CLOCKS[clock])[GAPPY.step])
    result = summary(table, f"diff(y, {count}) ~ lag(x, {count})", time="when", cluster="firm")
    peer = smf.ols("I(y - y_before) ~ x_before", by_merging(GAPPY, count)).fit()
    assert [*estimates(result).values(), result["rows"]["used"]] == pytest.approx([*peer.params, peer.nobs])


def test_a_plain_series_reaches_rows_that_where_leaves_out_but_no_other_series():
    peer = smf.ols("y ~ y_before", by_merging(WHOLE, 1).query("firm == 'b' and step >= 5")).fit()
    alone = summary(WHOLE.query("firm == 'b'"), "y ~ lag(y)", time="step", where="step >= 5")
    among = summary(WHOLE, "y ~ lag(y)", time="step", where='step >= 4 and firm == "b"')
    for result in (alone, among):
        assert list(estimates(result).values()) == pytest.approx(list(peer.params))


def test_lags_of_rows_to_predict_reach_into_the_fitted_rows():
    old, new = WHOLE.query("step < 28"), WHOLE.query("firm == 'c' and step >= 28").drop(columns="y")
    result = leastwise.fit(old, "y ~ lag(x) + lag(y) | firm", time="step")
    peer = smf.ols("y ~ x_before + y_before + firm", by_merging(old, 1)).fit()
    made = result.predict(new)
    assert made.prediction.iloc[0] == pytest.approx(
        peer.predict(by_merging(WHOLE, 1).query("firm == 'c' and step == 28")).item()
    )
    assert made.note.iloc[1] == "empty cell in lag(y)"


def test_lags_that_cannot_be_told_are_refused():
    assert "Set `time`" in refusal(WHOLE, "y ~ lag(x)")
    assert "Set `cluster`" in refusal(WHOLE, "y ~ lag(x)", time="step")
    assert "whole number" in refusal(WHOLE, "y ~ lag(x, 0)", time="step", cluster="firm")
    assert "only in a formula" in refusal(WHOLE, "y ~ x", time="step", where="lag(x) > 0")


@pytest.mark.parametrize(("units", "periods", "is_biased"), [(300, 6, True), (8, 400, False)])
def test_a_lagged_response_in_a_short_panel_needs_attention(units, periods, is_biased):
    y = np.random.default_rng(1).normal(size=(units, periods))
    for step in range(1, periods):
        y[:, step] += 0.5 * y[:, step - 1]
    table = pd.DataFrame(
        {"y": y.ravel(), "unit": np.repeat(range(units), periods), "step": np.tile(range(periods), units)}
    )
    result = summary(table, "y ~ lag(y) | unit", time="step")
    assert (result["checks"]["independence"]["status"] == "attention") == is_biased
    assert (result["terms"][0]["ci_high"] < 0.5) == is_biased
