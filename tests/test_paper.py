"""The table for a paper."""

import os
import shutil
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from support import FORMULA, Project, shop, visible_text

ODD = ["50% & up_", r"\input{x} $1 #2", "[a]~^|<b>*", "Δt β² ≥ 5° é"]
RIVALS = {
    "wet & wild": FORMULA + " + rain",
    "bare": "sales ~ 0 + temperature",
    "odd": "sales ~ temperature * odd",
}
TABLE = shop(60).assign(
    rain=lambda own: np.sin(own.index.to_series()).mask(own.index < 5), odd=np.resize(ODD, 60)
)
TABLE.loc[58:, "price"] = np.nan


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("paper") / "work")
    TABLE.assign(price=TABLE.price * 1e-15).to_csv(project / "shop.csv", index=False)
    project.configure(
        a={"compare": RIVALS, "formats": ["docx"]}, b={"compare": RIVALS, "focus": "temperature"}
    )
    project.run()
    return project


def test_each_column_is_its_formula_on_its_own_rows(built):
    table = pd.read_csv(built / "results/a/table.csv").fillna({"term": ""}).set_index(["term", "statistic"])
    for name, formula in ({"main": FORMULA} | RIVALS).items():
        peer, own = smf.ols(formula, TABLE).fit(cov_type="HC3", use_t=True), table[name]
        figures = [own["temperature", key] for key in ("estimate", "std_error", "p")] + [
            own["", "n"],
            own["", "R²"],
        ]
        expected = [each["temperature"] for each in (peer.params, peer.bse, peer.pvalues)]
        assert list(map(float, figures)) == pytest.approx(
            [*expected, peer.nobs, 1 - peer.ssr / peer.centered_tss]
        )
        assert (own["temperature", "stars"], own["", "Standard errors"]) == ("***", "robust (HC3)")
    assert table["main"]["region", "reference"] == "North"


def test_focus_chooses_the_terms(built):
    lines = (built / "results/b/table.md").read_text("utf-8").splitlines()
    assert not any(line.startswith(("| price", "| Intercept")) for line in lines)
    assert "| Controls | yes | yes | no | yes |" in lines


@pytest.mark.skipif(not (shutil.which("pdflatex") or os.environ.get("CI")), reason="needs pdflatex")
def test_the_latex_compiles_and_text_stays_text(built, tmp_path):
    shutil.copy(built / "results/a/table.tex", tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\pdfpagewidth=20in\begin{document}\input{table}\end{document}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"],
        cwd=tmp_path,
        capture_output=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stdout[-1500:]
    text = subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], cwd=tmp_path, text=True)
    assert [
        each for each in ("wet & wild", "\\input{x}", "50% & up", "Reference levels") if each not in text
    ] == []


def test_word_has_the_table_and_the_page_ranks_on_common_rows(built):
    document = zipfile.ZipFile(built / "reports/site/a.docx").read("word/document.xml").decode()
    assert any(
        "Standard errors" in table and "***" in table
        for table in (part.partition("</w:tbl>")[0] for part in document.split("<w:tbl>")[1:])
    )
    text = visible_text(built.page("a"))
    assert "the same 53 rows, which leaves out 5 of the main fit's" in text
    best = min(built.summary("a")["comparisons"], key=lambda each: each["loo_rmse"])
    assert (best["name"], "The main formula predicts best" in text) == ("main", True)
