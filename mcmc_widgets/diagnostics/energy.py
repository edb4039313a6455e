"""The check of E-BFMI, which measures how well new momenta move a sampler between energy levels."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.formatting import beside
from mcmc_widgets.diagnostics.finding import Severity, Symptom, check
from mcmc_widgets.diagnostics.geometry import causes
from mcmc_widgets.diagnostics.geometry.sample import MAX_DRAWS, RELATED, most_related
from mcmc_widgets.diagnostics.wording import chains_in_words, grouped
from mcmc_widgets.trace.chains import bfmi
from mcmc_widgets.trace.statistics.analysis import Analysis, pooled
from mcmc_widgets.trace.statistics.convergence import MIN_ESS

MIN_BFMI = 0.3
"""The limit of Betancourt (2016), which ArviZ also uses."""


@check("low_bfmi", Severity.MIXING)
def low_bfmi(analysis: Analysis) -> Iterator[Symptom]:
    if analysis.draws.shape[1] < MIN_ESS:
        return
    fractions = bfmi(analysis)
    if not (chains := np.flatnonzero(fractions < MIN_BFMI).tolist()):
        return
    energy = analysis.column("energy")[analysis.moving]
    order, correlations = most_related(analysis, pooled(energy[..., None], MAX_DRAWS)[:, 0])
    columns = order[np.abs(correlations) > RELATED].tolist()
    if cause := causes.of_slow(analysis, columns):
        advice = ""
    elif columns:
        advice = (
            f" The energy is correlated with {grouped(analysis, columns)}, so reparameterise there."
        )
    else:
        advice = " Look at the traces for heavy tails, or for a chain that has not yet settled."
    yield Symptom(
        f"E-BFMI is under {MIN_BFMI} in {chains_in_words(chains)}, and as low as "
        f"{beside(float(np.nanmin(fractions)), MIN_BFMI)}. The sampler moves slowly between "
        f"energy levels, and may miss the tails.{advice}",
        analysis.named(columns),
        chains,
        cause,
    )
