"""E-BFMI: whether fresh momenta carry a Hamiltonian sampler across its energy levels."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import beside
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.diagnostics.geometry import causes
from mcmc_widgets.diagnostics.geometry.sample import MAX_DRAWS, most_related
from mcmc_widgets.diagnostics.wording import chains_in_words, grouped
from mcmc_widgets.trace.statistics import estimators
from mcmc_widgets.trace.statistics.analysis import Analysis, once, pooled
from mcmc_widgets.trace.statistics.convergence import MIN_DRAWS

MIN_BFMI = 0.3
"""From Betancourt (2016), and what ArviZ draws its line at."""
MIN_LENGTH = 100
"""Draws a chain below which the estimate is too noisy to warn on."""
RELATED = 0.5
"""The rank correlation with the energy at which a column is named."""


@once
def bfmi(analysis: Analysis) -> Vector:
    """For each chain. NaN where the energy is not recorded."""
    if "energy" not in analysis.trace or analysis.draws.shape[1] < MIN_DRAWS:
        return np.full(analysis.trace.chains, np.nan)
    return estimators.bfmi(np.asarray(analysis.column("energy"), float))


def low_bfmi(analysis: Analysis) -> Iterator[Finding]:
    if analysis.draws.shape[1] < MIN_LENGTH:
        return
    fractions = bfmi(analysis)
    if not (chains := np.flatnonzero(fractions < MIN_BFMI).tolist()):
        return
    energy = analysis.column("energy")[analysis.moving]
    order, correlations = most_related(analysis, pooled(energy[..., None], MAX_DRAWS)[:, 0])
    columns = order[np.abs(correlations) > RELATED].tolist()
    if cause := causes.of_slow(analysis, columns):
        advice = cause.words
    elif columns:
        advice = f"The energy follows {grouped(analysis, columns)}: reparameterise there."
    else:
        advice = "Heavy tails do that, as does a chain still on its way: look at the traces."
    yield Finding(
        "low_bfmi",
        f"E-BFMI is under {MIN_BFMI} in {chains_in_words(chains)}, and as low as "
        f"{beside(float(np.nanmin(fractions)), MIN_BFMI)}: the sampler moves slowly between "
        f"energy levels, and may miss the tails. {advice}",
        analysis.named([*(cause.columns if cause else ()), *columns]),
        tuple(chains),
    )
