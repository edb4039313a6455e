"""Adaptive Metropolis."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.formatting import count
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.protocol.captions import Say, metropolis_test
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.step import Step


@declare(strict=True, integers="held", step_size=lambda p: 2.4 * p.width / p.dim**0.5)
def adaptive_metropolis(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    step_size: float = 1.0,
    state: tuple[int, Vector, Array] | None = None,
) -> Iterator[Step]:
    """Run a random walk whose jumps have the covariance of the chain so far, times `2.38² / d`.

    Haario, Saksman and Tamminen (2001). The first jumps are round, with sd `step_size`; that
    guess counts as `10 d` draws, and so fades. Each draw changes the shape less than the last,
    which is why the chain still converges to the target.

    Examples
    --------
    >>> next(adaptive_metropolis(targets.banana(), [0, 0], np.random.default_rng(1))).spread.shape
    (2, 2)
    """
    dim = x.size
    n, mean, scatter = state or (1, x, np.zeros((dim, dim)))
    guess = 10 * dim * step_size**2 * np.eye(dim)
    ridge = 2.38**2 / dim * (1 + 1e-10 * np.eye(dim))  # The paper's epsilon: it stays definite.
    log_p = target(x)
    while True:
        covariance = (guess + ridge * scatter) / (10 * dim + n - 1)
        spread = np.asarray(np.linalg.cholesky(covariance), float)
        proposal = x + spread.dot(rng.standard_normal(dim))
        log_p_proposal = target(proposal)
        log_ratio = log_p_proposal - log_p
        accept_prob = math.exp(min(0.0, log_ratio))
        u = rng.random()
        accepted = u < accept_prob
        if accepted:
            x, log_p = proposal, log_p_proposal
        # Welford's running mean and sum of squares.
        n, surprise = n + 1, x - mean
        mean = mean + surprise / n
        scatter = scatter + (n - 1) / n * surprise[:, None] * surprise
        yield Step(
            x,
            log_p,
            proposal,
            accepted,
            accept_prob,
            u=u,
            log_ratio=log_ratio,
            spread=spread,
            state=(n, mean, scatter),
        )


@caption_of(adaptive_metropolis)
def caption(step: Step, say: Say) -> str:
    learned = f"the covariance of {count(step.state[0] - 1, 'draw')}"
    return f"Proposed {say(step.proposal)}, using {learned}. {metropolis_test(step)}"
