"""What the neuron's runs are called, in legends and in tables."""

from leastwise.results.descent import Outcome

OPTIMIZERS = {"plain": "The plain rule", "momentum": "Momentum", "adam": "Adam", "minibatch": "Mini-batch"}
RATES = {"small": "Too small", "best": "Best", "oscillating": "Oscillating", "past": "Past the limit"}


def entrant(run: Outcome) -> str:
    return f"{OPTIMIZERS[run.optimizer]}, {'standardised' if run.standardised else 'raw'}"
