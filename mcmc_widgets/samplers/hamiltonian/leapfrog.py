"""The leapfrog integrator, on which HMC and NUTS are built."""

from typing import NamedTuple

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.density import Density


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
        """Return the same point with a new random momentum."""
        momentum = rng.standard_normal(self.position.size)
        return Particle(self.position, momentum, self.log_density, self.gradient)


def at_rest(target: Density, x: Vector) -> Particle:
    return Particle(x, 0 * x, *target.value_and_grad(x))


def leapfrog(target: Density, particle: Particle, step_size: float) -> Particle:
    """Take a half step in momentum, a full step in position, and another half step in momentum.

    A negative `step_size` goes back in time.
    """
    position, momentum, _, gradient = particle
    momentum = momentum + step_size / 2 * gradient
    position = position + step_size * momentum
    log_density, gradient = target.value_and_grad(position)
    return Particle(position, momentum + step_size / 2 * gradient, log_density, gradient)
