"""Where the Snakefile and the template are: inside an installed wheel, or in the checkout."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from leastwise import __version__

PACKAGE = Path(__file__).resolve().parent
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
TEMPLATE = PROJECT / "reports/template"
LIBRARIES = ("statsmodels", "scikit-learn", "formulaic", "numpy", "scipy", "pandas", "pyarrow", "matplotlib")


@cache
def shown_versions() -> dict[str, str]:
    return {"leastwise": __version__} | {name: version(name) for name in LIBRARIES}
