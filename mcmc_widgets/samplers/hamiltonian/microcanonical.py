"""The Metropolis-adjusted microcanonical sampler."""

import math
from collections.abc import Iterator
from typing import Annotated

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.limits import MAX_STEPS
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.hamiltonian.leapfrog import Particle, at_rest
from mcmc_widgets.samplers.hamiltonian.trajectory import Trajectory
from mcmc_widgets.samplers.protocol.captions import Say, trajectory_caption
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.settings import Range
from mcmc_widgets.samplers.protocol.step import Step


@declare(
    strict=True,
    gradient=True,
    target_accept=0.9,
    needs=lambda target: "" if target.dim > 1 else "microcanonical needs two or more parameters.",
    step_size=lambda p: 0.7 * p.width * p.dim**0.25,
)
def microcanonical(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    step_size: float = 0.5,
    n_steps: Annotated[int, Range(1, 100, most=MAX_STEPS)] = 10,
) -> Iterator[Step]:
    """Simulate a particle as HMC does, but at unit speed: the gradient changes only its direction.

    Robnik, Cohn-Gordon and Seljak (2025). The number of steps varies around `n_steps`.

    Examples
    --------
    >>> step = next(microcanonical(targets.banana(), [0, 0], np.random.default_rng(1)))
    >>> np.linalg.norm(step.path[1] - step.path[0]).round(6)
    np.float64(0.5)
    """
    here = at_rest(target, x)
    while True:
        heading = rng.standard_normal(x.size)
        end = here = here._replace(momentum=heading / math.sqrt(heading.dot(heading)))
        trajectory, error = Trajectory(target, here, step_size), 0.0
        for _ in range(int(rng.integers(1, 2 * n_steps))):
            before, (end, change) = end, glide(target, end, step_size)
            error += change
            if not trajectory.visit(before, end, error):
                break
        accept_prob = trajectory.end_accept_prob
        u = rng.random()
        if u < accept_prob:
            here = end
        notes = {"energy_error": error}
        yield trajectory.as_step(here, end, accept_prob, notes, u=u, kick="direction")


def glide(target: Density, particle: Particle, step_size: float) -> tuple[Particle, float]:
    """Take one step: half a turn, a full move, half a turn. Also return the change in energy."""
    velocity, first = steer(particle.momentum, particle.gradient, step_size / 2)
    position = particle.position + step_size * velocity
    log_p, gradient = target.value_and_grad(position)
    velocity, second = steer(velocity, gradient, step_size / 2)
    change = first + second + particle.log_density - log_p
    return Particle(position, velocity, log_p, gradient), change


def steer(velocity: Vector, gradient: Vector, time: float) -> tuple[Vector, float]:
    """Turn a unit velocity towards the gradient. Also gives the change in kinetic energy."""
    steepness = math.sqrt(gradient.dot(gradient))
    if not 0 < steepness < math.inf:
        return velocity, steepness
    uphill, freedom = gradient / steepness, velocity.size - 1
    along, delta = max(float(velocity.dot(uphill)), -1 + 1e-15), time * steepness / freedom
    # The paper's sinh and cosh of delta, both divided by exp(delta) / 2 so as not to overflow.
    fade = math.exp(-delta)
    turned = 2 * fade * velocity + (1 - fade) * (1 + fade + along * (1 - fade)) * uphill
    stretch = (1 + along + (1 - along) * fade**2) / 2
    return turned / math.sqrt(turned.dot(turned)), freedom * (delta + math.log(stretch))


@caption_of(microcanonical)
def caption(step: Step, say: Say) -> str:
    return trajectory_caption("Drew a direction", step, say)
