"""Small tables, and driving the pipeline as a user does."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import leastwise

ROOT = Path(__file__).resolve().parents[1]
FORMULA = "sales ~ temperature + price + region"


def shop(rows=40, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "temperature": random.uniform(-5, 35, rows).round(1),
            "price": random.uniform(1, 5, rows).round(2),
            "region": np.resize(["North", "South", "West"], rows),
        }
    )
    mean = 2500 + 70 * table.temperature - 160 * table.price + 200 * (table.region == "West")
    table.insert(0, "sales", (mean + random.normal(0, 80, rows)).round(2))
    return table


def summary(data, formula=FORMULA, **settings):
    return leastwise.fit(data, formula, **settings).summary


def estimates(result):
    return {term["term"]: term["estimate"] for term in result["terms"]}


def column(result, field):
    return np.array([term[field] for term in result["terms"]], float)


def errors(result, kind):
    return np.array([term["std_errors"][kind] for term in result["terms"]], float)


def by_numpy(table):
    """FORMULA's estimates on a clean table, without any of the product."""
    columns = {
        "Intercept": np.ones(len(table)),
        "temperature": table.temperature,
        "price": table.price,
        "region[T.South]": table.region == "South",
        "region[T.West]": table.region == "West",
    }
    solved = np.linalg.lstsq(np.column_stack(list(columns.values())).astype(float), table.sales)[0]
    return pytest.approx(dict(zip(columns, solved, strict=True)), rel=1e-9)


def refusal(data, formula=FORMULA, **settings):
    with pytest.raises(leastwise.InputError) as caught:
        leastwise.fit(data, formula, **settings)
    return str(caught.value)


def visible_text(html):
    return " ".join(unescape(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", "", html)).split())


@dataclass
class Run:
    status: int
    output: str

    @property
    def jobs(self):
        return set(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", self.output)) - {"all"}


class Project:
    def __init__(self, folder, source=ROOT):
        self.folder, self.source = folder, source
        (folder / "config").mkdir(parents=True)
        shop().to_csv(folder / "shop.csv", index=False)

    def __truediv__(self, path):
        return self.folder / path

    def configure(self, **analyses):
        full = {name: {"data": "shop.csv", "formula": FORMULA} | own for name, own in analyses.items()}
        (self / "config/config.yaml").write_text(json.dumps({"analyses": full}, ensure_ascii=False), "utf-8")

    def command(self, *arguments):
        where = ["--snakefile", self.source / "Snakefile", "--directory", self.folder]
        return ["snakemake", *where, "--cores", "1", *arguments]

    def call(self, command, *, fails=False, **options):
        done = subprocess.run(
            command,
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            **options,
        )
        assert bool(done.returncode) == fails, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return Run(done.returncode, done.stdout)

    def run(self, *arguments, **options):
        return self.call(self.command(*arguments), **options)

    def quietly(self, *arguments, env=os.environ, **options):
        """As ./run does it."""
        paths = [str(self.source / "workflow"), *env.get("PYTHONPATH", "").split()]
        command = ["python", "-m", "leastwise.cli.quiet", *self.command(*arguments)[1:]]
        return self.call(command, env={**env, "PYTHONPATH": ":".join(paths)}, **options).output

    def leastwise(self, *arguments, **options):
        return self.call(["leastwise", *arguments], **options).output

    def summary(self, name):
        return json.loads((self / f"results/{name}/summary.json").read_bytes())

    def page(self, name):
        return (self / f"reports/site/{name}.html").read_text("utf-8")

    def outputs(self):
        paths = [path for top in ("results", "reports") for path in (self / top).rglob("*") if path.is_file()]
        shown = (path for path in paths if ".leastwise" not in path.parts)
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in shown}


class Svg:
    def __init__(self, content):
        self.root = ElementTree.fromstring(content)
        self.texts = [each.text for each in self.root.iterfind(".//{*}text")]

    def groups(self, prefix):
        return [each for each in self.root.iterfind(".//{*}g") if each.get("id", "").startswith(prefix)]

    def places(self, group):
        places = np.array(re.findall(r"[ML] (\S+) ([-\d.]+)", group.find(".//{*}path").get("d")), float)
        if group.get("id").startswith("band"):  # A filled shape is defined once, and then moved into place.
            places += [float(group.find(".//{*}use").get(axis)) for axis in "xy"]
        return places

    def ticks(self, axis):
        """Each label, with the place of its grid line."""
        starts, before = self.places(self.groups("grid")[0])[::2], len(self.groups("xtick")) * (axis == "y")
        return {
            " ".join(text.text for text in each.iterfind(".//{*}text")): starts[place, int(axis == "y")]
            for place, each in enumerate(self.groups(f"{axis}tick"), before)
        }

    def read(self, prefix, axis):
        ticks = {
            float(label.replace("−", "-").replace(",", "")): at for label, at in self.ticks(axis).items()
        }
        places = np.concatenate([self.places(each) for each in self.groups(prefix)])[:, int(axis == "y")]
        return np.polyval(np.polyfit(list(ticks.values()), list(ticks), 1), places)
