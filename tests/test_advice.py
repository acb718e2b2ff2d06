"""Whatever a report says about gradient descent, a reader may type back in."""

import re

import numpy as np
import pytest
import yaml

import leastwise
from leastwise.report.words import context_for, templates
from support import FORMULA, ROOT, shop, summary, visible_text

OPTIMIZERS = ["plain", "momentum", "adam", "minibatch"]


def piece(result, file, macro):
    module = templates().get_template(file).make_module(context_for(result.names))
    return str(getattr(module, macro)())


def numbers_in(html):
    cells = re.findall(r"<td[^>]*>([^<]*)</td>", html)
    return [re.sub("×10.*", "e-99", each).replace("−", "-").replace(",", "") for each in cells]


def random_table(random):
    table = shop(int(random.integers(12, 80)), int(random.integers(1000)))
    table["price"] += random.uniform(0, 0.3) * table.temperature
    return table.assign(w=random.uniform(1, 30, len(table)))


@pytest.mark.parametrize("seed", range(28))
def test_every_offered_line_converges_in_the_steps_that_it_says(seed):
    random = np.random.default_rng(seed)
    table, weights = random_table(random), "w" if seed % 3 == 0 else None
    descent = {"optimizer": OPTIMIZERS[seed % 4], "scale": seed % 5 > 1, "max_steps": 3, "seed": seed}
    descent |= {"learning_rate": float(10 ** random.uniform(-6, 1))} if seed % 7 > 1 else {}
    result = leastwise.fit(table, FORMULA, weights=weights, descent=descent)
    text = visible_text(piece(result, "convergence.html", "outcome"))
    steps, line = re.search(r"converges in ([\d,]+) steps?: (descent: .*)", text).groups()
    assert line in repr(result)
    again = summary(table, weights=weights, descent=descent | yaml.safe_load(line)["descent"])["descent"]
    assert (again["status"], again["steps"]) == ("converged", int(steps.replace(",", "")))
    if stable := re.search(r"largest stable rate is ([\d.e-]*\d)", text):
        at_limit = summary(
            table, weights=weights, descent=descent | {"learning_rate": float(stable[1]), "max_steps": 300}
        )
        assert at_limit["descent"]["status"] != "diverged"


@pytest.mark.parametrize("seed", range(4))
def test_the_four_rates_do_what_their_row_says_and_the_best_is_the_best(seed):
    table, weights = random_table(np.random.default_rng(seed)), "w" if seed % 2 else None
    result = leastwise.fit(table, FORMULA, weights=weights)
    told = list(result.summary["descent"]["sweep"].values())
    rates = [
        float(each)
        for each in re.findall(r"</th><td[^>]*>([^<]*)", piece(result, "convergence.html", "sweep"))
    ]

    def run(rate):
        return summary(table, weights=weights, descent={"optimizer": "plain", "learning_rate": rate})[
            "descent"
        ]

    runs = list(map(run, rates))
    assert [each["status"] for each in runs] == ["converged"] * 3 + ["diverged"]
    expected = [each["predicted_steps"] or each["steps"] for each in told[:3]]
    assert [each["steps"] for each in runs[:3]] == pytest.approx(expected, rel=0.02, abs=1)
    assert runs[0]["steps"] > 1.5 * runs[2]["steps"] > 2 * runs[1]["steps"]
    others = (run(share * told[1]["largest_stable_rate"])["steps"] for share in (0.5, 0.7, 0.85, 0.93, 0.97))
    assert told[1]["steps"] <= min(others)


@pytest.mark.parametrize(
    ("descent", "cause"),
    [
        ({"max_steps": 2}, "few_steps"),
        ({"learning_rate": 0.001}, "small_rate"),
        ({"learning_rate": "limit"}, "overshoots"),
        ({"learning_rate": 9}, "blows_up"),
        ({"scale": False}, "raw"),
    ],
)
def test_the_cause_is_named(descent, cause):
    if descent.get("learning_rate") == "limit":
        descent = {
            "learning_rate": 0.999 * summary(shop())["descent"]["sweep"]["best"]["largest_stable_rate"]
        }
    result = summary(shop(), descent={"optimizer": "plain", "max_steps": 200} | descent)
    assert result["descent"]["advice"]["cause"] == cause


def test_a_loose_tolerance_is_not_shown_in_green():
    result = leastwise.fit(
        shop(), FORMULA, descent={"tolerance": 1, "optimizer": "plain", "learning_rate": 0.1}
    )
    html = piece(result, "convergence.html", "outcome")
    assert ('"verdict attention"' in html, "descent: {tolerance: 0.001}" in html) == (True, True)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("weights", [None, "w"])
def test_method_can_be_followed_by_hand_from_its_printed_numbers(optimizer, scale, weights):
    table = shop(9).assign(w=np.arange(3.0, 12))
    descent = {"optimizer": optimizer, "scale": scale, "learning_rate": 0.001, "max_steps": 1}
    result = leastwise.fit(table, "sales ~ price", weights=weights, descent=descent)
    html, w = piece(result, "method.html", "first_step"), table.w.to_numpy() if weights else np.ones(9)
    *units, start, gradient, after = np.array(numbers_in(html), float).reshape(2, -1).T
    x, y = np.column_stack([np.ones(9), table.price]), table.sales.to_numpy()
    if scale:
        centre, spread = re.search(
            r"those are (\S+) and (\S+)\.", visible_text(html).replace(",", "")
        ).groups()
        x, y = (x - units[0]) / units[1], (y - float(centre)) / float(spread)
    assert gradient == pytest.approx(-x.T @ (w * (y - x @ start)) / 9, rel=1e-3)
    assert after == pytest.approx(
        start - 0.001 * (np.sign(gradient) if optimizer == "adam" else gradient), abs=1e-3
    )
    across, up = (each - np.average(each, weights=w) for each in (table.price, table.sales))
    sums = re.search(
        r"ω₁ = (\S+) / (\S+)", piece(result, "method.html", "by_hand").replace("−", "-").replace(",", "")
    )
    assert [float(each) for each in sums.groups()] == pytest.approx(
        [w @ (across * up), w @ across**2], rel=1e-5
    )


def test_the_three_days_take_plain_steps_that_can_be_watched():
    example = yaml.safe_load((ROOT / "config/config.yaml").read_bytes())["analyses"]["three-days"]
    descent = summary(ROOT / example["data"], example["formula"], descent=example["descent"])["descent"]
    assert (descent["status"], descent["optimizer"], 20 < descent["steps"] < 100) == (
        "converged",
        "plain",
        True,
    )
