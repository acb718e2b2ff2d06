"""Snakemake's real Slurm executor, with shell scripts standing in for the cluster's commands."""

import os
import subprocess
import sys

import pytest

from support import ROOT, Project, by_numpy, estimates, shop

pytestmark = pytest.mark.xdist_group("slurm")

PLUGINS = ["snakemake-executor-plugin-slurm==2.8.0", "snakemake-executor-plugin-slurm-jobstep==0.6.1"]
COMMANDS = {
    "sbatch": """
        [ -z "$REFUSAL" ] || { echo "$REFUSAL" >&2; exit 1; }
        for word; do case $word in --wrap=*) job=${word#--wrap=} ;; esac; done
        SLURM_JOB_ID=$$ sh -c "$job" >&2 && state=COMPLETED || state=FAILED
        echo "$$|$state" >>"$(dirname "$0")/states"
        echo $$""",
    "srun": 'while [ "${1#-}" != "$1" ]; do shift; done; exec "$@"',
    "sacct": 'case "$*" in *JobIdRaw,State*) cat "$(dirname "$0")/states" ;; esac',
    "sinfo": "echo PARTITION; echo 'main*'",
    "scontrol": "echo 'MinJobAge = 300 sec'",
    "sacctmgr": "",
    "scancel": "",
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The plugins stay out of the environment, because they slow every start of Snakemake."""
    folder = tmp_path_factory.mktemp("cluster")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder / "plugins"]
    subprocess.run([*pip, *PLUGINS], check=True, capture_output=True)
    for name, script in COMMANDS.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "PYTHONPATH": str(folder / "plugins")}


def test_no_setting_and_no_file_name_passes_through_a_shell(tmp_path, cluster):
    project, data = Project(tmp_path / "my work"), "it's `touch ran` $(touch ran).csv"
    shop().rename(columns={"price": "touch ran"}).to_csv(project / data, index=False)
    given = [f"data={data}", "formula=sales ~ temperature + `touch ran` + region", "name=a"]
    given.append("""where=region != "East" and region != 'x$HOME' and temperature > 0""")
    quick = ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]
    project.quietly("--profile", ROOT / "profiles/slurm", *quick, "--config", *given, env=cluster)
    fitted = {
        name.replace("touch ran", "price"): value for name, value in estimates(project.summary("a")).items()
    }
    assert fitted == by_numpy(shop().query("temperature > 0"))
    assert not (project / "ran").exists()


def test_a_refusal_by_sbatch_is_shown(project, cluster):
    refusing = cluster | {"REFUSAL": "sbatch: error: Invalid account or account/partition combination"}
    command = ["--profile", ROOT / "profiles/slurm", "--slurm-init-seconds-before-status-checks", "1"]
    project.configure(a={})
    output = project.quietly(*command, "--seconds-between-status-checks", "1", env=refusing, fails=True)
    assert ("Invalid account" in output, len(output.splitlines()) < 5) == (True, True), output
