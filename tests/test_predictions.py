"""Predictions as people hand them over: in their units, with their inputs, flags, ranges and score."""

import base64
import io
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import leastwise
from support import FORMULA, refusal, shop, summary, visible_text

TABLE = shop(60)


def fanned(rows, seed):
    random = np.random.default_rng(seed)
    size, kind = random.lognormal(0, 0.6, rows), random.choice(["plain", "rare"], rows, p=[0.8, 0.2])
    noise = random.normal(size=rows) * size**1.5 * np.where(kind == "rare", 2.5, 1)
    return pd.DataFrame({"size": size, "kind": kind, "price": 10 * size + noise})


@pytest.mark.parametrize("kind", ["classical", "hc3"])
def test_predictions_and_both_intervals(kind):
    random, weights = np.random.default_rng(1), np.linspace(1, 9, 60)
    table = TABLE.assign(
        w=weights, sales=70 * TABLE.temperature + random.normal(0, 80, 60) / np.sqrt(weights)
    )
    formula = "sales ~ bs(temperature, df=4) + center(price) + region"
    new = table.iloc[[5, 7, 9]].drop(columns="sales").assign(w=[1, 4, 100], price=[2, 3, 4])
    ours = leastwise.fit(table, formula, weights="w", std_errors=kind, predict=new).predictions
    peer = smf.wls(formula, table, weights=table.w).fit(
        cov_type={"classical": "nonrobust"}.get(kind, "HC3"), use_t=True
    )
    expected = peer.get_prediction(new, weights=new.w).summary_frame().drop(columns="mean_se")
    assert ours[["prediction", "mean_low", "mean_high", "low", "high"]].to_numpy() == pytest.approx(
        expected.to_numpy()
    )


def test_each_doubtful_prediction_says_why(write):
    rows = ["20,3,west", "80,3,West", "20,3,Uplands", ",3,West", "20,-1,West", "-60,3,West"]
    path = write("Temperature,price,region\n" + "\n".join(rows))
    result = leastwise.fit(TABLE, "sales ~ temperature + log(price) + region", predict=path)
    hot, cheap = (
        f"extrapolation in {name} (fitted {TABLE[name].min():g} to {TABLE[name].max():g})"
        for name in ("temperature", "price")
    )
    assert result.predictions.note.tolist() == [
        "",
        hot,
        "unseen level in region",
        "empty cell in temperature",
        f"a term has no finite value; {cheap}",
        f"{hot}; negative, although sales never is",
    ]
    assert result.predictions.prediction.isna().tolist() == [False, False, True, True, True, False]
    assert result.predictions.row.tolist() == [2, 3, 4, 5, 6, 7]
    assert "Uplands" in " ".join(result.summary["notes"])


def test_combinations_that_the_data_never_had_are_flagged():
    table = TABLE.assign(twin=TABLE.price + 0.1 * np.sin(TABLE.index), double=2 * TABLE.price)
    new = pd.DataFrame({"price": [3, 2, 3], "twin": [3, 4, 3], "double": [6, 4, 5]})
    made = leastwise.fit(table, "sales ~ price + twin + double", predict=new).predictions
    assert ["unusual combination" in note for note in made.note] == [False, True, False]
    assert made.prediction.isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("log", "undo"), [("log", np.exp), ("log10", lambda each: 10**each), ("log1p", np.expm1)]
)
def test_a_logged_response_comes_back_as_a_mean_in_its_units(log, undo):
    made = leastwise.fit(
        TABLE, f"{log}(sales) ~ price", predict=TABLE[:5], std_errors="classical"
    ).predictions
    peer = smf.ols(f"np.{log}(sales) ~ price", TABLE).fit()
    assert made.in_units.tolist() == pytest.approx(
        [undo(each + peer.resid).mean() for each in peer.fittedvalues[:5]]
    )
    ends = peer.get_prediction(TABLE[:5]).conf_int(obs=True)
    assert made[["in_units_low", "in_units_high"]].to_numpy() == pytest.approx(undo(ends))


@pytest.mark.parametrize("rows", [300, 5000])
def test_a_new_rows_interval_covers_where_the_spread_is_wide_and_where_it_is_narrow(rows):
    new = pd.concat(
        leastwise.fit(fanned(rows, seed), "price ~ size + kind")
        .predict(own := fanned(2000, 99 + seed))
        .assign(actual=own.price)
        for seed in range(5)
    )
    is_held = new.actual.between(new.low, new.high)
    for part in (
        new["size"] > new["size"].quantile(0.9),
        new["size"] < new["size"].quantile(0.3),
        new.kind == "rare",
    ):
        assert 0.9 < is_held[part].mean() < 0.995


def test_predictions_are_scored_where_the_actual_values_are_known():
    new = shop(30, seed=3)
    misses = (smf.ols(FORMULA, TABLE).fit().predict(new) - new.sales)[2:]
    result = leastwise.fit(TABLE, FORMULA, predict=new.assign(sales=["?", None, *new.sales[2:]]))
    held = new.sales.between(result.predictions.low, result.predictions.high)[2:].mean()
    assert result.summary["predictions"]["score"] == pytest.approx(
        {"rows": 28, "typical_miss": np.sqrt(np.mean(misses**2)), "bias": misses.mean(), "covered": held}
    )
    assert summary(TABLE, predict=new.drop(columns="sales"))["predictions"]["score"] is None


def test_rows_to_predict_are_read_as_the_fitted_file_was(write):
    days = pd.date_range("2024-01-01", periods=60)
    table = TABLE.assign(day=days.strftime("%d/%m/%Y"), sales=10.0 * np.arange(60) + TABLE.price)
    old = write(table.to_csv(sep=";", decimal=",", index=False), "old.csv")
    made = leastwise.fit(
        old, "sales ~ day + price", predict=write("day;price\n03/02/2024;2,500\n")
    ).predictions
    assert made.prediction.item() == pytest.approx(332.5)


def test_the_rows_to_predict_have_their_own_sheet(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        TABLE.to_excel(book, sheet_name="Old", index=False)
        TABLE[:3].assign(on=pd.Timestamp("2024-05-06")).to_excel(
            book, sheet_name="New", index=False, startrow=2
        )
    made = leastwise.fit(
        path,
        FORMULA,
        read={"sheet": "Old", "header_row": 1},
        predict={"data": path, "sheet": "New", "keep": "on"},
    ).predictions
    assert (made.row.tolist(), made.on.tolist()) == ([4, 5, 6], ["2024-05-06"] * 3)


def test_year_month_and_weekday_come_from_dates():
    days = pd.Series(pd.date_range("1968-11-20", periods=900))
    table = pd.DataFrame({"day": days, "y": np.random.default_rng(0).normal(size=900)})
    result = leastwise.fit(
        table,
        "y ~ year(day) + month(day) + weekday(day)",
        where="month(day) != 12",
        predict=table[100:105],
        focus="day",
    )
    peer = smf.ols(
        "y ~ day.dt.year + C(day.dt.month) + C(day.dt.day_of_week)", table[days.dt.month != 12]
    ).fit()
    ours = result.coefficients.set_index("term").estimate
    assert ours[["year(day)", "month(day)[T.March]", "weekday(day)[T.Sunday]"]].tolist() == pytest.approx(
        peer.params[["day.dt.year", "C(day.dt.month)[T.3]", "C(day.dt.day_of_week)[T.6]"]].tolist()
    )
    assert result.predictions.prediction.tolist() == pytest.approx(peer.predict(table[100:105]).tolist())
    assert "needs a column of dates" in refusal(TABLE, "sales ~ month(price)")


def test_the_page_has_the_inputs_every_flagged_row_and_the_whole_table(project):
    shop().assign(week=range(40)).to_csv(project / "shop.csv", index=False)
    new = shop().assign(week=range(40, 80), code=[f"{n:05}" for n in range(40)], note="=1+1")
    new.loc[35, "temperature"] = 99.5
    new.to_csv(project / "new.csv", index=False)
    project.configure(a={"time": "week", "predict": {"data": "new.csv", "keep": ["code", "note"]}})
    project.run()
    text = visible_text(project.page("a").replace("<td", " <td"))
    assert ("37 00035 =1+1 99.5" in text, "00034" in text, "(fitted " in text) == (True, False, True)
    download = base64.b64decode(
        re.search(r'download="predictions.csv" href="[^,]*,([^"]*)', project.page("a"))[1]
    )
    assert download == (project / "results/a/predictions.csv").read_bytes()
    saved = pd.read_csv(io.BytesIO(download), dtype=str)
    assert (saved.code.tolist(), set(saved["note (input)"])) == (new.code.tolist(), {"'=1+1"})
    assert 'id="history"' in (project / "results/a/figures/forecast.svg").read_text()
