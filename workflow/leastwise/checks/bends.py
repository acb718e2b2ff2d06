"""Testing the square and the cube of each numeric predictor, and of the fitted values."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from leastwise.arrays import Array
from leastwise.design.factors import Numeric
from leastwise.design.matrix import Design
from leastwise.design.within import FLAT
from leastwise.estimate.fit import Fit
from leastwise.formula.expression import Expression

SLIGHT_SHARE = 0.15
SAMPLE_ROWS, WORTH_MEASURING = 25_000, 0.003


@dataclass(frozen=True)
class Powers:
    """The square and the cube of `values`, added to the model. No `factor` means the fitted values."""

    factor: Expression | None
    values: Array
    centre: float
    spread: float
    # In a panel, both powers with the effects taken out.
    absorbed: Array | None

    def powers(self, rows: slice, out: Array) -> Array:
        if self.absorbed is not None:
            out[:] = self.absorbed[:, rows]
            return out
        standard = (self.values[rows] - self.centre) / self.spread
        np.multiply(standard, standard, out=out[0])
        np.multiply(out[0], standard, out=out[1])
        return out


@dataclass(frozen=True)
class Bend(Powers):
    """What the powers explain."""

    share: float
    statistic: float
    p: float
    # These take the powers, and Q, to an orthonormal basis of what is new in the powers.
    from_powers: Array
    from_basis: Array


def numeric_predictors(design: Design) -> dict[Expression, Array]:
    """One entry for each variable: its first term, or the column itself if that term is a basis."""
    found: dict[frozenset[str], tuple[Expression, Array]] = {}
    for factor, values in design.values.items():
        if factor in design.formula.offsets:
            continue
        if isinstance(values, Numeric) and "" in values.columns:
            found.setdefault(frozenset(factor.uses), (factor, values.columns[""]))
        elif isinstance(values, Numeric) and factor.wraps_column:
            name = next(iter(factor.uses))
            if (column := design.table.columns[name].values) is not None:
                found.setdefault(frozenset([name]), (design.column_factor(name), column))
    return dict(found.values())


def candidates_of(fit: Fit) -> dict[Expression | None, Array]:
    """In a tall table, the fitted values and those predictors that bend in a sample of it."""
    design, predictors = fit.design, numeric_predictors(fit.design)
    if len(design) > 4 * SAMPLE_ROWS and len(predictors) > 1:
        # A panel is sampled by whole units.
        units = design.within.absorber.first if design.within else np.arange(len(design))
        rows = np.flatnonzero(
            (np.random.default_rng(0).random(units.max() + 1) < SAMPLE_ROWS / len(design))[units]
        )
        if 0 < len(rows) <= 4 * SAMPLE_ROWS and (sample := fit.on_rows(rows)) and sample.has_noise:
            ranked = sorted((each for each in bends(sample) if each.factor), key=lambda each: -each.share)
            chosen = {each.factor for each in ranked if each.share > WORTH_MEASURING or each is ranked[0]}
            predictors = {factor: values for factor, values in predictors.items() if factor in chosen}
    return {None: fit.sums} | predictors


def bends(fit: Fit) -> list[Bend]:
    """Those that can be tested, the fitted values first."""
    system, solution, design = fit.system, fit.solution, fit.system.design
    tried = [
        Powers(factor, values, values.mean(), values.std(), None)
        for factor, values in candidates_of(fit).items()
    ]
    tried = [bend for bend in tried if bend.spread > (0 if bend.factor else 1e-12 * system.response_scale)]
    if tried and design.within:
        whole = np.array([bend.powers(slice(None), np.empty((2, len(design)))) for bend in tried])
        lengths = np.linalg.norm(whole, axis=2)
        design.within.absorber.remove(whole.reshape(-1, len(design)))
        whole[np.linalg.norm(whole, axis=2) < FLAT * lengths] = 0
        tried = [replace(bend, absorbed=own) for bend, own in zip(tried, whole, strict=True) if own.any()]

    def sums(rows: slice) -> tuple[Array, Array, Array]:
        powers = np.empty((len(tried), 2, rows.stop - rows.start))
        for bend, out in zip(tried, powers, strict=True):
            bend.powers(rows, out)
        flat = design.weighted(powers.reshape(-1, powers.shape[2]).T, rows).T
        return (
            system.crossed(flat, rows),
            powers @ powers.transpose(0, 2, 1),
            powers @ solution.residual[rows],
        )

    if not tried:
        return []
    crossed, own, with_residual = design.total(sums, "Looking for curves")
    projected = (crossed @ solution.inverse).reshape(len(tried), 2, -1)
    tested = map(lambda *each: classical_test(fit, *each), tried, projected, own, with_residual)
    return [bend for bend in tested if bend]


def classical_test(fit: Fit, bend: Powers, projected: Array, own: Array, with_residual: Array) -> Bend | None:
    solution, lengths = fit.solution, np.sqrt(np.diag(own)) + 1e-150
    novelty, axes = np.linalg.eigh((own - projected @ projected.T) / np.outer(lengths, lengths))
    is_new = novelty > max(1e-11, 1e-14 * solution.condition)
    added, spare = int(is_new.sum()), fit.system.df_residual - int(is_new.sum())
    if not added or spare < 1:
        return None
    from_powers = (axes[:, is_new] / np.sqrt(novelty[is_new])).T / lengths
    share = min(
        np.sum((from_powers @ with_residual) ** 2) / (solution.residual @ solution.residual), 1 - 1e-15
    )
    statistic = share / added / ((1 - share) / spare)
    p = special.fdtrc(added, spare, statistic)
    return Bend(
        **vars(bend),
        share=share,
        statistic=statistic,
        p=p,
        from_powers=from_powers,
        from_basis=from_powers @ projected,
    )


def robust_p(fit: Fit, bend: Bend) -> float:
    """The same test with HC3 errors, so that a fan of residuals is not taken for a curve."""
    system = fit.system
    from_columns = bend.from_basis @ fit.solution.inverse.T

    def new_columns(rows: slice) -> Array:
        powers = system.design.weighted(bend.powers(rows, np.empty((2, rows.stop - rows.start))).T, rows)
        return np.asarray(powers @ bend.from_powers.T - system.times(from_columns.T, rows))

    new = np.concatenate(list(fit.design.sweep(new_columns, "Confirming a curve")))
    gains = fit.solution.residual @ new
    free = np.maximum(1 - fit.leverage - np.sum(new**2, axis=1), 1e-6)
    # A fan often mimics a slight bend. Leaving the bend in the residuals is the safer test, but in a
    # small table it would hide a large one.
    noise = fit.solution.residual - new @ gains * (bend.share > SLIGHT_SHARE)
    scores = new * (noise / free)[:, None]
    variance = scores.T @ scores + 1e-12 * fit.solution.variance * np.eye(len(gains))
    statistic = gains @ np.linalg.solve(variance, gains) / len(gains)
    return float(special.fdtrc(len(gains), system.df_residual - len(gains), statistic))
