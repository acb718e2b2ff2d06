"""The `leastwise` command, the Python function, and installing the package."""

import os
import pty
import shutil
import subprocess
import sys
import sysconfig
import venv
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

import leastwise
from support import FORMULA, ROOT, Project, by_numpy, estimates, shop


def test_run_says_the_verdict_and_the_path_and_the_function_gives_the_same(project, monkeypatch):
    flags = ["--reference", "region=West", "--where", "price > 1.2", "--compare", "simple=sales ~ price"]
    output = project.leastwise(
        "run", "shop.csv", FORMULA, *flags, "--predict", "shop.csv", "--descent", "seed=3"
    )
    assert output.splitlines()[-1] == "Report: reports/site/shop.html"
    assert len(output.splitlines()) < 8
    assert "The checks found nothing" in output
    monkeypatch.chdir(project.folder)
    before = set(project.folder.rglob("*"))
    settings = {
        "reference": {"region": "West"},
        "where": "price > 1.2",
        "compare": {"simple": "sales ~ price"},
    }
    result = leastwise.fit("shop.csv", FORMULA, **settings, predict="shop.csv", descent={"seed": 3})
    assert set(project.folder.rglob("*")) == before
    assert result.summary | {"data": None} == project.summary("shop") | {"data": None}
    pd.testing.assert_frame_equal(result.residuals, pd.read_parquet("results/shop/residuals.parquet"))
    for name in ("coefficients", "descent", "predictions"):
        saved = pd.read_csv(f"results/shop/{name}.csv", keep_default_na=False)
        pd.testing.assert_frame_equal(getattr(result, name), saved)


def test_bad_input_prints_only_the_message(project):
    message = project.leastwise("run", "shop.csv", "sales ~ prize", fails=True)
    assert message == 'Error: shop.csv has no column "prize". Did you mean "price"?\n'
    assert "leastwise init" in project.leastwise("run", fails=True)


def test_without_quarto_it_says_how_to_get_it(project):
    command = [shutil.which("leastwise"), "run", "shop.csv", FORMULA]
    assert "quarto.org" in project.call(command, fails=True, env=os.environ | {"PATH": "/bin"}).output


def test_columns_shows_types_gaps_and_what_cannot_be_read(project):
    (project / "a.csv").write_text(
        "Title\n\nday;unit price;kind;load\n31.01.2024;1,5;a;1\n01.02.2024;;b;?\n02.02.2024;3;a;2\n"
    )
    lines = [" ".join(line.split()) for line in project.leastwise("columns", "a.csv").splitlines()]
    assert "day dates 0 2024-01-31, 2024-02-01, 2024-02-02" in lines
    assert "`unit price` numbers 1 1.5, 3" in lines
    assert 'kind text, 2 levels 0 "a", "b"' in lines
    assert any('row 5 has "?"' in line for line in lines)


def test_init_never_overwrites(project):
    project.configure(mine={})
    assert "already there" in project.leastwise("init", fails=True)
    assert "mine" in (project / "config/config.yaml").read_text()


def test_init_adds_its_rules_to_the_users_own(tmp_path):
    (tmp_path / ".gitignore").write_text("*.tmp")
    git(tmp_path, "init")
    for arguments in (["init"], ["run"]):
        subprocess.run(["leastwise", *arguments], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "a.tmp").touch()
    staged = subprocess.check_output(["git", "add", "--dry-run", "."], cwd=tmp_path, text=True).split()[1::2]
    assert sorted(path.strip("'").split("/")[0] for path in staged) == [
        ".github",
        ".gitignore",
        "config",
        "data",
    ]


def test_when_quarto_fails_its_cause_is_shown_and_not_its_stack(tmp_path, checkout):
    project = Project(tmp_path / "work", checkout)
    project.configure(a={})
    source = checkout / "reports/template/report.qmd"
    source.write_text(source.read_text().replace("lang: en", "lang: en\nbibliography: absent.bib\ntoc: [7"))
    output = project.quietly(fails=True)
    assert ("YAML" in output, " at " in output.replace("error at", ""), len(output.splitlines()) < 16) == (
        True,
        False,
        True,
    )


def test_the_run_script_is_quiet_and_ends_with_the_page_to_open(project):
    project.configure(a={})
    for _ in range(2):
        lines = project.quietly().splitlines()
        assert (len(lines) < 10, lines[-1]) == (True, "Site: reports/site/index.html")
    assert "digraph" in project.quietly("--dag")
    assert "No rule to produce" in project.quietly("nothing.txt", fails=True)


def test_long_training_shows_progress_on_a_terminal(project):
    screen, terminal = pty.openpty()
    slow = [f"--descent={pair}" for pair in ("learning_rate=1e-12", "max_steps=600000")]
    child = subprocess.Popen(
        ["leastwise", "run", "shop.csv", FORMULA, *slow], cwd=project.folder, stdout=terminal, stderr=terminal
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while more := os.read(screen, 4096):
            shown += more
    assert child.wait() == 0
    assert b"Training: step" in shown


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_works_with_the_checkout_gone(tmp_path, checkout, source):
    home, offline = tmp_path / "venv", ["--no-deps", "--no-build-isolation", "--no-index", "--quiet"]
    pip = [sys.executable, "-m", "pip"]
    venv.create(home, symlinks=True)
    # Borrows the libraries, but not the editable install, whose own .pth file is not read from there.
    (next(home.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    if source == "wheel":
        subprocess.run([*pip, "wheel", *offline, "--wheel-dir", tmp_path, checkout], check=True)
        what = next(tmp_path.glob("*.whl"))
    else:
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
            git(checkout, *arguments)
        what = f"git+{checkout.as_uri()}"
    python = home / "bin/python"
    subprocess.run([python, "-m", "pip", "install", *offline, "--ignore-installed", what], check=True)
    shutil.rmtree(checkout)
    project = Project(tmp_path / "anywhere")
    where = project.call([python, "-c", "from leastwise.project import PROJECT; print(PROJECT)"]).output
    assert Path(where.strip()).is_relative_to(home.resolve())
    for arguments in (["run", "shop.csv", FORMULA], ["init"], ["run"]):
        project.call([home / "bin/leastwise", *arguments])
    assert estimates(project.summary("shop")) == by_numpy(shop())
    assert "example.html" in project.page("index")
    assert (project / ".github/workflows/pages.yml").exists()


def test_run_without_a_conda_tool_says_how_to_get_one(checkout, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    for name in ("bash", "cat", "cksum", "cut", "dirname", "head", "mkdir"):
        (tools / name).symlink_to(shutil.which(name))
    done = subprocess.run([checkout / "run"], env={"PATH": tools}, capture_output=True, text=True)
    assert (done.returncode, "micromamba-installation" in done.stderr) == (1, True)


def test_the_environment_locks_every_version():
    lines = [
        line.strip("- ")
        for line in (ROOT / "environment.yml").read_text().splitlines()
        if line.startswith(" ")
    ]
    assert [line for line in lines if "=" not in line] == ["pip:", "editable ."]
