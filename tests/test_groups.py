"""`by`, the page across groups, and the links of the site."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.oneway import anova_oneway

import leastwise
from leastwise.answers.groups import across
from leastwise.dataset.delimited import Delimited
from leastwise.results.names import in_words
from support import FORMULA, by_numpy, estimates, refusal, shop, visible_text

STORES = ["store10", "store2", "store1"]
TABLE = shop(135).assign(store=np.repeat(STORES, 45))


def compared(results):
    found = across({level: each.names.summary for level, each in results.items()})
    return {in_words(each.spelling, {}): each for each in found}


def test_the_file_is_read_once_for_all_groups_their_rivals_and_their_checks(write, monkeypatch):
    calls, read = [], Delimited.read
    monkeypatch.setattr(Delimited, "read", lambda *given: calls.append(1) or read(*given))
    path = write(
        TABLE.assign(clerk=np.resize(list("abcdefg"), 135), rain=np.sin(TABLE.index)).to_csv(index=False)
    )
    results = leastwise.fit(path, FORMULA, by="store", compare={"wet": "sales ~ rain"})
    assert (len(calls), list(results)) == (1, ["store1", "store2", "store10"])
    for store, rows in TABLE.groupby("store"):
        assert estimates(results[store].summary) == by_numpy(rows)
        assert results[store].summary["rows"] == {"read": 45, "used": 45, "dropped": 0}


def test_a_group_finds_clusters_that_were_not_declared():
    random = np.random.default_rng(0)
    school = np.repeat(np.arange(40), 20)
    x = random.normal(size=40)[school]
    table = pd.DataFrame(
        {
            "school": school,
            "half": school % 2,
            "x": x,
            "y": random.normal(size=40)[school] + random.normal(size=800),
        }
    )
    assert leastwise.fit(table, "y ~ x", by="half")["1"].summary["checks"]["independence"]["remedy"] == {
        "cluster": "school"
    }


def test_the_test_of_a_difference_is_welchs():
    own = compared(leastwise.fit(TABLE, "sales ~ 1", by="store", std_errors="classical"))["Intercept"]
    peer = anova_oneway(TABLE.sales, TABLE.store, use_var="unequal")
    assert (own.statistic, own.p) == pytest.approx((peer.statistic, peer.pvalue))


def test_scaled_columns_are_compared_in_their_own_units():
    table = TABLE.assign(temperature=TABLE.temperature * np.repeat([1, 5, 25], 45))
    table["sales"] = 3 * table.temperature + np.sin(table.index)
    found = compared(leastwise.fit(table, "scale(sales) ~ scale(temperature) + poly(price, 2)", by="store"))
    peers = [
        smf.ols("sales ~ temperature + price + I(price**2)", rows).fit().params["temperature"]
        for _, rows in table.groupby("store", sort=False)
    ]
    assert [found["temperature"].figures[store].estimate for store in STORES] == pytest.approx(peers)
    assert [len(found[term].figures) for term in ("Intercept", "price (curve 1)")] == [1, 1]


def test_a_left_out_term_or_another_reference_is_not_taken_for_a_difference():
    table = TABLE.assign(price=TABLE.price.mask(TABLE.store == "store2", 3))
    table = table[(table.store != "store1") | (table.region != "North")]
    found = compared(leastwise.fit(table, "sales ~ temperature * price + region", by="store"))
    apart = {
        term: sorted(found[term].apart) for term in ("temperature", "region: West", "temperature × price")
    }
    assert apart == {"temperature": ["store2"], "region: West": ["store1"], "temperature × price": []}
    assert len(found["Intercept"].figures) == 1


def test_each_group_predicts_its_own_rows():
    new = TABLE.iloc[[0, 50, 51, 52]].assign(store=["store10", "store2", "store2", "store7"])
    results = leastwise.fit(TABLE, FORMULA, by="store", predict=new)
    assert [list(each.predictions.index) for each in results.values()] == [[], [50, 51], [0]]
    assert "No report predicts 1 row" in " ".join(results["store1"].summary["notes"])


def test_too_many_groups_are_refused():
    assert "limit for `by` is 500" in refusal(shop(600).assign(code=range(600)), by="code")


def test_the_site_of_groups_with_one_that_fails(project):
    pd.concat([TABLE, TABLE[:2].assign(store="tiny"), TABLE[:1].assign(store=None)]).to_csv(
        project / "shop.csv", index=False
    )
    project.configure(z={"by": "store"}, a={"formula": "exp(sales / 600) ~ temperature"}, m={})
    assert "z-tiny" in project.run(fails=True).output
    page, index = project.page("z"), project.page("index")
    text = visible_text(page)
    assert [
        each
        for each in (FORMULA, "There is no report for tiny", "1 row was left out: store is empty")
        if each not in text
    ] == []
    assert re.findall(r'href="([\w-]+)\.html"', index) == ["z", "z-store1", "z-store2", "z-store10", "a", "m"]
    assert re.findall(r'href="([\w-]+)\.html"', project.page("z-store2")) == ["index", "z"]
    assert re.findall(r'href="([\w-]+)\.html"', page)[:4] == ["index", "z-store1", "z-store2", "z-store10"]
    assert ["read with care" in entry for entry in index.split('class="entry')[2:]] == [True, False]
    saved = pd.read_csv(project / "results/z/groups.csv").query("group == 'store2'")
    assert saved.estimate.tolist() == pytest.approx(
        np.roll([*estimates(project.summary("z-store2")).values()], -1)
    )

    TABLE[45:].to_csv(project / "shop.csv", index=False)
    project.run()
    assert not (project / "reports/site/z-store10.html").exists()
    assert not project.run().jobs
    assert len(list((project / ".snakemake/leastwise/analyses/z/groups").iterdir())) == 1


def test_files_that_spell_a_column_differently_are_compared_in_one_plot(project):
    shop(seed=1).to_csv(project / "s10.csv", index=False)
    shop(seed=2).rename(columns={"price": "Price"}).to_csv(project / "s2.csv", index=False)
    project.configure(
        a={"data": "s*0.csv", "formula": "sales ~ price"}, b={"data": "s*.csv", "formula": "sales ~ price"}
    )
    (project / "shop.csv").unlink()
    project.run()
    saved = pd.read_csv(project / "results/b/groups.csv")
    assert (saved.term.nunique(), saved.group.unique().tolist()) == (2, ["s2", "s10"])
