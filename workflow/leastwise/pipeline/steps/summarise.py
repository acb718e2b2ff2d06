import json
from dataclasses import asdict

from leastwise.answers import terms
from leastwise.answers.columns import column_summaries
from leastwise.answers.privacy import veiled
from leastwise.answers.rivals import Comparison, paper_column
from leastwise.answers.scale import unlogging
from leastwise.answers.staggered import staggered_notes
from leastwise.descent.outcomes import convergence
from leastwise.descent.training import Training
from leastwise.design.pool import MAIN
from leastwise.design.spellings import phrase_of
from leastwise.estimate.fit import Fit
from leastwise.estimate.prepared import Prepared, every_spelling
from leastwise.estimate.quality import quality
from leastwise.estimate.routes import Routes
from leastwise.pipeline import receipts
from leastwise.pipeline.files import Outputs
from leastwise.project import shown_versions
from leastwise.report.spreadsheets import as_csv, coefficient_rows
from leastwise.results.checks import Diagnosis
from leastwise.results.effects import Answers
from leastwise.results.predicted import Predicted
from leastwise.results.summary import FORMAT, RowCounts, Source, Summary, plain


def summarise(
    source: Source,
    data: Prepared,
    fit: Fit,
    direct: Routes,
    training: Training,
    diagnosis: Diagnosis,
    answers: Answers,
    comparison: Comparison | None,
    predicted: Predicted | None,
) -> Summary:
    system, design, read = fit.system, fit.design, data.sample.rows_read
    routes = {"formula": direct.formula, "library": direct.library, "descent": training.main.run.path[-1]}
    inner = undo.response if (undo := unlogging(fit)) else design.formula.response
    later_notes = [note for part in (comparison, predicted) if part for note in part.notes]
    summary = Summary(
        format=FORMAT,
        response=design.formula.response.label,
        family=design.family.name,
        offsets=[each.label for each in design.formula.offsets],
        separation=system.separation.causes if system.separation else None,
        rows=RowCounts(read, len(system), read - len(system)),
        std_errors=fit.reported_kind,
        confidence=fit.inference.confidence,
        hac_lags=fit.lags,
        clusters=fit.clusters or None,
        absorbed={
            name: len(design.within.levels[name]) for name in design.formula.absorbed_uses if design.within
        },
        is_weighted=design.root_weights is not None,
        is_private=design.roles.is_private,
        group=(str(design.roles.by), data.sample.level) if data.sample.level is not None else None,
        terms=terms.coefficients(fit, routes),
        aliased=[design.names[place] for place in system.truly_aliased],
        references=terms.references(fit),
        fit=quality(fit),
        **vars(answers),
        routes={name: terms.agreement(fit, values) for name, values in routes.items()},
        by_hand=direct.by_hand,
        descent=convergence(training, fit),
        joint_tests=terms.type_two_tests(fit),
        columns=column_summaries(design),
        paper=[paper_column(MAIN, fit), *(comparison.paper if comparison else [])],
        comparisons=comparison.rivals if comparison else [],
        predictions=predicted.summary if predicted else None,
        tests=diagnosis.tests,
        gvif=diagnosis.gvif,
        influential_rows=diagnosis.influential_rows,
        checks=diagnosis.checks,
        hinge=diagnosis.hinge,
        notes=data.notes
        + terms.fit_notes(fit)
        + staggered_notes(answers.story.staggered, design)
        + later_notes,
        spellings={inner.label: [phrase_of(inner)]}
        | every_spelling(system)
        | (comparison.spellings if comparison else {}),
        stored_labels=comparison.labels if comparison else data.sample.labels,
        data=source,
        versions=shown_versions(),
    )
    return plain(veiled(summary) if summary.is_private else summary)


def export(summary: Summary, outputs: Outputs) -> None:
    receipts.write_text(outputs["coefficients"], as_csv(coefficient_rows(summary)))
    text = json.dumps(asdict(summary), indent=1, ensure_ascii=False, allow_nan=False)
    receipts.write_text(outputs["summary"], text + "\n")
