"""Estimates against exact rational arithmetic, and what must not change them."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from support import ROOT, column, errors, estimates, shop, summary


def exactly(design, response, weights=None):
    """Estimates and classical errors, by Gauss-Jordan elimination in fractions."""
    rows = [[Fraction(value) for value in row] for row in np.column_stack([design, response]).tolist()]
    weights = [Fraction(weight) for weight in ([1] * len(rows) if weights is None else weights)]
    width = len(rows[0]) - 1
    table = [
        [sum(w * row[i] * row[j] for w, row in zip(weights, rows, strict=True)) for j in range(width + 1)]
        + [Fraction(i == j) for j in range(width)]
        for i in range(width)
    ]
    for i in range(width):
        table[i] = [value / table[i][i] for value in table[i]]
        for other in set(range(width)) - {i}:
            table[other] = [a - table[other][i] * b for a, b in zip(table[other], table[i], strict=True)]
    solved = [row[width] for row in table]
    misses = [row[-1] - sum(b * x for b, x in zip(solved, row, strict=False)) for row in rows]
    variance = sum(w * miss**2 for w, miss in zip(weights, misses, strict=True)) / (len(rows) - width)
    return np.array(solved, float), np.sqrt([float(variance * table[i][width + 1 + i]) for i in range(width)])


def polynomial(degree):
    return "y ~ x + " + " + ".join(f"I(x**{power})" for power in range(2, degree + 1))


def test_three_days_by_all_three_routes():
    result = summary(ROOT / "data/three-days.csv", "sales ~ temperature")
    for term, exact in zip(result["terms"], (-8 / 3, 5 / 4), strict=True):
        assert term["estimate"] == pytest.approx(exact, rel=1e-15)
        assert term["routes"]["formula"] == pytest.approx(exact, rel=1e-12)
        assert term["routes"]["library"] == pytest.approx(exact, rel=1e-12)
        assert term["routes"]["descent"] == pytest.approx(exact, abs=0.001 * term["std_errors"]["classical"])
    assert result["by_hand"] == pytest.approx(
        {"mean_x": 20, "mean_y": 67 / 3, "products": 250, "squares": 200, "slope": 1.25, "intercept": -8 / 3}
    )


@pytest.mark.parametrize(
    ("low", "high", "degree", "noise", "error_digits"),
    [(0, 20, 5, 1e3, 11), (0, 20, 5, 1e7, 11), (1e5, 3e6, 2, 1e8, 12), (-9, -3, 10, 1e3, 6)],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_hard_polynomials_keep_their_digits(low, high, degree, noise, error_digits, weighted):
    random = np.random.default_rng(degree)
    x = np.linspace(low, high, 41)
    design = np.column_stack([np.power(x, float(power)) for power in range(degree + 1)])
    # Squares of powers of two, with a mean of four, survive normalising and the square root exactly.
    weights = np.array([1.0] * 32 + [16.0] * 8 + [4.0]) if weighted else None
    table = pd.DataFrame({"x": x, "y": design.sum(axis=1) + random.normal(0, noise, 41), "w": weights})
    result = summary(
        table, polynomial(degree), descent={"max_steps": 1}, **({"weights": "w"} if weighted else {})
    )
    solved, spread = exactly(design, table.y, weights)
    assert result["aliased"] == []
    assert column(result, "estimate") == pytest.approx(solved, rel=1e-11, abs=0)
    assert errors(result, "classical") == pytest.approx(spread, rel=10.0**-error_digits, abs=0)


def test_the_normal_equations_own_up_to_lost_digits():
    x = np.linspace(-9, -3, 60)
    result = summary(pd.DataFrame({"x": x, "y": np.sin(3 * x)}), polynomial(10), descent={"max_steps": 1})
    assert not result["routes"]["formula"]["agrees"]
    assert result["routes"]["library"]["agrees"]


@pytest.mark.parametrize("seed", range(6))
def test_units_offsets_and_row_order_change_no_conclusion(seed):
    random = np.random.default_rng(seed)
    table = shop(60, seed)
    table["sales"] += [0, 0.9, 0][seed % 3] * table.temperature**2 + 900 * (table.index == 7) * (
        seed % 3 == 2
    )
    units = 10.0 ** random.integers(-12, 12, 3)
    moved = table.sample(frac=1, random_state=seed)
    for name, unit, offset in zip(("sales", "temperature", "price"), units, (-1e6, 1e7, -1e4), strict=True):
        moved[name] = (moved[name] + offset) * unit
    before, after = summary(table), summary(moved)
    assert column(after, "t")[1:] == pytest.approx(column(before, "t")[1:], rel=1e-6)
    assert after["fit"]["r_squared"] == pytest.approx(before["fit"]["r_squared"], rel=1e-8)
    assert after["descent"]["status"] == "converged"
    for name, check in before["checks"].items():
        assert after["checks"][name]["status"] == check["status"]
        assert after["checks"][name]["size"] == (check["size"] and pytest.approx(check["size"], rel=1e-5))


def test_a_dependent_term_is_dropped_by_name_with_its_causes():
    table = shop().assign(start=lambda t: 1.7e9 + 1000.1 * t.price, end=lambda t: t.start + t.temperature / 3)
    result = summary(table, "sales ~ start + end + I(temperature / 3) + region")
    assert result["aliased"] == ["I(temperature / 3)"]
    assert "temperature / 3 was left out: it is an exact combination of start and end." in result["notes"]


def test_a_constant_predictor_and_an_empty_cell_are_dropped():
    table = shop().assign(
        levy=0.1, size=lambda t: np.where((t.region == "West") | (t.index % 2), "big", "small")
    )
    result = summary(table, "sales ~ levy + region * size")
    assert result["aliased"] == ["levy", "region[T.West]:size[T.small]"]
    assert result["fit"]["df_residual"] == 35


def test_categories_that_make_up_the_constant_are_kept_whatever_comes_first():
    table = shop().assign(
        south=lambda t: 1.0 * (t.region == "South"), stamp=lambda t: 1.7e12 + 10 * t.temperature
    )
    result = summary(table, "sales ~ 0 + south + stamp + region")
    assert result["aliased"] == ["south"]
    assert result["fit"]["r_squared"] == pytest.approx(
        summary(table, "sales ~ stamp + region")["fit"]["r_squared"]
    )


def test_an_exact_fit_gives_nulls_and_a_sentence():
    celsius = np.arange(25) * 0.7
    result = summary(pd.DataFrame({"c": celsius, "f": (32 + 1.8 * celsius).round(2)}), "f ~ c")
    assert estimates(result) == pytest.approx({"Intercept": 32, "c": 1.8}, rel=1e-14)
    assert (result["terms"][1]["std_error"], result["terms"][1]["p"], result["fit"]["aic"]) == (0, None, None)
    assert result["checks"]["normality"]["status"] == "unchecked"
    assert "exactly" in result["notes"][0]


def test_a_constant_response_has_no_r_squared():
    result = summary(shop().assign(sales=7.3))
    assert result["fit"]["r_squared"] is None
    assert column(result, "estimate") == pytest.approx([7.3, 0, 0, 0, 0], abs=1e-12)


def test_no_spare_rows_give_estimates_without_errors():
    result = summary(pd.DataFrame({"x": [1, 3], "y": [5, 9]}), "y ~ x")
    assert estimates(result) == pytest.approx({"Intercept": 3, "x": 2})
    assert [term["std_error"] for term in result["terms"]] == [None, None]
