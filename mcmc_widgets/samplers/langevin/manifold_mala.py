"""MALA with a proposal that is shaped by the local curvature."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.calling.differences import STEP
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.protocol.captions import Say, metropolis_test
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare, dense_limit
from mcmc_widgets.samplers.protocol.step import Step

FLATTEST = 0.25
"""The least curvature, which limits a jump to about two standard deviations in a flat region."""


@declare(
    strict=True,
    gradient=True,
    centred=True,
    target_accept=0.574,
    step_size=lambda p: 0.7 / p.dim ** (1 / 3),
    needs=partial(dense_limit, "manifold_mala"),
)
def manifold_mala(
    target: Density, x: Vector, rng: Generator, *, step_size: float = 0.5
) -> Iterator[Step]:
    """Propose `x + h G⁻¹ grad + sqrt(2h G⁻¹) z`, where `G` is the curvature at `x`.

    The simplified manifold MALA of Girolami and Calderhead (2011). `G` is minus the Hessian, with
    its eigenvalues made positive as by Betancourt (2013). A step takes `d + 1` gradients.

    Examples
    --------
    >>> step = next(manifold_mala(targets.funnel(), [-4, 0], np.random.default_rng(1)))
    >>> np.linalg.norm(step.spread, axis=1).round(1)  # Long along the neck, and short across it.
    array([1.9, 0.1])
    """
    here = _local_proposal(target, x)
    while True:
        drift, spread = step_size * here.drift, here.axes * np.sqrt(2 * step_size / here.curvatures)
        proposal = here.x + drift + spread @ rng.standard_normal(x.size)
        there = _local_proposal(target, proposal)
        log_hastings = there.log_q(here.x, step_size) - here.log_q(proposal, step_size)
        log_ratio = there.log_p - here.log_p
        log_accept = log_ratio + log_hastings
        accept_prob = 0.0 if math.isnan(log_accept) else math.exp(min(0.0, log_accept))
        u = rng.random()
        accepted = u < accept_prob
        if accepted:
            here = there
        yield Step(
            here.x,
            here.log_p,
            proposal,
            accepted,
            accept_prob,
            u=u,
            log_ratio=log_ratio,
            drift=drift,
            spread=spread,
            notes={"log_hastings": log_hastings},
        )


class LocalProposal(NamedTuple):
    """A point, with the Normal that a step of size 1 would propose from it."""

    x: Vector
    log_p: float
    drift: Vector
    axes: Array
    curvatures: Vector
    """The metric's eigenvalues, along `axes`."""

    def log_q(self, to: Vector, h: float) -> float:
        z = (to - self.x - h * self.drift) @ self.axes
        return float(np.log(self.curvatures).sum() / 2 - (self.curvatures * z).dot(z) / (4 * h))


def _local_proposal(target: Density, x: Vector) -> LocalProposal:
    """Work out the proposal at `x`. Any metric that depends only on `x` keeps the chain exact."""
    log_p, gradient = target.value_and_grad(x)
    hessian = np.eye(x.size)
    if log_p > -math.inf:
        for axis, beside in enumerate(x + STEP * hessian):
            log_p_beside, gradient_beside = target.value_and_grad(beside)
            if log_p_beside > -math.inf:
                hessian[axis] = (gradient - gradient_beside) / STEP
    curvatures, axes = np.linalg.eigh(np.nan_to_num((hessian + hessian.T) / 2))
    curvatures = np.hypot(curvatures, FLATTEST)
    return LocalProposal(x, log_p, axes @ (gradient @ axes / curvatures), axes, curvatures)


@caption_of(manifold_mala)
def caption(step: Step, say: Say) -> str:
    opening = f"Drift and noise, scaled by the local curvature, proposed {say(step.proposal)}."
    return f"{opening} {metropolis_test(step)}"
