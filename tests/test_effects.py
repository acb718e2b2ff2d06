"""Effects, means, pairs, tests of terms and contrasts, against statsmodels and SciPy."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import anova_lm

from support import FORMULA, estimates, refusal, shop, summary

TABLE = shop(90).sample(70, random_state=0).reset_index(drop=True)
FIELDS = ["estimate", "std_error", "p", "ci_low", "ci_high"]


def peer(formula, kind="HC3"):
    return smf.ols(formula, TABLE).fit(cov_type=kind, use_t=True)


def figures_of(fit, gradient):
    test = fit.t_test(gradient)
    return pytest.approx([test.effect[0], test.sd.item(), test.pvalue.item(), *test.conf_int()[0]], rel=1e-5)


def mean_row(formula, rows=TABLE, **changed):
    """Beside the table, so that every level is there."""
    both = pd.concat([TABLE, rows.assign(**changed)])
    return smf.ols(formula, both).exog[len(TABLE) :].mean(axis=0)


def found(entries, **keys):
    (entry,) = (each for each in entries if keys.items() <= each.items())
    return [entry[field] for field in FIELDS]


@pytest.mark.parametrize(
    "formula",
    [
        "sales ~ price * region + temperature",
        "sales ~ (price + I(price ** 2)) * region + price:temperature",
        "sales ~ np.log(price) * region + I(temperature / price)",
    ],
)
def test_effects_and_means_are_averages_over_the_rows(formula):
    result, fit = summary(TABLE, formula), peer(formula)
    for region, rows in [(None, TABLE), *TABLE.groupby("region")]:
        high, low = (mean_row(formula, rows, price=rows.price + step) for step in (1e-5, -1e-5))
        own = found(result["effects"], variable="price", within_level=region)
        assert own == figures_of(fit, (high - low) / 2e-5)
    west, north = (mean_row(formula, region=level) for level in ("West", "North"))
    assert found(result["effects"], level="West", within=None) == figures_of(fit, west - north)
    assert found(result["means"], level="West") == figures_of(fit, west)


def test_pairs_have_tukeys_p():
    expected = stats.tukey_hsd(*(rows.sales for _, rows in TABLE.groupby("region")))
    pairs = summary(TABLE, "sales ~ region", std_errors="classical")["pairs"]
    places = {"North": 0, "South": 1, "West": 2}
    assert len(pairs) == 3
    for pair in pairs:
        at = places[pair["level"]], places[pair["against"]]
        assert (pair["estimate"], pair["p_adjusted"]) == pytest.approx(
            (expected.statistic[at], expected.pvalue[at])
        )


@pytest.mark.parametrize("reference", ["North", "West"])
def test_terms_are_tested_by_type_two_whatever_the_reference(reference):
    formula = "sales ~ price * region + temperature"
    tests = summary(TABLE, formula, std_errors="classical", reference={"region": reference})["joint_tests"]
    for term, row in anova_lm(peer(formula, "nonrobust"), typ=2).drop("Residual").iterrows():
        assert [tests[term][key] for key in ("sum_of_squares", "df", "statistic", "p")] == pytest.approx(
            list(row)
        )


def test_importance_is_the_r_squared_lost_without_every_term_of_a_predictor():
    whole = peer("sales ~ price * region + temperature").rsquared
    rest = {"temperature": "price * region", "price": "region + temperature", "region": "price + temperature"}
    result = summary(TABLE, "sales ~ price * region + temperature")["importance"]
    assert [each["variable"] for each in result] == list(rest)
    expected = [whole - peer(f"sales ~ {each}").rsquared for each in rest.values()]
    assert [each["r_squared_lost"] for each in result] == pytest.approx(expected)


def test_contrasts_are_sums_ratios_and_joint_tests():
    asked = {
        "sum": "2 * price + temperature",
        "ratio": "price / temperature",
        "both": ["price", "temperature"],
    }
    total, ratio, both = summary(TABLE, contrasts=asked)["contrasts"]
    fit = peer(FORMULA)
    assert found([total]) == figures_of(fit, "2 * price + temperature = 0")
    top, bottom = fit.params.price, fit.params.temperature
    slope = fit.t_test(f"price - {top / bottom:.12f} * temperature = 0".replace("- -", "+ "))
    assert (ratio["estimate"], ratio["std_error"]) == pytest.approx((top / bottom, slope.sd.item() / bottom))
    assert both["statistic"] == pytest.approx(fit.f_test("price = 0, temperature = 0").fvalue)


def test_a_contrast_runs_no_python_and_a_misspelt_term_gets_the_nearest(tmp_path):
    assert '"temperature"' in refusal(TABLE, contrasts={"a": "temprature - price"})
    assert "`region[T.West]`" in refusal(TABLE, contrasts={"a": "West - price"})
    assert "contrasts" in refusal(TABLE, contrasts={"a": f"open('{tmp_path}/made', 'w')"})
    assert not (tmp_path / "made").exists()


def test_among_aliased_terms_the_reference_level_is_left_out():
    table = pd.DataFrame(
        [(unit, period) for unit in range(8) for period in range(1, 11)], columns=["unit", "period"]
    )
    table["treat"] = table.unit % 2
    table["y"] = table.treat * table.period**2 + table.unit
    result = summary(table, "y ~ C(unit) + C(period) + C(period):treat", reference={"period": 5})
    own = {int(re.search(r"\d+", term)[0]): value for term, value in estimates(result).items() if ":" in term}
    kept = {period: value for period, value in own.items() if value is not None}
    assert kept == pytest.approx({period: period**2 - 25 for period in range(1, 11) if period != 5})


@pytest.mark.parametrize(
    ("typed", "cure"),
    [
        ("sales ~ c.price##i.region", "sales ~ price * C(region)"),
        ("sales ~ price + (1 | region)", "sales ~ price"),
        ("sales ~ price + C(shop no)", "sales ~ price + C(`shop no`)"),
    ],
)
def test_a_habit_gets_a_formula_that_works(typed, cure):
    table = TABLE.assign(**{"shop no": np.arange(70) % 4})
    assert refusal(table, typed).endswith(f": {cure}")
    assert summary(table, cure)["rows"]["used"] == 70


def test_robust_errors_are_asked_for_by_their_name():
    assert "hc3" in refusal(TABLE, std_errors="robust")
