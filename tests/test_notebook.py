"""The result of the Python function, as a notebook uses it."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.figure import Figure

import leastwise
from support import FORMULA, shop, visible_text

TABLE = shop().set_axis([f"shop {n}" for n in range(40)])
TABLE.loc["shop 3", "price"] = np.nan
PEER = smf.ols(FORMULA, TABLE).fit(cov_type="HC3")


@pytest.fixture(scope="module")
def result():
    return leastwise.fit(TABLE, FORMULA, labels={"price": "<b>price</b>"})


def test_residuals_and_predictions_keep_the_index(result):
    pd.testing.assert_series_equal(result.residuals.residual, PEER.resid, check_names=False)
    new = TABLE.iloc[[9, 3, 5]]
    pd.testing.assert_series_equal(result.predict(new).prediction, PEER.predict(new), check_names=False)
    ordered = leastwise.fit(TABLE.assign(week=range(40, 0, -1)), FORMULA, time="week")
    pd.testing.assert_series_equal(ordered.residuals.residual, PEER.resid, check_names=False)


def test_the_covariance_and_the_effects_are_data_frames(result):
    pd.testing.assert_frame_equal(result.covariance, PEER.cov_params(), check_like=True)
    effects = result.effects.set_index("variable")
    assert effects.loc["price", ["estimate", "std_error"]].tolist() == pytest.approx(
        [PEER.params.price, PEER.bse.price]
    )


def test_it_shows_itself_with_text_as_text(result):
    html = result._repr_html_()
    assert ("<b>" in html, "With temperature higher by 1" in visible_text(html)) == (False, True)


def test_each_plot_is_a_figure_of_its_own(result):
    along, residuals = result.plot("temperature"), result.plot("residuals")
    assert isinstance(along, Figure)
    assert "temperature" in [each.get_text() for each in along.texts]
    assert residuals._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(leastwise.InputError, match="quantiles"):
        result.plot("nothing")


def test_the_report_is_the_one_that_the_rules_make(project, monkeypatch):
    project.run("--config", "data=shop.csv", f"formula={FORMULA}")
    monkeypatch.chdir(project.folder)
    result = leastwise.fit("shop.csv", FORMULA)
    assert result.report("mine/a.html").read_text("utf-8") == re.sub(
        "<tr><th>its SHA.*", "", project.page("shop")
    )
    assert [result.report(f"mine/a.{suffix}").read_bytes()[:2] for suffix in ("pdf", "docx")] == [
        b"%P",
        b"PK",
    ]
    assert sorted(path.name for path in (project / "mine").iterdir()) == ["a.docx", "a.html", "a.pdf"]
