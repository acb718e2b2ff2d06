"""How much evidence the checks need."""

from leastwise.estimate.fit import Fit
from leastwise.results.checks import Finding

# A problem must be both large and this unlikely to be chance.
STRICT_P = 0.01
# With fewer spare rows, residuals show the design more than the noise.
FEWEST_SPARE_ROWS = 5
# The studentised residual of a gross outlier.
OUTLYING = 3.5


def unchecked(fit: Fit, threshold: float, spare_rows: int = FEWEST_SPARE_ROWS) -> Finding | None:
    """The finding to give when the residuals cannot tell."""
    if fit.df_residual and not fit.has_noise:
        return Finding("unchecked", threshold, reason="exact")
    return Finding("unchecked", threshold, reason="few_rows") if fit.df_residual < spare_rows else None
