"""Do counts vary more than Poisson's, or have more zeros, and do the reported errors allow for it?"""

from dataclasses import replace

import numpy as np
from scipy import special

from leastwise.checks.evidence import STRICT_P, unchecked
from leastwise.checks.stakes import Stakes, concluded
from leastwise.results.checks import Finding, Zeros

# The factor between the residuals' variance and Poisson's, and the share of rows that are zeros too many.
THRESHOLD, ZEROS_THRESHOLD = 1.4, 0.05


def allowed_for(stakes: Stakes, finding: Finding) -> Finding:
    """Robust errors need only the mean to be right."""
    if stakes.fit.kind != "classical":
        return replace(finding, status="handled")
    return concluded(
        replace(finding, remedy={"std_errors": "hc3"}), stakes.changes(stakes.fit.with_errors("hc3"))
    )


def check(stakes: Stakes) -> Finding:
    fit = stakes.fit
    if fit.design.outcomes and fit.design.root_weights is None:
        return Finding("ok", THRESHOLD, reason="fixed")
    if too_little := unchecked(fit, THRESHOLD):
        return too_little
    size, df = fit.dispersion, fit.df_residual
    chance = 2 * min(special.chdtr(df, df * size), special.chdtrc(df, df * size))
    if 1 / THRESHOLD < size < THRESHOLD or chance >= STRICT_P:
        return Finding("ok", THRESHOLD, size, "as_family")
    return allowed_for(stakes, Finding("ok", THRESHOLD, size, "dispersed"))


def zeros(stakes: Stakes) -> Finding:
    fit = stakes.fit
    if too_little := unchecked(fit, ZEROS_THRESHOLD):
        return too_little
    chances, seen = np.exp(-fit.fitted), int(np.sum(fit.design.response == 0))
    excess = seen - chances.sum()
    finding = Finding(
        "ok", ZEROS_THRESHOLD, max(excess, 0) / len(chances), "zeros", Zeros(seen, chances.sum())
    )
    is_real = special.ndtr(-excess / np.sqrt(chances @ (1 - chances) + 1e-9)) < STRICT_P
    if is_real and excess > ZEROS_THRESHOLD * len(chances):
        return allowed_for(stakes, replace(finding, reason="many_zeros"))
    return finding
