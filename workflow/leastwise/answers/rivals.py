"""Rival formulas: each on its own rows for a paper, and ranked on the rows that all can use."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from leastwise.answers.terms import references
from leastwise.arrays import Array
from leastwise.design.matrix import Design
from leastwise.design.pool import MAIN, in_formula, parsed, read_pool
from leastwise.design.roles import uses_of
from leastwise.design.sample import Sample, draw_sample
from leastwise.errors import InputError, counted
from leastwise.estimate.fit import Fit, fit_system
from leastwise.estimate.prepared import Prepared, every_spelling, term_notes
from leastwise.estimate.quality import quality, r_squared_about_mean, within_r_squared
from leastwise.estimate.separation import system_of
from leastwise.results.names import Spelling
from leastwise.results.summary import PaperColumn, PaperTerm, Rival
from leastwise.settings import Model

# To count, leave-one-out errors must differ by so many standard errors, and by this share.
CLEAR_ERRORS, MATERIAL_SHARE = 2, 0.01


@dataclass(frozen=True)
class Comparison:
    rivals: list[Rival]
    paper: list[PaperColumn]
    spellings: dict[str, Spelling]
    labels: dict[str, str]
    notes: list[str]


def rival_samples(texts: dict[str, str], model: Model, data: Prepared) -> dict[str, Sample]:
    """The file is read again only for other columns, or for rows that the main formula could not use."""
    if data.group:
        return {name: data.group.drawn()[name] for name in texts}
    main, samples = data.sample, {}
    known = uses_of(main.formula, main.roles)
    formulas = parsed(texts, main.header, main.roles)
    needs = {name: uses_of(formula, main.roles) for name, formula in formulas.items()}
    is_at_hand = (
        main.is_whole and not model.private and all(each.items() <= known.items() for each in needs.values())
    )
    is_at_hand &= not any(each.absorbed or each.derived for each in (main.formula, *formulas.values()))
    pool = None if is_at_hand else read_pool(model, texts)
    for name, formula in formulas.items():
        with in_formula(name):
            samples[name] = (
                draw_sample(pool, name)
                if pool
                else replace(main, formula=formula, table=main.table.only(needs[name]), notes=formula.notes)
            )
    return samples


def compare_rivals(texts: dict[str, str], model: Model, data: Prepared, main_fit: Fit) -> Comparison:
    samples, fits, notes = rival_samples(texts, model, data), {MAIN: main_fit}, list[str]()
    for name, sample in samples.items():
        with in_formula(name):
            fits[name] = fit = fitted(Design.of(sample.formula, sample.table, sample.roles), main_fit)
        notes += [
            f"In {name}: {note}" for note in sample.notes + term_notes(fit.system) if note not in data.notes
        ]
    paper = [paper_column(name, fits[name]) for name in samples]
    spellings = {name: own for fit in fits.values() for name, own in every_spelling(fit.system).items()}
    fits = on_common_rows(fits)
    response = fits[MAIN].design.response
    misses = {
        name: fit.held_out**2 for name, fit in fits.items() if np.array_equal(fit.design.response, response)
    }
    if lost := len(main_fit.system) - len(response):
        notes.append(
            f"The ranking leaves out {counted(lost, 'row')} that a rival formula cannot use. The main fit "
            f"keeps them."
        )
    labels = {name: label for each in (data.sample, *samples.values()) for name, label in each.labels.items()}
    return Comparison(
        with_best([rival(name, fit, misses) for name, fit in fits.items()], misses),
        paper,
        spellings,
        labels,
        notes,
    )


def on_common_rows(fits: dict[str, Fit]) -> dict[str, Fit]:
    """With fewer rows a fit can meet separation, and lose more."""
    while True:
        common = reduce(np.intersect1d, (each.design.table.rows for each in fits.values()))
        if not len(common):
            raise InputError("In `compare`, no row has every column that the formulas use.")
        if not (longer := [name for name, fit in fits.items() if len(fit.system) > len(common)]):
            return fits
        for name in longer:
            design = fits[name].design
            table = design.table.where(np.isin(design.table.rows, common))
            with in_formula(name):
                fits = fits | {name: fitted(Design.of(design.formula, table, design.roles), fits[name])}


def fitted(design: Design, like: Fit) -> Fit:
    return fit_system(system_of(design), like.inference)


def paper_column(name: str, fit: Fit) -> PaperColumn:
    design, lost = fit.design, fit.system.separation.terms if fit.system.separation else {}
    figures = np.where(fit.unbounded, np.nan, [fit.estimate, fit.error, fit.p])
    return PaperColumn(
        name=name,
        response=design.formula.response.label,
        rows=len(design),
        r_squared=r_squared_about_mean(fit),
        std_errors=fit.reported_kind,
        clusters=design.roles.clusters if fit.kind in ("cluster", "cr2") else [],
        absorbed=list(design.formula.absorbed_uses),
        within_r_squared=within_r_squared(fit),
        references=references(fit),
        terms=dict(zip(fit.system.names, map(PaperTerm, *figures), strict=True))
        | dict.fromkeys(lost, PaperTerm(None, None, None)),
    )


def ranking(own: Array, other: Array) -> tuple[str, float | None]:
    """From each row's squared miss: the verdict, and the share by which the typical miss differs."""
    usable = np.isfinite(own) & np.isfinite(other)
    own, other = own[usable], other[usable]
    if len(own) < 3 or not other.any():
        return "unknown", None
    gaps, change = own - other, float(np.sqrt(own.sum() / other.sum()) - 1)
    if abs(change) < MATERIAL_SHARE:
        return "same", change
    if abs(gaps.mean()) <= CLEAR_ERRORS * gaps.std(ddof=1) / np.sqrt(len(gaps)):
        return "unclear", change
    return "better" if change < 0 else "worse", change


def rival(name: str, fit: Fit, misses: dict[str, Array]) -> Rival:
    figures, count = quality(fit), len(fit.system)
    verdict, change = ranking(misses[name], misses[MAIN]) if name in misses else ("other_response", None)
    adjusted = 1 - (1 - r_squared_about_mean(fit)) * (count - 1) / (fit.df_residual or np.nan)
    return Rival(
        name=name,
        formula=fit.design.formula.spelt(),
        rows=count,
        adj_r_squared=adjusted if fit.design.family.is_linear else None,
        aic=figures.aic if name in misses else None,
        loo_rmse=figures.loo_rmse,
        log_loss=figures.log_loss,
        loo_change=change,
        verdict=verdict,
    )


def with_best(rivals: list[Rival], misses: dict[str, Array]) -> list[Rival]:
    ranked = [each for each in rivals if each.loo_change is not None]
    if len(ranked) < 2:
        return rivals
    best = min(ranked, key=lambda each: each.loo_change or 0)
    verdicts = {ranking(misses[each.name], misses[best.name])[0] for each in ranked if each is not best}
    lead = "clear" if verdicts == {"worse"} else "ahead"
    return [replace(each, lead=lead) if each is best else each for each in rivals]
