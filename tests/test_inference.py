"""Figures that the product derives itself, against statsmodels on well-behaved data."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats import diagnostic, outliers_influence, stattools

import leastwise
from leastwise.design import matrix
from leastwise.estimate.fit import fit_system
from leastwise.estimate.prepared import prepare
from leastwise.settings import Inference, Model
from support import FORMULA, column, errors, estimates, refusal, shop, summary


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr(matrix, "BLOCK_ROWS", 9)


@pytest.fixture
def table():
    random = np.random.default_rng(1)
    return shop(150).assign(w=random.uniform(1, 90, 150), city=random.integers(0, 35, 150), day=range(150))


def in_our_order(values, result):
    return values[[term["term"] for term in result["terms"]]].to_numpy()


@pytest.mark.parametrize("kind", ["classical", "hc0", "hc1", "hc2", "hc3", "cluster", "hac"])
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("formula", [FORMULA, "sales ~ 0 + temperature + price"])
def test_errors_tests_and_intervals(table, kind, weights, formula):
    settings = {"cluster": "city", "time": "day", "hac_lags": 45, "confidence": 0.9}
    result = summary(
        table.sample(frac=1, random_state=0), formula, std_errors=kind, weights=weights, **settings
    )
    options = {
        "classical": {},
        "cluster": {"cov_type": "cluster", "cov_kwds": {"groups": table.city}},
        "hac": {"cov_type": "HAC", "cov_kwds": {"maxlags": 45, "use_correction": True}},
    }.get(kind, {"cov_type": kind.upper()})
    model = smf.wls(formula, table, weights=table.w if weights else 1.0)
    peer, plain = model.fit(use_t=True, **options), model.fit()
    interval = peer.conf_int(0.1)
    expected = {"estimate": peer.params, "std_error": peer.bse, "p": peer.pvalues, "ci_low": interval[0]}
    for field, values in expected.items():
        assert column(result, field) == pytest.approx(in_our_order(values, result), rel=1e-8, abs=0)
    figures = {"r_squared": plain.rsquared, "adj_r_squared": plain.rsquared_adj, "sigma": plain.scale**0.5}
    figures |= {"f_statistic": plain.fvalue, "log_likelihood": plain.llf, "aic": plain.aic, "bic": plain.bic}
    assert {name: result["fit"][name] for name in figures} == pytest.approx(figures, rel=1e-9)
    if "region" in formula:
        joint = peer.f_test(np.eye(5)[[1, 2]])
        own = result["joint_tests"]["region"]
        assert (own["statistic"], own["df"], own["p"]) == pytest.approx((joint.fvalue, 2, joint.pvalue))


def test_influence_and_tests(table):
    ours, peer = leastwise.fit(table, FORMULA, time="day"), smf.ols(FORMULA, table).fit()
    influence, tests = peer.get_influence(), ours.summary["tests"]
    expected = {
        "fitted": peer.fittedvalues,
        "residual": peer.resid,
        "studentized": influence.resid_studentized_external,
        "leverage": influence.hat_matrix_diag,
        "cooks_distance": influence.cooks_distance[0],
    }
    for name, values in expected.items():
        assert ours.residuals[name].to_numpy() == pytest.approx(np.asarray(values), rel=1e-8)
    assert ours.summary["checks"]["influence"]["size"] == pytest.approx(
        np.abs(influence.dfbetas[:, 1:]).max()
    )
    assert tuple(tests["breusch_pagan"].values()) == pytest.approx(
        diagnostic.het_breuschpagan(peer.resid, peer.model.exog)[:2]
    )
    assert tests["durbin_watson"]["statistic"] == pytest.approx(stattools.durbin_watson(peer.resid))
    assert tests["shapiro_wilk"]["statistic"] == pytest.approx(stats.shapiro(peer.resid).statistic)
    inflation = outliers_influence.variance_inflation_factor(
        peer.model.exog, peer.model.exog_names.index("price")
    )
    assert ours.summary["gvif"]["price"] == pytest.approx(inflation)
    correlations = np.corrcoef(peer.model.exog[:, 1:].T)
    parts = np.linalg.det(correlations[:2, :2]) * np.linalg.det(correlations[2:, 2:])
    assert ours.summary["gvif"]["region"] == pytest.approx(parts / np.linalg.det(correlations))


@pytest.mark.parametrize("formula", [FORMULA, "sales ~ 0 + temperature + price"])
def test_weighted_reset_and_breusch_pagan(table, formula):
    tests = summary(table, formula, weights="w")["tests"]
    peer = smf.wls(formula, table, weights=table.w).fit()
    table["z"] = stats.zscore(peer.fittedvalues)
    wider = smf.wls(formula + " + I(z**2) + I(z**3)", table, weights=table.w).fit()
    assert tuple(tests["reset"].values()) == pytest.approx(wider.compare_f_test(peer)[:2])
    table["squares"] = peer.wresid**2
    auxiliary = smf.ols(formula.replace("sales", "squares").replace("0 +", ""), table).fit()
    assert tests["breusch_pagan"]["statistic"] == pytest.approx(len(table) * auxiliary.rsquared)


def test_scaling_the_weights_moves_only_sigma(table):
    before, after = (summary(table.assign(w=table.w * scale), weights="w") for scale in (1, 1e4))
    assert after["fit"].pop("sigma") == pytest.approx(100 * before["fit"].pop("sigma"))
    assert after["fit"] == pytest.approx(before["fit"])
    assert after["descent"]["steps"] == before["descent"]["steps"]
    assert column(after, "p") == pytest.approx(column(before, "p"))


def test_zero_weights_are_not_rows_and_negative_ones_are_refused(table):
    table.loc[:3, "w"] = 0
    assert summary(table, weights="w")["fit"]["df_residual"] == 141
    table.loc[9, "w"] = -35
    assert "row 10 of the data frame is -35" in refusal(table, weights="w")


def test_a_row_of_leverage_one_takes_the_average_variance(table):
    table.loc[11, "region"] = "Zenith"
    result, peer = summary(table), smf.ols(FORMULA, table).fit()
    pseudo = np.linalg.pinv(peer.model.exog)
    free = 1 - np.einsum("ij,ji->i", peer.model.exog, pseudo)
    free[11] = 1
    variances = (peer.resid / free).to_numpy() ** 2
    variances[11] = peer.scale
    expected = pd.Series(np.sqrt(pseudo**2 @ variances), peer.params.index)
    assert errors(result, "hc3") == pytest.approx(in_our_order(expected, result))
    assert "row 12" in result["notes"][0]


def test_durbin_watson_stays_within_clusters(table):
    table["day"] = table.groupby("city").cumcount()
    residuals = smf.ols(FORMULA, table).fit().resid
    expected = (residuals.groupby(table.city).diff() ** 2).sum() / (residuals**2).sum()
    result = summary(table.sample(frac=1, random_state=0), cluster="city", time="day")
    assert result["tests"]["durbin_watson"]["statistic"] == pytest.approx(expected)
    assert result["terms"][0]["std_errors"]["hac"] is None
    assert 'same "day"' in refusal(table, time="day")


def test_reference_levels_match_as_typed(write):
    text = "y,store\n" + "".join(
        f"{y},{store}\n"
        for y, store in zip([1, 3, 5, 7, 20, 22], ["01", "01", "02", "02", "10", "10"], strict=True)
    )
    result = summary(write(text), "y ~ store", reference={"store": "02"})
    assert estimates(result) == pytest.approx({"Intercept": 6, "store[T.01]": -4, "store[T.10]": 15})
    assert 'Did you mean "North"' in refusal(shop(), reference={"region": "Nort"})


@pytest.mark.parametrize("noise", ["equal", "unequal", "clustered"])
def test_95_percent_intervals_cover(noise, monkeypatch):
    monkeypatch.setattr(matrix, "BLOCK_ROWS", 8192)
    random, trials, hits = np.random.default_rng(5), 1200, 0
    city = np.repeat(np.arange(50), 4)
    cluster = ["city"] if noise == "clustered" else []
    for _ in range(trials):
        x, error = random.normal(size=(2, 200))
        if noise == "unequal":
            error *= 0.2 + np.abs(x)
        if noise == "clustered":
            x, error = np.array([x, error]) + random.normal(size=(2, 50))[:, city]
        fit = fit_system(
            prepare(
                Model(pd.DataFrame({"x": x, "y": 2 * x + error, "city": city}), "y ~ x", cluster=cluster)
            ).system,
            Inference(),
        )
        hits += abs(fit.estimate[1] - 2) < fit.multiplier(fit.df)[1] * fit.error[1]
    assert 0.93 <= hits / trials <= 0.97
