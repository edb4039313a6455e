"""Metropolis moves for many particles at once, shaped by where other particles are."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.samplers.particles.source import Particles, Source
from mcmc_widgets.survey.fit import fit_normal

FORGOTTEN = 0.03
"""The moves stop when the correlation with the particles' first positions is below this."""
MIN_SWEEPS, MAX_SWEEPS, MAX_SWEEPS_A_PARAMETER = 4, 20, 10
JUMP_RATE = 0.25
"""The share of jumps that should be accepted, as for any random walk."""
HOPS = 0.15
"""The share of jumps that use a whole difference of two guides, and so can cross between modes."""
USELESS = 0.05
"""A Normal that has fewer of its draws accepted than this fits the target too badly to be used."""


class Moved(NamedTuple):
    particles: Particles
    sweeps: int
    acceptance_rate: float


class Guides:
    """The particles that shape the proposals. None of them is among the particles that move.

    A proposal that depended on the moving particle itself would change the distribution.
    """

    def __init__(self, points: Array) -> None:
        self._points, self._normal = points, fit_normal(points)
        low, self._middle, high = np.quantile(points, [0.16, 0.5, 0.84], axis=0)
        self._width = np.where(high > low, high - low, 1.0)
        self._variance = self.evened(points).var(axis=0) + 1e-12

    def fresh(self, u: Array, rng: Generator) -> tuple[Array, Vector]:
        """Return draws from the fitted Normal, and Hastings's correction for going from `u`."""
        new, old = rng.standard_normal(u.shape), self._normal.whiten(u)
        return self._normal.affine(new), (np.vecdot(new, new) - np.vecdot(old, old)) / 2

    def jump(self, u: Array, stride: float, rng: Generator) -> tuple[Array, Vector]:
        """Move by a share of the difference between two guides (ter Braak 2006)."""
        one, other = self._points[rng.integers(len(self._points), size=(2, len(u)))]
        shares = np.where(rng.random(len(u)) < HOPS, 1.0, stride * rng.uniform(0.5, 1.5, len(u)))
        return u + shares[:, None] * (one - other), np.zeros(len(u))

    def evened(self, u: Array) -> Array:
        """Compress the tails, so that a few far points do not decide what a long move is."""
        return np.asarray(np.tanh((u - self._middle) / self._width))

    def correlation(self, before: Array, after: Array) -> Vector:
        """Estimate the correlation along each axis from the mean squared distance moved."""
        moved = np.square(self.evened(after) - self.evened(before)).mean(axis=0)
        return np.asarray(np.clip(1 - moved / (2 * self._variance), 0, 1))


def move(
    source: Source,
    particles: Particles,
    others: Array,
    log_target: Callable[[Particles], Vector],
    rng: Generator,
) -> Moved:
    """Make Metropolis–Hastings sweeps that keep `log_target`, with the bounds mapped away.

    Draws from a Normal, which are best for a simple shape, take turns with jumps, which suit any.
    """
    plain, dim = Coordinates.unbounded(source.target.space), source.target.dim
    guides, u = Guides(plain.from_user(others)), plain.from_user(particles.points)
    particles = particles.take(np.arange(len(u)))
    log_p = log_target(particles) + plain.log_jacobian(u)
    stride, normal_helps = 2.38 / math.sqrt(2 * dim), True
    memory, rates = np.ones(dim), list[float]()
    for sweep in range(MAX_SWEEPS + MAX_SWEEPS_A_PARAMETER * dim):
        from_normal = normal_helps and sweep % 2 == 0
        v, log_hastings = guides.fresh(u, rng) if from_normal else guides.jump(u, stride, rng)
        proposed = source.at(plain.to_user(v))
        log_p_proposed = log_target(proposed) + plain.log_jacobian(v)
        accepted = -rng.standard_exponential(len(u)) < log_p_proposed - log_p + log_hastings
        memory *= guides.correlation(u, np.where(accepted[:, None], v, u))
        for old, new in zip((u, log_p, *particles), (v, log_p_proposed, *proposed), strict=True):
            old[accepted] = new[accepted]
        rates.append(float(accepted.mean()))
        if from_normal:
            normal_helps = rates[-1] > USELESS
        else:
            stride *= math.exp(2 * (rates[-1] - JUMP_RATE))
        if len(rates) >= MIN_SWEEPS and memory.max() < FORGOTTEN:
            break
    return Moved(particles, len(rates), float(np.mean(rates)))
