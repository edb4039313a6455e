"""Whether `log_prior` is the density of `sample_prior`, as a run from the prior assumes."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.base.formatting import number
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.prior import log_priors, prior_draws
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.protocol.population import log_sum, normalised
from mcmc_widgets.trace.statistics.evidence import Evidence

DRAWS, FEWEST, SWEEPS, BINS = 2000, 100, 8, 20
ERRORS, NEGLIGIBLE = 5, 0.03
"""A figure must be off by so many standard errors, and the log of the integral by this besides."""
MAX_ERROR = 0.25
"""A standard error past this is itself too uncertain to go by."""
ROUNDED, UNDERFLOWN = 1e-12, 1e-300
"""A draw so near to a bound, as a share of it or outright, has lost its digits."""


def faulty_prior(evidence: Evidence) -> Iterator[Finding]:
    target, trace = evidence.info.target, evidence.trace
    if target is None or "from_prior" not in trace or not (trace["from_prior"] == 1).any():
        return
    rng = np.random.default_rng(0)
    first, second = (_usable_draws(target, rng) for _ in range(2))
    if min(len(first), len(second)) < FEWEST:
        return
    box = Box(target, first)
    fresh = second[box.holds(second)]
    if len(fresh) < FEWEST:
        return
    if (drifts := _drifts(box, fresh, rng)).max() > ERRORS:
        names = evidence.named([int(drifts[:-1].argmax())] if drifts[:-1].max() > ERRORS else [])
        yield Finding(
            "prior",
            f"sample_prior does not draw {names[0] + ' ' if names else ''}from the density that "
            "log_prior gives, so log_evidence is wrong and the draws may be. Look for a rate given "
            "as a scale, a variance as an sd, or parameters in another order. Or leave "
            "sample_prior out.",
            names,
        )
    elif log_mass := _log_mass(box, fresh, rng):
        yield Finding(
            "evidence",
            "log_prior is not normalised: over the range of sample_prior, the log of its integral "
            f"is about {number(log_mass)}, not 0. This log_evidence is for the normalised prior "
            "that sample_prior draws from. With proposal=, or from importance, it is for log_prior "
            "as written, and so differs by that much. Put the constant into log_prior, or widen "
            "sample_prior if it leaves part of the prior out.",
        )


def _usable_draws(target: Target, rng: Generator) -> Array:
    """Those of `DRAWS` that are clear of the bounds and in the support, with bounds mapped away."""
    draws, space = prior_draws(target, rng, DRAWS), target.space
    margin = np.maximum(ROUNDED * np.abs(draws), UNDERFLOWN)
    draws = draws[((draws - space.low > margin) & (space.high - draws > margin)).all(axis=1)]
    return Coordinates.unbounded(space).from_user(draws[np.isfinite(log_priors(target, draws))])


class Box:
    """The prior within the range of some of its own draws, so that no call leaves its support."""

    def __init__(self, target: Target, draws: Array) -> None:
        self._target, self._plain = target, Coordinates.unbounded(target.space)
        self.draws = draws
        self.edges = np.quantile(draws, np.linspace(0, 1, BINS + 1), axis=0)
        """Of equally full bins along each axis."""

    def holds(self, u: Array) -> Flags:
        return np.asarray(((self.edges[0] <= u) & (u <= self.edges[-1])).all(axis=1))

    def log_prior(self, u: Array) -> Vector:
        values, inside = np.full(len(u), -math.inf), self.holds(u)
        values[inside] = log_priors(self._target, self._plain.to_user(u[inside]))
        return np.where(np.isfinite(values), values + self._plain.log_jacobian(u), -math.inf)


def _drifts(box: Box, u: Array, rng: Generator) -> Vector:
    """Metropolis moves leave true draws as they are. How far these shift, in standard errors.

    There is a figure for each coordinate, and a last for the log-density, which sees correlations.
    """
    from scipy.stats import rankdata

    (size, dim), log_p = u.shape, box.log_prior(u)
    before = np.column_stack([u, log_p])
    for _ in range(SWEEPS):
        one, other = box.draws[rng.integers(len(box.draws), size=(2, size))]
        v = u + (one - other) * rng.uniform(0, 2.5 / math.sqrt(dim), (size, 1))
        log_p_proposed = box.log_prior(v)
        accepted = -rng.standard_exponential(size) < log_p_proposed - log_p
        u, log_p = np.where(accepted[:, None], v, u), np.where(accepted, log_p_proposed, log_p)
    # Ranks, so that heavy tails do no harm: for the place, and folded for the spread.
    ranks = rankdata(np.vstack([before, np.column_stack([u, log_p])]), axis=0) - size
    changes = np.array([each[size:] - each[:size] for each in (ranks, np.abs(ranks))])
    scores = np.abs(changes.sum(axis=1)) / np.sqrt(np.square(changes).sum(axis=1))
    return np.asarray(np.nan_to_num(scores).max(axis=0))


def _log_mass(box: Box, fresh: Array, rng: Generator) -> float:
    """The log of the prior's integral if that is surely not 0, or else 0.

    It is by importance sampling from the histograms of the draws' marginals.
    """
    widths, share = np.diff(box.edges, axis=0), len(fresh) / DRAWS

    def log_q(bins: Indices) -> Vector:
        return np.asarray(-np.log(BINS * np.take_along_axis(widths, bins, axis=0)).sum(axis=1))

    bins = rng.integers(BINS, size=(DRAWS, fresh.shape[1]))
    low, width = (np.take_along_axis(each, bins, axis=0) for each in (box.edges, widths))
    log_weights = box.log_prior(low + width * rng.random(low.shape)) - log_q(bins)
    variance = np.square(normalised(log_weights) - 1 / DRAWS).sum() + (1 / share - 1) / DRAWS
    log_mass, error = log_sum(log_weights) - math.log(len(fresh)), math.sqrt(variance)
    if not (error < MAX_ERROR and abs(log_mass) > ERRORS * error + NEGLIGIBLE):
        return 0.0
    # That comes out too low if it misses a spike. The reverse estimate errs the other way.
    bins = (fresh >= box.edges[1:-1, None]).sum(axis=0)
    reverse = math.log(DRAWS) - log_sum(log_q(bins) - box.log_prior(fresh))
    return log_mass if log_mass > 0 or reverse < log_mass / 2 else 0.0
