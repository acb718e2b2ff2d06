"""Bad input, interruptions and a full disk, each for real."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time

import pytest

from support import Project, by_numpy, estimates, shop, visible_text

# Never converges, so that there is time to interrupt it.
SLOW = {"optimizer": "plain", "learning_rate": 1e-12, "max_steps": 400_000}


def test_a_failure_withdraws_its_own_outputs_and_the_others_still_build(project):
    shutil.copy(project / "shop.csv", project / "other.csv")
    project.configure(bad={"data": "other.csv"}, late={}, good={})
    project.run()
    broken = (project / "shop.csv").read_text().replace("North", "North,1", 1)
    (project / "other.csv").write_text(broken)
    project.configure(
        bad={"data": "other.csv"}, late={"predict": "/nowhere/new.csv"}, good={"title": "Renamed"}
    )
    output = project.run(fails=True).output
    assert "Row 2 of other.csv has 5 cells" in output
    assert output.count(", in ") <= 6
    assert [path for path in project.outputs() if "bad" in path or "late" in path] == []
    index = visible_text(project.page("index"))
    assert (index.count("failed"), "other.csv" in index, "new.csv" in index) == (2, False, False)
    assert "Renamed" in project.page("good")
    assert (project / "other.csv").read_text() == broken
    project.configure(bad={}, late={}, good={})
    project.run()
    assert len([path for path in project.outputs() if "/figures/" not in path]) == 3 * 8 + 2
    assert "failed" not in visible_text(project.page("index"))


def test_a_misspelt_key_or_name_fails_its_own_analysis_alone(project):
    project.configure(a={}, b={})
    project.run()
    project.configure(a={"weigths": "price"}, b={"where": "price > 2"}, B={}, **{"../c": {}})
    output = project.run(fails=True).output
    assert [
        words for words in ('Did you mean "weights"', "cannot name", "both be named") if words not in output
    ] == []
    assert not (project / "reports/site/a.html").exists()
    assert estimates(project.summary("b")) == by_numpy(shop().query("price > 2"))
    assert f"{project.summary('b')['rows']['used']} rows" in visible_text(project.page("index"))
    assert "weights" in project.run("results/a/summary.json", fails=True).output
    (project / "config/config.yaml").write_text("analyses:\n\ta: {}")
    assert "not valid YAML" in project.run(fails=True).output
    assert "last run failed" in project.page("index")
    assert sorted(project.outputs()) == ["reports/site/index.html", "results/site.json"]
    project.configure(b={})
    project.run()
    assert "b.html" in project.page("index")


def started_training(project, descent=SLOW, **settings):
    project.configure(a={"descent": descent} | settings)
    child = subprocess.Popen(project.command(), stderr=subprocess.PIPE, text=True, start_new_session=True)
    assert any("localrule train_descent" in line for line in child.stderr)
    time.sleep(0.2)
    return child


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_the_run_after_an_interruption_recovers_unaided(project, blow):
    project.configure(a={})
    project.run()
    whole = project.outputs()
    child = started_training(project, SLOW | {"max_steps": 10**8})
    os.killpg(child.pid, blow)
    try:
        child.communicate(timeout=60)
    finally:
        child.kill()
    assert child.returncode
    assert not (project / "reports/site/a.html").exists()
    assert not (project / "results/a/summary.json").exists()
    project.configure(a={})
    project.leastwise("run")
    assert project.outputs() == whole


def test_an_interrupted_pattern_never_mixes_two_formulas(project):
    for name in ("a", "b"):
        shutil.copy(project / "shop.csv", project / f"store-{name}.csv")
    project.configure(a={"data": "store-*.csv"})
    project.run()
    child = started_training(
        project, SLOW | {"max_steps": 10**8}, data="store-*.csv", formula="sales ~ price"
    )
    os.killpg(child.pid, signal.SIGINT)
    child.communicate(timeout=60)
    assert "temperature" not in project.page("a") + project.page("index")
    assert [path for path in project.outputs() if "a-store" in path and "residuals" not in path] == []


def test_data_that_change_during_a_run_are_never_reported_under_the_old_digest(project):
    project.configure(a={})
    shop(seed=1).to_csv(project / "new.csv", index=False)
    shutil.copy(project / "shop.csv", project / "old.csv")
    hook = (
        'onstart:\n    session.start(plan, workflow)\n    __import__("shutil").copy("new.csv", "shop.csv")\n'
    )
    (project / "Snakefile").write_text(f'include: "{project.source}/Snakefile"\n\n{hook}')
    command = ["snakemake", "all", "--cores", "1", "--workflow-profile", project.source / "profiles/default"]
    assert "shop.csv changed during the run" in project.call(command, fails=True).output
    shutil.copy(project / "old.csv", project / "shop.csv")
    project.run()
    assert estimates(project.summary("a")) == by_numpy(shop())


def test_a_second_run_at_the_same_time_is_refused(project):
    first = started_training(project)
    first.send_signal(signal.SIGSTOP)
    try:
        assert "Another run" in project.run(fails=True).output
        assert project.leastwise("run", fails=True).startswith("Error: Another run")
    finally:
        first.send_signal(signal.SIGCONT)
        first.communicate()
    assert first.returncode == 0
    assert project.summary("a")["descent"]["steps"] == SLOW["max_steps"]


def test_a_write_that_fails_midway_leaves_nothing_half_written(project):
    project.configure(a={})
    project.run()
    project.configure(a={"title": "New"})
    project.run(fails=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)))
    assert [path.name for path in (project / "reports/site").iterdir()] == ["index.html"]
    project.run()
    assert project.page("a").rstrip().endswith("</html>")


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=8m", "small", tmp_path], capture_output=True
    ).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    yield tmp_path
    subprocess.run(["umount", tmp_path], check=True)


@pytest.mark.parametrize("room", [0, 60_000, 200_000])
def test_the_run_after_a_full_disk_recovers_unaided(small_disk, room):
    project = Project(small_disk / "work")
    project.configure(a={})
    project.run()
    shop(4000).to_csv(project / "shop.csv", index=False)
    (small_disk / "ballast").write_bytes(bytes(shutil.disk_usage(small_disk).free - room))
    assert subprocess.run(project.command(), capture_output=True).returncode
    for path, content in project.outputs().items():
        assert not path.endswith(".partial")
        assert not path.endswith(".html") or content.rstrip().endswith(b"</html>")
        assert not path.endswith(".json") or json.loads(content)
    (small_disk / "ballast").unlink()
    project.run()
    assert estimates(project.summary("a")) == by_numpy(shop(4000))
    assert "4,000 rows" in project.page("index")
