"""The real pages, as source and in headless Chromium."""

import csv
import getpass
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
import statsmodels.formula.api as smf
import yaml
from playwright.sync_api import sync_playwright

from support import FORMULA, ROOT, Project, shop, visible_text

# One worker builds the site once.
pytestmark = pytest.mark.xdist_group("pages")

MARKUP = ["<script>alert(1)</script>", "{{< env HOME >}}", "$a$ *b* c|d", "<!--{ 6 * 7 }-->", "関西{0}"]
TITLE = "</title><b>Title</b> {{< env USER >}} {{ 6 * 7 }}"
OWN = {
    "markup": {
        "data": "markup.csv",
        "formula": 'sales ~ `=1+1` * `<i>"kind"`',
        "title": TITLE,
        "predict": "markup.csv",
    },
    "diverged": {"descent": {"learning_rate": 50}},
    "limit": {"formula": "sales ~ 0 + price", "descent": {"max_steps": 1, "optimizer": "adam"}},
    "exact": {"formula": "I(2 * price + temperature) ~ price + temperature"},
    "mean": {"formula": "sales ~ 1"},
    "flawed": {"data": "flawed.csv", "formula": "sales ~ temperature + twin + price", "time": "day"},
    "tall": {"data": "tall.csv", "formula": "sales ~ .", "cluster": "city"},
    "wide": {"data": "tall.csv", "formula": "sales ~ price + C(city)"},
    "rivals": {"compare": {"short": "sales ~ price"}, "predict": "shop.csv", "std_errors": "classical"},
    "stores": {"data": "store*.csv"},
}
PAGES = ["index", "three-days", "icecream", "penguins", *OWN]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project, random = Project(tmp_path_factory.mktemp("site") / "work"), np.random.default_rng(0)
    markup = shop().assign(
        **{
            "=1+1": shop().price,
            '<i>"kind"': MARKUP * 8,
            "email": [f"buyer{n}@example.org" for n in range(40)],
        }
    )
    markup.to_csv(project / "markup.csv", index=False)
    flawed = shop(80).assign(day=range(80), twin=lambda t: t.temperature + np.sin(t.day))
    flawed["sales"] += 3 * flawed.temperature**2 + 900 * np.sin(flawed.day / 9) + 5000 * (flawed.day == 0)
    flawed.to_csv(project / "flawed.csv", index=False)
    tall = shop(30_000).assign(
        city=random.integers(0, 120, 30_000),
        **{f"x{n}": random.normal(size=30_000).round(3) for n in range(21)},
    )
    tall.loc[12_343, ["price", "sales"]] = 90, 30_000
    tall.to_csv(project / "tall.csv", index=False)
    for seed in range(2):
        shop(seed=seed).to_csv(project / f"store{seed}.csv", index=False)
    examples = yaml.safe_load((ROOT / "config/config.yaml").read_bytes())["analyses"]
    project.configure(
        **OWN, **{name: each | {"data": str(ROOT / each["data"])} for name, each in examples.items()}
    )
    project.run(
        "--cores", "2", env=os.environ | {"HOME": str(project.folder.parent), "USER": "someone-private"}
    )
    return project


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        names = ("chromium", "chromium-browser", "google-chrome")
        found = next(filter(None, map(shutil.which, names)), playwright.chromium.executable_path)
        if not Path(found).exists():
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], capture_output=True)
        if not Path(found).exists():
            (pytest.fail if os.environ.get("CI") else pytest.skip)(
                "No Chromium was found, and none could be installed."
            )
        yield playwright.chromium.launch(executable_path=found, args=QUIET)


def opened(browser, site, name, **options):
    page, complaints = browser.new_page(**options), []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("dialog", lambda dialog: (complaints.append("dialog"), dialog.dismiss()))
    address = (site / f"reports/site/{name}.html").as_uri()
    page.on("request", lambda request: request.url == address or complaints.append(request.url))
    page.goto(address)
    return page, complaints


UNDRAWN = """() => [...document.querySelectorAll(".figure img")]
    .filter((image) => !image.naturalWidth || !image.alt || image.getBoundingClientRect().width < 250)
    .map((image) => image.alt)"""
CUT_OFF = """() => [...document.querySelectorAll("td, tbody th")]
    .filter((cell) => cell.getBoundingClientRect().right > 390 || cell.scrollWidth > cell.clientWidth + 1)
    .map((cell) => cell.innerText)"""


@pytest.mark.parametrize("name", PAGES)
def test_on_a_phone_every_figure_is_drawn_with_no_error_request_or_sideways_scroll(browser, site, name):
    page, complaints = opened(browser, site, name, viewport={"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
    assert page.evaluate(UNDRAWN) == []
    assert page.evaluate(CUT_OFF) == []
    assert page.locator(".figure img").count() >= {"index": 0, "stores": 5}.get(name, 6)
    assert re.findall(r"\[T\.|`", page.inner_text("body")) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert re.findall(r"\b(?:nan|None|inf|undefined)\b", page.inner_text("body")) == []
    assert complaints == []


@pytest.mark.parametrize("name", ["three-days", "penguins"])
def test_the_explorer_diverges_past_the_limit_by_keyboard(browser, site, name):
    page, complaints = opened(browser, site, name)

    def loss_fell():
        heights = page.get_attribute("[data-chart=loss] .live", "d").split()[1::2]
        return int(heights[-1]) > int(heights[0])

    def drawn():
        return [mark.get_attribute("d") for mark in page.locator("#explorer .live").all()]

    assert (loss_fell(), "Diverges" in page.inner_text("#explorer-status")) == (True, False)
    for control, key in (
        ("step", "ArrowLeft"),
        ("step", "End"),
        ("momentum", "Space"),
        ("scale", "Space"),
        ("rate", "End"),
    ):
        before = drawn()
        page.press(f"#explorer-{control}", key)
        assert before != drawn(), control
    assert (loss_fell(), "Diverges" in page.inner_text("#explorer-status")) == (False, True)
    page.press("#explorer-play", "Enter")
    page.locator("#explorer-step-value", has_text=re.compile("^[2-9]$")).wait_for()
    assert complaints == []


def test_the_explorer_keeps_its_step_names_its_sliders_and_tells_crawling_from_overshooting(browser, site):
    page, _ = opened(browser, site, "three-days")
    rate, step = (page.get_by_role("slider", name=name) for name in ("Learning rate", "Step"))
    for key in ("Home", "ArrowRight", "ArrowRight"):
        step.press(key)
    rate.press("Home")
    assert (page.inner_text("#explorer-step-value"), page.inner_text("#explorer-status")[:6]) == (
        "2",
        "Crawls",
    )
    assert page.get_attribute("[data-chart=path] .stops", "d").count("M") == 3
    for key in ("End", "ArrowLeft", "ArrowLeft"):
        rate.press(key)
    assert (page.inner_text("#explorer-step-value"), page.inner_text("#explorer-status")[:10]) == (
        "2",
        "Overshoots",
    )


def test_after_back_the_explorers_controls_and_picture_agree(browser, site):
    page, _ = opened(browser, site, "penguins")

    def state():
        return page.input_value("#explorer-rate"), page.get_attribute("[data-chart=loss] .live", "d")

    states = [state()]
    page.press("#explorer-rate", "End")
    states.append(state())
    page.goto((site / "reports/site/index.html").as_uri())
    page.go_back()
    page.wait_for_timeout(200)
    assert state() in states


def test_method_tells_the_run_that_happened_and_the_index_tells_divergence(site):
    plain, usual = (visible_text(site.page(name)) for name in ("three-days", "penguins"))
    assert [("by the plain rule:" in each, "started at random" in each) for each in (plain, usual)] == [
        (True, False),
        (False, True),
    ]
    assert "Gradient descent diverged" in visible_text(site.page("index"))


def test_without_javascript_the_static_figures_remain(browser, site):
    page, _ = opened(browser, site, "penguins", java_script_enabled=False)
    assert not page.is_visible("#explorer")
    assert page.get_by_role(
        "img", name="path across the loss contours to the least-squares point"
    ).is_visible()


def test_users_text_is_shown_as_typed(browser, site):
    page, _ = opened(browser, site, "markup")
    assert (page.title(), page.inner_text("h1")) == (TITLE, TITLE)
    assert [level for level in MARKUP if level not in page.inner_text("body")] == []
    assert TITLE in visible_text(site.page("index"))


def test_exports_keep_users_text_inert(site):
    saved = (site / "results/markup/coefficients.csv").read_text("utf-8")
    downloads = dict(
        re.findall(r'download="coefficients.(\w+)" href="data:[^,]*,([^"]*)"', site.page("markup"))
    )
    assert unquote(downloads["csv"]) == saved
    assert [row["term"] for row in csv.DictReader(io.StringIO(saved.lstrip("\ufeff")))][:2] == [
        "Intercept",
        "'=1+1",
    ]
    assert ",'=1+1," in (site / "results/markup/descent.csv").read_text("utf-8")
    assert r"\<script\>" in unquote(downloads["md"])
    assert r"\{\{\textless{} env HOME" in unquote(downloads["tex"])


def test_the_site_holds_nothing_private_and_only_relative_links(site):
    private = [
        "buyer",
        "email",
        str(site.folder.parent),
        str(ROOT),
        "someone-private",
        f"/{getpass.getuser()}/",
    ]
    for path in (site / "reports/site").iterdir():
        html = path.read_text("utf-8")
        assert [word for word in private if word in html] == [], path.name
        for link in re.findall(r'href="(?!data:)([^"]*)"', html):
            assert f'id="{link[1:]}"' in html if link.startswith("#") else (path.parent / link).exists(), link


def test_the_first_screen_gives_the_answer_and_the_method_works_the_sums(site):
    text = visible_text(site.page("three-days"))
    assert "sales = −2.667 + 1.25 × temperature" in text
    assert "too few rows to check" in text
    assert "ω₁ = 250 / 200 = 1.25" in text
    assert "Read with care. The fit misses a curve" in visible_text(site.page("flawed"))
    assert (
        "The largest stable rate is"
        in visible_text(site.page("diverged")).partition("The neuron diverged")[2][:300]
    )


def test_a_tall_tables_page_is_small_and_keeps_its_influential_row(site):
    html = site.page("tall")
    assert len(html.encode()) < 1_500_000
    assert len(re.search(r'(?s)<div id="explorer".*?</script>\s*</div>', html)[0].encode()) < 150_000
    assert ">12345</text>" in (site / "results/tall/figures/residuals.svg").read_text()


def test_the_sentences_and_the_table_say_what_numpy_finds(site):
    text, table = visible_text(site.page("stores-store0")), shop()
    columns = [np.ones(40), table.temperature, table.price, table.region == "South", table.region == "West"]
    _, warmer, dearer, _, west = np.linalg.lstsq(np.column_stack(columns), table.sales)[0]
    for subject, expected in (
        ("temperature higher by 1", warmer),
        ("price higher by 1", dearer),
        ("“West”", west),
    ):
        size, direction = re.search(rf"{subject}.*?([\d,.]+) (higher|lower) \(", text).groups()
        assert float(size) * (1 if direction == "higher" else -1) == pytest.approx(expected, rel=0.01)
    row = re.search(
        r"(?s)<th>price</th>(.*?)</tr>", site.page("stores-store0").partition('id="coefficients"')[2]
    )[1]
    estimate, low, high = (
        float(each.replace("−", "-")) for each in re.findall(r"−?[\d.]+", visible_text(row))[:3]
    )
    assert (low < estimate < high, estimate) == (True, pytest.approx(dearer, rel=0.01))


def test_a_rival_and_a_prediction_are_told_as_they_are(site):
    text = visible_text(site.page("rivals").replace("</td>", " "))
    assert "sales ~ price, predicts worse than the main formula" in text
    peer = smf.ols(FORMULA, shop()).fit().get_prediction(shop()[:1]).summary_frame().iloc[0]
    ends = [f"{peer[f'{kind}_ci_lower']:,.0f} to {peer[f'{kind}_ci_upper']:,.0f}" for kind in ("mean", "obs")]
    assert " ".join(ends) in text
    assert re.search(r"Interval of the mean.*Interval of one row", text)


def test_the_banner_has_the_colour_of_its_words(site):
    banners = [
        re.search(r'class="verdict (\w+)">(.*?)</div>', site.page(name), re.S)
        for name in ("flawed", "rivals")
    ]
    assert [(each[1], "Read with care" in each[2]) for each in banners] == [
        ("attention", True),
        ("ok", False),
    ]
