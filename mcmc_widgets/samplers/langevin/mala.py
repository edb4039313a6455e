"""The Metropolis-adjusted Langevin algorithm."""

import math
from collections.abc import Iterator

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.protocol.captions import Say, metropolis_test
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.step import Step


@declare(
    strict=True,
    gradient=True,
    target_accept=0.574,
    step_size=lambda p: p.width**2 / p.dim ** (1 / 3),
)
def mala(target: Density, x: Vector, rng: Generator, *, step_size: float = 0.1) -> Iterator[Step]:
    """Propose a Langevin step, `x + h grad + sqrt(2h) z`, with a Metropolis-Hastings test.

    Roberts and Tweedie (1996). `step_size` is `h`.

    Examples
    --------
    >>> next(mala(targets.gaussian(), [2, 0], np.random.default_rng(1), step_size=0.1)).accepted
    True
    """
    spread = math.sqrt(2 * step_size)
    log_p, gradient = target.value_and_grad(x)
    while True:
        drift = step_size * gradient
        noise = spread * rng.standard_normal(x.size)
        proposal = x + drift + noise
        log_p_proposal, gradient_proposal = target.value_and_grad(proposal)
        noise_back = x - proposal - step_size * gradient_proposal
        log_hastings = (noise.dot(noise) - noise_back.dot(noise_back)) / (4 * step_size)
        log_ratio = log_p_proposal - log_p
        accept_prob = math.exp(min(0.0, log_ratio + log_hastings))
        u = rng.random()
        accepted = u < accept_prob
        if accepted:
            x, log_p, gradient = proposal, log_p_proposal, gradient_proposal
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


@caption_of(mala)
def caption(step: Step, say: Say) -> str:
    return f"Drift and noise proposed {say(step.proposal)}. {metropolis_test(step)}"
