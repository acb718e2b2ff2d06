"""What the neuron's runs are called, in legends and in tables."""

import math

from leastwise.results.descent import Advice, Outcome
from leastwise.rounding import rounded_down

OPTIMIZERS = {"plain": "The plain rule", "momentum": "Momentum", "adam": "Adam", "minibatch": "Mini-batch"}
ACTIVATIONS = {"gaussian": "identity", "binomial": "sigmoid", "poisson": "exp"}
RATES = {"small": "Too small", "best": "Best", "oscillating": "Oscillating", "past": "Past the limit"}


def entrant(run: Outcome) -> str:
    return f"{OPTIMIZERS[run.optimizer]}, {'standardised' if run.standardised else 'raw'}"


def rate(run: Outcome) -> str:
    """As it may be typed, with the digits that keep it on its side of the limit."""
    gap = abs(1 - run.learning_rate / run.largest_stable_rate) if run.largest_stable_rate else 1
    digits = min(3 - math.floor(math.log10(min(max(gap, 1e-15), 0.5))), 15)
    return f"{rounded_down(run.learning_rate * (1 + 1e-14), digits):.{digits}g}"


def limit(run: Outcome) -> str:
    """Never rounded up, and with the digits that keep it above a stable rate."""
    digits = max(len(rate(run).partition("e")[0].replace(".", "").lstrip("0")), 4)
    return f"{rounded_down((run.largest_stable_rate or 0) * (1 - 1e-14), digits):.{digits}g}"


def to_paste(advice: Advice) -> str:
    pairs = (f"{key}: {str(value).lower()}" for key, value in advice.settings.items())
    return f"descent: {{{', '.join(pairs)}}}"
