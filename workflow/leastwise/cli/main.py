"""The command line's arguments."""

import argparse
import io
import sys
from pathlib import Path

from leastwise import __version__
from leastwise.cli.flags import OTHERS, READING, add_flags, settings_of
from leastwise.errors import InputError
from leastwise.settings import ANALYSIS

EXAMPLES = """examples:
  leastwise columns sales.xlsx                      see how a file is read
  leastwise run sales.xlsx 'sales ~ temperature'    one report, with nothing to set up
  leastwise init my-study                           a folder with a configuration to edit
  leastwise run                                     every analysis in config/config.yaml"""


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
    for key in ANALYSIS["required"]:
        rules = ANALYSIS["properties"][key]
        run.add_argument(key, nargs="?", metavar=rules["title"], help=rules["description"])
    run.add_argument("--name", metavar="NAME", help="names the outputs (default: the file's stem)")
    run.add_argument("--cores", type=int, metavar="N", help="how many to use (default: all)")
    run.add_argument("--configfile", type=Path, metavar="FILE", help="in place of config/config.yaml")
    run.add_argument("--slurm", action="store_true", help="send each analysis to a Slurm cluster")
    add_flags(run.add_argument_group("the analysis (the configuration's keys)"), OTHERS)
    commands.add_parser("template", help="copy report.qmd into this project, to change it")
    init = commands.add_parser("init", help="start a project folder", description="Start a project folder.")
    init.add_argument("folder", nargs="?", type=Path, default=Path(), help="default: the current one")
    columns = commands.add_parser(
        "columns",
        help="show how a file is read",
        description="Show each column's name, type, gaps and examples.",
    )
    columns.add_argument("data", metavar="FILE")
    for command in (run, columns):
        add_flags(command.add_argument_group("reading the file (the configuration's `read` keys)"), READING)
    return top


def main() -> int:
    options = parser().parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        if options.command == "init":
            from leastwise.cli.init import start_project

            print(start_project(options.folder))
        elif options.command == "template":
            from leastwise.cli.init import copy_template

            print(copy_template())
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
