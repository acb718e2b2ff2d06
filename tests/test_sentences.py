"""What the data show, read as a reader would and checked against statsmodels' predictions."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import leastwise
from leastwise.report.words import plain_findings
from support import shop

NUMBER = r"[−+]?[\d,]*\.?\d+"
FIGURE = re.compile(rf"({NUMBER})(%| percentage points)? (higher|lower) \(")


def people(seed=0, rows=300):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": random.uniform(20, 70, rows).round(),
            "size": random.uniform(2, 9, rows).round(1),
            "treated": (random.random(rows) < 0.3).astype(int),
            "after": random.integers(0, 2, rows),
            "town": random.choice(["a", "b", "c"], rows),
        }
    )
    parts = [table.age / 20, (table.age - 45) ** 2 / 150, table["size"] / 3, table.treated * table.after]
    parts += [table.treated, table.town == "b", (table.town == "c") * table["size"] / 3]
    score = random.normal(size=len(parts)) @ np.array(parts, float) + random.normal(size=rows)
    return table.assign(pay=np.exp(3 + score / 8), hired=(score > np.median(score)).astype(int))


def said(table, formula, **settings):
    return plain_findings(leastwise.fit(table, formula, **settings).names)


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


def level(text):
    return text.strip("“”") if text[0] == "“" else int(text)


def random_formula(random):
    age = random.choice(["age", "np.log(age)", "(age + I(age ** 2))"])
    size = random.choice(["size", "np.log(size)", "np.log2(size)"])
    factors = random.permutation([age, size, "treated", "after", "town"])[: random.integers(2, 6)]
    signs = [*random.choice([" * ", " + "], 1), *[" + "] * 3]
    right = factors[0] + "".join(sign + factor for sign, factor in zip(signs, factors[1:], strict=False))
    return f"{random.choice(['pay', 'np.log(pay)', 'np.log10(pay)', 'hired'])} ~ {right}"


class Reader:
    """Works out what the words before a figure ask for. It knows nothing of the product."""

    def __init__(self, table, formula):
        self.table, self.fit = table, smf.ols(formula, table).fit()
        self.base = 10 if formula.startswith("np.log10") else np.e

    def gap(self, after, before):
        after, before = (self.fit.predict(self.table.assign(**each)) for each in (after, before))
        return after - before

    def in_unit(self, difference, unit):
        return 100 * (self.base**difference - 1) if unit == "%" else difference * (100 if unit else 1)

    def change(self, words):
        if found := re.search(r"With (\w+) higher by ([\d.]+)", words):
            own = self.table[found[1]]
            return self.gap({found[1]: own + 0.001}, {found[1]: own - 0.001}) * 500 * float(found[2])
        if found := re.search(r"With (\w+) ([\d.]+)% higher", words):
            return self.gap({found[1]: self.table[found[1]] * (1 + float(found[2]) / 100)}, {})
        name, first, against = re.search(r"With (\w+) (\S+) rather than (\S+),", words).groups()
        named = re.findall(r"(?:with (“\w”) it|(?:,|and) (“\w”)) is", words)
        return self.gap({name: level("".join(named[-1]) if named else first)}, {name: level(against)})

    def rows(self, before, after):
        if turn := re.search(rf"Along (\w+),.*? at ({NUMBER})", before):
            return (self.table[turn[1]] <= number(turn[2])) == after.startswith(" before")
        where = r"[Ww]here (\w+) is (up to |above |)(“\w”|[\d.]*\d)"
        found = re.findall(where, after)[:1] if after.startswith(" where") else re.findall(where, before)[-1:]
        for name, side, value in found:
            if side:
                return (self.table[name] <= float(value)) == (side == "up to ")
            return self.table[name] == level(value)
        return self.table.index >= 0

    def figures(self, sentence):
        """Each as it is printed, and as it should be."""
        pattern = rf"differences is ({NUMBER})(%| percentage)?.* between (\w+) 1 and 0 .*? where (\w+) is 1"
        if found := re.search(pattern, sentence):
            text, unit, one, other = found.groups()
            early, late = (self.gap({one: 1, other: at}, {one: 0, other: at}).mean() for at in (0, 1))
            yield text, self.in_unit(late - early, unit)
        for found in FIGURE.finditer(sentence):
            before, after = sentence[: found.start()], sentence[found.end() :].partition(")")[2]
            difference = self.change(before)[self.rows(before, after)].mean()
            yield ("−" if found[3] == "lower" else "") + found[1], self.in_unit(difference, found[2])


@pytest.mark.parametrize("seed", range(60))
def test_every_figure_in_a_sentence_is_a_difference_of_predictions(seed):
    table, formula = people(seed), random_formula(np.random.default_rng(seed))
    reader = Reader(table, formula)
    for sentence in said(table, formula):
        figures = list(reader.figures(sentence))
        assert figures, sentence
        for text, expected in figures:
            last_digit = 10.0 ** -len(text.partition(".")[2])
            # A turn's place is rounded, which moves a few rows to its other side.
            slack = 0.1 * abs(expected) if sentence.startswith("Along") else 0
            assert number(text) == pytest.approx(expected, abs=0.51 * last_digit + slack), (formula, sentence)


def test_a_rare_flag_is_told_as_one_against_zero():
    table = people().assign(
        holiday=lambda t: (t.index % 30 == 0) * 1, y=lambda t: t.pay / 100 + 394 * t.holiday
    )
    assert re.match(
        r"With holiday 1 rather than 0, y is on average 39[34]\.\d+ higher", said(table, "y ~ holiday")[0]
    )


def test_a_curve_is_told_by_its_turns_without_the_wiggles():
    x = np.linspace(0, 10, 400)
    table = pd.DataFrame({"x": x, "noise": np.random.default_rng(0).normal(0, 0.2, 400)})
    (bowl,) = said(table.assign(y=(x - 4) ** 2 + table.noise), "y ~ x + I(x^2)")
    assert re.match(r"Along x, y falls to a low at (4\.00|3\.99).*, and then rises\.", bowl)
    (wave,) = said(table.assign(y=np.sin(np.minimum(x, 6)) + table.noise), "y ~ bs(x, df=12)")
    assert re.findall(r"(peak|low) at (\d)", wave)[:2] == [("peak", "1"), ("low", "4")]
    assert len(re.findall(" at ", wave)) <= 3


def test_a_logged_ratio_is_an_elasticity_and_a_plain_ratio_is_told_as_one_number():
    table = people().assign(sales=lambda t: (t.age / t["size"]) ** -0.7 * np.exp(np.sin(t.index) / 100))
    (sentence,) = said(table, "log(sales) ~ log(age / size)")
    assert sentence.startswith("With age 10% higher")
    assert "an elasticity of −0.70" in sentence
    (sentence,) = said(table.assign(y=3 * table.age / table["size"] + table.sales / 1e3), "y ~ I(age / size)")
    assert re.match(r"With age / size higher by 1, y is on average (3\.00|2\.99)", sentence)


@pytest.mark.parametrize("flag", ["treated", 'I(unit == "u1")'])
def test_a_difference_in_differences_is_found_among_unit_and_period_effects(flag):
    table = pd.DataFrame(
        [(f"u{unit}", period) for unit in range(30) for period in range(6)], columns=["unit", "period"]
    )
    table["treated"] = (table.unit == "u1") * 1
    table["y"] = 5 * table.treated * (table.period > 2) + table.period + np.sin(table.index) / 100
    first = said(table, f"y ~ {flag}:I(period > 2) + unit + C(period)", std_errors="classical")[0]
    assert re.match(r"The difference in differences is \+(5\.0|4\.9)", first)


def test_the_focus_comes_first_and_otherwise_the_most_important_but_never_a_block():
    table = people().assign(block=lambda t: t.index % 4, y=lambda t: 50 * t.block + 3 * t.age + t.pay)
    formula = "y ~ C(block) + size + age"
    assert [each.split()[1] for each in said(table, formula)] == ["age", "size"]
    assert [each.split()[1] for each in said(table, formula, focus="size")] == ["size"]
    assert said(table, "y ~ C(block)")
    assert said(table, "y ~ 1")[0].startswith(f"The mean of y is {table.y.mean():.1f}")
    with pytest.raises(leastwise.InputError, match=r'"town".*no predictor'):
        said(table, formula, focus="town")


@pytest.mark.parametrize(
    ("unit", "one"), [("years", "1 year,"), ("m/s", "1 m/s,"), ("Celsius", "1 Celsius,")]
)
def test_one_of_a_unit_is_singular(unit, one):
    result = leastwise.fit(shop(), "sales ~ temperature", labels={"temperature": {"unit": unit}})
    assert f"higher by {one}" in " ".join(repr(result).split())
