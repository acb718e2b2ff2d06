import random

import formulaic
import numpy as np
import pytest

import leastwise
from leastwise.estimate.prepared import prepare
from leastwise.settings import Model
from support import estimates, refusal, shop, summary

TABLE = shop(60).assign(size=["big", "small"] * 30, year=np.resize([2019, 2020, 2021, 2022, 2023], 60))


@pytest.mark.parametrize(
    "terms",
    [
        "temperature * region", "region:size", "0 + region:size", "region / temperature", "price:region - 1",
        "(temperature + price + size)**2", "region * size * price", "C(year) + log(price)", "1",
        "center(price) + scale(temperature) + np.sqrt(price)", "poly(price, 3) * size", "poly(price, "
        "2, raw=True)",
        "bs(temperature, df=5)", "0 + cr(temperature, df=4)", "bs(price, knots=[2, 3], degree=2)",
        "I(temperature > 10) + I(price ** 2) + np.log1p(price):size", "price * size - size",
    ],
)  # fmt: skip
def test_names_and_estimates_are_formulaics(terms):
    design = formulaic.model_matrix(terms, TABLE)
    solved = np.linalg.lstsq(design.to_numpy(float), TABLE.sales)[0]
    expected = dict(zip(design.columns, solved, strict=True))
    assert estimates(summary(TABLE, f"sales ~ {terms}")) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("sales ~ I(year^2)", "sales ~ I(year**2)"),
        ("sales ~ factor(year)", "sales ~ C(year)"),
        ('sales ~ Q("price") + `temperature`', "sales ~ price + temperature"),
        ("SALES ～ Ｐrice ＋ Size", "sales ~ price + size"),
        ("sales ~ . - year - size - region", "sales ~ temperature + price"),
        ("sales ~ poly(price, 2, raw=TRUE)", "sales ~ poly(price, 2, raw=True)"),
    ],
)
def test_other_spellings_mean_what_their_users_expect(typed, meant):
    assert estimates(summary(TABLE, typed)) == estimates(summary(TABLE, meant))


def test_any_name_in_any_script():
    names = {
        "sales": "売上（円）",
        "temperature": "class",
        "price": "a.b",
        "size": "C",
        "region": "x`y (m)",
        "year": "2019",
    }
    result = summary(
        TABLE.rename(columns=names), '売上（円） ~ class + log(a.b) + C + Q("x`y (m)") + C(`2019`)'
    )
    expected = summary(TABLE, "sales ~ temperature + log(price) + size + region + C(year)")
    assert list(estimates(result).values()) == list(estimates(expected).values())
    assert list(estimates(result))[1:5] == ["class", "log(a.b)", "C[T.small]", "x`y (m)[T.South]"]


def test_whole_numbers_do_not_overflow():
    table = TABLE.assign(rpm=100_000 + 997 * TABLE.index)
    slope = np.polyfit(table.rpm.astype(float) ** 4 / 1e20, table.sales, 1)[0] / 1e20
    assert estimates(summary(table, "sales ~ I(rpm**4)"))["I(rpm ** 4)"] == pytest.approx(
        slope, rel=1e-9, abs=0
    )


def test_the_dot_skips_other_roles_and_empty_columns_and_removed_ones_cost_nothing():
    table = TABLE.assign(empty=np.nan, remark=[None, "?"] * 30)
    result = summary(table, "sales ~ . - remark", cluster="year", weights="price")
    assert list(result["joint_tests"]) == ["temperature", "region", "size"]
    assert result["rows"]["used"] == 60


def test_centring_uses_the_fitted_rows():
    table = TABLE.assign(price=TABLE.price.mask(TABLE.index < 2))
    assert estimates(summary(table, "sales ~ center(price)"))["Intercept"] == pytest.approx(
        table.sales[2:].mean()
    )


@pytest.mark.parametrize(
    ("formula", "cure"),
    [
        ("sales ~ price + price**2", "I(price ** 2)"),
        ("sales ~ price^2", "I(price ** 2)"),
        ("sales ~ price * price", "I(price * price)"),
        ("sales ~ price / 100", "I("),
        ("sales ~ price - year", "I(a - b)"),
        ("sales ~ log(temperature)", "`where`"),
        ("sales ~ price + sales", "also a predictor"),
        ("log(sales) ~ I(sales / price)", "also a predictor"),
        ("sales ~ temprature", '"temperature"'),
        ("sales ~ receipt", "names the rows"),
        ("region ~ price", "holds text"),
        ("sales + price ~ year", "one response"),
        ("sales price", "response ~"),
        ("sales ~ (price", "lacks a )"),
        ("sales ~ unit price", "`unit price`"),
        ("sales ~ price + (1 | region)", "1"),
        ("sales ~ C(size, Treatment('big'))", "`reference`"),
        ("sales ~ 2019", "`2019`"),
        ("sales ~ poly(price, 10**9)", "1 to 100"),
        ("sales ~ I(10**10**10 * price)", "finite"),
    ],
)
def test_a_mistake_gets_its_cure(formula, cure):
    table = TABLE.assign(receipt=[f"R{row}" for row in range(60)], **{"unit price": 1})
    assert cure in refusal(table, formula)


@pytest.mark.parametrize("place", ["formula", "compare", "where"])
@pytest.mark.parametrize(
    "code",
    [
        "open('{}', 'w')",
        "__import__('os').mkdir('{}')",
        "np.save('{}', price)",
        "price.to_csv('{}')",
        "(lambda: open('{}', 'w'))()",
        "log(price)('{}')",
    ],
)
def test_nothing_but_the_listed_functions_runs(tmp_path, place, code):
    code = code.format(tmp_path / "made")
    settings = {"formula": f"sales ~ I({code})", "compare": {"rival": f"sales ~ I({code})"}, "where": code}
    assert refusal(TABLE, **{place: settings[place]})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ('year >= 2020 and region != "West"', (TABLE.year >= 2020) & (TABLE.region != "West")),
        (
            "year > 2021 | price < 2 & !(size == 'big')",
            (TABLE.year > 2021) | (TABLE.price < 2) & (TABLE["size"] != "big"),
        ),
        ('region in ["north", "West"]', TABLE.region != "South"),
        ("year %in% c(2019, 2023)", TABLE.year.isin([2019, 2023])),
        ("2 < price <= 4", TABLE.price.between(2, 4, "right")),
        ('year != "2020"', TABLE.year != 2020),
    ],
)
def test_where_keeps_the_rows_that_pandas_keeps(where, kept):
    assert (leastwise.fit(TABLE, "sales ~ price", where=where).residuals.row - 1).tolist() == TABLE.index[
        kept
    ].tolist()


def test_where_and_cells_that_are_empty_or_stray():
    table = TABLE.astype({"price": object}).assign(year=TABLE.year.mask(TABLE.index == 0))
    table.loc[2, "price"] = "?"
    assert summary(table, "sales ~ price", where='region != "West" and year != 1')["rows"]["used"] == 39
    assert summary(table, "sales ~ price", where='price != "?"')["rows"]["used"] == 59
    assert '"?"' in refusal(table, "sales ~ temperature", where="price > 2")
    assert "Compare with ==" in refusal(TABLE, where="year = 2020")


def test_random_text_gives_a_model_or_a_clear_error():
    chance, fitted = random.Random(0), 0
    names = [
        "price",
        "region",
        "year",
        "size",
        "log(price)",
        "C(year)",
        ".",
        "1",
        "0",
        "2",
        "1e400",
        "'big'",
        "True",
        "[1]",
    ]
    signs = [*"++++-*:/^", "**", "==", "<", "&", " in ", " not ", ",", "=", " ", "`", "~", "%", "\0"]
    wraps = ["{}"] * 6 + [
        "({})",
        "I({})",
        "C({})",
        "log({})",
        "poly({})",
        "bs({}, df=4)",
        "cr({})",
        "scale({})",
        "{{{}}}",
        "-{}",
    ]

    def piece(depth):
        inner = (
            piece(depth - 1) + chance.choice(signs) + piece(depth - 1)
            if depth and chance.random() < 0.6
            else chance.choice(names)
        )
        return chance.choice(wraps).format(inner)

    for trial in range(2500):
        analysis = (
            Model(TABLE, f"sales ~ {piece(2)}")
            if trial % 4
            else Model(TABLE, "sales ~ price", where=piece(2))
        )
        try:
            system = prepare(analysis).system
        except leastwise.InputError:
            continue
        assert np.isfinite(system.factor).all(), analysis
        fitted += 1
    assert fitted > 100
