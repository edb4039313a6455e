"""What samplers with several walkers share."""

import math
from typing import NamedTuple

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.errors import SettingError
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.protocol.step import Step


class Walker(NamedTuple):
    position: Vector
    log_density: float


def scatter(target: Density, x: Vector, spread: float, count: int, rng: Generator) -> list[Walker]:
    """Place walkers in a ball around `x`. Each is moved inwards until it is inside the support."""
    walkers = []
    for _ in range(count):
        for attempt in range(200):
            position = x + spread * 0.9**attempt * rng.standard_normal(x.size)
            if (log_p := target.probe(position)) > -math.inf:
                walkers.append(Walker(position, log_p))
                break
        else:
            raise SettingError(
                f"No room for walkers around {target.describe(x)}: start further in."
            )
    return walkers


def metropolis(
    target: Density,
    walker: Walker,
    proposal: Vector,
    rng: Generator,
    *,
    temperature: float = 1.0,
) -> Step:
    """Accept or reject one walker's proposal."""
    log_p = target(proposal)
    log_ratio = log_p - walker.log_density
    accept_prob = math.exp(min(0.0, log_ratio / temperature))
    u = rng.random()
    accepted = u < accept_prob
    position, log_p = (proposal, log_p) if accepted else walker
    return Step(position, log_p, proposal, accepted, accept_prob, u=u, log_ratio=log_ratio)
