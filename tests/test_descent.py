import numpy as np
import pandas as pd
import pytest

import leastwise
from leastwise.descent.forecast import predicted_steps
from leastwise.descent.loop import train
from leastwise.descent.surface import Surface
from leastwise.descent.tuning import tuned
from leastwise.estimate.prepared import prepare
from leastwise.settings import Model
from support import FORMULA, ROOT, column, shop, summary

THREE_DAYS = ROOT / "data/three-days.csv", "sales ~ temperature"
BY_PENCIL = {"optimizer": "plain", "scale": False, "start": "zeros"}
OPTIMIZERS = ["plain", "momentum", "adam", "minibatch"]


def system_of(table, formula=FORMULA, **settings):
    return prepare(Model(table, formula, **settings)).system


def hard_table(seed):
    """Nearly dependent columns in wild units, with noise from large to nearly none."""
    random = np.random.default_rng(seed)
    shared = random.normal(size=(40, 1))
    x = (shared + 10.0 ** random.uniform(-4, 0) * random.normal(size=(40, 3)) + 3) * 10.0 ** random.integers(
        -3, 4, 3
    )
    y = x @ (random.normal(size=3) / x.std(axis=0)) + 10.0 ** random.uniform(-13, 0) * random.normal(size=40)
    return pd.DataFrame(x, columns=["a", "b", "c"]).assign(y=y, w=random.uniform(0.1, 50, 40))


def test_two_steps_match_the_rule_worked_by_hand():
    x, y, weights = np.array([[1, 10], [1, 20], [1, 30]]), np.array([10, 22, 35]), [np.zeros(2)]
    for _ in range(2):
        weights.append(weights[-1] - 0.001 * x.T @ (x @ weights[-1] - y) / 3)
    result = leastwise.fit(*THREE_DAYS, descent=BY_PENCIL | {"learning_rate": 0.001, "max_steps": 2})
    assert result.descent[["Intercept", "temperature"]].to_numpy() == pytest.approx(np.array(weights))
    assert result.descent.loss.tolist() == pytest.approx(
        [np.mean((x @ each - y) ** 2) / 2 for each in weights]
    )
    assert result.summary["descent"]["status"] == "step_limit"


def test_a_rate_goes_with_the_weights_as_given():
    table = shop().assign(w=np.arange(1, 41.0))
    result = leastwise.fit(
        table, "sales ~ price", weights="w", descent=BY_PENCIL | {"learning_rate": 1e-4, "max_steps": 1}
    )
    assert result.descent.price[1] == pytest.approx(1e-4 * np.mean(table.w * table.price * table.sales))
    assert result.descent.loss[0] == pytest.approx(np.mean(table.w * table.sales**2) / 2)


@pytest.mark.parametrize("standardised", [False, True])
def test_the_gradient_matches_finite_differences_of_the_loss_on_the_real_rows(standardised):
    table = shop().assign(w=np.linspace(0.5, 1.5, 40))
    surface = Surface(system_of(table, "sales ~ temperature + price", weights="w"), standardised)

    def loss(weights):
        fitted = np.column_stack([np.ones(40), table.temperature, table.price]) @ surface.in_data_units(
            weights
        )
        return np.mean(table.w * (table.sales - fitted) ** 2) / 2 / surface.unit**2

    at = np.array([0.3, -1.2, 2.0])
    value, gradient = surface.slope(at)
    assert value == pytest.approx(loss(at))
    assert gradient == pytest.approx(
        [(loss(at + step) - loss(at - step)) / 2e-3 for step in 1e-3 * np.eye(3)]
    )


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("rows", [40, 6000])
def test_every_optimizer_arrives_untuned(optimizer, rows):
    result = summary(
        shop(rows), FORMULA + " + I(temperature**2)", descent={"optimizer": optimizer, "batch_size": 8}
    )
    assert result["descent"]["status"] == "converged"
    assert 0 < result["descent"]["gap_in_std_errors"] <= 0.001


def test_convergence_is_never_claimed_falsely():
    claims = []
    for seed in range(48):
        descent = {"optimizer": OPTIMIZERS[seed % 4], "scale": seed % 5 > 0, "max_steps": 4000, "seed": seed}
        formula = "y ~ a + b + c" + " - 1" * (seed % 3 == 0)
        result = summary(hard_table(seed), formula, weights="w" if seed % 2 else None, descent=descent)
        if result["descent"]["status"] == "converged" and result["fit"]["has_noise"]:
            claims.append(result["descent"]["gap_in_std_errors"])
    assert 5 < len(claims) < 48
    assert max(claims) <= 0.001


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_an_exact_fit_converges_to_its_coefficients(optimizer):
    table = shop().assign(sales=lambda t: 3 + 2 * t.temperature - t.price)
    result = leastwise.fit(table, "sales ~ temperature + price", descent={"optimizer": optimizer})
    assert result.summary["descent"]["status"] == "converged"
    assert result.coefficients.descent.tolist() == pytest.approx([3, 2, -1], rel=1e-7)


def test_divergence_gives_the_largest_stable_rate():
    limit = 2 / np.linalg.eigvalsh(np.array([[3, 60], [60, 1400]]) / 3)[-1]
    past, below = (
        summary(*THREE_DAYS, descent=BY_PENCIL | {"learning_rate": limit * share}) for share in (1.01, 0.99)
    )
    assert (past["descent"]["status"], below["descent"]["status"]) == ("diverged", "converged")
    assert past["descent"]["largest_stable_rate"] == pytest.approx(limit)
    assert summary(*THREE_DAYS, descent={"learning_rate": 1e200})["descent"]["status"] == "diverged"


def test_the_step_limit_names_the_slow_terms_and_the_steps_left():
    table = shop().assign(twin=lambda t: t.temperature + np.sin(t.index))
    short, whole = (
        summary(table, FORMULA + " + twin", descent={"optimizer": "plain", "max_steps": most})["descent"]
        for most in (20, 10**5)
    )
    assert set(short["slow_terms"]) == {"temperature", "twin"}
    assert short["predicted_steps"] == pytest.approx(whole["steps"], abs=1)


@pytest.mark.parametrize(
    ("name", "standardised", "slack"),
    [("plain", False, 0.001), ("plain", True, 0.05), ("momentum", False, 0.25)],
)
def test_predicted_steps_match_real_runs(name, standardised, slack):
    surface = Surface(system_of(shop()), standardised)
    optimizer, start = tuned(surface, name), np.arange(5.0)
    run = train(surface, optimizer, start, max_steps=10**6, tolerance=0.001)
    assert run.status == "converged"
    assert predicted_steps(surface, optimizer, start, 0.001) == pytest.approx(run.step_count, rel=slack)
    assert len(run.steps) < 300


def test_runs_are_seeded():
    first, again, other = (
        leastwise.fit(shop(), FORMULA, descent={"optimizer": "minibatch", "seed": seed}) for seed in (1, 1, 2)
    )
    assert first.descent.equals(again.descent)
    assert first.descent.price[0] != other.descent.price[0]
    assert column(first.summary, "estimate").tolist() == column(other.summary, "estimate").tolist()


def test_the_race_and_the_sweep_tell_the_story():
    descent = summary(shop(), FORMULA + " + I(temperature**2)")["descent"]
    raw, standard, momentum = (run["predicted_steps"] or run["steps"] for run in descent["race"][:3])
    assert raw > 1e6 > standard > momentum
    small, best, oscillating = (
        run["predicted_steps"] or run["steps"] for run in list(descent["sweep"].values())[:3]
    )
    assert best < min(small, oscillating)
    assert descent["sweep"]["past"]["status"] == "diverged"
