"""The Metropolis algorithm on a ring of islands."""

import math
from collections.abc import Iterator

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.protocol.captions import Say, metropolis_test
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.step import Step


@declare(strict=True, integers="moved")
def hop(target: Model, x: Vector, rng: Generator) -> Iterator[Step]:
    """Toss a coin to propose the next island or the last, and accept with the ratio of masses.

    The two ends are neighbours too, which keeps the proposal symmetric.

    Examples
    --------
    >>> next(hop(targets.islands(), [10], np.random.default_rng(2))).proposal
    array([1.])
    """
    ((first, last),) = target.space.ranges
    log_p = target(x)
    while True:
        direction = 1 if rng.random() < 0.5 else -1
        proposal = first + (x + direction - first) % (last - first + 1)
        log_p_proposal = target(proposal)
        log_ratio = log_p_proposal - log_p
        accept_prob = math.exp(min(0.0, log_ratio))
        u = rng.random()
        accepted = u < accept_prob
        if accepted:
            x, log_p = proposal, log_p_proposal
        yield Step(x, log_p, proposal, accepted, accept_prob, u=u, log_ratio=log_ratio)


@caption_of(hop)
def caption(step: Step, say: Say) -> str:
    return f"A coin toss proposed the neighbour {say(step.proposal)}. {metropolis_test(step)}"
