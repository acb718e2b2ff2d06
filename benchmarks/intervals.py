"""How often a 95% interval misses the truth, on simulated tables where the true slope of x is zero."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import signal
from threadpoolctl import threadpool_limits

from leastwise.estimate.fit import fit_system
from leastwise.estimate.prepared import prepare
from leastwise.settings import Inference, Model

TABLES = 1000
type Random = np.random.Generator


def with_memory(random: Random, memory: float, *shape: int) -> np.ndarray:
    noise = random.normal(size=(*shape[:-1], shape[-1] + 100))
    return signal.lfilter([1], [1, -memory], noise)[..., 100:]


def classes(sizes: list[int], random: Random) -> Model:
    group = np.repeat(range(len(sizes)), sizes)
    x, shared = random.normal(size=(2, len(sizes)))[:, group]
    table = pd.DataFrame({"group": group, "x": x, "y": shared + random.normal(size=len(group))})
    return Model(table, "y ~ x", cluster=["group"])


def reform(treated: int, random: Random) -> Model:
    group, year = np.divmod(range(300), 10)
    table = pd.DataFrame({"group": group, "year": year, "y": with_memory(random, 0.7, 30, 10).ravel()})
    return Model(
        table.assign(x=1 * (group < treated) * (year > 4)), "y ~ x + C(group) + C(year)", cluster=["group"]
    )


def series(rows: int, memory: float, random: Random) -> Model:
    x, y = with_memory(random, memory, 2, rows)
    return Model(pd.DataFrame({"day": range(rows), "x": x, "y": y}), "y ~ x", time="day")


CASES: dict[str, Callable[[Random], Model]] = {
    "6 clusters": partial(classes, [25] * 6),
    "30 clusters of 2 to 118 rows": partial(classes, list(range(2, 120, 4))),
    "A reform in 3 of 30 clusters": partial(reform, 3),
    "A reform in 1 of 30 clusters": partial(reform, 1),
    "100 rows with memory 0.5": partial(series, 100, 0.5),
    "1,000 rows with memory 0.9": partial(series, 1000, 0.9),
}


def main() -> None:
    print("| Table | `hc3` | `cluster` or `hac` | `cr2` or `ewc`, the default |\n|---|---|---|---|")
    for name, simulate in CASES.items():
        random, chances = np.random.default_rng(0), []
        for _ in range(TABLES):
            model = simulate(random)
            fit = fit_system(prepare(model).system, Inference(), is_trial=True)
            kinds = ("hc3", "cluster" if model.cluster else "hac", fit.kind)
            chances.append([fit.with_errors(kind).p[fit.system.names.index("x")] for kind in kinds])
        shares = (
            "no interval" if np.isnan(p).all() else f"{np.mean(p < 0.05):.0%}" for p in np.array(chances).T
        )
        print(f"| {name} | {' | '.join(shares)} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
