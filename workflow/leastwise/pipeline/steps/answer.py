from leastwise.answers.contrasts import contrasts_of
from leastwise.answers.effects import Effects
from leastwise.answers.story import story_of
from leastwise.estimate.fit import Fit
from leastwise.results.effects import Answers
from leastwise.settings import Contrasts, Focus


def answer(fit: Fit, focus: Focus, contrasts: Contrasts) -> Answers:
    effects = Effects(fit)
    story, (means, pairs) = story_of(effects, focus.focus), effects.means_and_pairs()
    orders = {each.name: each.levels_in_order for each in effects.subjects if each.kind == "category"}
    return Answers(
        story,
        orders,
        effects.effects(),
        means,
        pairs,
        contrasts_of(contrasts.contrasts, fit),
        effects.importance(),
    )
