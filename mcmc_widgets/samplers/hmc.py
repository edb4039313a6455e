"""Hamiltonian Monte Carlo."""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from numpy.random import Generator

from mcmc_widgets.model.arrays import Vector
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.declaration import declare
from mcmc_widgets.samplers.leapfrog import DIVERGENCE, SOUND, at_rest, leapfrog, met_wall
from mcmc_widgets.samplers.settings import Range
from mcmc_widgets.samplers.step import Step
from mcmc_widgets.samplers.words import Say, trajectory_caption


def caption(step: Step, say: Say) -> str:
    return trajectory_caption("Drew a momentum", step, say)


@declare(
    gradient=True,
    target_accept=0.8,
    step_size=lambda p: 0.6 * p.width / p.dim**0.25,
    caption=caption,
)
def hmc(
    target: Target,
    x: Vector,
    rng: Generator,
    *,
    step_size: float = 0.25,
    n_steps: Annotated[int, Range(1, 100)] = 12,
) -> Iterator[Step]:
    """Kick a particle, follow it for a while, and accept the end if its energy was kept.

    Duane et al. (1987), Neal (2011). The number of leapfrog steps varies around `n_steps`, by up
    to half, since a fixed length can orbit right back to where it began.

    Examples
    --------
    >>> next(hmc(targets.banana(), [0, 0], np.random.default_rng(1), n_steps=1)).path.shape
    (2, 2)
    """
    here = at_rest(target, x)
    while True:
        start = end = sound = here.kicked(rng)
        energy, error, path = start.energy, 0.0, [start.position]
        for _ in range(n_steps + int(rng.integers(-(n_steps // 2), n_steps // 2 + 1))):
            before, end = end, leapfrog(target, end, step_size)
            path.append(end.position)
            error = end.energy - energy
            sound = end if error < SOUND else sound
            if not error < DIVERGENCE:
                break
        blocked = not error < DIVERGENCE and met_wall(target, before, end, step_size)
        divergent = not blocked and not error < DIVERGENCE
        accept_prob = math.exp(min(0.0, -error)) if error < DIVERGENCE else 0.0
        u = rng.random()
        accepted = u < accept_prob
        if accepted:
            here = end
        yield Step(
            here.position, here.log_density, (sound if divergent else end).position, accepted,
            accept_prob, np.array(path), divergent, u=u, blocked=blocked,
            arrows={"momentum": 2 * step_size * start.momentum}, notes={"energy_error": error},
        )  # fmt: skip
