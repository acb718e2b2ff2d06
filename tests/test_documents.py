"""One source gives a page, a PDF and a Word file, which say the same."""

import io
import os
import re
import shutil
import subprocess
import zipfile
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pyreadstat
import pytest
from PIL import Image

import leastwise
from leastwise.errors import InputError
from leastwise.figures import fonts
from support import Project, shop, visible_text

pytestmark = [
    pytest.mark.xdist_group("documents"),
    pytest.mark.skipif(not (shutil.which("pdftotext") or os.environ.get("CI")), reason="needs poppler-utils"),
]

LEVELS = ["{{< env HOME >}}", "$a$ *b* #c @d <e>", 'a--b "q" \\n', "関西"]
TITLE = "#title {{< env HOME >}} <b>&"
TABLE = shop().assign(region=LEVELS * 10, people=np.arange(40) ** 5 + 60_011)
FORMATS = ("html", "pdf", "docx")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("documents") / "work")
    TABLE.to_csv(project / "a.csv", index=False)
    pyreadstat.write_dta(shop(), project / "a.dta", column_labels={"sales": "Takings", "price": "List price"})
    (project / "notes").mkdir()
    Image.new("RGB", (31, 17), "red").save(project / "notes/my shop.png")
    (project / "notes/a.qmd").write_text("---\ntitle: No\n---\nWe **asked** why.\n\n![](<my shop.png>)\n")
    Image.new("RGB", (53, 19), "blue").save(project / "logo.png")
    (project / "_brand.yml").write_text(
        "color: {palette: {plum: '#7A1F5C'}, primary: plum}\nlogo: {medium: logo.png}\n"
    )
    project.leastwise("template")
    with (project / "reports/template/report.qmd").open("a") as file:
        file.write("\nOur own *closing* line.\n")
    labels = {"sales": {"label": "Weekly sales", "unit": "kg"}, "temperature": "平均気温"}
    whole = {"data": "a.csv", "formula": "sales ~ temperature + price + region + people", "title": TITLE}
    whole |= {
        "author": "*Pricing* team",
        "text": "notes/a.qmd",
        "labels": labels,
        "formats": [*FORMATS, "png"],
    }
    project.configure(
        whole=whole, short={"data": "a.dta", "sections": ["answer", "data"], "formats": ["pdf"]}
    )
    project.run("--cores", "2")
    return project


def word_part(site, name):
    return zipfile.ZipFile(site / "reports/site/whole.docx").read(name)


def text_of(site, suffix, name="whole"):
    if suffix == "html":
        return visible_text(site.page(name))
    if suffix == "pdf":
        text = subprocess.check_output(
            ["pdftotext", "-raw", site / f"reports/site/{name}.pdf", "-"], text=True
        )
    else:
        text = unescape(
            re.sub("<[^>]*>", "", word_part(site, "word/document.xml").decode().replace("</w:p>", " "))
        )
    return " ".join(text.split())


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_has_the_authors_words_as_typed_and_the_pages_figures(site, suffix):
    text = text_of(site, suffix).replace(" ", "")
    cells = re.findall(r"<td[^>]*>(.*?)</td>", site.page("whole"), re.DOTALL)
    expected = [
        TITLE,
        "*Pricing* team",
        "We asked why.",
        "Our own closing line.",
        "Weekly sales (kg)",
        "平均気温",
    ]
    expected += [
        *LEVELS,
        "region: 関西",
        "60,011",
        *(visible_text(cell) for cell in cells if "<br>" not in cell),
    ]
    assert len(expected) > 100
    assert [each for each in expected if each.replace(" ", "") not in text and len(each) < 60] == []
    assert [each for each in ("[T.", "`", os.environ["HOME"]) if each in text] == []


def test_the_pdf_draws_every_figure_of_the_page(site):
    text = text_of(site, "pdf").replace(" ", "")
    names = re.findall(r'data-figure="([^"]*)"', site.page("whole"))
    assert sorted(names) == sorted(path.stem for path in (site / "results/whole/figures").glob("*.svg"))
    for name in names:
        labels = re.findall(
            r"<text[^>]*>([^<]*)", (site / f"results/whole/figures/{name}.svg").read_text("utf-8")
        )
        assert [each for each in labels if unescape(each).replace(" ", "") not in text] == [], name
    assert "CJK" in subprocess.check_output(["pdffonts", site / "reports/site/whole.pdf"], text=True)


def test_word_has_native_tables_and_the_same_pictures(site):
    names = zipfile.ZipFile(site / "reports/site/whole.docx").namelist()
    pictures = {word_part(site, name) for name in names if name.startswith("word/media/")}
    saved = {path.read_bytes() for path in (site / "results/whole/figures").glob("*.png")}
    assert (len(saved), saved <= pictures) == (site.page("whole").count("data-figure="), True)
    assert {(31, 17), (53, 19)} <= {Image.open(io.BytesIO(each)).size for each in pictures}
    assert word_part(site, "word/document.xml").count(b'<w:tblStyle w:val="Table"') == site.page(
        "whole"
    ).count("<table")


def test_word_keeps_a_short_table_on_one_page(site):
    document, styles = (
        ElementTree.fromstring(word_part(site, f"word/{name}.xml")) for name in ("document", "styles")
    )
    w = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
    held = {each.get(f"{w}styleId") for each in styles if each.find(f".//{w}keepNext") is not None}
    table = next(each for each in document.iter(f"{w}tbl") if "95% interval" in "".join(each.itertext()))
    *upper, last = (row.find(f".//{w}pStyle").get(f"{w}val") in held for row in table.iter(f"{w}tr"))
    assert (set(upper), last) == ({True}, False)
    # Word takes a file with a cell that has no paragraph to be damaged.
    assert all(cell[-1].tag == f"{w}p" for cell in document.iter(f"{w}tc"))


def test_the_brand_colours_every_format(site):
    figure = (site / "results/whole/figures/loss.svg").read_text()
    assert all(
        "7a1f5c" in each
        for each in (
            site.page("whole"),
            site.page("index"),
            figure,
            word_part(site, "word/styles.xml").decode(),
        )
    )
    assert site.page("whole").count("data:image/png;base64") == 2


def test_two_sections_are_two_pages_under_the_files_own_labels(site):
    about = subprocess.check_output(["pdfinfo", site / "reports/site/short.pdf"], text=True)
    assert re.search(r"Pages: +(\d+)", about)[1] in ("1", "2")
    text = text_of(site, "pdf", "short")
    assert [each in text for each in ("Takings", "List price", "The checks", "Coefficients")] == [
        True,
        True,
        True,
        False,
    ]
    assert re.findall(r'href="#[^"]*"', site.page("short")) == ['href="#data"'] * site.page("short").count(
        'href="#'
    )
    assert not (site / "reports/site/short.docx").exists()


def test_a_script_that_no_font_has_is_refused_and_never_drawn_as_boxes(monkeypatch):
    monkeypatch.setattr(fonts, "installed", list)
    with pytest.raises(InputError, match=r"気.*fonts-noto-cjk"):
        fonts.covering("Price 気")


def test_no_word_of_a_pdf_overprints_another_or_leaves_the_page(tmp_path):
    table = shop().assign(sales=lambda own: 3.1e7 * own.sales, address=[f"{n} Long Lane" for n in range(40)])
    formula = "sales ~ temperature + price + region + I(price ** 2)"
    rivals = {f"rival {power}": f"sales ~ I(temperature ** {power})" for power in range(1, 5)}
    new = {"data": table.assign(price=table.price * 1.7), "keep": ["address"]}
    sections = ["coefficients", "comparison", "predictions"]
    leastwise.fit(table, formula, predict=new, compare=rivals, sections=sections).report(tmp_path / "a.pdf")
    boxes = subprocess.check_output(["pdftotext", "-bbox", tmp_path / "a.pdf", "-"], text=True)
    assert "Lane" in boxes
    for page in boxes.split("<page ")[1:]:
        found = re.findall(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)"', page)
        left, top, right, bottom = np.array(found, float).T
        assert right.max() < 545
        across = np.minimum.outer(right, right) - np.maximum.outer(left, left)
        down = np.minimum.outer(bottom, bottom) - np.maximum.outer(top, top)
        assert not np.triu((across > 1) & (down > 6), 1).any()
