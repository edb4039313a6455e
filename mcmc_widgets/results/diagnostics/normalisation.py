"""Whether `log_prior` integrates to 1, which an evidence that starts from the prior assumes."""

import math
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.formatting import number
from mcmc_widgets.model.prior import log_priors, prior_draws
from mcmc_widgets.model.target import Target
from mcmc_widgets.results.diagnostics.evidence import Evidence
from mcmc_widgets.results.diagnostics.finding import Finding
from mcmc_widgets.samplers.protocol.population import log_sum, normalised

DRAWS = 2000
ERRORS, NEGLIGIBLE = 5, 0.03
"""The log of the integral must be off by so many standard errors, and by this much besides."""
MAX_ERROR = 0.25
"""A standard error past this is itself too uncertain to go by."""


def unnormalised_prior(evidence: Evidence) -> Iterator[Finding]:
    target, trace = evidence.info.target, evidence.trace
    if target is None or "from_prior" not in trace or not (trace["from_prior"] == 1).any():
        return
    log_mass, error = _log_mass(target)
    if error < MAX_ERROR and abs(log_mass) > ERRORS * error + NEGLIGIBLE:
        yield Finding(
            "evidence",
            f"log_prior is not normalised: the log of its integral is about {number(log_mass)}, "
            "not 0. So log_evidence is that of the prior which sample_prior draws from, and is out "
            "by as much for the density as written. Put the constant into log_prior. If the two "
            "differ by no more than that, the draws are right.",
        )


def _log_mass(target: Target) -> tuple[float, float]:
    """The log of the integral, and its standard error, by importance sampling.

    It is taken over a box of the prior's own draws, so that `log_prior` is never called outside
    its support. The proposal has their marginals, as histograms with equally full bins.
    """
    rng, space = np.random.default_rng(0), target.space
    draws, fresh = np.split(prior_draws(target, rng, 2 * DRAWS), 2)
    draws = draws[((space.low < draws) & (draws < space.high)).all(axis=1)]
    if len(draws) < 2:
        return math.nan, math.inf
    edges = np.quantile(draws, np.linspace(0, 1, 21), axis=0)
    share = ((edges[0] <= fresh) & (fresh <= edges[-1])).all(axis=1).mean()
    bins = rng.integers(len(edges) - 1, size=(DRAWS, target.dim))
    low, width = (np.take_along_axis(a, bins, axis=0) for a in (edges, np.diff(edges, axis=0)))
    log_q = -np.log(width * (len(edges) - 1)).sum(axis=1)
    log_weights = log_priors(target, low + width * rng.random(low.shape)) - log_q
    log_weights[np.isnan(log_weights)] = -math.inf
    variance = np.square(normalised(log_weights) - 1 / DRAWS).sum() + (1 / share - 1) / DRAWS
    return log_sum(log_weights) - float(np.log(DRAWS * share)), math.sqrt(variance)
