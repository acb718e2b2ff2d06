"""Each check on data with a known flaw. Every effect and remedy is confirmed by a fit of its own."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from leastwise.checks import linearity
from leastwise.estimate.fit import fit_system
from leastwise.estimate.prepared import prepare
from leastwise.settings import Inference, Model
from support import estimates, refusal, summary

FORMULA = "y ~ a + b"


def simulated(rows=200, seed=0, noise=lambda t: t.e):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 3)), columns=["a", "b", "e"])
    return table.assign(y=3 + 2 * table.a + 0.5 * table.b + noise(table), day=range(rows))


def statuses(result):
    return {name: check["status"] for name, check in result["checks"].items()}


def test_sound_data_raise_nothing_and_independence_is_not_vouched_for():
    assert statuses(summary(simulated(), FORMULA)) == {
        **dict.fromkeys(["linearity", "equal_variance", "normality", "influence", "collinearity"], "ok"),
        "independence": "unchecked",
    }


def test_a_curve_in_a_weak_term_is_named_measured_and_mended():
    table = simulated(500, noise=lambda t: t.e + 0.5 * t.b**2 - 0.5 * t.b)
    check = summary(table, FORMULA)["checks"]["linearity"]
    assert (check["status"], check["details"]["term"]) == ("attention", "b")
    assert check["remedy"]["value"] == "y ~ a + b + I(b ** 2)"
    straight, cubic, square = (
        smf.ols(FORMULA + more, table).fit() for more in ("", "+I(b**2)+I(b**3)", "+I(b**2)")
    )
    assert check["size"] == pytest.approx(1 - cubic.ssr / straight.ssr)
    slopes = square.params["b"] + 2 * square.params.iloc[-1] * table.b.quantile([0.1, 0.9]).to_numpy()
    assert check["refit"]["slope"]["curved"] == pytest.approx(slopes)
    assert statuses(summary(table, check["remedy"]["value"]))["linearity"] == "ok"


def test_a_trifling_curve_in_a_large_table_is_significant_and_fine():
    result = summary(simulated(50_000, noise=lambda t: t.e + 0.02 * t.a**2), FORMULA)
    assert result["tests"]["reset"]["p"] < 0.001
    assert statuses(result)["linearity"] == "ok"


def test_a_fan_is_handled_by_robust_errors_and_not_by_classical_ones():
    table = simulated(500, noise=lambda t: t.e * (0.2 + t.a.abs()))
    assert statuses(summary(table, FORMULA))["equal_variance"] == "handled"
    check = summary(table, FORMULA, std_errors="classical")["checks"]["equal_variance"]
    peer = smf.ols(FORMULA, table).fit()
    assert (check["status"], check["remedy"]["value"], check["errors"]["term"]) == ("attention", "hc3", "a")
    assert check["errors"]["ratio"] == pytest.approx(peer.HC3_se["a"] / peer.bse["a"])


def test_a_term_whose_verdict_hangs_on_the_errors_is_pointed_out():
    table = simulated(500, noise=lambda t: t.e * t.b**2)
    peer = smf.ols(FORMULA, table).fit()
    table["y"] += (2.5 * peer.bse["b"] - peer.params["b"]) * table.b
    assert [term["depends_on_errors"] for term in summary(table, FORMULA)["terms"]] == [False, False, True]


def test_skew_matters_in_a_small_table_only():
    def skewed(table):
        return np.exp(table.e)

    assert statuses(summary(simulated(40, noise=skewed), FORMULA))["normality"] == "attention"
    check = summary(simulated(5000, noise=skewed), FORMULA)["checks"]["normality"]
    assert (check["status"], check["reason"]) == ("ok", "enough_rows")


def test_a_typo_is_named_by_its_spreadsheet_row_and_stays_in_the_fit(tmp_path):
    table = simulated(100)
    table.loc[16, "a"] += 12
    table.to_csv(tmp_path / "typo.csv", index=False)
    result = summary(tmp_path / "typo.csv", FORMULA)
    check = result["checks"]["influence"]
    assert (check["status"], check["refit"]["rows"], result["rows"]["used"]) == ("attention", [18], 100)
    assert check["refit"]["largest"]["after"] == pytest.approx(
        smf.ols(FORMULA, table.drop(16)).fit().params["a"]
    )


def test_a_slope_that_rests_on_one_row():
    table = simulated(11).assign(a=[8] * 10 + [19])
    result = summary(table, "y ~ a")
    assert result["checks"]["influence"]["refit"]["lost"] == ["a"]
    assert statuses(result)["linearity"] == "unchecked"


def test_twins_are_named_and_a_square_is_not_mistaken_for_one():
    table = simulated().assign(twin=lambda t: t.a + 0.02 * np.sin(t.day), year=lambda t: 2000 + t.b)
    check = summary(table, "y ~ a + b + twin")["checks"]["collinearity"]
    assert {check["details"]["term"], *check["details"]["partners"]} == {"a", "twin"}
    assert statuses(summary(table, check["remedy"]["value"]))["collinearity"] == "ok"
    assert statuses(summary(table, "y ~ a * year + I(year**2)"))["collinearity"] == "ok"


def test_drifting_series_are_refitted_on_their_changes():
    table = simulated().assign(a=lambda t: t.a.cumsum(), y=lambda t: t.e.cumsum())
    check = summary(table, "y ~ a", time="day")["checks"]["independence"]
    assert (check["status"], check["reason"]) == ("attention", "persistent")
    expected = smf.ols("y ~ a", table.diff().dropna()).fit().params["a"]
    assert check["refit"]["largest"]["after"] == pytest.approx(expected)


def test_mild_persistence_is_handled_only_by_newey_west():
    table = simulated(400, noise=lambda t: t.e + 0.5 * t.e.shift(fill_value=0))
    assert statuses(summary(table, FORMULA, time="day"))["independence"] == "handled"
    assert (
        summary(table, FORMULA, time="day", std_errors="hc3")["checks"]["independence"]["remedy"]["value"]
        == "hac"
    )


def test_few_clusters_are_measured_by_leaving_each_out():
    table = simulated(120).assign(city=lambda t: t.day % 6)
    result = summary(table, "y ~ a", cluster="city")
    check = result["checks"]["independence"]
    slopes = np.array([smf.ols("y ~ a", table[table.city != city]).fit().params["a"] for city in range(6)])
    jackknife = np.sqrt(5 / 6 * np.sum((slopes - estimates(result)["a"]) ** 2))
    assert (check["status"], check["size"]) == ("attention", 6)
    assert check["details"]["jackknife"]["ratio"] == pytest.approx(
        jackknife / result["terms"][1]["std_error"]
    )


def test_a_tiny_table_is_not_vouched_for():
    found = statuses(summary(simulated(5), FORMULA))
    assert {found[name] for name in ("linearity", "equal_variance", "normality", "influence")} == {
        "unchecked"
    }


def test_a_missing_intercept_is_not_called_a_curve():
    check = summary(simulated(), "y ~ 0 + a + b")["checks"]["linearity"]
    assert (check["status"], check["reason"], check["remedy"]["value"]) == (
        "attention",
        "no_constant",
        FORMULA,
    )


def test_one_cluster_is_refused_but_a_refit_that_leaves_one_is_not():
    table = simulated(20).assign(city=[1] + [0] * 19)
    table.loc[0, "a"] += 12
    assert statuses(summary(table, FORMULA, cluster="city"))["influence"] == "attention"
    assert 'same value in "city"' in refusal(table[1:], FORMULA, cluster="city")


def test_a_fan_is_seldom_taken_for_a_curve():
    def is_curved(seed):
        table = simulated(500, seed, lambda t: t.e * (0.2 + t.a.abs()))
        system = prepare(Model(table, FORMULA)).system
        return linearity.measure(fit_system(system, Inference())).status == "attention"

    assert sum(map(is_curved, range(400))) <= 5
