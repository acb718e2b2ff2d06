"""Yes/no and count responses, against statsmodels on raw columns and against simulation."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import special
from sklearn.metrics import roc_auc_score

import leastwise
from leastwise.estimate import separation, system, working
from leastwise.estimate.fit import fit_system
from leastwise.estimate.prepared import prepare
from leastwise.settings import Inference, Model
from support import column, errors, estimates, refusal, summary, visible_text

PEERS = {"binomial": sm.families.Binomial(), "poisson": sm.families.Poisson()}


def outcomes(family, rows=400, seed=0, spread=0.0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "x": random.normal(50, 10, rows),
            "z": random.uniform(1, 4, rows),
            "g": random.choice(list("abc"), rows),
        }
    )
    table = table.assign(
        w=random.integers(1, 4, rows), hours=random.uniform(0.5, 2, rows), site=np.arange(rows) % 25
    )
    sums = 0.05 * (table.x - 50) - 0.3 * table.z + 0.5 * (table.g == "b") + 0.6
    if family == "binomial":
        return table.assign(y=random.binomial(1, special.expit(sums)))
    return table.assign(
        y=random.poisson(3 * np.exp(sums) * (random.gamma(1 / spread, spread, rows) if spread else 1))
    )


def peer(family, formula, table, **settings):
    return smf.glm(formula, table, family=PEERS[family], **settings).fit(tol=1e-12)


def in_order(result, values):
    return values[[term["term"] for term in result["terms"]]].to_numpy()


@pytest.mark.parametrize("family", PEERS)
@pytest.mark.parametrize("is_tall", [False, True])
def test_the_fit_with_weights_an_offset_and_clusters(family, is_tall, monkeypatch):
    monkeypatch.setattr(system, "MOST_CELLS", 0 if is_tall else 10**7)
    monkeypatch.setattr(separation, "SAMPLE_ROWS", 30 if is_tall else 10**7)
    table = outcomes(family)
    result = summary(
        table,
        "y ~ x + z * g + offset(log(hours))",
        family=family,
        weights="w",
        cluster="site",
        std_errors="cluster",
    )
    own = peer(family, "y ~ x + z * g", table, var_weights=table.w, offset=np.log(table.hours))
    assert column(result, "estimate") == pytest.approx(in_order(result, own.params), rel=1e-7)
    assert errors(result, "classical") == pytest.approx(in_order(result, own.bse), rel=1e-6)
    assert result["fit"]["deviance"] == pytest.approx(own.deviance)
    scores = own.model.exog * (table.w * own.resid_response).to_numpy()[:, None] @ own.cov_params().to_numpy()
    sums = pd.DataFrame(scores, columns=own.params.index).groupby(table.site).sum()
    assert column(result, "std_error") ** 2 == pytest.approx(
        in_order(result, (sums**2).sum()) * 25 / 24 * 399 / 393, rel=1e-5
    )
    agreeing = [name for name, route in result["routes"].items() if route["agrees"]]
    assert agreeing == (["formula", "descent"] if family == "binomial" else ["formula", "library", "descent"])


@pytest.mark.parametrize("family", PEERS)
def test_many_levels_stay_sparse_on_every_route(family, monkeypatch):
    table = outcomes(family, 3000).assign(site=np.arange(3000) % 110)
    monkeypatch.setattr(system, "MOST_CELLS", 0)
    result, own = summary(table, "y ~ x + C(site)", family=family), peer(family, "y ~ x + C(site)", table)
    assert column(result, "estimate") == pytest.approx(in_order(result, own.params), abs=1e-7)
    assert all(route["agrees"] for route in result["routes"].values())


def test_statsmodels_gives_the_estimate(monkeypatch):
    table, honest = outcomes("binomial"), working.by_statsmodels
    monkeypatch.setattr(working, "by_statsmodels", lambda own: honest(own) + 1)
    assert not any(
        route["agrees"] for route in summary(table, "y ~ x + g", family="binomial")["routes"].values()
    )


@pytest.mark.parametrize("family", PEERS)
def test_effects_and_means_are_averages_of_predictions_with_errors_by_the_delta_method(family):
    table, formula = outcomes(family), "y ~ x * g + np.log(z) + I(x**2)"
    result = summary(table, formula + " + offset(log(z))", family=family, std_errors="classical")
    own = peer(family, formula, table, offset=np.log(table.z))

    def rows(**changed):
        other = table.assign(**changed)
        return smf.glm(formula, pd.concat([other, table])).exog[:400], np.log(other.z)

    def figure(after, before=None, per=1.0, where=slice(None)):
        def value(coefficients):
            means = [
                PEERS[family].fitted(each @ coefficients + offset)[where].mean()
                for each, offset in filter(None, [after, before])
            ]
            return (means[0] - sum(means[1:])) / per

        steps = np.diag(1e-4 * own.bse)
        gradient = np.array(
            [value(own.params.to_numpy() + each) - value(own.params.to_numpy() - each) for each in steps]
        ) / (2e-4 * own.bse)
        return pytest.approx(
            [value(own.params.to_numpy()), np.sqrt(gradient @ own.cov_params() @ gradient)], rel=1e-4
        )

    effects = {
        (each["variable"], each["level"], each["within_level"]): [each["estimate"], each["std_error"]]
        for each in result["effects"]
    }
    assert effects["z", None, None] == figure(rows(z=table.z + 1e-3), rows(z=table.z - 1e-3), 2e-3)
    assert effects["x", None, "c"] == figure(
        rows(x=table.x + 1e-2), rows(x=table.x - 1e-2), 2e-2, table.g == "c"
    )
    assert effects["g", "b", None] == figure(rows(g="b"), rows(g="a"))
    assert [result["means"][2][key] for key in ("estimate", "std_error")] == figure(rows(g="c"))
    assert [result["pairs"][2][key] for key in ("estimate", "std_error")] == figure(rows(g="c"), rows(g="b"))


@pytest.mark.parametrize("family", PEERS)
@pytest.mark.parametrize("term", ["x", "x * g", "log(x)", "I(x / z)"])
def test_a_sentence_gives_the_change_for_its_step_and_not_the_slope(family, term):
    random = np.random.default_rng(3)
    table = pd.DataFrame({"x": random.uniform(1, 5, 600), "g": random.choice(list("ab"), 600)})
    table["z"] = random.uniform(0.9, 1.1, 600)
    sums = 1.5 * (table.x - 3)
    table["y"] = (
        random.poisson(np.exp(sums)) if family == "poisson" else random.binomial(1, special.expit(sums))
    )
    known = peer(family, f"y ~ {term}".replace("log", "np.log"), table)
    (answer,) = (
        each
        for each in summary(table, f"y ~ {term}", family=family)["story"]["answers"]
        if each["variable"] != "g"
    )
    number = table.x / table.z if "/" in term else table.x
    stepped, spread = number + answer["step"], number + number.std(ddof=0)
    if answer["is_relative"]:
        stepped, spread = number * 1.1, number * np.exp(np.log(number).std(ddof=0))
    for raised, claims in ((stepped, answer["claims"] + answer["parts"]), (spread, answer["for_spread"])):
        change = known.predict(table.assign(x=raised, z=1)) - known.fittedvalues
        expected = [change.mean(), *(change.groupby(table.g).mean() if "g" in term.split() else [])]
        assert [each["estimate"] for each in claims] == pytest.approx(expected, rel=1e-6)


def test_a_steep_curves_slope_is_told_for_a_step_that_a_chance_can_follow():
    random = np.random.default_rng(1)
    table = pd.DataFrame({"x": random.normal(0, 0.33, 3000)})
    table["y"] = random.binomial(1, special.expit(12 * table.x + table.x**2))
    (answer,) = summary(table, "y ~ x + I(x**2)", family="binomial")["story"]["answers"]
    known = peer("binomial", "y ~ x + I(x**2)", table)
    change = known.predict(table.assign(x=table.x + answer["step"])) - known.fittedvalues
    assert answer["claims"][0]["estimate"] == pytest.approx(change.mean(), rel=0.05)


def test_a_contrast_among_percentage_points_names_its_own_scale():
    table = outcomes("binomial")
    result = leastwise.fit(table, "y ~ x + z", family="binomial", contrasts={"gap": "x - z"})
    known = peer("binomial", "y ~ x + z", table).params
    assert f"in coefficients of the log-odds, is {known.x - known.z:.2f}" in str(result)


def test_the_event_the_auc_and_chances_that_stay_between_0_and_1():
    table = outcomes("binomial").assign(left=lambda own: np.where(own.y, "yes", "no"))
    result = leastwise.fit(table, "left ~ x + g", family="binomial", std_errors="classical")
    own = peer("binomial", "y ~ x + g", table)
    assert result.summary["fit"]["auc"] == pytest.approx(roc_auc_score(table.y, own.fittedvalues))
    assert result.summary["fit"]["aic"] == pytest.approx(own.aic)
    new = table[:3].assign(x=[50, -200, 300])
    expected = own.get_prediction(new).summary_frame().drop(columns="mean_se")
    assert result.predict(new)[["prediction", "mean_low", "mean_high"]].to_numpy() == pytest.approx(
        expected.to_numpy(), rel=1e-5
    )
    assert ("the chance of left “yes”" in repr(result), "percentage points" in repr(result)) == (True, True)
    other = summary(table, "left ~ x + g", family="binomial", reference={"left": "yes"})
    assert column(other, "estimate") == pytest.approx(-result.coefficients.estimate)


@pytest.mark.parametrize("family", PEERS)
def test_rivals_are_ranked_by_held_out_log_loss(family):
    table = outcomes(family, 150)
    main, bare = summary(table, "y ~ x + z", family=family, compare={"bare": "y ~ 1"})["comparisons"]
    held = [
        peer(family, "y ~ x + z", table.drop(row)).predict(table.loc[[row]]).item() for row in table.index
    ]
    assert main["log_loss"] == pytest.approx(
        -PEERS[family].loglike(table.y.to_numpy(), np.array(held)) / 150, rel=2e-3
    )
    assert main["log_loss"] < bare["log_loss"]


@pytest.mark.parametrize("seed", range(24))
def test_a_neuron_that_says_it_converged_is_within_a_hundredth_of_an_error(seed):
    random, family = np.random.default_rng(seed), list(PEERS)[seed % 2]
    table = outcomes(family, int(random.integers(60, 900)), seed, spread=seed % 3)
    table["y"] *= 1 if family == "binomial" else 10 ** (seed % 5)
    formula = random.choice(["y ~ x", "y ~ x * g + z", "y ~ x + I(x**2) + exp(z)", "y ~ 0 + g + z"])
    descent = {
        "optimizer": ["momentum", "plain", "minibatch", "adam"][seed // 2 % 4],
        "seed": seed,
        "start": random.choice(["random", "zeros"]),
    }
    result = summary(
        table,
        formula,
        family=family,
        descent=descent | {"max_steps": 4000},
        weights="w" if seed > 15 else None,
    )
    assert result["descent"]["status"] == "converged" or descent["optimizer"] != "momentum"
    assert result["descent"]["status"] != "converged" or result["descent"]["gap_in_std_errors"] < 0.01
    assert result["descent"]["status"] != "diverged"


@pytest.mark.parametrize("family", PEERS)
def test_the_first_step_is_the_rule_on_the_real_gradient_and_a_huge_rate_diverges(family):
    table = outcomes(family)
    descent = {"optimizer": "plain", "scale": False, "start": "zeros", "max_steps": 1}
    steps = leastwise.fit(table, "y ~ z", family=family, descent=descent | {"learning_rate": 0.01}).descent
    misses = table.y - PEERS[family].fitted(np.zeros(400))
    assert steps[["Intercept", "z"]].iloc[1].tolist() == pytest.approx(
        [0.01 * misses.mean(), 0.01 * (misses * table.z).mean()]
    )
    wild = summary(table, "y ~ x", family=family, descent={"learning_rate": 500})["descent"]
    assert (wild["status"], bool(wild["advice"])) == ("diverged", True)


@pytest.mark.parametrize(
    ("family", "level", "value"), [("binomial", "c", 1), ("binomial", "a", 0), ("poisson", "b", 0)]
)
def test_a_separated_level_is_named_and_gets_no_figure(family, level, value):
    table = outcomes(family).assign(y=lambda own: own.y.mask(own.g == level, value))
    result = summary(table, "y ~ x + g", family=family)
    assert f"every row with g {level} is {value}" in " ".join(result["notes"])
    assert [(term["term"], term["ci_low"]) for term in result["terms"] if term["estimate"] is None] == [
        (f"g[T.{level}]", None)
    ]
    assert estimates(result)["x"] == pytest.approx(
        peer(family, "y ~ x + g", table[table.g != level]).params.x
    )
    assert (result["descent"]["status"], result["aliased"]) == ("converged", [])


def test_separation_by_a_flag_a_cell_a_combination_and_completely():
    table = outcomes("binomial").assign(flag=lambda own: 1 * (own.index % 9 > 0))

    def lost(changed, formula):
        result = summary(changed, formula, family="binomial")
        return {name for name, value in estimates(result).items() if value is None}

    assert lost(table.assign(y=table.y.where(table.flag == 1, 1)), "y ~ x + flag") == {"flag", "Intercept"}
    assert lost(table.assign(y=table.y.mask((table.flag == 1) & (table.g == "b"), 1)), "y ~ flag * g") == {
        "flag:g[T.b]"
    }
    twin = table.assign(v=table.z + (table.index < 9) * table.hours, y=table.y.mask(table.index < 9, 0))
    assert lost(twin, "y ~ x + z + v") == {"z", "v"}
    assert "or more is 1" in refusal(table.assign(y=1 * (table.x > 55)), "y ~ x + g", family="binomial")
    assert not lost(table.assign(x=table.x.mask(table.index == table.y.idxmax(), 5e4)), "y ~ x")


@pytest.mark.parametrize(
    ("formula", "family", "words"),
    [
        ("g ~ x", "binomial", "needs two"),
        ("I(y - 1) ~ x", "poisson", "cannot be negative"),
        ("I(0 * y) ~ x", "poisson", "the same in every row"),
        ("I(y < 2) ~ x", "binomial", "the same in every row"),
        ("left ~ x", "gaussian", "Set `family: binomial`"),
        ("y ~ x | site", "binomial", "not supported"),
        ("y ~ x + offset(z)", "gaussian", "needs a `family`"),
        ("y ~ x", "logit", "Write binomial"),
    ],
)
def test_bad_input(formula, family, words):
    table = outcomes("binomial").assign(left=lambda own: np.where(own.y, "yes", "no"))
    assert words in refusal(table, formula, family=family)


@pytest.mark.parametrize(("family", "spread"), [("binomial", 0), ("poisson", 0), ("poisson", 1)])
def test_intervals_cover(family, spread):
    models = (
        Model(outcomes(family, 200, seed, spread), "y ~ x + z + g", family=family) for seed in range(300)
    )
    fits = [fit_system(prepare(each).system, Inference(), is_trial=True) for each in models]
    misses = [
        np.abs(fit.estimate[1:3] - [0.05, -0.3]) > (fit.error * fit.multiplier(fit.df))[1:3] for fit in fits
    ]
    assert 0.025 < np.mean(misses) < 0.08


def test_a_new_counts_interval_covers_overdispersed_counts():
    new = outcomes("poisson", 3000, 1, spread=1)
    made = leastwise.fit(outcomes("poisson", 1000, spread=1), "y ~ x + z + g", family="poisson").predict(new)
    assert (
        0.93 < new.y.between(made.low, made.high)[made.prediction > made.prediction.median()].mean() < 0.995
    )


@pytest.mark.parametrize(("family", "spread"), [("binomial", 0), ("poisson", 0), ("poisson", 0.5)])
def test_sound_tables_stay_green(family, spread):
    checks = [
        summary(outcomes(family, 300, seed, spread), "y ~ x + z + g", family=family)["checks"]
        for seed in range(20)
    ]
    assert sum(any(each["status"] == "attention" for each in own.values()) for own in checks) <= 2
    assert {own["equal_variance"]["status"] for own in checks} == {"handled" if spread else "ok"}


def test_each_check_finds_its_problem():
    def status(check, table, family, formula="y ~ x + z + g", **settings):
        return summary(table, formula, family=family, **settings)["checks"][check]["status"]

    random, table, wild = np.random.default_rng(0), outcomes("binomial", 2000), outcomes("poisson", spread=2)
    assert (
        status(
            "linearity",
            table.assign(y=random.binomial(1, special.expit(1 - (table.x - 50) ** 2 / 80))),
            "binomial",
        )
        == "attention"
    )
    crossed = table.assign(a=1 * (table.x > 50), b=1 * (table.z > 2))
    crossed["y"] = random.binomial(1, np.where(crossed.a == crossed.b, 0.8, 0.3) - 0.2 * crossed.a)
    found = summary(crossed, "y ~ a + b", family="binomial")["checks"]["calibration"]
    assert (found["reason"], "** 2" in found["remedy"]["formula"]) == ("miscalibrated", True)
    assert (
        status("normality", table.assign(y=1 * (table.index % 600 == 0)), "binomial", "y ~ x") == "attention"
    )
    assert status("equal_variance", wild, "poisson", std_errors="classical") == "attention"
    assert status("excess_zeros", wild, "poisson") == "handled"
    far = outcomes("poisson", 60)
    far.loc[0, ["x", "y"]] = 5, 60
    assert status("influence", far, "poisson") == "attention"
    school = table.assign(
        x=random.normal(size=25)[table.site],
        y=random.binomial(1, special.expit(random.normal(size=25)[table.site])),
    )
    assert status("independence", school, "binomial", "y ~ x") == "attention"


def test_the_page_shows_the_loss_and_the_activation_that_ran(project):
    outcomes("poisson").to_csv(project / "shop.csv", index=False)
    project.configure(
        counts={
            "formula": "y ~ x + g + offset(log(hours))",
            "family": "poisson",
            "predict": "shop.csv",
            "formats": ["pdf"],
        },
        yes={"formula": "I(y > 2) ~ x", "family": "binomial", "by": "g", "private": True},
    )
    project.run()
    for name, words in (
        ("counts", ["Rate ratio", "exponential", "Excess zeros"]),
        ("yes-a", ["Odds ratio", "sigmoid", "AUC"]),
    ):
        text = visible_text(project.page(name))
        assert [each for each in words if each not in text] == []
        assert [
            each
            for each in ("identity", "R²", "Try it yourself", "least-squares", "Q-Q", ":::")
            if each in text
        ] == []
    assert "sigmoid" in (project / "results/yes-a/figures/neuron.svg").read_text()
