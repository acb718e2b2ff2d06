"""The command line's arguments."""

import argparse
import io
import sys
from pathlib import Path
from typing import Any

from leastwise import __version__
from leastwise.errors import InputError

EXAMPLES = """examples:
  leastwise columns sales.xlsx                      see how a file is read
  leastwise run sales.xlsx 'sales ~ temperature'    one report, with nothing to set up
  leastwise init my-study                           a folder with a configuration to edit
  leastwise run                                     every analysis in config/config.yaml"""

# Each flag is the configuration's key of the same name.
MODEL_FLAGS = {
    "name": ("NAME", "names the outputs (default: the file's stem)"),
    "title": ("TEXT", "the report's heading"),
    "where": ("FILTER", "rows to keep, such as 'year >= 2010 and region != \"Total\"'"),
    "weights": ("COLUMN", "precision weights"),
    "cluster": ("COLUMN", "groups of related rows; gives cluster-robust errors"),
    "time": ("COLUMN", "orders the rows; gives serial checks and Newey-West errors"),
    "std_errors": ("KIND", "classical, hc0 to hc3, cluster or hac"),
    "confidence": ("LEVEL", "of the intervals (default: 0.95)"),
    "predict": ("FILE", "rows to predict"),
}
PAIR_FLAGS = {
    "reference": ("COLUMN=LEVEL", "the level that the others are compared with"),
    "compare": ("NAME=FORMULA", "a rival formula"),
    "descent": ("KEY=VALUE", "a training setting, such as optimizer=adam or learning_rate=0.1"),
}
READ_FLAGS = {
    "encoding": ("NAME", "such as cp1252 or cp932 (default: UTF-8)"),
    "sheet": ("NAME", "the workbook's sheet"),
    "separator": ("SIGN", "one character, or tab"),
    "decimal": ("SIGN", ". or ,"),
    "header_row": ("ROW", "as a spreadsheet numbers it"),
    "first_data_row": ("ROW", "as a spreadsheet numbers it"),
    "level_case": ("RULE", "ignore or keep the letter case of short codes"),
    "date_order": ("ORDER", "day-first, month-first or year-first"),
    "latest_year": ("YEAR", "the last that a year of two digits can mean"),
    "trailing_minus": ("true", "50- is a negative number"),
    "totals": ("RULE", "drop or keep rows that may total the others"),
}


def add_flags(group: Any, flags: dict[str, tuple[str, str]], **options: Any) -> None:
    for key, (placeholder, meaning) in flags.items():
        group.add_argument("--" + key.replace("_", "-"), metavar=placeholder, help=meaning, **options)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="leastwise",
        description="From a table and a formula to a regression report that people can trust.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"leastwise {__version__}")
    commands = top.add_subparsers(dest="command", required=True)
    run = commands.add_parser(
        "run",
        help="build reports",
        description="Build one report from DATA and FORMULA or, without them, all in config/config.yaml. "
        "Pages go to reports/site/ and figures to results/.",
    )
    run.add_argument(
        "data", nargs="?", metavar="DATA", help="a table, or a pattern in quotes: 'stores/*.csv'"
    )
    run.add_argument("formula", nargs="?", metavar="FORMULA", help="such as 'sales ~ temperature + region'")
    run.add_argument("--cores", type=int, metavar="N", help="how many to use (default: all)")
    run.add_argument("--configfile", type=Path, metavar="FILE", help="in place of config/config.yaml")
    run.add_argument("--slurm", action="store_true", help="send each analysis to a Slurm cluster")
    model = run.add_argument_group("the model")
    add_flags(model, MODEL_FLAGS)
    add_flags(model, PAIR_FLAGS, action="append")
    init = commands.add_parser("init", help="start a project folder", description="Start a project folder.")
    init.add_argument("folder", nargs="?", type=Path, default=Path(), help="default: the current one")
    columns = commands.add_parser(
        "columns",
        help="show how a file is read",
        description="Show each column's name, type, gaps and examples.",
    )
    columns.add_argument("data", metavar="FILE")
    for command in (run, columns):
        reading = command.add_argument_group("reading the file (the configuration's `read` keys)")
        add_flags(reading, READ_FLAGS)
        reading.add_argument(
            "--missing", action="append", metavar="CODE", help="a code for no value, such as '?'"
        )
        reading.add_argument("--real", action="append", metavar="CODE", help="a value like -999 that is data")
    return top


def settings_of(given: dict[str, Any]) -> dict[str, Any]:
    def chosen(*keys: str) -> dict[str, Any]:
        return {key: given[key] for key in keys if given.get(key) is not None}

    settings = chosen("data", "formula", *MODEL_FLAGS)
    for key, pairs in chosen(*PAIR_FLAGS).items():
        if not all("=" in pair for pair in pairs):
            raise InputError(f"--{key} takes {PAIR_FLAGS[key][0]}.")
        settings[key] = dict(pair.split("=", 1) for pair in pairs)
    return settings | ({"read": read} if (read := chosen(*READ_FLAGS, "missing", "real")) else {})


def main() -> int:
    options = parser().parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        if options.command == "init":
            from leastwise.cli.init import start_project

            print(start_project(options.folder))
        elif options.command == "columns":
            from leastwise.cli.columns import describe_file

            print(describe_file(settings_of(vars(options))))
        else:
            from leastwise.cli.run import build

            return build(settings_of(vars(options)), options.configfile, options.cores, slurm=options.slurm)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
