"""`leastwise run`: its settings as Snakemake's arguments."""

import json
from importlib.util import find_spec
from pathlib import Path

from leastwise.cli.quiet import snakemake
from leastwise.configuration import Settings
from leastwise.errors import InputError
from leastwise.pipeline import files
from leastwise.pipeline.analyses import requested
from leastwise.project import PROJECT


def build(settings: Settings, configuration: Path | None, cores: int | None, *, slurm: bool) -> int:
    if settings and not {"data", "formula"} <= settings.keys():
        raise InputError("Give both a table and a formula:", "leastwise run sales.csv 'sales ~ temperature'")
    if slurm and not find_spec("snakemake_executor_plugin_slurm"):
        raise InputError("Slurm needs its executor:", "pip install snakemake-executor-plugin-slurm")
    one_off = [f"settings={json.dumps(settings)}"] if settings else []
    paths = [configuration] if configuration else []
    if not settings and not Path(files.INDEX).exists():
        requested(one_off, paths)  # In the wrong folder, say so before anything is written there.
    arguments = ["--snakefile", PROJECT / "Snakefile", "--workflow-profile", PROJECT / "profiles/default"]
    arguments += [
        "--cores",
        str(cores or "all"),
        *(["--profile", PROJECT / "profiles/slurm"] if slurm else []),
    ]
    arguments += [*(["--configfile", *paths] if paths else []), *(["--config", *one_off] if one_off else [])]
    return snakemake(list(map(str, arguments)))
