"""Where the Snakefile, the schema and the template are: inside an installed wheel, or in the checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
TEMPLATE = PROJECT / "reports/template"
SCHEMA = PROJECT / "workflow/schemas/config.schema.yaml"
