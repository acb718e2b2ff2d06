"""Absorbed effects and two-way clusters, against dummies, textbook formulas and simulation."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.sandwich_covariance import cov_cluster

import leastwise
from leastwise.design import absorber, within
from leastwise.estimate import system
from leastwise.estimate.fit import fit_system
from leastwise.estimate.prepared import prepare
from leastwise.settings import Inference, Model
from support import Svg, column, errors, refusal, summary, visible_text


def panel(seed=0, workers=40, years=6, firms=7, moving=0.3):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        [(w, 2000 + t) for w in range(workers) for t in range(years)], columns=["worker", "year"]
    )
    table = table.sample(frac=0.8, random_state=seed).reset_index(drop=True)
    count = len(table)
    table["firm"] = np.where(
        random.random(count) < moving, random.integers(0, firms, count), table.worker % firms
    )
    effect = random.normal(size=workers)[table.worker] + random.normal(size=firms)[table.firm]
    table = table.assign(
        region=table.worker % 3, g=random.choice(list("abc"), count), w=random.uniform(0.5, 3, count)
    )
    table["x"], table["z"] = effect + random.normal(size=count), random.normal(size=count)
    return table.assign(y=table.x - 0.5 * table.z + (table.g == "b") + effect + random.normal(size=count))


def fitted(table, formula, kind=None, **model):
    return fit_system(prepare(Model(table, formula, **model)).system, Inference(kind))


ABSORBED = {
    "worker": "C(worker)",
    "worker + year": "C(worker) + C(year)",
    "firm + worker + year": "C(worker) + C(year) + C(firm)",
    "worker + region^year": "C(worker) + C(region):C(year)",
}


@pytest.mark.parametrize("seed", range(16))
def test_absorbing_equals_dummies_on_random_unbalanced_panels(seed):
    random = np.random.default_rng(seed)
    table = panel(seed, workers=random.integers(15, 50), years=random.integers(4, 8))
    absorbed, dummies = list(ABSORBED.items())[seed % 4]
    settings = {"cluster": ["worker", "firm"][seed // 4 % 2], "weights": "w" if seed >= 8 else None}
    ours = leastwise.fit(table, f"y ~ x + z + g | {absorbed}", **settings)
    used = table.loc[ours.residuals.index]
    long = leastwise.fit(used, f"y ~ x + z + g + {dummies}", **settings)
    twin = {"terms": [term for term in long.summary["terms"] if term["term"] in set(ours.coefficients.term)]}
    for field in ("estimate", "std_error", "df"):
        assert column(ours.summary, field) == pytest.approx(column(twin, field), rel=1e-6)
    for kind in ("classical", "hc1", "hc3"):
        assert errors(ours.summary, kind) == pytest.approx(errors(twin, kind), rel=1e-6)
    for field in ("r_squared", "adj_r_squared", "sigma", "df_residual", "aic"):
        assert ours.summary["fit"][field] == pytest.approx(long.summary["fit"][field])
    assert ours.residuals[["fitted", "leverage"]].to_numpy() == pytest.approx(
        long.residuals[["fitted", "leverage"]].to_numpy(), abs=1e-7
    )
    assert ours.summary["tests"]["reset"] == pytest.approx(long.summary["tests"]["reset"], rel=1e-5)
    assert all(route["agrees"] for route in ours.summary["routes"].values())


@pytest.mark.parametrize("moving", [0.3, 0.02])
def test_iterating_gives_what_the_direct_solution_does(monkeypatch, moving):
    table = panel(1, workers=600, firms=90, moving=moving).assign(
        age=lambda own: own.worker % 11 + own.firm / 7
    )
    direct = fitted(table, "y ~ x + age + z | worker + firm", "classical", weights="w")
    monkeypatch.setattr(absorber, "MOST_DIRECT_LEVELS", 0)
    iterated = fitted(table, "y ~ x + age + z | worker + firm", "classical", weights="w")
    assert (iterated.system.names, iterated.df_residual) == (["x", "z"], direct.df_residual)
    assert np.r_[iterated.estimate, iterated.error] == pytest.approx(
        np.r_[direct.estimate, direct.error], rel=1e-9
    )
    monkeypatch.setattr(absorber, "MOST_ITERATIONS", 3)
    assert "did not converge" in refusal(table, "y ~ x | worker + firm")


def test_rows_alone_in_a_level_and_flat_predictors_are_left_out_with_a_note():
    chain = pd.DataFrame(
        {"worker": [90, 91, 91], "firm": [0, 50, 1], "region": 0, "x": [1, 2, 3], "y": [3, 1, 2]}
    )
    result = summary(pd.concat([panel(), chain]), "y ~ x + region | worker + firm")
    assert (result["rows"]["dropped"], result["aliased"]) == (3, ["region"])
    notes = " ".join(result["notes"])
    assert ("3 rows were left out for being alone" in notes, "never varying" in notes) == (True, True)
    assert [each["variable"] for each in result["effects"]] == ["x"]


def test_cluster_errors_count_only_the_levels_that_cross_clusters():
    table = panel()
    peer = smf.ols("y ~ x + C(worker) + C(year)", table).fit()
    plain = cov_cluster(peer, table.worker.to_numpy(), use_correction=False)[-1, -1]
    result = summary(table, "y ~ x | worker + year", std_errors="cluster")
    assert column(result, "std_error") ** 2 == pytest.approx(
        plain * 40 / 39 * (len(table) - 1) / (len(table) - 7)
    )


def test_two_way_clusters_follow_the_textbook():
    table = panel(years=12)
    peer = smf.ols("y ~ x", table).fit()
    one, other, both = (
        cov_cluster(peer, each.to_numpy(), use_correction=False)
        for each in (table.worker, table.year, table.worker * 1e4 + table.year)
    )
    result = summary(table, "y ~ x", cluster=["worker", "year"])
    expected = np.diag(one + other - both) * 12 / 11 * (len(table) - 1) / (len(table) - 2)
    assert column(result, "std_error") ** 2 == pytest.approx(expected)
    assert (result["std_errors"], result["terms"][0]["df"]) == ("cluster", 11)
    assert "take one" in refusal(table, "y ~ x", cluster=["worker", "year"], std_errors="cr2")


@pytest.mark.parametrize("is_out_of_reach", [False, True])
def test_the_default_intervals_cover_with_few_treated_firms(monkeypatch, is_out_of_reach):
    monkeypatch.setattr(within, "MOST_LEVELS", 0 if is_out_of_reach else 1500)
    table, random, misses = panel(workers=90, firms=30, years=8, moving=0.1), np.random.default_rng(0), []
    table["reform"] = 1.0 * ((table.firm < 5) & (table.year >= 2004))
    for _ in range(300):
        drift = random.normal(size=(30, 8)).cumsum(axis=1)[table.firm, table.year - 2000]
        fit = fitted(
            table.assign(y=drift + random.normal(size=len(table))), "y ~ reform | firm + worker + year"
        )
        misses.append(fit.p[0] < 0.05)
    assert fit.reported_kind == ("cluster" if is_out_of_reach else "cr2")
    assert 0.01 < np.mean(misses) < 0.08
    alone = table.assign(reform=table.reform * (table.firm == 0))
    assert np.isnan(fitted(alone, "y ~ reform | firm + worker + year").error[0])


def test_predictions_for_known_levels_are_those_of_dummies():
    table = panel()
    new = table[:6].assign(x=np.arange(6) / 3, firm=np.arange(6), worker=[0, 1, 2, 3, 4, 999])
    ours = leastwise.fit(table, "y ~ x + g | worker + firm", std_errors="classical").predict(new)
    peer = smf.ols("y ~ x + g + C(worker) + C(firm)", table).fit().get_prediction(new[:5]).summary_frame()
    assert ours[["prediction", "mean_low", "mean_high", "low", "high"]][:5].to_numpy() == pytest.approx(
        peer.drop(columns="mean_se").to_numpy()
    )
    assert (np.isnan(ours.prediction[5]), ours.note[5]) == (True, "unseen level in worker")
    apart = leastwise.fit(panel(moving=0), "y ~ x | worker + firm").predict(new[:2].assign(firm=0))
    assert apart.prediction.isna().tolist() == [False, True]


def test_effects_pairs_and_contrasts_are_those_of_dummies():
    table, asked = panel(), {"cluster": "worker", "contrasts": {"sum": "x + z"}}
    ours, long = (
        summary(table, f"y ~ x * g + z + I(z^2) {end}", **asked) for end in ("| worker", "+ C(worker)")
    )
    for key in ("effects", "pairs", "contrasts", "means"):
        twins = [each for each in long[key] if each.get("variable") != "worker"]
        for field in ("estimate", "ci_low")[: 1 if key == "means" else 2]:
            assert [each[field] for each in ours[key]] == pytest.approx([each[field] for each in twins])


@pytest.mark.parametrize(
    "formula", ["y ~ z | worker | x ~ w", "y ~ z + [x ~ w]", "y ~ x + z | z + w", "y ~ x | w"]
)
def test_instruments_get_a_plain_message(formula):
    assert "not supported" in refusal(panel(), formula)


def treated(starts, effect):
    table = pd.DataFrame([(u, t) for u in range(30) for t in range(1, 13)], columns=["unit", "year"])
    since = table.year - np.resize(starts, 30)[table.unit]
    noise = np.random.default_rng(0).normal(0, 0.1, len(table))
    return table.assign(
        on=1 * (since >= 0), ever=1 * (since > -50), y=table.unit + table.year / 3 + effect(since) + noise
    )


def test_the_negative_weight_of_a_staggered_treatment_is_measured():
    table = treated([3, 10], lambda since: np.maximum(since + 1, 0))
    weights = smf.ols("on ~ C(unit) + C(year)", table).fit().resid[table.on == 1]
    result = leastwise.fit(table, "y ~ on | unit + year")
    (found,) = result.summary["story"]["staggered"]
    assert (found["starts"], found["negative_weight"]) == (
        2,
        pytest.approx(-weights[weights < 0].sum() / weights.sum()),
    )
    assert "Read with care" in repr(result)
    assert not summary(treated([6, 99], lambda since: since >= 0), "y ~ on | unit + year")["story"][
        "staggered"
    ]


def test_an_event_study_is_drawn_in_time_order_and_its_earlier_periods_are_tested(project):
    table = treated([10, 99], lambda since: 2.0 * (since >= 0))
    table.sample(frac=1, random_state=0).to_csv(project / "shop.csv", index=False)
    own = {"formula": "y ~ C(year):ever | unit + year", "reference": {"year": "9"}, "std_errors": "classical"}
    project.configure(a=own | {"compare": {"pooled": "y ~ on"}})
    project.run()
    peer = smf.ols("y ~ C(year, Treatment(9)) * ever + C(unit)", table).fit()
    terms = [name for name in peer.params.index if name.endswith(":ever")]
    (study,) = project.summary("a")["story"]["studies"]
    assert [each["estimate"] for each in study["figures"].values()] == pytest.approx(
        np.insert(peer.params[terms], 8, 0)
    )
    assert study["earlier_p"] == pytest.approx(
        peer.f_test(np.eye(len(peer.params))[peer.params.index.get_indexer(terms[:8])]).pvalue
    )
    drawn = Svg((project / "results/a/figures/event-study-1.svg").read_bytes())
    assert list(drawn.ticks("x")) == list(map(str, range(1, 13)))
    text = visible_text(project.page("a"))
    assert ("within R²" in text, "unit: 1" in text, "cannot tell the effect" in text) == (True, False, False)
    assert "| Effects of unit | yes | no |" in (project / "results/a/table.md").read_text("utf-8")


@pytest.mark.parametrize("settings", [{}, {"weights": "w"}, {"cluster": "firm"}])
def test_a_category_with_many_levels_gives_the_same_by_its_sparse_rows(monkeypatch, settings):
    table, formula = panel(workers=150), "y ~ x + I(z + 1000) + g:x + C(worker)"
    dense = summary(table, formula, **settings)
    monkeypatch.setattr(system, "MOST_CELLS", 0)
    assert prepare(Model(table, formula)).system.sparse
    own = summary(table, formula, **settings)
    for field in ("estimate", "std_error"):
        assert column(own, field) == pytest.approx(column(dense, field), rel=1e-8, nan_ok=True)
    assert errors(own, "hc1") == pytest.approx(errors(dense, "hc1"), rel=1e-8)
    assert own["tests"]["breusch_pagan"] == pytest.approx(dense["tests"]["breusch_pagan"])
    assert summary(table, formula + " + region", **settings)["aliased"]


def test_an_event_study_of_one_treated_unit_needs_attention():
    table = treated([7, *[99] * 29], lambda since: 2.0 * (since >= 0))
    result = summary(table, "y ~ C(year):ever | unit + year", reference={"year": 6})
    assert result["checks"]["independence"]["reason"] == "one_cluster"
