"""`Trajectory`: the record of points and energy errors that each Hamiltonian sampler keeps."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.hamiltonian.leapfrog import Particle
from mcmc_widgets.samplers.protocol.step import Dynamics, Step

DIVERGENCE = 1000.0
"""An energy error past which a trajectory counts as having diverged, as in Stan."""
SMALL_ERROR = 3.0
"""A divergence is marked at the last point within this energy error. Later points are far off."""


class Trajectory:
    """The points that one trajectory has visited, and whether it went wrong."""

    def __init__(self, target: Density, start: Particle, step_size: float) -> None:
        self._target, self._step_size = target, step_size
        self.start = self._last_valid = start
        self.particles = [start]
        self.errors = [0.0]
        """The energy error at each of `particles`."""
        self.divergent = self.blocked = False

    def visit(self, before: Particle, particle: Particle, error: float) -> bool:
        """Note a step from `before`, and say whether the trajectory can go on."""
        self.particles.append(particle)
        self.errors.append(error)
        if error < SMALL_ERROR:
            self._last_valid = particle
        elif not error < DIVERGENCE:
            self.blocked = _met_wall(self._target, before, particle, self._step_size)
            self.divergent = not self.blocked
            return False
        return True

    def reverse(self) -> None:
        """Grow at the other end from now on."""
        self.particles.reverse()
        self.errors.reverse()
        if self.errors[-1] < SMALL_ERROR:
            self._last_valid = self.particles[-1]

    @property
    def end_accept_prob(self) -> float:
        """The Metropolis probability of its last point."""
        error = self.errors[-1]
        return math.exp(min(0.0, -error)) if error < DIVERGENCE else 0.0

    @property
    def mean_accept_prob(self) -> float:
        """The mean acceptance probability of the new points. NUTS is tuned on this."""
        total = sum([math.exp(-e) if e > 0 else 1.0 for e in self.errors if e < DIVERGENCE]) - 1
        # Steps of any size can reach a wall, so that counts as only half a rejection.
        return (total + (0.5 if self.blocked else 0)) / (len(self.errors) - 1)

    def as_step(
        self,
        here: Particle,
        proposal: Particle,
        accept_prob: float,
        notes: Mapping[str, float],
        *,
        u: float = math.nan,
        stages: Sequence[int] | None = None,
        exhausted: bool = False,
        kick: str = "momentum",
    ) -> Step:
        """Make the `Step` that ends at `here`. `kick` names the first momentum in the legend."""
        positions, momenta, log_densities, _ = zip(*self.particles, strict=True)
        return Step(
            position=here.position,
            log_density=here.log_density,
            proposal=(self._last_valid if self.divergent else proposal).position,
            accepted=here is not self.start,
            accept_prob=accept_prob,
            path=np.array(positions),
            divergent=self.divergent,
            u=u,
            arrows={kick: 2 * self._step_size * self.start.momentum},
            stages=stages,
            blocked=self.blocked,
            exhausted=exhausted,
            notes=notes,
            dynamics=Dynamics(np.array(momenta), log_densities, self.errors),
        )


def _met_wall(target: Density, before: Particle, after: Particle, step_size: float) -> bool:
    """Return whether a failed step met an edge of the support, and so is not a divergence.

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
