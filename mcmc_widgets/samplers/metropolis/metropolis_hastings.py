"""Metropolis–Hastings, with the user's own proposal."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.errors import SettingError
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.independent.proposals import fitted_t
from mcmc_widgets.samplers.protocol.captions import Say, metropolis_test
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.step import Step


@declare(strict=True, move_settings=("propose",))
def metropolis_hastings(
    target: Model,
    x: Vector,
    rng: Generator,
    *,
    propose: Callable[[Vector, Generator], Any] | None = None,
    log_q: Callable[[Vector, Vector], Any] | None = None,
) -> Iterator[Step]:
    """Propose with `propose(x, rng)`, and correct for its asymmetry with `log_q(to, frm)`.

    Hastings (1970). `log_q` is the proposal's log-density: one number, or one for each parameter.
    Given neither, this is an independence sampler on a Student t fitted to the target's modes,
    on a log or logit scale where there are bounds.

    Examples
    --------
    A multiplicative walk on a positive parameter:

    >>> run = mw.sample(
    ...     stats.gamma(3), metropolis_hastings, draws=5000, seed=1, progress=False,
    ...     propose=lambda x, rng: x * np.exp(rng.standard_normal()),
    ...     log_q=lambda to, frm: -np.log(to) - np.log(to / frm) ** 2 / 2,
    ... )
    >>> round(run.draws.mean())
    3
    """
    if propose is None and log_q is None:
        fitted = fitted_t(target)
        propose, log_q = fitted.propose, fitted.log_q
    if propose is None or log_q is None:
        raise SettingError(
            "propose and log_q go together. For a symmetric proposal, log_q=lambda to, frm: 0."
        )
    log_p = target(x)
    while True:
        proposal = np.array(propose(x.copy(), rng), float).reshape(x.shape)
        log_p_proposal = target(proposal)
        log_ratio, log_hastings = log_p_proposal - log_p, 0.0
        if log_p_proposal > -math.inf:
            log_hastings = float(np.subtract(log_q(x, proposal), log_q(proposal, x)).sum())
        if not log_hastings < math.inf:
            raise ValueError(f"log_q is NaN or -inf for the proposed move from {x} to {proposal}.")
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
            notes={"log_hastings": log_hastings},
        )


@caption_of(metropolis_hastings)
def caption(step: Step, say: Say) -> str:
    return f"Proposed {say(step.proposal)}. {metropolis_test(step)}"
