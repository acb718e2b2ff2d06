"""Trying to read rows back from what is published."""

import re
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest

import leastwise
from support import Project, Svg, visible_text

RANDOM = np.random.default_rng(0)
PAY = pd.DataFrame(
    {"years": RANDOM.uniform(0, 30, 200).round(3), "grade": np.resize(["Clerk", "Senior"], 200), "bonus": 0}
)
PAY["salary"] = (40_000 + 900 * PAY.years + RANDOM.normal(0, 4000, 200)).round()
PAY.loc[135, ["years", "salary"]] = 61.875, 246_813
PAY.loc[[7, 8], "grade"], PAY.loc[9, "bonus"] = "Chairwoman", 77_777
FORMULA = "salary ~ years + grade + bonus"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("pay") / "work")
    PAY.assign(name=[f"Person {n}" for n in range(200)]).to_csv(project / "pay.csv", index=False)
    PAY.sample(frac=1, random_state=0).to_csv(project / "shuffled.csv", index=False)
    line = {"formula": "salary ~ years", "where": "salary < 200000"}
    private = {"data": "pay.csv", "formula": FORMULA, "private": True}
    project.configure(
        open=line | {"data": "pay.csv"},
        shuffled=line | {"data": "shuffled.csv"},
        closed=private | {"formats": ["pdf", "docx"], "predict": {"data": "pay.csv", "keep": "name"}},
        groups=private | {"formula": "salary ~ years", "by": "grade"},
    )
    project.run()
    return project


def figure(project, name, file):
    return Svg((project / f"results/{name}/figures/{file}.svg").read_bytes())


@pytest.mark.parametrize("file", ["fit-1", "residuals", "quantiles", "spread", "leverage"])
def test_dots_tell_nothing_of_the_files_order_and_no_more_than_the_eye_sees(built, file):
    one, other = (
        own.places(own.groups("rows")[0])
        for own in (figure(built, name, file) for name in ("open", "shuffled"))
    )
    assert one == pytest.approx(other, abs=0.11)
    assert np.diff(np.unique(one[:, 1])).min() > 0.35
    assert "Each dot is a row" in visible_text(built.page("open"))


def test_a_private_site_names_no_row_extreme_or_small_level(built):
    site = built / "reports/site"
    pages = [path.read_text("utf-8") for path in (*site.glob("closed.html"), *site.glob("groups*.html"))]
    printed = subprocess.check_output(["pdftotext", site / "closed.pdf", "-"], text=True)
    word = zipfile.ZipFile(site / "closed.docx").read("word/document.xml").decode()
    figures = [path.read_text("utf-8") for path in (built / "results/closed/figures").glob("*.svg")]
    for text in (*map(visible_text, [*pages, word, *figures]), printed):
        assert (
            re.findall(r"Chairwoman|Person \d|246,?813|61\.87|77,?777|\b[Rr]ows? \d+\b(?![\d.,%])", text)
            == []
        )
    assert ("Chairwoman" in built.page("index"), 'predictions.csv" href' in pages[0], len(pages)) == (
        False,
        False,
        4,
    )
    assert "3 rows were left out for private" in visible_text(pages[0])
    assert built.summary("closed")["checks"]["influence"]["status"] == "attention"


def test_a_private_plot_has_a_dot_for_five_rows_or_more_and_never_reaches_the_extremes(built):
    along = next(own for own in (figure(built, "closed", f"fit-{n}") for n in (1, 2)) if "years" in own.texts)
    years = np.sort(PAY.years.drop([7, 8, 9]))
    assert len(along.read("rows", "x")) <= 2 * len(years) / 5
    assert max(along.read(part, "x").max() for part in ("rows", "mean")) < years[-5:].mean() + 0.2
    assert figure(built, "closed", "residuals").read("rows", "y").max() < 50_000
    assert not (built / "results/closed/figures/leverage.svg").exists()


def test_a_small_cell_of_an_interaction_is_not_fitted():
    table = PAY[10:].assign(
        sex=lambda own: np.where((own.grade == "Clerk") & (own.index % 4 == 0) | (own.index == 11), "F", "M")
    )
    result = leastwise.fit(table, "salary ~ sex * grade", private=True)
    assert set(table.index) - set(result.residuals.index) == {11}
