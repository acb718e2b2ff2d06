"""leastwise replaces or removes only what it can show that it wrote, and the site holds nothing unlisted."""

import shutil

import pytest

from support import by_numpy, estimates, shop, visible_text

ONE_OFF = ("sales ~ price",)


def put(project, path, text="mine"):
    (project / path).parent.mkdir(parents=True, exist_ok=True)
    (project / path).write_text(text)


def test_files_in_the_way_stop_their_own_analysis_and_stay(project):
    mine = [
        "reports/site/index.html",
        "reports/site/a.html",
        "results/b/summary.json",
        "results/c",
        "logs/d/load.log",
    ]
    for path in mine:
        put(project, path)
    put(project, "results/d/predictions.csv")
    project.configure(a={}, b={}, c={}, d={})
    for _ in range(2):
        output = project.quietly(fails=True)
        assert [path for path in mine[:4] if f"{path} is " not in output] == []
    assert estimates(project.summary("d")) == by_numpy(shop())
    (project / "config/config.yaml").write_text("analyses: [")
    project.run(fails=True)
    project.configure(e={})
    project.run(fails=True)
    assert {(project / path).read_text() for path in [*mine, "results/d/predictions.csv"]} == {"mine"}


def test_an_output_that_the_user_changed_is_theirs(project):
    project.configure(a={})
    project.run()
    edited = (project / "results/a/coefficients.csv").read_text() + "my note\n"
    put(project, "results/a/coefficients.csv", edited)
    project.configure(a={"confidence": 0.9})
    assert "results/a/coefficients.csv was changed" in project.run(fails=True).output
    project.configure(b={})
    project.run()
    assert (project / "results/a/coefficients.csv").read_text() == edited


def test_inputs_stay_wherever_they_lie(project):
    table = (project / "shop.csv").read_text()
    for path in ("logs/server/jan.csv", "results/a/predictions.csv"):
        put(project, path, table)
    project.configure(server={"data": "logs/server/jan.csv"})
    project.run()
    project.configure(renamed={"data": "results/server/residuals.parquet", "formula": "residual ~ fitted"})
    project.run()
    given = ["shop.csv", *ONE_OFF, "--name", "a", "--predict", "results/a/predictions.csv"]
    assert "results/a/predictions.csv is an input" in project.leastwise("run", *given, fails=True)
    assert [
        (project / path).read_text() for path in ("logs/server/jan.csv", "results/a/predictions.csv")
    ] == [table] * 2
    assert project.summary("renamed")["rows"]["used"] == 40


@pytest.mark.parametrize("gone", ["results", ".snakemake", "reports"])
def test_a_removed_analysis_goes_whichever_folder_was_deleted(project, gone):
    project.configure(a={}, b={})
    project.run()
    shutil.rmtree(project / gone)
    project.configure(a={"confidence": 0.9})
    project.run()
    assert [path for path in project.outputs() if "/b" in path] == []


def test_what_the_last_release_wrote_is_replaced_and_removed(project):
    """It kept no receipts and saved no figures, and wrote files that start and end as today's do."""
    project.configure(a={"predict": "shop.csv"}, b={"predict": "shop.csv"})
    project.run()
    for folder in (
        "results/.leastwise",
        "reports/.leastwise",
        ".snakemake",
        "results/a/figures",
        "results/b/figures",
    ):
        shutil.rmtree(project / folder)
    for table in (project / "results").glob("*/table.*"):
        table.unlink()
    for name in "ab":
        put(project, f"results/{name}/predictions.csv", "row,prediction,mean_low,mean_high,low,high,note\n")
    put(project, "results/c/descent.csv", "step,loss,accuracy\n")
    project.configure(a={"predict": "shop.csv", "confidence": 0.9}, c={})
    assert "results/c/descent.csv is not from leastwise" in project.run(fails=True).output
    assert (project.summary("a")["confidence"], (project / "results/b").exists()) == (0.9, False)


def test_a_few_targets_leave_no_old_figure_in_the_index(project):
    project.configure(a={}, b={})
    project.run()
    project.configure(a={"where": "price > 2"}, b={"where": "price > 3"})
    project.run("results/a/summary.json")
    assert visible_text(project.page("index")).count("not built") == 2
    assert [path for path in project.outputs() if "/b" in path] == []
    project.run("reports/site/a.html")
    assert visible_text(project.page("index")).count("not built") == 1
    project.run()
    assert "not built" not in project.page("index")


def test_a_one_off_says_what_it_replaces_and_the_next_index_lists_it(project):
    put(project, "older/shop.csv", (project / "shop.csv").read_text())
    project.configure(a={})
    project.run()
    assert "replaces" not in project.leastwise("run", "older/shop.csv", *ONE_OFF)
    assert "older/shop.csv" in project.leastwise("run", "shop.csv", *ONE_OFF)
    assert "replaces" not in project.leastwise("run", "shop.csv", "sales ~ temperature")
    project.run()
    assert 'href="shop.html"' in project.page("index")
    (project / "reports/site/shop.html").unlink()
    project.run()
    assert "shop.html" not in project.page("index")


def test_a_patterns_files_all_get_a_name_and_no_folder_reaches_the_site(project):
    paths = [
        "clients/acme/store 4.csv",
        "clients/acme/store-4.csv",
        "clients/acme/x.csv",
        "clients/globex/x.csv",
    ]
    for seed, path in enumerate(paths):
        put(project, path, shop(seed=seed).to_csv(index=False))
    project.configure(s={"data": "clients/*/*.csv"})
    assert "s-x--2 (clients/globex/x.csv)" in project.quietly()
    for seed, name in enumerate(["s-store-4-2", "s-store-4", "s-x--1", "s-x--2"]):
        assert estimates(project.summary(name)) == by_numpy(shop(seed=seed))
    project.leastwise("run", "clients/globex/*.csv", *ONE_OFF)
    site = "".join(path + content.decode() for path, content in project.outputs().items() if "site/" in path)
    assert [word for word in ("clients", "acme", "globex") if word in site] == []
