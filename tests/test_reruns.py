"""What a change rebuilds, and that the same inputs give the same bytes."""

import os
import shutil

import pandas as pd

from leastwise.pipeline import catalogue
from leastwise.pipeline.dependencies import dependencies, reached_from
from support import ROOT, Project, by_numpy, estimates, shop

THE_PAGE = {"render_html", "embed_figures", "index"}
AFTER_THE_FIT = THE_PAGE | {"summarise", "tabulate", "choose_points", "draw_figures"}
THE_FIT = {"fit_ols", "save_residuals", "diagnose", "answer"}
AFTER_THE_DATA = AFTER_THE_FIT | THE_FIT | {"load", "solve_directly", "train_descent"}


def test_a_setting_rebuilds_what_depends_on_it_and_nothing_else(project):
    settings = {}
    project.configure(a=settings, other={})
    assert project.run().jobs == AFTER_THE_DATA
    untouched = (project / "reports/site/other.html").stat().st_mtime_ns
    for change, jobs in [
        ({"title": "New"}, THE_PAGE),
        ({"descent": {"learning_rate": "1e-1"}}, AFTER_THE_FIT | {"train_descent"}),
        ({"confidence": 0.9}, AFTER_THE_FIT | THE_FIT),
        (
            {"compare": {"simple": "sales ~ price"}, "predict": "shop.csv"},
            AFTER_THE_FIT | {"fit_rivals", "predict"},
        ),
        ({"compare": None, "predict": None}, AFTER_THE_FIT),
        ({"formats": ["png"]}, {"draw_pngs", "save_pngs", "index"}),
        ({"formats": None}, {"index"}),
    ]:
        settings |= change
        project.configure(a=settings, other={})
        assert project.run().jobs == jobs, change
    assert (project / "reports/site/other.html").stat().st_mtime_ns == untouched
    assert [path for path in project.outputs() if path.endswith(("predictions.csv", ".png"))] == []
    assert project.summary("a")["descent"]["learning_rate"] == 0.1


def test_content_decides_and_dates_do_not(project):
    project.configure(a={})
    project.run()
    path = project / "shop.csv"
    path.touch()
    idle = project.run(env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Nothing to be done" in idle.output
    assert [
        name for name in ("pandas", "pyarrow", "scipy", "matplotlib") if f" {name}\n" in idle.output
    ] == []
    size, swapped = path.stat().st_size, shop().assign(sales=shop().sales[::-1].to_numpy())
    swapped.to_csv(path, index=False)
    os.utime(path, (1e9, 1e9))
    assert path.stat().st_size == size
    assert project.run().jobs == AFTER_THE_DATA
    assert estimates(project.summary("a")) == by_numpy(swapped)
    shutil.rmtree(project / ".snakemake")
    shop().to_csv(path, index=False)
    project.run("results/a/summary.json")
    assert estimates(project.summary("a")) == by_numpy(shop())


def test_an_edit_to_the_code_or_the_template_rebuilds_its_part(tmp_path, checkout):
    project = Project(tmp_path / "work", checkout)
    project.configure(a={})
    project.run()
    for path, line, jobs in [
        ("workflow/leastwise/descent/loop.py", "# edited", AFTER_THE_FIT | {"train_descent"}),
        ("reports/template/parts/style.css", "/* edited */", THE_PAGE),
        ("reports/template/report.qmd", "\nA closing *word*.", THE_PAGE),
    ]:
        with (checkout / path).open("a") as file:
            file.write(line + "\n")
        assert project.run().jobs == jobs, path
    assert "A closing <em>word</em>." in project.page("a")


def test_what_a_step_depends_on_follows_from_its_imports():
    assert {"pyreadstat", "python_calamine", "xlrd"} <= dependencies(catalogue.load.source).keys()
    assert "quarto" in dependencies(catalogue.render_pdf.source)
    assert "quarto" not in dependencies(catalogue.summarise.source)
    reached = {path.name for path in reached_from(catalogue.predict.source)}
    assert ({"fit.py", "reading.py"} <= reached, "loop.py" in reached) == (True, False)


def test_the_same_bytes_in_any_folder_on_any_cores_and_in_separate_cluster_jobs(tmp_path):
    submit = tmp_path / "submit"
    submit.write_text(
        f'#!/bin/sh\ngrep -m1 properties "$1" >>{tmp_path}/submitted\nsh "$1" >/dev/null 2>&1\necho $$\n'
    )
    submit.chmod(0o755)
    cluster = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", submit, "--jobs", "2"]
    built = []
    for name, arguments in (
        ("one", []),
        ("other {place}", ["--cores", "2"]),
        ("cluster", [*cluster, "--seconds-between-status-checks", "1"]),
    ):
        project = Project(tmp_path / name)
        shop(20_000).to_csv(project / "tall.csv", index=False)
        project.configure(
            a={"predict": "shop.csv", "compare": {"s": "sales ~ price"}, "formats": ["pdf", "docx"]},
            b={"data": "tall.csv"},
        )
        project.run(*arguments)
        built.append(project.outputs())
    assert len(built[0]) > 40
    assert [path for path in built[0] if not built[0][path] == built[1][path] == built[2][path]] == []
    jobs = (tmp_path / "submitted").read_text().splitlines()
    assert len(jobs) == 2
    assert all('"mem_mb"' in job and '"runtime"' in job for job in jobs)


def test_a_removed_analysis_leaves_the_site_and_other_files_stay(project):
    project.configure(a={}, b={})
    project.run()
    project.run("--config", "data=shop.csv", "formula=sales ~ price")
    (project / "results/b/mine.txt").write_text("mine")
    project.configure(a={})
    project.run()
    assert sorted(path.name for path in (project / "reports/site").iterdir()) == [
        "a.html",
        "index.html",
        "shop.html",
    ]
    assert [path.name for path in (project / "results/b").iterdir()] == ["mine.txt"]
    assert "b.html" not in project.page("index")


def test_a_configfile_replaces_the_examples(project):
    shutil.copy(ROOT / "config/config.yaml", project / "config")
    (project / "mine.yaml").write_text("analyses:\n  mine: {data: shop.csv, formula: sales ~ price}\n")
    project.run("--configfile", "mine.yaml")
    assert sorted(path.name for path in (project / "reports/site").iterdir()) == ["index.html", "mine.html"]


def test_a_one_off_never_overwrites_a_configured_analysis_or_the_index(project):
    project.configure(shop={})
    project.run()
    before, given = project.outputs(), ["--config", "data=shop.csv", "formula=sales ~ price"]
    project.run(*given, 'where=region != "West"', "read={missing: ['?']}")
    assert project.summary("shop-one-off")["rows"]["used"] == 27
    assert "already has" in project.run(*given, "name=Shop", fails=True).output
    shutil.copy(project / "shop.csv", project / "売上 {2024}.csv")
    project.run("--config", "data=売上 {2024}.csv", "formula=sales ~ price")
    assert (project / "reports/site/売上--2024-.html").exists()
    assert before.items() <= project.outputs().items()


def test_a_pattern_gives_a_report_for_each_file_and_a_page_across_them(project):
    (project / "stores").mkdir()
    for seed, name in enumerate(["north", "south side", "west"]):
        shop(seed=seed).to_csv(project / f"stores/{name}.csv", index=False)
    project.configure(stores={"data": "stores/*.csv"})
    project.run()
    assert estimates(project.summary("stores-south-side")) == by_numpy(shop(seed=1))
    assert len(pd.read_csv(project / "results/stores/groups.csv")) == 5 * 3
    (project / "stores/west.csv").unlink()
    (project / "stores/north.csv").write_text("sales\n")
    project.run(fails=True)
    assert pd.read_csv(project / "results/stores/groups.csv").estimate.count() == 5
    assert "failed" in project.page("stores")
    assert not (project / "reports/site/stores-west.html").exists()


def test_the_workflow_is_lint_clean_and_its_rules_are_separate(project):
    project.configure(a={})
    assert "good condition" in project.run("--lint").output
    graph = project.run("--dag").output
    assert [rule for rule in AFTER_THE_DATA if f'label = "{rule}' not in graph] == []
    assert "shop.csv" in project.run("--filegraph").output + project.run("--dry-run").output
    assert project.outputs() == {}
