"""A density as a sampler sees it from other coordinates."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.calling.differences import STEP, axis_widths, slopes
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model


def reparameterised(coordinates: Coordinates, density: Model) -> Density:
    """Return the density of the point `z` that `coordinates` map to a position of `density`."""
    return density if coordinates.is_identity else MappedDensity(density, coordinates)


class MappedDensity(Density):
    """The density of `z`, where `coordinates` turn `z` into a position of `base`."""

    def __init__(self, base: Model, coordinates: Coordinates) -> None:
        self.model, self._whole = base, coordinates
        self.base, coordinates = coordinates.split(base)
        self.coordinates = coordinates
        self.dim, self.has_gradient = base.dim, base.has_gradient
        self._bounds, self._scale = coordinates.bounds, coordinates.scale
        self._dense = self._scale is not None and self._scale.ndim == 2
        self._jacobian = coordinates.jacobian and self._bounds is not None
        self._stencil: tuple[Array, Vector | float] | None = None

    # A student's sampler may read these three, as it can on a `Target`.

    @property
    def start(self) -> Vector:
        return self._whole.from_user(self.model.start)

    @property
    def names(self) -> list[str]:
        return self.model.names

    exact = None

    def __call__(self, x: ArrayLike) -> float:
        u = self._unconstrained(x)
        if self._bounds is None:
            return self.base(u)
        return self._corrected(self.base(self._bounds.constrain(u)), u)

    def probe(self, x: ArrayLike) -> float:
        u = self._unconstrained(x)
        if self._bounds is None:
            return self.base.probe(u)
        return self._corrected(self.base.probe(self._bounds.constrain(u)), u)

    def try_batch(self, points: Array) -> list[float]:
        u = self.coordinates.affine(points)
        values: list[float] = self._all_corrected(
            self.base.try_batch(self._constrained(u)), u
        ).tolist()
        return values

    def batch(self, points: Array) -> Vector:
        u = self.coordinates.affine(points)
        return self._all_corrected(self.base.batch(self._constrained(u)), u)

    def batch_with_grad(self, points: Array) -> tuple[Vector, Array]:
        if not self.base.has_gradient:
            return super().batch_with_grad(points)
        u = self.coordinates.affine(points)
        values, gradients = self.base.batch_with_grad(self._constrained(u))
        if self._bounds is not None:
            for row in np.flatnonzero(values > -math.inf):
                self._bounds.pull_back(u[row], gradients[row], self._jacobian)
        if self._scale is not None:
            gradients = gradients @ self._scale if self._dense else gradients * self._scale
        return self._all_corrected(values, u), gradients

    def value_and_grad(self, x: ArrayLike) -> tuple[float, Vector]:
        u = self._unconstrained(x)
        if not self.base.has_gradient:
            return self._by_differences(u)
        if self._bounds is None:
            value, gradient = self.base.value_and_grad(u)
        else:
            value, gradient = self.base.value_and_grad(self._bounds.constrain(u))
            if value == -math.inf:
                return value, gradient
            value = self._corrected(value, u)
            gradient = self._bounds.pull_back(u, gradient, self._jacobian)
        return value, self.coordinates.gradient_in_z(gradient)

    def describe(self, x: ArrayLike) -> str:
        return self.base.describe(self.coordinates.to_user(np.asarray(x, float)))

    def minibatch(self, size: int, rng: Generator) -> "MappedDensity":
        batch = MappedDensity(self.model.minibatch(size, rng), self._whole)
        if not batch.has_gradient:
            batch._stencil = self._neighbours()  # Measured on all the rows.
        return batch

    def _neighbours(self) -> tuple[Array, Vector | float]:
        """Return the offsets in `u` for finite differences, and their step lengths in `z`."""
        if self._stencil is None:
            # Whitened coordinates have unit width by construction.
            axes = self._widths() if self._scale is None else self._scale
            step = STEP * axes if self._scale is None else STEP
            offsets = STEP * (axes.T if axes.ndim == 2 else np.diag(axes))
            if low_rank := self.coordinates.low_rank:
                offsets = low_rank.times(offsets).T
            self._stencil = np.vstack([np.zeros(self.dim), offsets, -offsets]), step
        return self._stencil

    def _widths(self) -> Vector:
        """Measure the widths at the start, on a fork so that no chain counts the calls."""
        aside = MappedDensity(self.model.fork(), self._whole)
        with np.errstate(all="ignore"):
            return axis_widths(aside.probe, aside.start)

    def _by_differences(self, u: Vector) -> tuple[float, Vector]:
        offsets, step = self._neighbours()
        stencil = u + offsets
        points = stencil if self._bounds is None else self._bounds.constrain(stencil)
        centre = self.base(points[0])
        if centre == -math.inf:
            return centre, np.zeros(self.dim)
        values = [centre, *self.base.try_batch(points[1:])]
        if self._bounds is not None and self._jacobian:
            values = (values + self._bounds.log_jacobian(stencil)).tolist()
        return values[0], slopes(values[0], values[1:]) / step

    def _unconstrained(self, z: ArrayLike) -> Vector:
        z = np.asarray(z, float)
        if self._scale is None or not self._dense:
            return self.coordinates.affine(z)
        u: Vector = self.coordinates.shift + self._scale.dot(z)  # Quicker, for a single point.
        return u

    def _corrected(self, value: float, u: Vector) -> float:
        if self._bounds is None or not self._jacobian or value == -math.inf:
            return value
        return value + float(self._bounds.log_jacobian(u))

    def _constrained(self, u: Array) -> Array:
        return u if self._bounds is None else self._bounds.constrain(u)

    def _all_corrected(self, values: ArrayLike, u: Array) -> Vector:
        values = np.asarray(values, float)
        if self._bounds is None or not self._jacobian:
            return values
        return np.where(values > -math.inf, values + self._bounds.log_jacobian(u), -math.inf)
