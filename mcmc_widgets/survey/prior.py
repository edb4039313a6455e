"""Check that `log_prior` is the density of `sample_prior`, as a run from the prior assumes."""

import math

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.model.prior import log_priors, prior_draws
from mcmc_widgets.survey.fit import log_sum, normalised
from mcmc_widgets.survey.results import PriorCheck
from mcmc_widgets.survey.search import LEAST_SHARE

DRAWS = 2000
BINS = 20
"""The number of bins in the histogram of each coordinate."""
SWEEPS = 8
"""The number of Metropolis moves for each draw. They must leave the distribution unchanged."""
ERRORS = 5
"""A figure must be off by this number of standard errors to count as wrong."""
ROUNDING = 1e-12, 1e-300
"""A draw that is this near to a bound, relatively or absolutely, has been spoiled by rounding."""


def check_prior(target: Model) -> PriorCheck:
    """Compare the two functions. This calls `log_prior` about 25,000 times, and no likelihood."""
    rng = np.random.default_rng(0)
    first, second = (_usable_draws(target, rng) for _ in range(2))
    if len(first) < 5 * BINS:
        return PriorCheck()
    box = Box(target, first)
    fresh = second[box.holds(second)]
    if len(fresh) < 5 * BINS:
        return PriorCheck()
    if (drifts := _drifts(box, fresh, rng)).max() > ERRORS:
        return PriorCheck((int(drifts[:-1].argmax()),) if drifts[:-1].max() > ERRORS else ())
    return PriorCheck(log_mass=_log_mass(box, fresh, rng))


def supported_draws(target: Model, rng: Generator, size: int) -> Array:
    """Return `size` draws from `sample_prior`, redrawing those at which `log_prior` is `-inf`.

    A prior that is uniform where `a > b` can then be given with draws from the whole square.
    """
    draws, redo = np.empty((size, target.dim)), np.arange(size)
    for _ in range(DRAWS):
        draws[redo] = prior_draws(target, rng, len(redo))
        redo = redo[target.space.contains(draws[redo])]
        redo = redo[log_priors(target, draws[redo]) == -math.inf] if len(redo) else redo
        if len(redo) in (0, size):
            break
    return draws


def _usable_draws(target: Model, rng: Generator) -> Array:
    """Return the draws that are clear of the bounds, with the bounds mapped away."""
    draws, space = supported_draws(target, rng, DRAWS), target.space
    margin = np.maximum(ROUNDING[0] * np.abs(draws), ROUNDING[1])
    draws = draws[space.contains(draws - margin) & space.contains(draws + margin)]
    return Coordinates.unbounded(space).from_user(draws[np.isfinite(log_priors(target, draws))])


class Box:
    """The prior within the range of some of its own draws, so that no call leaves its support."""

    def __init__(self, target: Model, draws: Array) -> None:
        self._target, self._plain = target, Coordinates.unbounded(target.space)
        self.draws = draws
        self.edges = np.quantile(draws, np.linspace(0, 1, BINS + 1), axis=0)
        """The edges of equally full bins along each axis."""

    def holds(self, u: Array) -> Flags:
        return np.asarray(((self.edges[0] <= u) & (u <= self.edges[-1])).all(axis=1))

    def log_prior(self, u: Array) -> Vector:
        values, inside = np.full(len(u), -math.inf), self.holds(u)
        values[inside] = log_priors(self._target, self._plain.to_user(u[inside]))
        return np.where(np.isfinite(values), values + self._plain.log_jacobian(u), -math.inf)


def _drifts(box: Box, u: Array, rng: Generator) -> Vector:
    """Return how far Metropolis moves shift the draws, in standard errors.

    Draws from the right distribution do not shift. There is one figure for each coordinate, and a
    last one for the log-density, which detects a wrong correlation.
    """
    (size, dim), log_p = u.shape, box.log_prior(u)
    before = np.column_stack([u, log_p])
    for _ in range(SWEEPS):
        one, other = box.draws[rng.integers(len(box.draws), size=(2, size))]
        v = u + (one - other) * rng.uniform(0, 2.5 / math.sqrt(dim), (size, 1))
        log_p_proposed = box.log_prior(v)
        accepted = -rng.standard_exponential(size) < log_p_proposed - log_p
        u, log_p = np.where(accepted[:, None], v, u), np.where(accepted, log_p_proposed, log_p)
    # Ranks, so that heavy tails do no harm: for the place, and folded for the spread.
    both = np.vstack([before, np.column_stack([u, log_p])]).T
    ranks = np.transpose([np.sort(column).searchsorted(column) for column in both]) - size
    changes = np.array([each[size:] - each[:size] for each in (ranks, np.abs(ranks))])
    scores = np.abs(changes.sum(axis=1)) / np.sqrt(np.square(changes).sum(axis=1))
    return np.asarray(np.nan_to_num(scores).max(axis=0))


def _log_mass(box: Box, fresh: Array, rng: Generator) -> float:
    """Return the log of the prior's integral if that is surely not 0, or else 0.

    The estimate is by importance sampling from the histograms of the draws' marginals.
    """
    widths, share = np.diff(box.edges, axis=0), len(fresh) / DRAWS

    def log_q(bins: Indices) -> Vector:
        return np.asarray(-np.log(BINS * np.take_along_axis(widths, bins, axis=0)).sum(axis=1))

    bins = rng.integers(BINS, size=(DRAWS, fresh.shape[1]))
    low, width = (np.take_along_axis(each, bins, axis=0) for each in (box.edges, widths))
    log_weights = box.log_prior(low + width * rng.random(low.shape)) - log_q(bins)
    variance = np.square(normalised(log_weights) - 1 / DRAWS).sum() + (1 / share - 1) / DRAWS
    log_mass, error = log_sum(log_weights) - math.log(len(fresh)), math.sqrt(variance)
    # A large standard error is itself uncertain, and a tiny fault is not worth reporting.
    if not (error < 1 / 4 and abs(log_mass) > ERRORS * error + LEAST_SHARE):
        return 0.0
    # That comes out too low if it misses a spike. The reverse estimate errs the other way.
    bins = (fresh >= box.edges[1:-1, None]).sum(axis=0)
    reverse = math.log(DRAWS) - log_sum(log_q(bins) - box.log_prior(fresh))
    return log_mass if log_mass > 0 or reverse < log_mass / 2 else 0.0
