"""The reference of many parameters, from short tuned runs that are made for the purpose.

There is a chain for each mode. Chains seldom cross between modes, so the share of each is found
apart from them, by importance sampling.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.planning import tuning_plan
from mcmc_widgets.engine.stepper import Stepper
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers import nuts, random_walk
from mcmc_widgets.survey.climb import Mode
from mcmc_widgets.trace.statistics.convergence import array_stats
from mcmc_widgets.view.contours.searched import NOTICEABLE, SearchedReference, heaviest
from mcmc_widgets.view.contours.work import Work, in_pieces

ENOUGH_ESS = 2500
"""The mass in the 50% contour then has a standard error of one point."""
DOUBTFUL_ESS = 400
DOUBTFUL_SHARE = 0.02
"""Of the mass: as the error of a mode's share, as a mode left out, or as divergent steps."""
ROUNDS = (200, 1500, 4000, 8000, 16_000)
"""The draws of a lone chain at each look. Several chains have up to twice that between them."""
MAX_EVALUATIONS = 200_000
"""Past this, no further round is begun."""
MAX_CHAINS = 12
WALKING_DIM = 10
"""Up to here a random walk gets as much from an evaluation as NUTS does on finite differences."""
WEIGHING_POINTS = 3000
COMPARED = 20
"""How many parameters, evenly chosen, have their ESS taken."""

ROUGH = "a rough estimate, from a short pilot run"
ESTIMATED = "density estimated from a pilot run"
FAILED = "no contours: the pilot run failed"


class PilotChain:
    """One tuned chain. A failure only ends it."""

    def __init__(self, target: Target, guess: Coordinates, start: Vector, rng: Generator) -> None:
        self.target = target.fork()
        if target.has_gradient or target.dim > WALKING_DIM:
            # A step cannot be cut short, and a long trajectory would hold up the controls.
            sampler, self._thin, self._warmup = BoundSampler(nuts, {"max_depth": 6}), 1, 300
        else:
            sampler, self._thin = BoundSampler(random_walk, {}), 2 * target.dim
            self._warmup = 400 * target.dim
        setup, warm_up = tuning_plan(self.target, sampler, sampler.settings, guess, self._warmup)
        self._stepper = Stepper(self.target, sampler, setup, start[None], [rng], warm_up=warm_up)
        self.draws = np.empty((0, target.dim))
        self.divergences = 0

    @property
    def has_failed(self) -> bool:
        return self._stepper.failure is not None

    def extend(self, draws: int) -> Work[None]:
        """Go on until it has so many."""
        stepper, kept = self._stepper, [self.draws]
        end = self._warmup + draws * self._thin
        while stepper.step < end and (block := stepper.take(end - stepper.step)):
            numbers = block.first - self._warmup + np.arange(len(block.rows))
            kept.append(block.columns["position"][0, (numbers > 0) & (numbers % self._thin == 0)])
            if "divergent" in block.columns:
                self.divergences += int(block.columns["divergent"][0, numbers > 0].sum())
            yield False
        if isinstance(stepper.failure, KeyboardInterrupt):
            raise stepper.failure
        self.draws = np.concatenate(kept)


class Region(NamedTuple):
    """The part of the posterior that is nearest to one mode."""

    draws: Array
    log_mass: float
    error: float
    """The relative standard error of its mass."""


class PilotReference(SearchedReference):
    """A kernel density estimate from chains at all the modes, each weighted by its mass."""

    curve = "estimated density"

    def _map(self, optima: list[Mode]) -> Work[None]:
        target = self._target
        rng = np.random.default_rng(np.random.SeedSequence(0, spawn_key=(2**32 - 2,)))
        modes = self._starting_modes(optima)
        starts = [(mode.coordinates, mode.position) for mode in modes]
        starts = starts or [(self._first.at_start, target.start)]
        chains = [PilotChain(target, *start, rng.spawn(1)[0]) for start in starts]
        for total in ROUNDS:
            length = max(total * 2 // (len(chains) + 1), ROUNDS[0])
            for k, chain in enumerate(chains):
                yield from chain.extend(length)
                if _has_left(chain, modes, k):
                    chains[k] = PilotChain(_confined(target, modes, k), *starts[k], rng.spawn(1)[0])
                    yield from chains[k].extend(length)
            regions = yield from self._regions(chains, modes, rng)
            if not regions:
                self._give_up(FAILED)
                break
            shares = np.exp([r.log_mass - max(r.log_mass for r in regions) for r in regions])
            shares /= shares.sum()
            ess = 1 / sum(
                s**2 / smallest_ess(r.draws) for s, r in zip(shares, regions, strict=True)
            )
            values = yield from in_pieces(target.space.values, _pooled(regions, shares))
            self._use(values, ROUGH)
            counts = [chain.target.counts for chain in chains]
            spent = sum(each.densities + each.gradients for each in counts)
            if ess > ENOUGH_ESS or spent > MAX_EVALUATIONS or total == ROUNDS[-1]:
                error = max(s * (1 - s) * r.error for s, r in zip(shares, regions, strict=True))
                doubt = self._doubt(chains, ess, error)
                self.note = f"estimate in doubt: {doubt}" if doubt else ESTIMATED
                break
            yield True
        yield True

    def _starting_modes(self, optima: list[Mode]) -> list[Mode]:
        """The proper peaks, and optima such as cusps and plateaus that may weigh as much."""
        proper = heaviest([each for each in optima if each.trusted])
        others = heaviest([each for each in optima if not (each.trusted or each.rising)])
        if not proper:
            return others[:MAX_CHAINS] if len(others) > 1 else []
        others = [each for each in others if each.log_mass > proper[0].log_mass - NOTICEABLE]
        return (proper + others)[:MAX_CHAINS]

    def _doubt(self, chains: list[PilotChain], ess: float, share_error: float) -> str:
        draws = sum(len(chain.draws) for chain in chains)
        if any(chain.has_failed for chain in chains):
            return "the pilot run stopped early"
        if any(self._lacks(optimum) for optimum in self._optima):
            return "the pilot run missed a mode"
        if ess < DOUBTFUL_ESS:
            return "the pilot run mixed slowly"
        if sum(chain.divergences for chain in chains) > DOUBTFUL_SHARE * draws:
            return "the pilot run had divergences"
        return "the modes' shares are uncertain" if share_error > DOUBTFUL_SHARE else ""

    def _regions(
        self, chains: list[PilotChain], modes: list[Mode], rng: Generator
    ) -> Work[list[Region]]:
        draws = np.concatenate([chain.draws for chain in chains])
        if len(modes) < 2 or not len(draws):
            return [Region(draws, 0.0, 0.0)] if len(draws) >= ROUNDS[0] else []
        regions, nearest = [], _nearest(modes, draws)
        for k in range(len(modes)):
            # Fewer than this, and even its own chain did not stay.
            if (nearest == k).sum() >= ROUNDS[0] // 4:
                regions.append((yield from self._weighed(draws[nearest == k], modes, k, rng)))
        return [region for region in regions if math.isfinite(region.log_mass)]

    def _weighed(self, draws: Array, modes: list[Mode], k: int, rng: Generator) -> Work[Region]:
        """With its mass, by importance sampling from a Student t that is fitted to its draws."""
        from scipy.stats import multivariate_t

        frame, dim = modes[k].coordinates, self._target.dim
        z = frame.from_user(draws)
        # Shrunk towards the curvature at the mode, which is the identity here.
        shape = (len(z) * np.cov(z.T) + dim * np.eye(dim)) / (len(z) + dim)
        proposal = multivariate_t(z.mean(axis=0), shape, df=4 + dim, allow_singular=True)
        z = proposal.rvs(WEIGHING_POINTS * len(draws) // (len(draws) + 500), random_state=rng)
        points = frame.to_user(z)
        heights = yield from in_pieces(self._target.many, points)
        log_weights = heights + frame.log_jacobian(z) - proposal.logpdf(z)
        log_weights[(_nearest(modes, points) != k) | np.isnan(log_weights)] = -math.inf
        weights = np.exp(log_weights - log_weights.max())
        log_mass = log_weights.max() + np.log(weights.mean()) + modes[k].log_volume
        return Region(draws, log_mass, weights.std() / weights.mean() / math.sqrt(weights.size))


def _nearest(modes: list[Mode], points: Array) -> NDArray[np.intp]:
    """For each point, the mode whose Normal approximation is highest there."""
    return np.asarray(np.argmax([mode.predicted(points) for mode in modes], axis=0))


def _has_left(chain: PilotChain, modes: list[Mode], k: int) -> bool:
    """Whether the chain of a mode has spent nearly all its time at others."""
    if len(modes) < 2 or not len(chain.draws) or _nearest(modes, modes[k].position) != k:
        return False
    return bool((_nearest(modes, chain.draws) == k).mean() < 0.25)


def _confined(target: Target, modes: list[Mode], k: int) -> Target:
    """The target in the region of one mode. Walls slow a chain, so they are a last resort."""

    def log_density(x: Vector) -> float:
        return target.probe(x) if _nearest(modes, x) == k else -math.inf

    return Target(log_density, modes[k].position, grad=target.grad if target.has_gradient else None)


def smallest_ess(draws: Array) -> float:
    """The smallest bulk ESS, with the two halves as chains, so that a drift lowers it."""
    some = draws[: len(draws) // 2 * 2, :: -(-draws.shape[1] // COMPARED)]
    ess = array_stats().ess(some.T.reshape(some.shape[1], 2, -1), method="bulk")
    return float(np.where(np.ptp(some, axis=0) > 0, np.nan_to_num(ess, nan=1), 1).min())


def _pooled(regions: list[Region], shares: Vector) -> Array:
    """Equally weighted draws, in their order. The region that is shortest of them repeats some."""
    total = sum(len(region.draws) for region in regions)
    return np.concatenate(
        [
            region.draws[np.linspace(0, len(region.draws) - 1, round(share * total)).astype(int)]
            for region, share in zip(regions, shares, strict=True)
        ]
    )
