"""Timing the product, through each of its interfaces, and its peers."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEERS = Path.home() / ".cache/leastwise-peers"
PEER_COMMANDS = {
    **{
        name: ["quarto", "render", f"{name}.qmd", "--no-execute-daemon"]
        for name in ("notebook", "panel", "logit")
    },
    "R Markdown": ["Rscript", "-e", 'rmarkdown::render("report.Rmd")'],
}
SNAKEMAKE = ["snakemake", "--snakefile", str(HERE.parent / "Snakefile"), "--cores", "all"]
FUNCTION = """
import json, leastwise
for analysis in json.load(open("config/config.yaml"))["analyses"].values():
    leastwise.fit(**analysis)
"""
INTERFACES = {
    "snakemake": SNAKEMAKE,
    "leastwise run": ["leastwise", "run"],
    "leastwise.fit": [sys.executable, "-c", FUNCTION],
}
# A child starts with its parent's peak memory, so the timed command is started by a small process.
LAUNCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
PATIENCE_SECONDS = 120


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    # The largest process's peak, or zero for a run that was stopped.
    gigabytes: float

    def __str__(self) -> str:
        return (
            f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"
            if self.gigabytes
            else f"stopped at {self.seconds:.0f} s"
        )


def measure(command: list[str], folder: Path, **variables: str) -> Cost:
    started = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, "-c", LAUNCHER, *command],
        cwd=folder,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    timer = threading.Timer(PATIENCE_SECONDS, os.killpg, (child.pid, signal.SIGTERM))
    timer.start()
    peak, said = child.communicate()
    timer.cancel()
    if child.returncode > 0:
        sys.exit(f"{said[-2000:]}\n{command[0]} failed")
    return Cost(time.perf_counter() - started, int(peak or 0) / (1e9 if sys.platform == "darwin" else 1e6))


def configure(folder: Path, analyses: list[dict[str, object]]) -> Path:
    (folder / "config").mkdir(parents=True, exist_ok=True)
    named = {f"table{n}": analysis for n, analysis in enumerate(analyses)}
    (folder / "config/config.yaml").write_text(json.dumps({"analyses": named}))
    return folder


def product(analyses: list[dict[str, object]], interface: str = "snakemake") -> Cost:
    """From nothing to the finished site."""
    with tempfile.TemporaryDirectory() as folder:
        return measure(INTERFACES[interface], configure(Path(folder), analyses))


def peer(name: str, analyses: list[dict[str, object]]) -> Cost:
    if not PEERS.exists():
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", PEERS, "-f", HERE / "peers/environment.yml"], check=True
        )
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(HERE / "peers", folder, dirs_exist_ok=True)
        command = ["micromamba", "run", "-p", str(PEERS), *PEER_COMMANDS[name]]
        costs = [
            measure(command, Path(folder), DATA=str(each["data"]), FORMULA=str(each["formula"]))
            for each in analyses
        ]
    return Cost(sum(cost.seconds for cost in costs), max(cost.gigabytes for cost in costs))
