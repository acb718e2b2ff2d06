"""Each check on data with a known flaw. Every effect and remedy is confirmed by a fit of its own."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import leastwise
from leastwise.checks import linearity
from leastwise.estimate.fit import fit_system
from leastwise.estimate.prepared import prepare
from leastwise.report.words import plain_verdict
from leastwise.settings import Inference, Model
from support import refusal, summary

FORMULA = "y ~ a + b"


def simulated(rows=200, seed=0, noise=lambda t: t.e):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 3)), columns=["a", "b", "e"])
    return table.assign(y=3 + 2 * table.a + 0.5 * table.b + noise(table), day=range(rows))


def statuses(result):
    return {name: check["status"] for name, check in result["checks"].items()}


def banner(table, formula=FORMULA, **settings):
    return plain_verdict(leastwise.fit(table, formula, **settings).names)


def test_sound_data_raise_nothing():
    assert set(statuses(summary(simulated(), FORMULA)).values()) == {"ok"}
    assert banner(simulated()) == "The checks found nothing that changes the conclusions."


def test_a_curve_is_named_and_every_figure_is_from_the_offered_model():
    table = simulated(500, noise=lambda t: t.e + 0.5 * t.b**2 - 0.5 * t.b)
    check = summary(table, FORMULA)["checks"]["linearity"]
    assert (check["status"], check["details"]["term"]) == ("attention", "b")
    assert check["remedy"] == {"formula": "y ~ a + b + I(b ** 2)"}
    straight, square = (smf.ols(FORMULA + more, table).fit() for more in ("", "+I(b**2)"))
    assert check["details"]["misses"] == pytest.approx(np.sqrt([straight.scale, square.scale]))
    thirds = table.b.groupby(pd.qcut(table.b, 3), observed=True).mean().to_numpy()[[0, 2]]
    slopes = square.params["b"] + 2 * square.params.iloc[-1] * thirds
    assert [each["estimate"] for each in check["details"]["ends"]] == pytest.approx(slopes)
    assert statuses(summary(table, check["remedy"]["formula"]))["linearity"] == "ok"


def test_a_curve_in_a_control_counts_only_if_it_changes_the_focus():
    table = simulated(500, noise=lambda t: t.e + 0.4 * t.b**2)
    check = summary(table, FORMULA, focus="a")["checks"]["linearity"]
    assert (check["status"], check["reason"], check["change"]["kind"]) == ("ok", "curve", "none")
    confounded = table.assign(a=0.4 * table.b**2 + np.sin(table.day), y=table.y - 2 * table.a)
    assert "With a curve in b, the effect of a can no longer be told from zero" in banner(
        confounded, focus="a"
    )


def test_a_yearly_wave_is_a_curve():
    table = simulated(240).assign(y=lambda t: 8 * np.sin(t.day * np.pi / 6) + t.e)
    check = summary(table, "y ~ day")["checks"]["linearity"]
    assert (check["status"], check["remedy"]) == ("attention", {"formula": "y ~ bs(day, df=80)"})


def test_no_remedy_misses_by_more_in_the_responses_own_units():
    table = simulated(300).assign(a=lambda t: 1 + t.day / 10, y=lambda t: 3 * t.a * np.exp(t.e / 3))
    assert [each["remedy"] for each in summary(table, "y ~ 0 + a")["checks"].values()] == [None] * 6


def test_a_trifling_curve_in_a_large_table_is_significant_and_fine():
    result = summary(simulated(50_000, noise=lambda t: t.e + 0.02 * t.a**2), FORMULA)
    assert result["tests"]["reset"]["p"] < 0.001
    assert statuses(result)["linearity"] == "ok"


def test_a_fan_is_handled_by_robust_errors_and_not_by_classical_ones():
    table = simulated(500, noise=lambda t: t.e * t.a**2)
    assert statuses(summary(table, FORMULA))["equal_variance"] == "handled"
    check = summary(table, FORMULA, std_errors="classical")["checks"]["equal_variance"]
    assert (check["status"], check["remedy"], check["change"]["kind"]) == (
        "attention",
        {"std_errors": "hc3"},
        "wider",
    )
    assert check["change"]["after"]["std_error"] == pytest.approx(smf.ols(FORMULA, table).fit().HC3_se["a"])
    assert statuses(summary(table, FORMULA, std_errors="classical", focus="b"))["equal_variance"] == "ok"


def test_a_term_whose_verdict_hangs_on_the_errors_is_pointed_out():
    table = simulated(500, noise=lambda t: t.e * t.b**2)
    peer = smf.ols(FORMULA, table).fit()
    table["y"] += (2.5 * peer.bse["b"] - peer.params["b"]) * table.b
    assert [term["depends_on_errors"] for term in summary(table, FORMULA)["terms"]] == [False, False, True]
    assert "Whether the effect of b differs from zero hangs on the choice of errors" in banner(table)
    assert "hangs" not in banner(table, focus="a")


def test_skew_matters_only_where_it_changes_a_conclusion():
    check = summary(simulated(5000, noise=lambda t: np.exp(t.e)), FORMULA)["checks"]["normality"]
    assert (check["status"], check["reason"]) == ("ok", "enough_rows")
    table = simulated(40, noise=lambda t: np.exp(t.e))
    check = summary(table, FORMULA, focus="a")["checks"]["normality"]
    assert (check["status"], check["reason"]) == ("ok", "skewed")
    # The slope is moved to between the two intervals' lower ends.
    between = (check["change"]["before"]["ci_low"] + check["change"]["after"]["ci_low"]) / 2
    assert (
        statuses(summary(table.assign(y=table.y - between * table.a), FORMULA, focus="a"))["normality"]
        == "attention"
    )


def test_a_typo_is_named_by_its_spreadsheet_row_and_stays_in_the_fit(tmp_path):
    table = simulated(100)
    table.loc[16, ["a", "b"]] = table.a[16] + 12, 0
    table.to_csv(tmp_path / "typo.csv", index=False)
    result = summary(tmp_path / "typo.csv", FORMULA)
    check = result["checks"]["influence"]
    assert (check["status"], check["rows"], result["rows"]["used"]) == ("attention", [18], 100)
    assert check["change"]["after"]["estimate"] == pytest.approx(
        smf.ols(FORMULA, table.drop(16)).fit().params["a"]
    )


def test_a_typo_in_a_control_is_told_under_a_green_banner():
    table = simulated()
    table.loc[0, ["a", "b"]] = 0, 12
    check = summary(table, FORMULA, focus="a")["checks"]["influence"]
    assert (check["status"], check["rows"]) == ("ok", [1])


def test_an_effect_that_rests_on_one_row():
    table = simulated(11).assign(a=[8] * 10 + [19])
    assert "Without row 11, the effect of a cannot be estimated" in banner(table, "y ~ a")
    levels = simulated(41).assign(town=["a"] + ["b", "c"] * 20)
    assert "rests on too few rows" in repr(leastwise.fit(levels, "y ~ town"))


def test_twins_count_in_focus_and_the_focus_is_never_dropped():
    table = simulated().assign(twin=lambda t: t.a + 0.02 * np.sin(t.day))
    formula = "y ~ a + b + twin"
    assert statuses(summary(table, formula))["collinearity"] == "attention"
    assert statuses(summary(table, formula, focus="b"))["collinearity"] == "ok"
    for focus, rest in (("a", "y ~ a + b"), ("twin", "y ~ b + twin")):
        assert summary(table, formula, focus=focus)["checks"]["collinearity"]["remedy"] == {"formula": rest}


def test_a_square_or_a_needed_term_is_no_twin():
    table = simulated().assign(year=lambda t: 2000 + t.b, x=lambda t: 5 + t.a, square=lambda t: t.x**2)
    assert statuses(summary(table, "y ~ a * year + I(year**2)"))["collinearity"] == "ok"
    check = summary(table, "y ~ x + square")["checks"]["collinearity"]
    assert (check["status"], check["remedy"]) == ("ok", {"formula": "y ~ x + I(x ** 2)"})
    needed = table.assign(twin=table.a + table.b / 5)
    assert statuses(summary(needed.assign(y=table.y + table.b), "y ~ a + twin"))["collinearity"] == "handled"


def test_a_tiny_table_is_not_vouched_for():
    found = statuses(summary(simulated(5), FORMULA))
    assert {found[name] for name in ("linearity", "equal_variance", "normality", "influence")} == {
        "unchecked"
    }


def test_a_missing_intercept_is_not_called_a_curve():
    check = summary(simulated(), "y ~ 0 + a + b")["checks"]["linearity"]
    assert (check["status"], check["reason"], check["remedy"]) == (
        "attention",
        "no_constant",
        {"formula": FORMULA},
    )


def test_one_cluster_is_refused_but_a_refit_that_leaves_one_is_not():
    table = simulated(20).assign(city=[1] + [0] * 19)
    table.loc[0, "a"] += 12
    assert statuses(summary(table, FORMULA, cluster="city", std_errors="cluster"))["influence"] == "unchecked"
    assert 'same value in "city"' in refusal(table[1:], FORMULA, cluster="city")


def test_a_fan_is_seldom_taken_for_a_curve():
    def is_curved(seed):
        table = simulated(500, seed, lambda t: t.e * (0.2 + t.a.abs()))
        system = prepare(Model(table, FORMULA)).system
        return linearity.is_curved(fit_system(system, Inference()))

    assert sum(map(is_curved, range(400))) <= 5
