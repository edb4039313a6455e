"""The reference for three or more parameters, estimated from short pilot runs.

One chain starts at each mode. Chains seldom move between modes, so each mode's share of the mass is
estimated separately, by importance sampling.
"""

import math

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.chain import Chain
from mcmc_widgets.engine.pairing import paired
from mcmc_widgets.engine.planning import tuning_plan
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers import nuts, random_walk
from mcmc_widgets.survey.climb import Mode
from mcmc_widgets.survey.fit import StudentT, fit_normal, log_sum, normalised
from mcmc_widgets.survey.search import LEAST_SHARE
from mcmc_widgets.survey.survey import survey_of
from mcmc_widgets.trace.statistics.estimators import ess_bulk
from mcmc_widgets.view.contours.estimated import EstimatedReference
from mcmc_widgets.view.contours.searched import SearchedReference, weighty
from mcmc_widgets.view.contours.work import Work, in_pieces

DOUBTFUL_ESS, ENOUGH_ESS = 400, 2500
"""`ENOUGH_ESS` gives the mass in the 50% contour a standard error of one percentage point."""
ROUNDS = (200, 1500, 4000, 8000, 16_000)
"""The number of draws after each round, for one chain. Several chains share up to twice as many."""
MAX_CHAINS, MAX_EVALUATIONS = 12, 200_000
"""Once the chains have made this many evaluations, no further round is begun."""
WALKING_DIM = 10
"""Up to this dimension, a random walk is as efficient as NUTS with numerical gradients."""

ROUGH = "a rough estimate, from a short pilot run"
ESTIMATED = "estimated from a pilot run"
FAILED = "no estimate: the pilot run failed"


class PilotReference(SearchedReference):
    """A kernel density estimate from chains at all the modes, each weighted by its mass."""

    def _map(self, optima: list[Mode]) -> Work[None]:
        # A cusp or a plateau gets a chain too, unless it is the only optimum.
        proper = weighty([each for each in optima if each.trusted])
        others = [each for each in optima if not (each.trusted or each.rising)]
        others = [each for each in weighty(proper + others) if not each.trusted]
        modes = (proper + others)[:MAX_CHAINS] if proper or len(others) > 1 else []
        yield from estimate_by_pilot(self, self._target, modes)
        if self.note == ESTIMATED and any(map(self._lacks, optima)):
            self.note = "estimate in doubt: the pilot run missed a mode"
        yield True


def pilot_chain(target: Model, mode: Mode | None, number: int = 0) -> Chain:
    """Make a chain that tunes itself, and starts at `mode` or else at the target's own start."""
    continuous = int(np.count_nonzero(~target.space.integers))
    if continuous and (target.has_gradient or target.dim > WALKING_DIM):
        # A step cannot be interrupted, and a long trajectory would delay the controls.
        sampler, warmup, thin = BoundSampler(nuts, {"max_depth": 6}), 300, 1
    else:
        sampler, warmup = BoundSampler(random_walk, {}), 400 * max(continuous, 1)
        thin = 1 if target.space.has_integers else 2 * target.dim
    guess = survey_of(target).at_start if continuous else Coordinates()
    guess, start = (mode.coordinates, mode.position) if mode else (guess, target.start)
    target, sampler = target.fork(), paired(sampler, target)
    setup, tuner = tuning_plan(target, sampler, sampler.settings, guess, warmup)
    rng = np.random.default_rng(np.random.SeedSequence(number, spawn_key=(2**32 - 2,)))
    return Chain.start(target, sampler, setup, start[None], [rng], tuner, warmup, thin)


def positions_of(chain: Chain, draws: int) -> Work[Array]:
    """Run `chain` until it has `draws` draws or fails, and return them."""
    while chain.advance(draws):
        yield False
    return np.asarray(chain.trace["position"][0, 1:], float)


def estimate_by_pilot(
    reference: EstimatedReference, target: Model, modes: list[Mode]
) -> Work[None]:
    """Run a chain from each of `modes`, or from the start, to update `reference` in rounds."""
    chains = [pilot_chain(target, mode, k) for k, mode in enumerate(modes or [None])]
    for total in ROUNDS:
        parts = []
        for chain in chains:
            parts.append(
                (yield from positions_of(chain, max(total * 2 // (len(chains) + 1), ROUNDS[0])))
            )
        if len(draws := np.concatenate(parts)) < ROUNDS[0]:
            reference.use_as_frame(target.space.values(np.vstack([target.start, draws])), FAILED)
            return
        regions, shares, error = yield from _weighed_regions(target, modes, draws)
        # Resample each region in proportion to its mass, so that all draws have equal weights.
        rows = (
            np.linspace(0, len(r) - 1, round(s * len(draws))).astype(int)
            for r, s in zip(regions, shares, strict=True)
        )
        pooled = np.concatenate([region[k] for region, k in zip(regions, rows, strict=True)])
        reference.use((yield from in_pieces(target.space.values, pooled)), ROUGH)
        ess = (
            1 / (shares**2 / [_smallest_ess(each, target.space.integers) for each in regions]).sum()
        )
        if ess > ENOUGH_ESS or sum(each.progress.cost.sum() for each in chains) > MAX_EVALUATIONS:
            break
        yield True
    divergences = sum(each.trace.total("divergent") for each in chains)
    doubts = {
        "the pilot run stopped early": any(each.failure for each in chains),
        "the pilot run mixed slowly": ess < DOUBTFUL_ESS,
        "the pilot run had divergences": divergences > LEAST_SHARE * len(draws),
        "the modes' shares are uncertain": error > LEAST_SHARE,
    }
    reference.note = next((f"estimate in doubt: {why}" for why in doubts if doubts[why]), ESTIMATED)


def _weighed_regions(
    target: Model, modes: list[Mode], draws: Array
) -> Work[tuple[list[Array], Vector, float]]:
    """Split `draws` into regions by their nearest mode, and estimate each region's mass.

    Return the regions, their shares of the mass, and the largest standard error of a share.
    """
    if len(modes) < 2:
        return [draws], np.ones(1), 0.0

    def nearest(points: Array) -> Indices:
        return np.asarray(np.argmax([mode.predicted(points) for mode in modes], axis=0))

    rng, owners, found = np.random.default_rng(0), nearest(draws), []
    # A region with very few draws is left out: even the chain that started there has left it.
    for k in np.flatnonzero(np.bincount(owners) >= min(ROUNDS[0] // 4, len(draws) / len(modes))):
        region = draws[owners == k]
        proposal = StudentT(fit_normal(region, plain=Coordinates.unbounded(target.space)))
        points = proposal.rvs(min(2 * len(region), 2 * ROUNDS[1]), rng)
        log_weights = (yield from in_pieces(target.try_batch, points)) - proposal.logpdf(points)
        log_weights[(nearest(points) != k) | ~np.isfinite(log_weights)] = -math.inf
        error = normalised(log_weights).std() * math.sqrt(len(points))
        found.append((region, log_sum(log_weights) - math.log(len(points)), error))
    regions, log_masses, errors = zip(*found, strict=True)
    shares = normalised(np.array(log_masses))
    return list(regions), shares, float((shares * (1 - shares) * errors).max())


def _smallest_ess(draws: Array, integers: Flags) -> float:
    """Return the smallest bulk ESS of about twenty columns, leaving out constant integers."""
    varies = np.ptp(draws, axis=0) > 0
    some = draws[:, varies | ~integers].T[:: draws.shape[1] // 20 + 1, None]
    ess = np.where(np.ptp(some[:, 0], axis=1) > 0, np.nan_to_num(ess_bulk(some), nan=1), 1)
    return float(ess.min(initial=len(draws)))
