"""The leapfrog integrator, on which HMC and NUTS are built."""

import math
from typing import NamedTuple

from numpy.random import Generator

from mcmc_widgets.model.arrays import Vector
from mcmc_widgets.model.target import Target

DIVERGENCE = 1000.0
"""An energy error past which a trajectory counts as having diverged, as in Stan."""
SOUND = 3.0
"""A divergence is marked at the last point within this error. Later ones have been flung far."""


class Particle(NamedTuple):
    """A point with a momentum, rolling on the surface `-log_density`."""

    position: Vector
    momentum: Vector
    log_density: float
    gradient: Vector

    @property
    def energy(self) -> float:
        return float(self.momentum.dot(self.momentum)) / 2 - self.log_density

    def kicked(self, rng: Generator) -> "Particle":
        """The same point with a fresh momentum."""
        momentum = rng.standard_normal(self.position.size)
        return Particle(self.position, momentum, self.log_density, self.gradient)


def at_rest(target: Target, x: Vector) -> Particle:
    return Particle(x, 0 * x, *target.value_and_grad(x))


def leapfrog(target: Target, particle: Particle, step_size: float) -> Particle:
    """Half a kick, a full move, half a kick. A negative step goes back in time."""
    position, momentum, _, gradient = particle
    momentum = momentum + step_size / 2 * gradient
    position = position + step_size * momentum
    log_density, gradient = target.value_and_grad(position)
    return Particle(position, momentum + step_size / 2 * gradient, log_density, gradient)


def met_wall(target: Target, before: Particle, after: Particle, step_size: float) -> bool:
    """Whether a step that went wrong did so at an edge of the support, and is no divergence.

    Where the density runs down to zero, the gradient just inside the edge is enough to throw the
    particle back with any energy, so an edge within one step downhill counts too.
    """
    if after.log_density == -math.inf:
        return True
    for position, _, _, gradient in (after, before):
        steepness = math.hypot(*gradient)
        if 0 < steepness < math.inf:
            downhill = position - abs(step_size) / steepness * gradient
            if target.probe(downhill) == -math.inf:
                return True
    return False
