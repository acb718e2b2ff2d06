"""A fitted model with its inference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from leastwise.arrays import Array
from leastwise.design.matrix import Design
from leastwise.errors import InputError
from leastwise.estimate.clusters import BiasReduced
from leastwise.estimate.covariance import Covariance
from leastwise.estimate.error_choice import fewest_clusters, kind_of_errors, newey_west_lags
from leastwise.estimate.least_squares import LeastSquares, solve
from leastwise.estimate.row_sums import FULL_LEVERAGE
from leastwise.estimate.sandwich import Sandwich, sandwich
from leastwise.estimate.separation import system_of
from leastwise.estimate.system import System
from leastwise.estimate.working import working_system
from leastwise.results.effects import Estimate
from leastwise.settings import Inference

MOST_OWN_DF = 500


@dataclass(frozen=True)
class Fit:
    """Coefficients, covariance, residuals, predictions and refits. A figure that does not exist is NaN."""

    system: System
    # The same before a family reweights it, which is what the three routes are given.
    standard: System
    inference: Inference
    solution: LeastSquares
    sandwich: Sandwich
    kind: str
    lags: int | None
    clusters: int

    @property
    def design(self) -> Design:
        return self.system.design.as_given

    @property
    def df_residual(self) -> int:
        return self.system.df_residual

    @property
    def reported_kind(self) -> str:
        is_unadjusted = isinstance(self.covariance, BiasReduced) and not self.covariance.is_adjusted
        return "cluster" if is_unadjusted else self.kind

    @cached_property
    def working_residual(self) -> Array:
        """On the scale of the neuron's sum, and without the weights."""
        roots = self.system.design.root_weights
        return np.asarray(
            self.solution.residual * self.system.response_scale / (1 if roots is None else roots)
        )

    @cached_property
    def sums(self) -> Array:
        """The linear predictor."""
        design = self.design
        target = design.response if design.family.is_linear else self.system.design.target + design.offset
        return np.asarray(target - self.working_residual)

    @cached_property
    def fitted(self) -> Array:
        return self.sums if self.design.family.is_linear else self.design.family.mean(self.sums)

    @cached_property
    def residual(self) -> Array:
        """In the response's units, and without the weights."""
        return self.working_residual if self.design.family.is_linear else self.design.response - self.fitted

    @cached_property
    def deviance(self) -> float:
        design = self.design
        return float(
            design.mean_weight * design.weights @ design.family.deviances(design.response, self.sums)
        )

    @cached_property
    def dispersion(self) -> float:
        """Pearson's: how many times the family's variance the residuals have."""
        residual = self.solution.residual
        return float(residual @ residual / self.solution.variance / (self.df_residual or np.nan))

    @cached_property
    def unbounded(self) -> Array:
        """Which coefficients stand in for one that separation took out, and so are not finite either."""
        system = self.system
        lost = self.system.separation.terms if self.system.separation else {}
        own = [at for at, place in enumerate(system.aliased) if self.design.names[place] in lost]
        if not own:
            return np.zeros(len(system.kept), bool)
        shares = (
            np.abs(self.solution.loadings @ self.recipe[own].T)
            * np.hypot(system.scale, system.shift)[:, None]
        )
        return np.asarray(np.any(shares > 1e-6 * shares.max(axis=0), axis=1))

    @property
    def typical_residual(self) -> float:
        """σ for a row of average weight."""
        return float(self.system.response_scale * np.sqrt(self.solution.variance))

    @property
    def scaled_sigma(self) -> float:
        """An exact fit has none, and is measured by the response's own spread."""
        return float(np.sqrt(self.solution.variance)) if self.has_noise else 1.0

    @property
    def leverage(self) -> Array:
        return self.sandwich.leverage

    def gaps(self, coefficients: Array) -> Array:
        """From the estimate, in classical errors."""
        errors = self.scaled_sigma * np.linalg.norm(self.solution.loadings, axis=1)
        return np.asarray((coefficients - self.estimate) / errors)

    def largest_gap(self, coefficients: Array) -> float:
        return float(np.abs(self.gaps(coefficients)).max()) if self.has_noise else np.nan

    @property
    def covariance(self) -> Covariance:
        return self.sandwich.covariances[self.kind]

    def coefficient_covariance(self) -> Array:
        return self.covariance.between(self.solution.loadings)

    @cached_property
    def df(self) -> Array:
        """Of the t distribution behind each coefficient's p-value and interval."""
        return self.degrees(self.solution.loadings)

    def degrees(self, directions: Array) -> Array:
        return self.covariance.degrees(directions) if self.has_noise else np.full(len(directions), np.nan)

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

    def multiplier(self, df: Array) -> Array:
        """The half-width of an interval, in standard errors."""
        distinct, places = np.unique(df, return_inverse=True)
        return np.asarray(special.stdtrit(distinct, (1 + self.inference.confidence) / 2)[places])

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
        """Each row's √w × error when the model is fitted without it. A family's is its root deviance."""
        design, free = self.design, np.where(self.alone, np.nan, 1 - self.leverage)
        if not design.family.is_linear:  # By one step of reweighting.
            sums = self.sums - self.working_residual * self.leverage / free
            return np.asarray(np.sqrt(design.weights * design.family.deviances(design.response, sums)))
        return np.asarray(self.system.response_scale * self.solution.residual / free)

    @cached_property
    def spread_without(self) -> Array:
        """σ without each row, as a share of σ with it."""
        if not self.design.family.is_linear:
            is_fixed = self.design.outcomes and self.design.root_weights is None
            return np.asarray(1.0 if is_fixed else np.sqrt(self.dispersion or 1))
        rest = np.maximum(self.df_residual - self.standardized**2, 1e-24)
        return np.asarray(np.sqrt(rest / (self.df_residual - 1 or np.nan)))

    @property
    def studentized(self) -> Array:
        return np.asarray(self.standardized / self.spread_without)

    @cached_property
    def own_leverage(self) -> Array:
        """The predictors' share of what the absorbed effects leave: how hard a row can pull on them."""
        if not (within := self.design.within):
            return self.leverage
        absorbed = within.absorber.leverage
        return np.asarray(
            np.maximum(self.leverage - absorbed, 0) / np.maximum(1 - absorbed, 1 - FULL_LEVERAGE)
        )

    @cached_property
    def cooks_distance(self) -> Array:
        leverage = np.where(self.alone, np.nan, self.own_leverage)
        return np.asarray(self.standardized**2 * leverage / (1 - leverage) / len(self.estimate))

    def sums_of(self, new: Design, rows: slice) -> Array:
        """The neuron's sum, for rows that were not fitted."""
        system = self.system
        own = system.scaled(new.block(rows)) @ self.solution.scaled
        return np.asarray(new.baseline(rows) + system.response_shift + system.response_scale * own)

    def errors_of(self, new: Design, rows: slice) -> tuple[Array, Array]:
        """That sum's error, and its multiplier."""
        basis = self.system.scaled(new.block(rows)) @ self.solution.inverse
        # Each row's own df would cost too much for many rows or a long table, so all take a sample's lowest.
        is_cheap = len(basis) <= MOST_OWN_DF and len(self.system) <= 100_000
        step = 1 if is_cheap else max(len(basis) // (20 if len(basis) > MOST_OWN_DF else 4), 1)
        df = self.degrees(basis[::step])
        df = df if step == 1 else np.full(len(basis), np.fmin.reduce(df))
        return self.system.response_scale * np.sqrt(self.covariance.variances(basis)), self.multiplier(df)

    @cached_property
    def recipe(self) -> Array:
        """How the fitted rows make each aliased column out of Q."""
        system, design, aliased = self.system, self.system.design, list(self.system.aliased)

        def crossed(rows: slice) -> tuple[Array]:
            return (design.weighted(design.block(rows)[:, aliased], rows).T @ system.block(rows),)

        if not aliased:
            return np.empty((0, len(system.kept)))
        return np.asarray(design.total(crossed, "Aliased terms")[0] @ self.solution.inverse)

    def reach(self, rows: Array) -> tuple[Array, Array]:
        """For rows of the whole design: each one's leverage, and whether the data fail to determine it."""
        basis = rows[:, self.system.kept] @ self.solution.loadings / self.system.response_scale
        left_out = rows[:, list(self.system.aliased)]
        leverage = np.einsum("ij,ij->i", basis, basis)
        allowed = 1e-7 * np.outer(np.sqrt(leverage), np.linalg.norm(self.recipe, axis=1))
        allowed += 1e-12 * np.abs(rows).max(axis=1, keepdims=True, initial=0) * bool(self.design.within)
        return leverage, np.any(np.abs(left_out - basis @ self.recipe.T) > allowed, axis=1)

    def as_rows(self, gradients: Sequence[Array] | Array) -> Array:
        """Each with one more entry, for a tangent's value at zero coefficients. It is 0 unless given."""
        given = [gradients] if isinstance(gradients, np.ndarray) and gradients.ndim == 1 else gradients
        rows = np.zeros((len(given), len(self.design.names) + 1))
        for row, own in zip(rows, given, strict=True):
            row[: len(own)] = own
        return rows

    def measured(
        self, gradients: Sequence[Array] | Array, values: Sequence[float] | None = None
    ) -> list[Estimate]:
        """Any functions of the coefficients, by the delta method. Gradients span the whole design.

        Without `values`, each is taken from its tangent, and one that the data cannot determine is NaN.
        """
        rows = self.as_rows(gradients)
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            own = rows[:, self.system.kept]
            value = own @ self.estimate + rows[:, -1] if values is None else np.array(values)
            if values is None and self.system.aliased:
                value[self.reach(rows)[1]] = np.nan
            directions = np.where(np.isfinite(value)[:, None], own @ self.solution.loadings, 0)
            error = np.where(np.isfinite(value), np.sqrt(self.covariance.variances(directions)), np.nan)
            df = self.degrees(directions)
            half = error * self.multiplier(df)
            p = 2 * special.stdtr(df, -np.abs(value / error))
            figures = np.column_stack([value, error, df, p, value - half, value + half])
        return [Estimate(*row) for row in figures.tolist()]

    def with_errors(self, kind: str) -> "Fit":
        own = self.sandwich
        if kind not in own.covariances:
            own = sandwich(self.system, self.solution, kind, self.lags)
        return replace(self, kind=kind, sandwich=own)

    def refitted(self, build: Callable[[], Design]) -> "Fit | None":
        """A trial whose coefficients are not published, so the compressed rows will do."""
        try:
            return fit_system(system_of(build()), self.inference, is_trial=True)
        except InputError:
            return None

    def with_formula(self, text: str) -> "Fit | None":
        design = self.design
        other = self.refitted(lambda: Design.of(design.parsed(text), design.table, design.roles))
        return None if other and other.system.separation else other

    def without(self, places: Array) -> "Fit | None":
        kept = np.ones(len(self.system), bool)
        kept[places] = False
        return self.refitted(lambda: self.design.take(kept))

    def on_rows(self, rows: Array) -> "Fit | None":
        """A quick look at a sample, with no clusters and classical errors."""
        roles = replace(self.design.roles, cluster=None, second_cluster=None, time=None)
        return replace(self, inference=Inference("classical")).refitted(
            lambda: replace(self.design.take(rows), roles=roles)
        )


def fit_system(system: System, inference: Inference, *, is_trial: bool = False) -> Fit:
    design = system.design
    kind = kind_of_errors(design, inference)
    lags = newey_west_lags(design, inference.hac_lags, required=kind in ("hac", "ewc"))
    clusters = fewest_clusters(design)
    from_rows = not (is_trial or system.is_tall)
    working = system if design.family.is_linear else working_system(system, from_rows=from_rows)
    solution = solve(working, from_rows=from_rows)
    errors = sandwich(working, solution, kind, lags)
    return Fit(working, system, inference, solution, errors, kind, lags, clusters)
