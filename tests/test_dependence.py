"""Errors for clusters and series against their textbook formulas, and the search for undeclared structure."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import signal

import leastwise
from leastwise.design import spare
from leastwise.estimate import clusters
from support import column, summary


def schools(sizes=(20,) * 40, seed=0):
    random = np.random.default_rng(seed)
    group = random.permutation(np.repeat(range(len(sizes)), sizes))
    x, shared = random.normal(size=(2, len(sizes)))[:, group]
    z, noise = random.normal(size=(2, len(group)))
    return pd.DataFrame({"school": [f"Secret{each}" for each in group], "x": x, "z": z, "y": shared + noise})


def series(rows, memory, seed=0):
    x, y = signal.lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=(2, rows)))
    return pd.DataFrame({"day": range(rows), "x": x, "y": y})


def independence(data, formula="y ~ x", **settings):
    return summary(data, formula, **settings)["checks"]["independence"]


def textbook_cr2(formula, table, term):
    """With n × n matrices, as Bell and McCaffrey (2002) write it."""
    fit = smf.ols(formula, table).fit()
    pseudo = np.linalg.pinv(fit.model.exog)
    rest, weights = np.eye(len(table)) - fit.model.exog @ pseudo, pseudo[fit.model.exog_names.index(term)]
    parts = []
    for rows in table.groupby("school").indices.values():
        values, axes = np.linalg.eigh(rest[np.ix_(rows, rows)])
        free = axes[:, values > 1e-9]
        parts.append(rest[:, rows] @ (free / np.sqrt(values[values > 1e-9])) @ free.T @ weights[rows])
    gram = np.inner(parts, parts)
    return np.linalg.norm(np.dot(parts, fit.resid)), np.trace(gram) ** 2 / np.sum(gram**2)


@pytest.mark.parametrize(
    ("sizes", "formula"),
    [
        ([1, 2, 2, 3, 9, 10, 11, 60], "y ~ x + z"),
        ([2, 5, 6, 7, 30, 31], "y ~ z + school"),
        ([2, 3] * 400, "y ~ z"),
    ],
)
def test_cr2_and_its_degrees_of_freedom(sizes, formula):
    table = schools(sizes)
    term = next(each for each in summary(table, formula, cluster="school")["terms"] if each["term"] == "z")
    assert (term["std_error"], term["df"]) == pytest.approx(textbook_cr2(formula, table, "z"))


def test_in_a_large_table_the_clusters_that_count_keep_their_degrees_of_freedom(monkeypatch):
    table = schools([5] * 400).assign(law=lambda t: t.school.isin(["Secret1", "Secret2", "Secret3"]) * 1)
    exact = summary(table, "y ~ law + z", cluster="school")
    monkeypatch.setattr(clusters, "KEPT_CELLS", 300)
    rough = summary(table, "y ~ law + z", cluster="school")
    assert column(rough, "std_error") == pytest.approx(column(exact, "std_error"))
    assert column(rough, "ci_low") - column(rough, "ci_high") == pytest.approx(
        column(exact, "ci_low") - column(exact, "ci_high"), rel=0.005
    )


def test_an_effect_that_rests_on_one_cluster_gets_no_interval_and_a_reason():
    table = schools().assign(law=lambda t: (t.school == "Secret1") * (t.z > 0) * 1)
    result = leastwise.fit(table, "y ~ law + school", cluster="school")
    law = next(each for each in result.summary["terms"] if each["term"] == "law")
    assert (law["ci_low"], law["p"]) == (None, None)
    assert "(no interval: it rests on one cluster)" in repr(result)
    assert "One cluster decides the effect of law" in repr(result)
    assert (
        independence(table, "y ~ law + school", cluster="school", std_errors="cluster")["status"]
        == "attention"
    )


def test_few_clusters_are_allowed_for_by_default_and_not_by_cr1():
    table = schools([60, 5, 5, 5])
    assert independence(table, cluster="school")["status"] in ("ok", "handled")
    check = independence(table, cluster="school", std_errors="cluster")
    assert (check["status"], check["remedy"]) == ("attention", {"std_errors": "cr2"})


@pytest.mark.parametrize(("rows", "tolerance"), [(125, 1e-9), (100_000, 2e-3)])
def test_prewhitened_cosines(rows, tolerance):
    table = series(rows, 0.6)
    fit, terms = smf.ols("y ~ x", table).fit(), int(0.4 * rows ** (2 / 3) + 1e-9)
    scores = np.linalg.pinv(fit.model.exog)[1] * fit.resid.to_numpy()
    memory = scores[1:] @ scores[:-1] / (scores @ scores)
    white, places = signal.lfilter([1, -memory], 1, scores), np.pi * (np.arange(rows) + 0.5) / rows
    waves = [np.sqrt(2) * np.cos(each * places) @ white for each in range(1, terms + 1)]
    expected = np.sqrt(np.mean(np.square(waves)) * rows / (rows - 2)) / (1 - memory)
    result = summary(table.sample(frac=1, random_state=0), "y ~ x", time="day")
    assert (result["std_errors"], result["terms"][1]["df"]) == ("ewc", terms)
    assert result["terms"][1]["std_error"] == pytest.approx(expected, rel=tolerance)


def test_memory_is_allowed_for_by_the_default_errors_only():
    table = series(600, 0.7)
    assert independence(table, time="day")["status"] == "handled"
    check = independence(table, time="day", std_errors="hc3")
    assert (check["status"], check["remedy"]) == ("attention", {"std_errors": "ewc"})
    assert summary(table, "y ~ x", time="day", hac_lags=3)["std_errors"] == "hac"


def test_drifting_series_are_refitted_on_their_changes_but_not_their_trend():
    table = series(200, 1)
    check = independence(table, time="day")
    assert (check["status"], check["reason"]) == ("attention", "drift")
    expected = smf.ols("y ~ x", table.diff().dropna()).fit().params["x"]
    assert check["change"]["after"]["estimate"] == pytest.approx(expected)
    assert independence(table.assign(year=1990 + table.day / 12), "y ~ year", time="day")["change"] is None


@pytest.mark.parametrize("first_rows", [50_000, 300])
def test_undeclared_groups_are_named_without_their_values_and_the_offer_gives_the_stated_interval(
    tmp_path, monkeypatch, first_rows
):
    monkeypatch.setattr(spare, "FIRST_ROWS", first_rows)
    schools().to_csv(path := tmp_path / "pupils.csv", index=False)
    result = summary(path, "y ~ x")
    check = result["checks"]["independence"]
    assert (check["status"], check["remedy"]) == ("attention", {"cluster": "school"})
    assert "Secret" not in json.dumps(result)
    offered = summary(path, "y ~ x", **check["remedy"])["terms"][1]
    assert check["change"]["after"]["ci_low"] == pytest.approx(offered["ci_low"])


def test_groups_that_change_nothing_are_told_under_a_green_banner():
    check = independence(schools(), "y ~ z")
    assert (check["status"], check["reason"]) == ("ok", "found_cluster")


def test_undeclared_order_is_found_by_a_date_or_in_the_file():
    table = series(400, 0.7)
    dated = table.assign(day=pd.date_range("2020-01-01", periods=400)).sample(frac=1, random_state=0)
    assert independence(dated)["remedy"] == {"time": "day"}
    check = independence(table[["x", "y"]])
    assert (check["status"], check["reason"], check["remedy"]) == ("attention", "found_time", None)


def test_a_missed_curve_in_a_sorted_file_is_no_series():
    table = series(200, 0).drop(columns="day").sort_values("x").assign(y=lambda t: t.y + 2 * t.x**2)
    assert independence(table)["status"] == "ok"


def test_a_group_that_reverses_the_answer():
    table = schools().assign(kind=lambda t: np.resize(["a", "b", "c"], len(t)), step=lambda t: t.index % 3)
    table = table.assign(x=table.z + 4 * table.step, y=table.y + table.z - 8 * table.step)
    check = independence(table[["kind", "x", "y"]])
    assert (check["change"]["kind"], check["remedy"]) == ("reverses", {"formula": "y ~ x + kind"})
    assert check["change"]["after"]["estimate"] == pytest.approx(
        smf.ols("y ~ x + kind", table).fit().params["x"]
    )


def test_a_reversal_among_many_groups_must_outlast_clustering():
    table = schools().assign(y=lambda t: t.y + t.z - 3 * t.x, x=lambda t: t.z + 2 * t.x)
    assert independence(table)["remedy"] == {"formula": "y ~ x + school", "cluster": "school"}


def test_noise_copies_of_the_response_and_sorting_by_it_raise_no_alarm():
    def is_calm(seed):
        table, random = series(200, 0, seed).drop(columns="day"), np.random.default_rng([seed, 1])
        table["y"] += table.x
        spare_columns = {f"code{size}": random.integers(0, size, 200).astype(str) for size in (2, 7, 40)}
        table = table.assign(**spare_columns, score=(3 * table.y).round(), odd=[[1]] * 200)
        return independence(table.sort_values("y"))["status"] == "ok"

    assert sum(map(is_calm, range(40))) >= 39


def test_an_unused_count_that_is_mostly_zero_is_no_cluster():
    random = np.random.default_rng(2)
    calls = random.geometric(0.1, 3000) * (random.random(3000) < 0.3)
    table = pd.DataFrame({"x": random.normal(size=3000) + np.cos(3 * calls), "calls": calls})
    table["y"] = table.x + 2.5 * np.sin(calls) + (calls > 0) + random.normal(0, 2, 3000)
    assert summary(table, "y ~ x")["checks"]["independence"]["status"] == "ok"
    named = summary(table.assign(calls=[f"c{each}" for each in calls]), "y ~ x")
    assert named["checks"]["independence"]["remedy"] == {"cluster": "calls"}
