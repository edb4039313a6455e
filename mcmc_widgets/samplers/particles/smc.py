"""Sequential Monte Carlo, with adaptive tempering."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.base.formatting import number, percent
from mcmc_widgets.base.limits import MAX_PARTICLES
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.particles.moves import Moved, move
from mcmc_widgets.samplers.particles.source import RESTART, Particles, Source
from mcmc_widgets.samplers.protocol.captions import Say, note
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.population import (
    Population,
    kish_ess,
    log_sum,
    normalised,
    systematic,
)
from mcmc_widgets.samplers.protocol.settings import NO_SLIDER, Range
from mcmc_widgets.samplers.protocol.step import Step

KEPT = 0.5
"""Each rise in the likelihood's power leaves the weights worth this share of the particles."""


@declare(
    strict=True,
    kind="particles",
    accept_test=False,
    walkers=lambda settings, dim: settings["particles"],
    columns=("power", "log_evidence", "log_evidence_error", "from_prior", "too_narrow"),
    mode_advice="Use more particles, or a proposal that covers every mode",
)
def smc(
    target: Model,
    x: Vector,
    rng: Generator,
    *,
    particles: Annotated[int, Range(50, 10_000, 20, MAX_PARTICLES), NO_SLIDER] = 1000,
    proposal: Distribution | None = None,
    state: "Cloud | None" = None,
) -> Iterator[Step]:
    """Raise the likelihood's power from 0 to 1 in stages: reweight, resample and move.

    Del Moral, Doucet and Jasra (2006), with each power chosen as by Jasra et al. (2011). The
    particles start from `proposal`, or the prior if the target has `sample_prior`, or else a wide
    Student t. If that t proves too narrow, they start again from a wider one. The product of the
    mean weights estimates the evidence.

    Examples
    --------
    >>> run = mw.sample(targets.normal_mean(), smc, seed=1, progress=False)
    >>> round(run.log_evidence)
    -29
    """
    source, cloud = Source(target, proposal, state.refits if state else ()), state
    if cloud is None or len(cloud.families) != particles:
        cloud = _draw(source, particles, rng)
        yield _step(source, cloud)
    while cloud.next != "end":
        if cloud.next == "reweight":
            cloud = _reweight(cloud)
        elif cloud.next == "resample":
            cloud = _resample(cloud, rng)
        elif cloud.next == "move":
            cloud = _move(source, cloud, rng)
        else:
            source = Source(target, proposal, cloud.refits)
            cloud = _draw(source, particles, rng)
        yield _step(source, cloud)


class Cloud(NamedTuple):
    particles: Particles
    log_weights: Vector
    families: Indices
    """The index of each particle's ancestor among the first particles."""
    refits: tuple[Coordinates, ...]
    next: Literal["reweight", "resample", "move", "restart", "end"] = "reweight"
    power: float = 0.0
    """The particles stand for prior × likelihood ** power."""
    log_evidence: float = 0.0
    variance: float = 0.0
    """The variance of `log_evidence`."""
    too_narrow: bool = False
    """Whether the finished particles have spread too far beyond their source."""
    culled: Array | None = None
    """The points that the last step dropped, if it resampled."""
    moved: Moved | None = None
    """The particles before the last step, and how it went, if it moved them."""


def _draw(source: Source, size: int, rng: Generator) -> Cloud:
    return Cloud(source.draw(rng, size), np.zeros(size), np.arange(size), source.refits)


def _reweight(cloud: Cloud) -> Cloud:
    """Raise the power, and weight each particle by the factor that its density gains."""
    size, log_likelihood = len(cloud.families), cloud.particles.log_likelihood
    rise = _rise(log_likelihood, 1 - cloud.power)
    log_weights = rise * log_likelihood
    weights = normalised(log_weights)
    # The spread of the families' shares tells the error, however poor the moves were (Chan and Lai
    # 2013). It is never less than perfect moves would leave, which matters once few are left.
    by_family = np.square(np.bincount(cloud.families, weights, size) - 1 / size).sum()
    return cloud._replace(
        log_weights=log_weights,
        next="resample",
        power=1.0 if rise == 1 - cloud.power else cloud.power + rise,
        log_evidence=cloud.log_evidence + log_sum(log_weights) - math.log(size),
        variance=max(float(by_family), cloud.variance + 1 / kish_ess(weights) - 1 / size),
        moved=None,
    )


def _resample(cloud: Cloud, rng: Generator) -> Cloud:
    """Copy each particle in proportion to its weight."""
    chosen = systematic(normalised(cloud.log_weights), len(cloud.families), rng.random())
    return cloud._replace(
        particles=cloud.particles.take(chosen),
        log_weights=np.zeros(len(chosen)),
        families=cloud.families[chosen],
        next="move",
        culled=np.delete(cloud.particles.points, chosen, axis=0),
    )


def _move(source: Source, cloud: Cloud, rng: Generator) -> Cloud:
    """Spread the copies apart with Metropolis steps that keep the tempered distribution."""

    def tempered(particles: Particles) -> Vector:
        return particles.log_prior + cloud.power * particles.log_likelihood

    # Each half is guided by the other. Copies lie side by side, so none guides itself.
    half = len(cloud.families) // 2
    first, second = (cloud.particles.take(part) for part in (slice(half), slice(half, None)))
    one = move(source, first, second.points, tempered, rng)
    other = move(source, second, one.particles.points, tempered, rng)
    rate = (one.acceptance_rate + other.acceptance_rate) / 2
    moved = Moved(cloud.particles, (one.sweeps + other.sweeps) // 2, rate)
    cloud = cloud._replace(
        particles=one.particles.joined(other.particles), culled=None, moved=moved
    )
    if cloud.power < 1:
        return cloud._replace(next="reweight")
    if (wider := source.wider(cloud.particles.points)) and source.can_refit:
        return cloud._replace(next="restart", refits=(*cloud.refits, wider), too_narrow=True)
    return cloud._replace(next="end", too_narrow=wider is not None)


def _rise(log_likelihood: Vector, most: float) -> float:
    """Return the largest rise in the power that keeps enough of the ESS, by bisecting its log."""
    possible = log_likelihood[log_likelihood > -math.inf]
    possible = possible - possible.max()

    def keeps_enough(rise: float) -> bool:
        return kish_ess(normalised(rise * possible)) >= KEPT * len(possible)

    if keeps_enough(most):
        return most
    low, high = math.log(most) - math.log1p(-possible.min()) - 5, math.log(most)
    while high - low > 1e-3:
        middle = (low + high) / 2
        low, high = (middle, high) if keeps_enough(math.exp(middle)) else (low, middle)
    return math.exp(low)


def _step(source: Source, cloud: Cloud) -> Step:
    particles, moved = cloud.particles, cloud.moved
    return Step(
        *particles.highest,
        accept_prob=moved.acceptance_rate if moved else 1.0,
        population=Population(
            particles.points,
            particles.log_density,
            cloud.log_weights,
            cloud.families,
            previous=moved.particles.points if moved else None,
            culled=cloud.culled,
        ),
        notes={
            "power": cloud.power,
            "log_evidence": cloud.log_evidence,
            "log_evidence_error": math.sqrt(cloud.variance),
            "from_prior": source.is_prior,
            "too_narrow": cloud.too_narrow,
        },
        state=cloud,
    )


@caption_of(smc, progress={"power": "power", "log_evidence": "log evidence"})
def caption(step: Step, say: Say) -> str:
    cloud, size = step.state, len(step.state.families)
    if cloud.moved:
        endings = {"end": " The power is 1, so they are from the posterior.", "restart": RESTART}
        return (
            f"Moved each particle with about {cloud.moved.sweeps} Metropolis steps, of which "
            f"{percent(step.accept_prob)} were accepted.{endings.get(cloud.next, '')}"
        )
    if cloud.next == "resample":
        return (
            f"Raised the likelihood's power to {number(cloud.power)}, and reweighted. "
            f"The {size:,} particles have an effective sample size of "
            f"{kish_ess(normalised(cloud.log_weights)):,.0f}."
        )
    if cloud.next == "move":
        return (
            f"Resampled: {len(cloud.culled):,} particles of low weight were replaced by copies of "
            "particles of high weight."
        )
    source = "prior" if note(step, "from_prior") else "proposal, which takes the place of a prior"
    return f"Drew {size:,} particles from the {source}."
