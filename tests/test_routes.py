"""Each library does its own work, so that a fault in one shows as disagreement."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from statsmodels.regression.linear_model import OLS

import leastwise
from leastwise.estimate import factorise, least_squares, system
from support import FORMULA, by_numpy, column, errors, estimates, shop, summary

TABLE = shop(300)


def agreeing(result):
    return {name for name, route in result["routes"].items() if route["agrees"]}


@pytest.mark.parametrize(
    ("most_cells", "small", "from_rows"), [(10**6, 10**5, True), (10**6, 0, True), (0, 0, False)]
)
def test_every_size_of_table_gives_numpys_figures(monkeypatch, most_cells, small, from_rows):
    monkeypatch.setattr(system, "MOST_CELLS", most_cells)
    monkeypatch.setattr(least_squares, "SMALL_DESIGN", small)
    result = leastwise.fit(TABLE, FORMULA)
    design = np.column_stack(
        [np.ones(300), TABLE.temperature, TABLE.price, TABLE.region == "South", TABLE.region == "West"]
    )
    residual = TABLE.sales - design @ np.linalg.lstsq(design, TABLE.sales)[0]
    assert estimates(result.summary) == by_numpy(TABLE)
    assert result.residuals.residual.to_numpy() == pytest.approx(residual)
    expected = np.sqrt(residual @ residual / 295 * np.diag(np.linalg.inv(design.T @ design)))
    assert errors(result.summary, "classical") == pytest.approx(expected)
    assert (result.summary["fit"]["from_rows"], len(agreeing(result.summary))) == (from_rows, 3)


def test_the_libraries_are_given_the_real_rows(monkeypatch):
    seen = []
    for owner, method in ((OLS, "__init__"), (LinearRegression, "fit")):

        def watched(self, first, *rest, real=getattr(owner, method), **options):  # noqa: B008
            seen.append(len(first))
            return real(self, first, *rest, **options)

        monkeypatch.setattr(owner, method, watched)
    summary(TABLE)
    assert seen.count(300) == 2


@pytest.mark.parametrize("figure", ["params", "resid", "normalized_cov_params"])
def test_what_statsmodels_gives_is_what_is_published(monkeypatch, figure):
    def figures():
        result = leastwise.fit(TABLE, FORMULA)
        published = (
            column(result.summary, "estimate"),
            result.residuals.residual,
            errors(result.summary, "classical"),
        )
        return dict(zip(("params", "resid", "normalized_cov_params"), published, strict=True))

    def faulty(model, real=OLS.fit):
        result = real(model)._results
        result.resid, result.ssr  # noqa: B018  Both are cached before the fault goes in.
        (result._cache if figure == "resid" else vars(result))[figure] = 1.001 * getattr(result, figure)
        return result

    sound = figures()
    monkeypatch.setattr(OLS, "fit", faulty)
    assert np.abs(figures()[figure] / sound[figure] - 1).max() > 4e-4


def test_a_fault_in_the_factorisation_shows_as_disagreement(monkeypatch):
    def faulty(columns, real=factorise.triangular):
        triangle = real(columns)
        triangle[1, 2] += 0.3 * triangle[2, 2]
        return triangle

    monkeypatch.setattr(factorise, "triangular", faulty)
    result = summary(TABLE)
    assert estimates(result) == by_numpy(TABLE)
    assert agreeing(result) == {"formula", "library"}
