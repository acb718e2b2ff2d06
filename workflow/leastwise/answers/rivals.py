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
from leastwise.design.spellings import spellings_of
from leastwise.errors import InputError, counted
from leastwise.estimate.fit import Fit, fit_system
from leastwise.estimate.prepared import Prepared, term_notes
from leastwise.estimate.quality import quality, r_squared_about_mean, within_r_squared
from leastwise.estimate.system import factorise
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
    known, formulas = uses_of(main.formula, main.roles), parsed(texts, main.header, main.roles)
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
    samples = {MAIN: data.sample} | rival_samples(texts, model, data)
    common = reduce(np.intersect1d, (each.table.rows for each in samples.values()))
    if not len(common):
        raise InputError(
            f"In `compare`, no row of {data.sample.table.file} has every column that the formulas use."
        )
    rivals, paper, spellings, notes, misses = [], [], dict[str, Spelling](), [], {}
    for name, sample in samples.items():
        with in_formula(name):
            fit = main_fit if name == MAIN else fitted(sample, main_fit)
            paper.append(paper_column(name, fit))
            spellings |= spellings_of(fit.design)
            notes += [
                f"In {name}: {note}"
                for note in sample.notes + term_notes(fit.system)
                if note not in data.notes
            ]
            if len(sample.table) > len(common):
                fit = fitted(
                    replace(sample, table=sample.table.where(np.isin(sample.table.rows, common))), main_fit
                )
        if name == MAIN:
            response = fit.design.response
        if np.array_equal(fit.design.response, response):
            misses[name] = fit.held_out**2
        rivals.append(rival(name, fit, misses))
    if lost := len(data.sample.table) - len(common):
        notes.append(
            f"The ranking leaves out {counted(lost, 'row')} that a rival formula cannot use. The main fit "
            f"keeps them."
        )
    labels = {name: label for each in samples.values() for name, label in each.labels.items()}
    return Comparison(with_best(rivals, misses), paper[1:], spellings, labels, notes)


def fitted(sample: Sample, main_fit: Fit) -> Fit:
    return fit_system(factorise(Design.of(sample.formula, sample.table, sample.roles)), main_fit.inference)


def paper_column(name: str, fit: Fit) -> PaperColumn:
    design = fit.design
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
        terms=dict(zip(fit.system.names, map(PaperTerm, fit.estimate, fit.error, fit.p), strict=True)),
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
    return Rival(
        name=name,
        formula=fit.design.formula.spelt(),
        rows=count,
        adj_r_squared=1 - (1 - r_squared_about_mean(fit)) * (count - 1) / (fit.df_residual or np.nan),
        aic=figures.aic if name in misses else None,
        loo_rmse=figures.loo_rmse,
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
