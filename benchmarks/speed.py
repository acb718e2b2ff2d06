"""Print the tables of docs/speed.md."""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from leastwise.descent import training
from leastwise.estimate.prepared import prepare
from leastwise.settings import Descent, Model, group_of
from tables import MILLION, SHAPES, STANDARD
from timing import INTERFACES, SNAKEMAKE, configure, measure, peer, product

type Lines = Iterator[list[object]]


def rules(folder: Path, options: argparse.Namespace) -> Lines:
    """The time of each rule."""
    seconds: dict[str, list[str]] = {}
    for rows in options.rows:
        work = configure(folder / str(rows), [STANDARD.analysis(folder, rows, options.seed)])
        total = measure([*SNAKEMAKE, "--cores", "1"], work).seconds
        logs = sorted(work.glob(".snakemake/leastwise/logs/*/*.log"))
        parts = {f"`{path.stem}`": float(path.read_text().split()[0]) for path in logs}
        for part, value in (
            parts | {"Snakemake itself": total - sum(parts.values()), "Total": total}
        ).items():
            seconds.setdefault(part, []).append(f"{value:.2f}")
    yield ["Seconds on one core", *(f"{rows:,} rows" for rows in options.rows)]
    yield from ([part, *values] for part, values in seconds.items())


def race(folder: Path, options: argparse.Namespace) -> Lines:
    """Beside the notebook and R Markdown."""
    yield ["26 terms", "leastwise", "notebook", "R Markdown", "Speed against the notebook", "against R"]
    for rows, count, repeats in ((500, 1, 3), (500, 12, 1), (100_000, 1, 2), (MILLION, 1, 2)):
        analyses = [STANDARD.analysis(folder, rows, options.seed + count + n) for n in range(count)]
        rounds = [
            (product(analyses), peer("notebook", analyses), peer("R Markdown", analyses))
            for _ in range(repeats)
        ]
        ours, *others = map(min, zip(*rounds, strict=True))
        label = f"{count} tables of " * (count > 1) + f"{rows:,} rows"
        yield [label, ours, *others, *(f"{other.seconds / ours.seconds:.1f}x" for other in others)]


def scale(folder: Path, options: argparse.Namespace) -> Lines:
    """Reruns, the page's size, ten million rows and 200 analyses."""
    yield ["Work", "Cost"]
    (folder / "Snakefile").write_text("rule nothing:\n    input: 'Snakefile'\n")
    yield [
        "Snakemake alone, with nothing to do",
        min(measure(["snakemake", "-c1"], folder) for _ in range(3)),
    ]
    for rows in (MILLION, 10 * MILLION):
        analysis = STANDARD.analysis(folder, rows, options.seed)
        work = configure(folder / str(rows), [analysis])
        cost = measure(SNAKEMAKE, work)
        yield [
            f"{rows:,} rows",
            f"{cost}; a page of {(work / 'reports/site/table0.html').stat().st_size / 1e6:.2f} MB",
        ]
        if rows == MILLION:
            yield ["… then nothing changed", min(measure(SNAKEMAKE, work) for _ in range(3))]
            yield ["… then a new title", measure(SNAKEMAKE, configure(work, [analysis | {"title": "New"}]))]
    analyses = [STANDARD.analysis(folder, 500, options.seed + n) for n in range(200)]
    for count in (20, 200):
        yield [
            f"{count} analyses of 500 rows",
            "; ".join(f"{name} {product(analyses[:count], name)}" for name in INTERFACES),
        ]
    system = prepare(group_of(Model, analyses[0])).system
    started = time.perf_counter()
    training.train_neuron(system, Descent())
    yield ["Training, race, sweep and explorer, 500 rows", f"{time.perf_counter() - started:.2f} s"]


def shapes(folder: Path, options: argparse.Namespace) -> Lines:
    """Other shapes, through each interface."""
    yield ["Shape", "Rows", *(f"`{name}`" for name in INTERFACES), "notebook"]
    for name, shape in SHAPES.items():
        for share in options.shares if any(each in name for each in options.only) else ():
            analyses = [shape.analysis(folder, rows := round(share * shape.rows), options.seed)]
            rival = peer(shape.peer, analyses) if shape.peer and share == 1 and not options.alone else ""
            yield [name, f"{rows:,}", *(product(analyses, interface) for interface in INTERFACES), rival]
            Path(str(analyses[0]["data"])).unlink()


def main() -> None:
    parts = {part.__name__: part for part in (rules, race, scale, shapes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(parts), help="default: all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rows", type=int, nargs="+", default=[500, MILLION], help="for `rules`")
    parser.add_argument(
        "--only", nargs="+", default=[""], help="for `shapes`: those whose name holds one of these"
    )
    parser.add_argument(
        "--shares", type=float, nargs="+", default=[0.1, 1], help="for `shapes`: of their usual rows"
    )
    parser.add_argument("--alone", action="store_true", help="for `shapes`: without the notebook")
    options = parser.parse_args()
    for name in options.parts or parts:
        print(f"\n{parts[name].__doc__}\n")
        with tempfile.TemporaryDirectory() as folder:
            for number, cells in enumerate(parts[name](Path(folder), options)):
                print(
                    "| "
                    + " | ".join(map(str, cells))
                    + " |"
                    + ("\n" + "|---" * len(cells) + "|") * (not number),
                    flush=True,
                )


if __name__ == "__main__":
    main()
