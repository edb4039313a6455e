"""Hamiltonian Monte Carlo."""

from collections.abc import Iterator
from typing import Annotated

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.limits import MAX_STEPS
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.hamiltonian.leapfrog import at_rest, leapfrog
from mcmc_widgets.samplers.hamiltonian.trajectory import Trajectory
from mcmc_widgets.samplers.protocol.captions import Say, trajectory_caption
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.settings import Range
from mcmc_widgets.samplers.protocol.step import Step


@declare(
    strict=True,
    gradient=True,
    target_accept=0.8,
    stable_step_size=0.8,
    step_size=lambda p: 0.6 * p.width / p.dim**0.25,
    columns=("energy",),
)
def hmc(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    step_size: float = 0.25,
    n_steps: Annotated[int, Range(1, 100, most=MAX_STEPS)] = 12,
    jitter: Annotated[float, Range(0, 1, least=0, most=1)] = 0.5,
) -> Iterator[Step]:
    """Give a particle a random momentum, simulate its motion, and test the change in its energy.

    Duane et al. (1987), Neal (2011). The number of leapfrog steps varies around `n_steps`, by up
    to the share `jitter`, since a trajectory of fixed length can return to where it began. With
    `jitter=0` every trajectory has `n_steps` steps, as in the textbook.

    Examples
    --------
    >>> next(hmc(targets.banana(), [0, 0], np.random.default_rng(1), n_steps=1)).path.shape
    (2, 2)
    """
    here = at_rest(target, x)
    variation = min(int(jitter * n_steps), n_steps - 1)
    while True:
        end = here = here.kicked(rng)
        trajectory, energy = Trajectory(target, here, step_size), here.energy
        for _ in range(n_steps + int(rng.integers(-variation, variation + 1))):
            before, end = end, leapfrog(target, end, step_size)
            if not trajectory.visit(before, end, error=end.energy - energy):
                break
        accept_prob = trajectory.end_accept_prob
        u = rng.random()
        if u < accept_prob:
            here = end
        notes = {"energy": here.energy, "energy_error": end.energy - energy}
        yield trajectory.as_step(here, end, accept_prob, notes, u=u)


@caption_of(hmc)
def caption(step: Step, say: Say) -> str:
    return trajectory_caption("Drew a momentum", step, say)
