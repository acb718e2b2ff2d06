"""Print the accuracy tables of docs/methods.md and docs/descent.md."""

import argparse
import json
from pathlib import Path

import formulaic
import numpy as np
import pandas as pd
import statsmodels.api as sm
import yaml
from sklearn.linear_model import SGDRegressor
from sklearn.preprocessing import StandardScaler

import leastwise

ROOT = Path(__file__).resolve().parents[1]


def digits(found: object, certified: list[float]) -> str:
    """The fewest correct digits. Where the certified value is zero, the error is absolute."""
    error = np.max(
        np.abs(np.array(found) - certified) / np.where(np.equal(certified, 0), 1, np.abs(certified))
    )
    return f"{np.clip(-np.log10(max(error, 1e-15)), 0, 15):.1f}"


def certified_digits(folder: Path) -> None:
    print("| Set | Estimates | Errors | statsmodels' estimates | its errors |\n|---|---|---|---|---|")
    for path in sorted(folder.glob("*/case.json")):
        case = json.loads(path.read_bytes())
        data, formula = path.parent / case["analysis"]["data"], case["analysis"]["formula"]
        terms = case["summary"]["terms"].values()
        estimates = [term["estimate"] for term in terms]
        errors = [
            0 if isinstance(error := term["std_errors"]["classical"], dict) else error for term in terms
        ]
        ours = leastwise.fit(data, formula, std_errors="classical").coefficients
        plain = sm.OLS(*formulaic.model_matrix(formula, pd.read_csv(data, dtype=float))).fit()
        pairs = (
            (ours.estimate, estimates),
            (ours.std_error, errors),
            (plain.params, estimates),
            (plain.bse, errors),
        )
        print(f"| {path.parent.name.title()} | " + " | ".join(digits(*pair) for pair in pairs) + " |")


def final_gaps() -> None:
    print(
        "| Example | Steps | leastwise | `SGDRegressor`, median of 20 seeds | its worst "
        "|\n|---|---|---|---|---|"
    )
    for name, example in yaml.safe_load((ROOT / "config/config.yaml").read_bytes())["analyses"].items():
        if "family" in example:  # SGDRegressor fits only lines.
            continue
        descent = leastwise.fit(ROOT / example["data"], example["formula"]).summary["descent"]
        y, design = formulaic.model_matrix(example["formula"], pd.read_csv(ROOT / example["data"]))
        exact, scaler = sm.OLS(y, design).fit(), StandardScaler()
        columns, gaps = scaler.fit_transform(design.to_numpy()[:, 1:]), []
        for seed in range(20):
            learned = SGDRegressor(random_state=seed).fit(columns, y.to_numpy().ravel())
            slopes = learned.coef_ / scaler.scale_
            found = np.append(learned.intercept_ - slopes @ scaler.mean_, slopes)
            gaps.append(np.max(np.abs(found - exact.params) / exact.bse))
        print(
            f"| {name} | {descent['steps']} | {descent['gap_in_std_errors']:.5f} | "
            f"{np.median(gaps):.2f} | {max(gaps):.2f} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--nist", type=Path, help="a folder of NIST's sets; docs/development.md gives its layout"
    )
    final_gaps()
    if folder := parser.parse_args().nist:
        certified_digits(folder)
