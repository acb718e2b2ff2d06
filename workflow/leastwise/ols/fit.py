"""A fitted model with its inference."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, special

from leastwise.arrays import Array, Json
from leastwise.design.system import System
from leastwise.errors import InputError, quoted
from leastwise.ols.sandwich import FULL_LEVERAGE, Sandwich, sandwich
from leastwise.ols.solution import Solution, solve
from leastwise.settings import Analysis


@dataclass(frozen=True)
class Fit:
    """A figure that does not exist is NaN."""

    solution: Solution
    sandwich: Sandwich
    kind: str
    lags: int | None
    confidence: float
    df_residual: int
    clusters: int

    def degrees(self, kind: str) -> int:
        """Of the t distribution behind p-values and intervals."""
        return self.clusters - 1 if kind == "cluster" else self.df_residual

    @property
    def df(self) -> int:
        return self.degrees(self.kind)

    @property
    def estimate(self) -> Array:
        return self.solution.estimate

    @property
    def errors(self) -> dict[str, Array]:
        return self.sandwich.errors

    @property
    def error(self) -> Array:
        return self.errors[self.kind]

    @property
    def has_noise(self) -> bool:
        return self.solution.variance > 0

    def multiplier(self, kind: str | None = None) -> float:
        """The half-width of an interval, in standard errors."""
        df = self.degrees(kind or self.kind)
        return float(special.stdtrit(df, (1 + self.confidence) / 2)) if self.has_noise else np.nan

    def excludes_zero(self, kind: str | None = None) -> Array:
        return np.asarray(np.abs(self.estimate) > self.multiplier(kind) * self.errors[kind or self.kind])

    @cached_property
    def t(self) -> Array:
        return np.asarray(self.estimate / np.where(self.error > 0, self.error, np.nan))

    @cached_property
    def p(self) -> Array:
        return np.asarray(2 * special.stdtr(self.df, -np.abs(self.t)))

    @cached_property
    def alone(self) -> Array:
        """The rows of leverage one, which the fit passes through whatever their response."""
        return self.sandwich.leverage > FULL_LEVERAGE

    @cached_property
    def standardized(self) -> Array:
        free = np.where(self.alone, np.nan, 1 - self.sandwich.leverage)
        return np.asarray(self.solution.residual / np.sqrt((self.solution.variance or np.nan) * free))

    @property
    def held_out(self) -> Array:
        """Each row's scaled error when the model is fitted without it."""
        return np.asarray(self.solution.residual / np.where(self.alone, np.nan, 1 - self.sandwich.leverage))

    @cached_property
    def spread_without(self) -> Array:
        """σ without each row, as a share of σ with it."""
        rest = np.maximum(self.df_residual - self.standardized**2, 1e-24)
        return np.asarray(np.sqrt(rest / (self.df_residual - 1 or np.nan)))

    @property
    def studentized(self) -> Array:
        return np.asarray(self.standardized / self.spread_without)

    @cached_property
    def cooks_distance(self) -> Array:
        leverage = np.where(self.alone, np.nan, self.sandwich.leverage)
        return np.asarray(self.standardized**2 * leverage / (1 - leverage) / len(self.estimate))

    def combination(self, scaled_rows: Array) -> tuple[Array, Array]:
        """The value and the chosen standard error of each row times the scaled coefficients."""
        basis = scaled_rows @ self.solution.inverse
        variance = np.einsum("ij,ij->i", basis @ self.sandwich.middle, basis)
        return scaled_rows @ self.solution.scaled, np.sqrt(np.maximum(variance, 0))

    def joint_test(self, columns: list[int]) -> Json:
        """Wald's F that these coefficients are all zero."""
        statistic = np.nan
        if self.has_noise:
            basis, triangle = np.linalg.qr(self.solution.loadings[columns].T)
            whitened = linalg.solve_triangular(triangle, self.estimate[columns], trans="T")
            variances, axes = np.linalg.eigh(basis.T @ self.sandwich.middle @ basis)
            # With fewer clusters than coefficients, some combination has no variance to judge it by.
            if variances[0] > 1e-10 * self.solution.variance:
                statistic = float(np.sum((whitened @ axes) ** 2 / variances) / len(columns))
        return {
            "statistic": statistic,
            "df": len(columns),
            "p": special.fdtrc(len(columns), self.df, statistic),
        }


def fit_ols(system: System, analysis: Analysis) -> Fit:
    design = system.design
    kind = analysis.std_errors or (
        "cluster" if design.roles.cluster else "hac" if design.roles.time else "hc3"
    )
    lags = newey_west_lags(system, analysis.hac_lags, required=kind == "hac")
    clusters = 0 if design.clusters is None else int(design.clusters.max()) + 1
    if clusters == 1:
        raise InputError(
            f"Every row used has the same value in {quoted(design.roles.cluster)}, so cluster errors "
            "do not exist.",
            "Remove `cluster`, or name a column with many groups.",
        )
    solution = solve(system)
    return Fit(
        solution,
        sandwich(system, solution, kind, lags),
        kind,
        lags,
        analysis.confidence,
        system.df_residual,
        clusters,
    )


def newey_west_lags(system: System, chosen: int | None, *, required: bool) -> int | None:
    """None where Newey-West errors do not exist."""
    times, table, count = system.design.times, system.design.table, len(system)
    if times is None:
        return None
    if len(ties := np.flatnonzero(times[1:] == times[:-1])):
        if not required:
            return None
        raise InputError(
            f"Rows {table.rows[ties[0]]} and {table.rows[ties[0] + 1]} of {table.file} have the same "
            f"{quoted(system.design.roles.time)}, and Newey-West errors need one row for each time.",
            "For several series set `cluster` to the column that tells them apart, or keep one with `where`.",
        )
    if chosen is not None and chosen >= count:
        raise InputError(f"`hac_lags` is {chosen:,}, but there are only {count:,} rows.", "Use fewer lags.")
    return min(int(4 * (count / 100) ** (2 / 9)), count - 1) if chosen is None else chosen
