"""Seeded tables to time on, and the shapes that users bring."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

CHUNK_ROWS = 500_000


def table(rows: int, seed: int, columns: int = 20, levels: int = 6, chunk: int = 0) -> pd.DataFrame:
    """Correlated predictors in mixed units, one category, and unequal noise."""
    truth, random = np.random.default_rng(seed), np.random.default_rng([seed, chunk])
    units, slopes = 10.0 ** truth.integers(0, 4, columns), truth.normal(size=columns)
    unitless = 0.6 * random.normal(size=(rows, 1)) + 0.8 * random.normal(size=(rows, columns))
    group = random.integers(0, levels, rows)
    noise = random.normal(size=rows) * (1 + 0.3 * np.abs(unitless[:, 0]))
    numbers = pd.DataFrame((unitless + 3) * units, columns=[f"x{n + 1}" for n in range(columns)])
    labels = np.array([f"g{n}" for n in range(levels)])[group]
    return pd.concat(
        [numbers, pd.DataFrame({"g": labels, "y": unitless @ slopes + 0.5 * (group % 6) + noise})], axis=1
    ).round(4)


def formula(columns: int = 20) -> str:
    """In brackets of 50, because a flat sum of 500 terms overflows the stack of the notebook's parser."""
    names = (f"x{n + 1}" for n in range(columns))
    return "y ~ " + "".join(f"({' + '.join(group)}) + " for group in batched(names, 50)) + "g"


def plain(frame: pd.DataFrame, path: Path) -> None:
    with path.open("ab") as file:
        options = pyarrow.csv.WriteOptions(
            include_header=not file.tell(), quoting_style="none", quoting_header="none"
        )
        pyarrow.csv.write_csv(pa.table(frame), file, options)


def european(frame: pd.DataFrame, path: Path) -> None:
    marks = str.maketrans(",.", ".,")
    money = {
        name: [f"{value:,.2f} €".translate(marks) for value in frame[name]]
        for name in ("x1", "x2", "x3", "y")
    }
    frame.assign(**money).to_csv(path, sep=";", decimal=",", index=False, mode="a", header=not path.exists())


def as_panel(
    frame: pd.DataFrame, worker: np.ndarray, firms: int, moving: float, random: np.random.Generator
) -> pd.DataFrame:
    is_away = random.random(len(frame)) < moving
    firm = np.where(is_away, random.integers(0, firms, len(frame)), worker % firms)
    effects = np.sin(worker * 12.9898) + np.cos(firm * 78.233)
    return frame.assign(x1=frame.x1 + effects, y=frame.y + effects, worker=worker, firm=firm).round(4)


@dataclass(frozen=True)
class Shape:
    rows: int
    settings: dict[str, object] = field(default_factory=dict)
    columns: int = 20
    used: int = 20
    levels: int = 6
    suffix: str = "csv"
    save: Callable[[pd.DataFrame, Path], object] = plain
    # The notebook that does this job as it stands, if any.
    peer: str | None = None
    # In a panel, the share of rows in which a worker is away from their own firm.
    moving: float = 0

    def analysis(self, folder: Path, rows: int, seed: int) -> dict[str, object]:
        """Write the table, and give the analysis of it."""
        path = folder / f"table-{rows}-{seed}.{self.suffix}"
        size = CHUNK_ROWS if self.suffix == "csv" else rows
        for start in range(0, rows, size):
            frame = table(min(size, rows - start), seed, self.columns, self.levels, start)
            place = np.arange(start, start + len(frame))
            roles = {"time": place * 7919 % rows, "weights": 1 + place % 9, "by": place % 50}
            roles |= {} if self.moving else {"cluster": place // 100}
            random = np.random.default_rng([seed, start, 1])
            if self.moving:
                frame = as_panel(frame, place // 10, rows // 100, self.moving, random)
            if "family" in self.settings:
                frame["y"] = 1 * (frame.y / 4 + random.logistic(size=len(frame)) > 0.5)
            self.save(frame.assign(**{key: roles[key] for key in roles.keys() & self.settings.keys()}), path)
        settings = self.settings | ({"predict": str(path)} if "predict" in self.settings else {})
        return {
            "data": str(path),
            "formula": formula(self.used) + " | worker + firm" * bool(self.moving),
        } | settings


MILLION = 1_000_000
STANDARD = Shape(MILLION, peer="notebook")
PANEL = Shape(MILLION, {"cluster": "firm"}, columns=10, used=10, peer="panel", moving=0.2)
SHAPES = {
    "26 terms": Shape(MILLION),
    "500 terms": Shape(50_000, columns=494, used=494, peer="notebook"),
    "1,000 levels": Shape(100_000, columns=5, used=5, levels=1000, peer="notebook"),
    "a panel": PANEL,
    "a panel, few movers": replace(PANEL, moving=0.012),
    "yes/no": Shape(MILLION, {"family": "binomial"}, columns=10, used=10, peer="logit"),
    "by, 50 groups": Shape(MILLION, {"by": "by"}, columns=10, used=10),
    "10,000 clusters": Shape(MILLION, {"cluster": "cluster"}),
    "a series, shuffled": Shape(MILLION, {"time": "time"}),
    "weights": Shape(MILLION, {"weights": "weights"}),
    "compare, 2 rivals": Shape(
        MILLION, {"compare": {"few": formula(3), "curved": formula() + " + I(x1**2)"}}
    ),
    "predict as many rows": Shape(MILLION, {"predict": True}),
    "semicolons, commas, €": Shape(MILLION, save=european),
    "Parquet": Shape(MILLION, suffix="parquet", save=lambda frame, path: frame.to_parquet(path)),
    "workbook": Shape(100_000, suffix="xlsx", save=lambda frame, path: frame.to_excel(path, index=False)),
    "5 of 500 columns": Shape(100_000, columns=498, used=3, peer="notebook"),
    **{name: Shape(MILLION, {"descent": {"optimizer": name}}) for name in ("plain", "adam", "minibatch")},
}
