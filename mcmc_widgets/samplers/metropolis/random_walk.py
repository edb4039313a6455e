"""Random-walk Metropolis."""

import math
from collections.abc import Iterator

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.protocol.captions import Say, metropolis_test
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.step import Step


# The best acceptance rate falls from 0.44 in one dimension to 0.234 in many; 0.3 is near both.
@declare(strict=True, target_accept=0.3, step_size=lambda p: 2.4 * p.width / p.dim**0.5)
def random_walk(
    target: Density, x: Vector, rng: Generator, *, step_size: float = 1.0
) -> Iterator[Step]:
    """Propose a Gaussian jump, and accept it with the ratio of the densities.

    Metropolis et al. (1953). `step_size` is the standard deviation of the jump.

    Examples
    --------
    >>> steps = random_walk(targets.banana(), [0, 0], np.random.default_rng(1), step_size=0.5)
    >>> next(steps).proposal.round(2)
    array([0.17, 0.41])
    """
    log_p = target(x)
    while True:
        proposal = x + step_size * rng.standard_normal(x.size)
        log_p_proposal = target(proposal)
        log_ratio = log_p_proposal - log_p
        accept_prob = math.exp(log_ratio) if log_ratio < 0 else 1.0
        u = rng.random()
        accepted = u < accept_prob
        if accepted:
            x, log_p = proposal, log_p_proposal
        yield Step(
            x, log_p, proposal, accepted, accept_prob, u=u, log_ratio=log_ratio, spread=step_size
        )


@caption_of(random_walk)
def caption(step: Step, say: Say) -> str:
    return f"Proposed {say(step.proposal)}. {metropolis_test(step)}"
