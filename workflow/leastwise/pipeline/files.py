"""Where each output goes, and writing it whole or not at all."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

# A job's outputs, by their names in its rule.
type Outputs = dict[str, str]

REPORT = "reports/site/{name}.html"
INDEX = "reports/site/index.html"
SUMMARY = "results/{name}/summary.json"
COEFFICIENTS = "results/{name}/coefficients.csv"
RESIDUALS = "results/{name}/residuals.parquet"
DESCENT = "results/{name}/descent.csv"
PREDICTIONS = "results/{name}/predictions.csv"
PAPER = {suffix: "results/{name}/table." + suffix for suffix in ("tex", "md", "csv")}
ACROSS = "results/{name}/groups.csv"
PDF = "reports/site/{name}.pdf"
DOCX = "reports/site/{name}.docx"
# Every report has this figure, so it stands for them all.
SVG = "results/{name}/figures/loss.svg"
PNG = "results/{name}/figures/loss.png"
# The names that the configuration has built, so that a removed one can be told from a one-off.
MANIFEST = "results/site.json"

# Beside Snakemake's own records, so that deleting one deletes both.
WORK = ".snakemake/leastwise"
LOCK = f"{WORK}/lock"
DIGESTS = f"{WORK}/digests.json"
FAILURES = f"{WORK}/failures"
INDEX_DONE = f"{WORK}/index.done"
OWN = WORK + "/analyses/{name}"
KEYS = OWN + "/keys"
# With `by`, each level's rows.
GROUPS = OWN + "/groups"
# The keys as they were when a run last started on this analysis.
STARTED = OWN + "/started.json"
# What an analysis with a fault waits for, and never gets.
ACCEPTED = OWN + "/accepted"
LOGS = WORK + "/logs"
# What belongs to no analysis is kept under this name, which none can have.
SITE = "index"
LONGEST_NAME_BYTES = 180


def slug(text: str) -> str:
    """The nearest thing that can name an analysis."""
    kept = (sign if unicodedata.category(sign)[0] in "LMN" or sign == "_" else "-" for sign in text)
    return "".join(kept).encode()[:LONGEST_NAME_BYTES].decode(errors="ignore")


def result(step: str) -> str:
    return f"{OWN}/{step}.pickle"


def log(step: str, name: str = "{name}") -> str:
    return f"{LOGS}/{name}/{step}.log"


def any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"


def partial(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")


@contextmanager
def replacing(target: str | Path) -> Iterator[Path]:
    path = Path(target)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield partial(path)
        partial(path).replace(path)
    finally:
        partial(path).unlink(missing_ok=True)


def write_text(target: str | Path, text: str) -> None:
    with replacing(target) as path:
        path.write_text(text, encoding="utf-8", newline="")
