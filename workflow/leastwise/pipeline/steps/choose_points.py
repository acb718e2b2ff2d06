from leastwise.answers.plots import MOST_PANELS, profile, shown_rows
from leastwise.answers.profiles import Profiles
from leastwise.answers.subjects import subjects_of
from leastwise.checks.plots import residual_plots
from leastwise.descent.outcomes import descent_plots
from leastwise.descent.training import Training
from leastwise.estimate.fit import Fit
from leastwise.results.checks import Diagnosis
from leastwise.results.effects import Answers
from leastwise.results.plots import Plots
from leastwise.results.predicted import Predicted


def choose_points(
    fit: Fit, training: Training, diagnosis: Diagnosis, answers: Answers, predicted: Predicted | None
) -> Plots:
    profiles = Profiles(fit)
    columns = {each.name: each.columns for each in subjects_of(fit.design)}

    def drawn(subjects: list[str]) -> list[str]:
        own = (name for each in subjects if each not in answers.story.absorbed for name in columns[each])
        return list(dict.fromkeys(own))[:MOST_PANELS]

    asked, names = drawn(answers.story.focus), drawn(answers.story.order)
    marked = sorted({int(row) for finding in diagnosis.checks.values() for row in finding.rows})
    marked = [] if fit.design.roles.is_private else marked
    shown = shown_rows(fit, [profiles.variables[name] for name in names], marked)
    along = [each for name in names if (each := profile(profiles, name, shown, name in asked))]
    return Plots(
        len(shown),
        marked,
        along,
        residual_plots(fit, diagnosis, shown),
        descent_plots(training, fit, shown),
        predicted.forecast if predicted else None,
    )
