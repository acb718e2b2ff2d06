"""Rival formulas and predictions."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import leastwise
from support import FORMULA, refusal, shop, summary

TABLE = shop(60)


def test_rivals_share_their_rows_and_leave_the_main_fit_alone(tmp_path):
    table = TABLE.assign(rain=np.where(TABLE.index < 5, np.nan, np.sin(TABLE.index)))
    table.to_csv(tmp_path / "a.csv", index=False)
    rivals = {"wet": FORMULA + " + rain", "simple": "sales ~ price", "logged": "log(sales) ~ price"}
    result = summary(tmp_path / "a.csv", compare=rivals)
    assert result["terms"] == summary(tmp_path / "a.csv")["terms"]
    main, _, simple, logged = result["comparisons"]
    shared = table.dropna()
    for entry, formula in ((main, FORMULA), (simple, rivals["simple"])):
        misses = [
            shared.sales[row] - smf.ols(formula, shared.drop(row)).fit().predict(shared.loc[[row]]).item()
            for row in shared.index
        ]
        expected = (55, smf.ols(formula, shared).fit().aic, np.sqrt(np.mean(np.square(misses))))
        assert (entry["rows"], entry["aic"], entry["loo_rmse"]) == pytest.approx(expected)
    assert (simple["verdict"], logged["verdict"], logged["aic"]) == ("worse", "other_response", None)
    assert '"typo"' in refusal(TABLE, compare={"typo": "sales ~ prize"})


@pytest.mark.parametrize("kind", ["classical", "hc3"])
def test_predictions_and_both_intervals(kind):
    table, formula = (
        TABLE.assign(w=np.linspace(1, 9, 60)),
        "sales ~ bs(temperature, df=4) + center(price) + region",
    )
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
    rows = ["20,3,west", "80,3,West", "20,3,Uplands", ",3,West", "20,-1,West"]
    path = write("Temperature,price,region\n" + "\n".join(rows))
    result = leastwise.fit(TABLE, "sales ~ temperature + log(price) + region", predict=path)
    assert result.predictions.note.tolist() == [
        "",
        "extrapolation in temperature",
        "unseen level in region",
        "empty cell in temperature",
        "a term has no finite value; extrapolation in price",
    ]
    assert result.predictions.prediction.isna().tolist() == [False, False, True, True, True]
    assert result.predictions.row.tolist() == [2, 3, 4, 5, 6]
    assert "Uplands" in " ".join(result.summary["notes"])


def test_combinations_that_the_data_never_had_are_flagged():
    table = TABLE.assign(twin=TABLE.price + 0.1 * np.sin(TABLE.index), double=2 * TABLE.price)
    new = pd.DataFrame({"price": [3, 2, 3], "twin": [3, 4, 3], "double": [6, 4, 5]})
    made = leastwise.fit(table, "sales ~ price + twin + double", predict=new).predictions
    assert ["unusual combination" in note for note in made.note] == [False, True, False]
    assert made.prediction.isna().tolist() == [False, False, True]


def test_a_reference_for_a_rivals_column_costs_the_main_fit_no_row():
    table = TABLE.assign(region=TABLE.region.mask(TABLE.index < 4))
    result = summary(table, "sales ~ price", reference={"region": "West"}, compare={"more": "sales ~ region"})
    assert (result["rows"]["used"], result["comparisons"][1]["rows"]) == (60, 56)
    assert list(result["comparisons"][1]["coefficients"])[1:] == ["region[T.North]", "region[T.South]"]
