"""Rival formulas."""

import numpy as np
import pytest
import statsmodels.formula.api as smf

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


def test_a_reference_for_a_rivals_column_costs_the_main_fit_no_row():
    table = TABLE.assign(region=TABLE.region.mask(TABLE.index < 4))
    result = summary(table, "sales ~ price", reference={"region": "West"}, compare={"more": "sales ~ region"})
    assert (result["rows"]["used"], result["comparisons"][1]["rows"]) == (60, 56)
    assert list(result["paper"][1]["terms"])[1:] == ["region[T.North]", "region[T.South]"]


def test_a_rival_with_no_intercept_does_not_show_the_highest_r_squared():
    main, bare = summary(TABLE, compare={"bare": "sales ~ 0 + temperature + price"})["comparisons"]
    assert bare["adj_r_squared"] < main["adj_r_squared"]


def test_a_dot_works_as_a_rival_and_its_notes_are_kept(write):
    table = TABLE.assign(blank=None, rain=["-200", *np.sin(TABLE.index[1:])], double=2 * TABLE.price)
    result = summary(
        write(table.to_csv(index=False)),
        "sales ~ price",
        compare={"all": "sales ~ ."},
        read={"missing": ["-200"]},
    )
    assert [each["rows"] for each in result["paper"]] == [60, 59]
    notes = " ".join(note for note in result["notes"] if note.startswith("In all:"))
    assert [
        each for each in ("leaves out blank", "In rain", "double was left out") if each not in notes
    ] == []
