"""Optimise from one point to a mode, and measure the mass around that mode."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.ascent import Pausable, ascend
from mcmc_widgets.survey.curvature import derivatives, falls_sanely, fit_axes

CORE_SHARE = 0.7
"""The approximate share of a Normal's mass that lies in its core, in any number of dimensions."""
WELL_VISITED = 0.05
"""A core that holds this share of the draws can serve as the reference for other cores."""
TWIN_TOLERANCE = 0.1
"""Two modes whose log-density and log-volume differ by less than this are mirror images."""


def in_core(squared_distances: Array, dim: int) -> NDArray[np.bool_]:
    """Mark the points in a mode's core: the ellipsoid in which a Normal describes the density."""
    return np.asarray(squared_distances < dim + math.sqrt(dim / 2) - 0.5)


class Mode(NamedTuple):
    """The point where an optimisation ended, with the curvature there."""

    coordinates: Coordinates
    """Coordinates in which the mode is at `z = 0` and has a standard deviation of 1."""
    log_density: float
    trusted: bool
    """Whether it is a proper peak, which a Normal with that curvature roughly describes."""
    rising: bool = False
    """Whether the density was still increasing when the optimiser stopped."""
    correction: float | None = None
    """The log of the core's measured mass divided by the Normal's, or None if not yet measured."""

    @property
    def position(self) -> Vector:
        assert self.coordinates.shift is not None
        return self.coordinates.to_user(np.zeros_like(self.coordinates.shift))

    @property
    def tidy_position(self) -> Vector:
        """The position, without the digits that are only the optimiser's error."""
        tidy = np.round(self.position, 3)
        return tidy if self.squared_distance(tidy) < 0.01 else self.position

    @property
    def log_volume(self) -> float:
        return self.coordinates.log_volume

    @property
    def log_laplace_mass(self) -> float:
        """Laplace's approximation of the log of the mass, up to a constant that all modes share."""
        return self.log_density + self.log_volume

    @property
    def log_mass(self) -> float:
        return self.log_laplace_mass + (self.correction or 0.0)

    def is_twin_of(self, other: "Mode") -> bool:
        """Say whether the two modes have the same height and volume, as mirror images do."""
        gaps = self.log_density - other.log_density, self.log_volume - other.log_volume
        return self.trusted and other.trusted and max(map(abs, gaps)) < TWIN_TOLERANCE

    def squared_distance(self, positions: Array) -> Array:
        """Return the squared distance of each position, in the mode's standard deviations."""
        return np.asarray(np.sum(self.coordinates.from_user(positions) ** 2, axis=-1))

    def core_share(self, positions: Array) -> float:
        """Return the share of `positions` that belong to this mode, judged by its core alone."""
        inside = in_core(self.squared_distance(positions), positions.shape[1])
        return float(inside.mean()) / CORE_SHARE

    def predicted(self, positions: Array) -> Array:
        """Return the log-density at `positions` if this mode were a Normal, and the only mode."""
        return self.log_density - self.squared_distance(positions) / 2


def climb(target: Model, coordinates: Coordinates) -> Pausable[Mode]:
    """Find the mode that is uphill from the origin of `coordinates`.

    Each round is preconditioned with the last round's curvature. An optimiser with finite
    differences can then follow a ridge whose correlation is -0.99999.
    """
    origin, first = np.zeros(target.dim), coordinates
    value = gain = -math.inf
    for _ in range(5):
        z, higher = yield from ascend(reparameterised(coordinates, target), origin)
        gain, value = higher - value, higher
        coordinates = fit_axes(target, coordinates, z)
        gradient, curvature = yield from derivatives(reparameterised(coordinates, target))
        if not np.isfinite(curvature).all():
            if gain < 0.01:
                break
            continue
        dense = curvature.ndim == 2
        bends, axes = np.linalg.eigh(curvature) if dense else (curvature, np.ones(target.dim))
        scale = axes / np.sqrt(np.clip(np.abs(bends), 1e-8, None))
        remaining = np.sum((gradient @ scale if dense else gradient * scale) ** 2)
        coordinates = coordinates.whitened(origin, scale)
        if bends.min() > 1e-3 and remaining < 0.01:
            sane = yield from falls_sanely(reparameterised(coordinates, target), value)
            # On an endless ridge, rounding error eventually looks like curvature.
            if coordinates.slant < 1e11:
                return Mode(coordinates, value, sane)
            break
    coordinates = fit_axes(target, coordinates, origin)
    if not coordinates.slant < 1e15:  # Rounding has made the scale singular.
        coordinates = first.with_affine(coordinates.affine(origin), np.asarray(first.scale))
    # In the neck of a funnel, the density rises until rounding stops the optimiser.
    centre = coordinates.affine(origin)
    unresolved = not np.allclose(coordinates.whiten(centre + 100 * np.spacing(centre)), 0, atol=1)
    return Mode(coordinates, value, False, rising=gain > 1 or unresolved)


def weighed(target: Model, mode: Mode, others: list[Mode]) -> Pausable[Mode]:
    """Return `mode` with the mass of its core measured by importance sampling."""
    if mode.correction is not None:
        return mode
    for other in others:
        if mode.is_twin_of(other):
            # In many dimensions the estimate is so noisy that equal modes would seem to differ.
            return mode._replace(correction=other.correction)
    seen, rng = reparameterised(mode.coordinates, target), np.random.default_rng(0)
    log_weights: list[float] = []
    while len(log_weights) < 64:
        z = rng.standard_normal((16, target.dim))
        z = z[in_core(np.vecdot(z, z), target.dim)]
        log_weights.extend(seen.try_batch(z) + np.vecdot(z, z) / 2 - mode.log_density)
        yield
    total = float(np.logaddexp.reduce(log_weights))
    return mode._replace(correction=total - math.log(len(log_weights)))
