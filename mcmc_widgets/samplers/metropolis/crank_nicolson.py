"""Preconditioned Crank–Nicolson, with a Student t reference."""

import math
from collections.abc import Iterator
from typing import Annotated

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.protocol.captions import Say, metropolis_test
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.settings import Range
from mcmc_widgets.samplers.protocol.step import Step

WIDEST = 1.4
"""The most noise in a step. From far in a tail, larger jumps would almost always be rejected."""


@declare(strict=True, centred=True, target_accept=0.3, step_size=lambda p: 1.0, max_step_size=1.0)
def crank_nicolson(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    step_size: Annotated[float, Range(0.01, 1)] = 0.5,
    degrees: Annotated[float, Range(1, 100)] = 6.0,
) -> Iterator[Step]:
    """Shrink towards the centre and add noise, in a way that leaves a Student t unchanged.

    Cotter et al. (2013), with the Student t reference of Grumitt, Karamanis and Seljak (2024). The
    Metropolis test is only of the target's departure from the t. So a posterior that is roughly
    Normal can be crossed in one call of its density. At a `step_size` of 1 or more, a proposal is
    independent of the current point, unless that is far out. Fewer `degrees` of freedom suit
    heavier tails.

    The t is centred on the origin with unit scale. `sample` and `explore` move the target there.

    Examples
    --------
    >>> steps = crank_nicolson(targets.gaussian(), [2, 1], np.random.default_rng(1), step_size=0.6)
    >>> next(steps).drift.round(2)
    array([-0.4, -0.2])
    """
    shape = (degrees + x.size) / 2
    log_p = target(x)
    while True:
        # A t is a Normal with a random sd. Draw that sd, given x.
        radius = degrees + x.dot(x)
        sd = math.sqrt(radius / (2 * rng.standard_gamma(shape)))
        share = min(step_size, 1.0) * min(WIDEST / sd, 1.0)
        drift, spread = (math.sqrt(1 - share**2) - 1) * x, share * sd
        proposal = x + drift + spread * rng.standard_normal(x.size)
        log_p_proposal = target(proposal)
        log_ratio = log_p_proposal - log_p
        # The density of the t here, over that at the proposal.
        log_hastings = shape * math.log((degrees + proposal.dot(proposal)) / radius)
        accept_prob = math.exp(min(0.0, log_ratio + log_hastings))
        u = rng.random()
        accepted = u < accept_prob
        if accepted:
            x, log_p = proposal, log_p_proposal
        yield Step(
            x,
            log_p,
            proposal,
            accepted,
            accept_prob,
            u=u,
            log_ratio=log_ratio,
            drift=drift,
            spread=spread,
            notes={"log_hastings": log_hastings},
        )


@caption_of(crank_nicolson)
def caption(step: Step, say: Say) -> str:
    proposal = say(step.proposal)
    return f"A move towards the centre, plus noise, proposed {proposal}. {metropolis_test(step)}"
