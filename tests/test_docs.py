"""The docs' commands are run, page by page, and their links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from support import ROOT, shop

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?ms)^(<!-- not run[^\n]*\n)?```(\w+)\n(.*?)^```")


def script(page):
    """Shell and Python blocks are run, and a YAML block that starts with its path is saved there."""
    lines = []
    for skipped, language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "sh" and not skipped:
            lines.append(code)
        elif language == "python":
            lines.append(f"python -c {shlex.quote(code)}\n")
        elif language == "yaml" and code.startswith("# "):
            lines.append(f"printf %s {shlex.quote(code)} >{code.split()[1]}\n")
    return "".join(lines)


def follow(page, folder, **variables):
    environment = os.environ | variables
    done = subprocess.run(
        ["bash", "-ec", script(page)], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


@pytest.mark.skipif(not shutil.which("micromamba"), reason="the page installs with micromamba")
def test_a_newcomer_gets_from_a_spreadsheet_to_a_pushed_project(checkout, tmp_path):
    shop().to_excel(tmp_path / "sales.xlsx", index=False)
    remote = tmp_path / "my-study.git"
    subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
    (tmp_path / "gitconfig").write_text(
        f'[url "{tmp_path}/"]\ninsteadOf = https://github.com/YOU/\n[user]\nname = test\nemail = '
        "test@example.org\n"
    )
    variables = {
        "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"),
        "CONDA_ENVS_DIRS": str(tmp_path / "leastwise-env"),
    }
    follow(ROOT / "docs/getting-started.md", checkout, **variables)
    pushed = subprocess.check_output(
        ["git", "ls-tree", "-r", "--name-only", "main"], cwd=remote, text=True
    ).split()
    assert {".github/workflows/pages.yml", "config/config.yaml", "data/sales.xlsx"} <= set(pushed)
    assert [path for path in pushed if path.startswith((".snakemake", "results"))] == []
    assert "Sales and the weather" in (tmp_path / "my-study/reports/site/index.html").read_text("utf-8")
    shutil.rmtree(tmp_path / "leastwise-env")


@pytest.mark.skipif(
    not (ROOT / ".environment/stamp").exists(), reason="needs the environment that ./run makes"
)
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if script(page) and page.stem != "getting-started"],
    ids=lambda page: page.name,
)
def test_the_commands_on_a_page_work(page, checkout):
    # The copy borrows the real environment, and `./run test` only collects, or it would never end.
    (checkout / "run").write_text(f'#!/bin/sh\nexec {shlex.quote(str(ROOT / "run"))} "$@"\n')
    follow(page, checkout, PYTEST_ADDOPTS="--collect-only")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
