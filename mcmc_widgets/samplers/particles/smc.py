"""Sequential Monte Carlo, with adaptive tempering."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Indices, Vector
from mcmc_widgets.base.formatting import number, percent
from mcmc_widgets.base.limits import MAX_PARTICLES
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.particles.moves import move
from mcmc_widgets.samplers.particles.source import Particles, Source
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.samplers.protocol.declaration import declare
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


class Cloud(NamedTuple):
    particles: Particles
    log_weights: Vector
    families: Indices
    """Which of the first particles each descends from."""
    done: str = "drawn"
    """What the last step did: then `"weighed"`, `"culled"` and `"moved"`, in turn."""
    power: float = 0.0
    """The particles stand for prior × likelihood ** power."""
    log_evidence: float = 0.0
    variance: float = 0.0
    """Of `log_evidence`."""


def caption(step: Step, say: Say) -> str:
    assert step.notes is not None
    notes, cloud, size = step.notes, step.state, len(step.state.families)
    if cloud.done == "drawn":
        source = "prior" if notes["from_prior"] else "proposal, which stands in for a prior"
        return f"Drew {size:,} particles from the {source}."
    if cloud.done == "weighed":
        return (
            f"Raised the likelihood's power to {number(cloud.power)}, and weighed each particle by "
            f"the change. The {size:,} are now worth "
            f"{kish_ess(normalised(cloud.log_weights)):,.0f} of equal weight."
        )
    if cloud.done == "culled":
        return (
            f"Resampled: {notes['culled']:,.0f} light particles gave way to copies of heavy ones."
        )
    ending = " The power is 1, so they are from the posterior." if cloud.power == 1 else ""
    return (
        f"Spread the copies apart with about {notes['sweeps']:.0f} Metropolis steps each, of which "
        f"{percent(step.accept_prob)} were accepted.{ending}"
    )


@declare(
    strict=True,
    kind="particles",
    columns=("power", "log_evidence", "log_evidence_error", "from_prior"),
    progress={"power": "power", "log_evidence": "log evidence"},
    caption=caption,
)
def smc(
    target: Model,
    x: Vector,
    rng: Generator,
    *,
    particles: Annotated[int, Range(50, 10_000, 20, MAX_PARTICLES), NO_SLIDER] = 1000,
    proposal: Distribution | None = None,
    state: Cloud | None = None,
) -> Iterator[Step]:
    """Bring the likelihood in by degrees: weigh the particles, resample them, and move them.

    Del Moral, Doucet and Jasra (2006), with each power chosen as by Jasra et al. (2011). The
    particles start from `proposal`, or the prior if the target has `sample_prior`, or else a wide
    Student t. The mean weights multiply up to the evidence. It ends when the power is 1.

    Examples
    --------
    >>> run = mw.sample(targets.normal_mean(), smc, seed=1, progress=False)
    >>> round(run.log_evidence)
    -29
    """
    source, cloud = Source(target, proposal), state
    if cloud is None or len(cloud.families) != particles:
        cloud = Cloud(source.draw(rng, particles), np.zeros(particles), np.arange(particles))
        yield _step(source, cloud)
    while cloud.power < 1 or cloud.done != "moved":
        before = cloud.particles.points
        if cloud.done == "weighed":
            chosen = systematic(normalised(cloud.log_weights), particles, rng.random())
            cloud = cloud._replace(
                particles=cloud.particles.take(chosen),
                log_weights=np.zeros(particles),
                families=cloud.families[chosen],
                done="culled",
            )
            culled = np.delete(before, chosen, axis=0)
            yield _step(source, cloud, {"culled": len(culled)}, culled=culled)
        elif cloud.done == "culled":
            cloud, sweeps, rate = _moved(source, cloud, rng)
            step = _step(source, cloud, {"sweeps": sweeps}, previous=before)
            yield step._replace(accept_prob=rate)
        else:
            cloud = _weighed(cloud)
            yield _step(source, cloud)


def _weighed(cloud: Cloud) -> Cloud:
    size, log_likelihood = len(cloud.families), cloud.particles.log_likelihood
    rise = _rise(log_likelihood, 1 - cloud.power)
    log_weights = rise * log_likelihood
    weights = normalised(log_weights)
    # The spread of the families' shares tells the error, however poor the moves were (Chan and Lai
    # 2013). It is never less than perfect moves would leave, which matters once few are left.
    by_family = np.square(np.bincount(cloud.families, weights, size) - 1 / size).sum()
    return cloud._replace(
        log_weights=log_weights,
        done="weighed",
        power=1.0 if rise == 1 - cloud.power else cloud.power + rise,
        log_evidence=cloud.log_evidence + log_sum(log_weights) - math.log(size),
        variance=max(float(by_family), cloud.variance + 1 / kish_ess(weights) - 1 / size),
    )


def _rise(log_likelihood: Vector, most: float) -> float:
    """The largest rise in the power that keeps enough of the ESS."""
    from scipy.optimize import brentq

    possible = log_likelihood[log_likelihood > -math.inf]
    possible = possible - possible.max()

    def surplus(log_rise: float) -> float:
        return kish_ess(normalised(math.exp(log_rise) * possible)) - KEPT * len(possible)

    if surplus(math.log(most)) >= 0:
        return most
    least = math.log(most) - math.log1p(-possible.min()) - 5
    return math.exp(brentq(surplus, least, math.log(most), xtol=1e-3))


def _moved(source: Source, cloud: Cloud, rng: Generator) -> tuple[Cloud, float, float]:
    """Each half is guided by the other. Copies lie side by side, so none guides itself."""

    def tempered(particles: Particles) -> Vector:
        return particles.log_prior + cloud.power * particles.log_likelihood

    half = len(cloud.families) // 2
    first, second = (cloud.particles.take(part) for part in (slice(half), slice(half, None)))
    one = move(source, first, second.points, tempered, rng)
    other = move(source, second, one.particles.points, tempered, rng)
    cloud = cloud._replace(particles=one.particles.joined(other.particles), done="moved")
    return cloud, (one.sweeps + other.sweeps) / 2, (one.acceptance_rate + other.acceptance_rate) / 2


def _step(
    source: Source, cloud: Cloud, notes: dict[str, float] | None = None, **shown: Any
) -> Step:
    particles = cloud.particles
    return Step(
        *particles.highest,
        population=Population(
            particles.points, particles.log_density, cloud.log_weights, cloud.families, **shown
        ),
        notes={
            "power": cloud.power,
            "log_evidence": cloud.log_evidence,
            "log_evidence_error": math.sqrt(cloud.variance),
            "from_prior": source.is_prior,
            **(notes or {}),
        },
        state=cloud,
    )
