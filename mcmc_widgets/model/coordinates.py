"""Changes of coordinates, made around a sampler so that none needs a mass matrix or bounds.

A sampler moves `z`. An affine map gives the unconstrained `u = shift + scale z`, and log or logit
maps give the user's own `x`.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from mcmc_widgets.model.arrays import Array, Vector
from mcmc_widgets.model.differences import STEP, slopes
from mcmc_widgets.model.target import Target


class BoundsMap:
    """From the whole real line to each parameter's interval. Works on one point or many."""

    def __init__(self, low: Vector, high: Vector) -> None:
        has_low, has_high = np.isfinite(low), np.isfinite(high)
        self._half, self._both = _selector(has_low ^ has_high), _selector(has_low & has_high)
        self._edge = np.where(has_low, low, high)[self._half]
        self._sign = np.where(has_low, 1.0, -1.0)[self._half]
        self._low, self._span = low[self._both], (high - low)[self._both]
        self._log_span = float(np.log(self._span).sum())

    def constrain(self, u: Array) -> Array:
        x = u.copy()
        if self._edge.size:
            x[..., self._half] = self._edge + self._sign * np.exp(u[..., self._half])
        if self._span.size:
            x[..., self._both] = self._low + self._span / (1 + np.exp(-u[..., self._both]))
        return x

    def unconstrain(self, x: Array) -> Array:
        u = x.copy()
        u[..., self._half] = np.log(self._sign * (x[..., self._half] - self._edge))
        above = x[..., self._both] - self._low
        u[..., self._both] = np.log(above / np.maximum(self._span - above, 1e-17 * self._span))
        return u

    def log_jacobian(self, u: Array) -> Any:
        total = np.add.reduce(u[..., self._half], -1)
        if self._span.size:
            size = np.abs(u[..., self._both])
            total = total + self._log_span - np.add.reduce(size + 2 * np.log1p(np.exp(-size)), -1)
        return total

    def pull_back(self, u: Vector, gradient: Vector, jacobian: bool) -> Vector:
        """The chain rule, in place: from a gradient in `x` to one in `u`."""
        if self._edge.size:
            stretch = self._sign * np.exp(u[self._half])
            gradient[self._half] = gradient[self._half] * stretch + float(jacobian)
        if self._span.size:
            share = 1 / (1 + np.exp(-u[self._both]))
            stretch = self._span * share * (1 - share)
            gradient[self._both] = gradient[self._both] * stretch + jacobian * (1 - 2 * share)
        return gradient


def _selector(chosen: NDArray[np.bool_]) -> slice | NDArray[np.intp]:
    """The chosen columns: as a slice where they are adjacent, which is several times as fast."""
    columns = np.flatnonzero(chosen)
    if columns.size and columns[-1] - columns[0] + 1 == columns.size:
        return slice(int(columns[0]), int(columns[-1]) + 1)
    return columns


class Coordinates:
    """The map from a sampler's `z` to the user's `x`.

    `scale` is a matrix, a vector that stands for a diagonal one, or None for no affine map.
    """

    def __init__(
        self,
        bounds: BoundsMap | None = None,
        shift: Vector | None = None,
        scale: Array | None = None,
        jacobian: bool = True,
    ) -> None:
        self.bounds, self.shift, self.scale, self.jacobian = bounds, shift, scale, jacobian
        self.is_identity = bounds is None and scale is None

    @classmethod
    def unbounded(cls, target: Target, jacobian: bool = True) -> "Coordinates":
        """Coordinates in which the target's bounds lie at infinity."""
        bounded = np.isfinite(target.low).any() or np.isfinite(target.high).any()
        return cls(BoundsMap(target.low, target.high) if bounded else None, jacobian=jacobian)

    def whitened(self, shift: Vector, scale: Array) -> "Coordinates":
        """These coordinates, then recentred on `shift` and rescaled by `scale`."""
        if self.scale is not None:
            shift = self.affine(shift)
            if scale.ndim == 1:
                scale = self.scale * scale
            else:
                scale = self.scale @ scale if self.scale.ndim == 2 else self.scale[:, None] * scale
        return Coordinates(self.bounds, shift, scale, self.jacobian)

    @property
    def slant(self) -> float:
        """The ratio of longest to shortest axis that is due to correlation, and not to units."""
        if self.scale is None or self.scale.ndim == 1:
            return 1.0
        unit = self.scale / np.linalg.norm(self.scale, axis=1, keepdims=True)
        return float(np.linalg.cond(unit)) if np.isfinite(unit).all() else math.inf

    def affine(self, z: Array) -> Array:
        """From `z` to `u`."""
        if self.scale is None or self.shift is None:
            return z
        if self.scale.ndim == 1:
            return np.asarray(self.shift + self.scale * z)
        # A stack of matrix-vector products, since one matrix product would round differently for
        # batches of different lengths, and a replay has to be exact.
        return np.asarray(self.shift + (self.scale @ z[..., None])[..., 0])

    def to_user(self, z: Array) -> Array:
        u = self.affine(z)
        return u if self.bounds is None else self.bounds.constrain(u)

    def from_user(self, x: Array) -> Array:
        u = x.copy() if self.bounds is None else self.bounds.unconstrain(x)
        if self.scale is None or self.shift is None:
            return u
        offset = u - self.shift
        if self.scale.ndim == 1:
            return offset / self.scale
        return np.asarray(np.linalg.solve(self.scale, offset.T).T, float)

    def log_jacobian(self, z: Array) -> Any:
        """What the map adds to the log-density, leaving out the affine part's constant."""
        if self.bounds is None or not self.jacobian:
            return 0.0
        return self.bounds.log_jacobian(self.affine(z))

    def apply(self, target: Target) -> Target:
        """The target as a sampler sees it from these coordinates."""
        return target if self.is_identity else Mapped(target, self)


class Mapped(Target):
    """A target in other coordinates."""

    def __init__(self, base: Target, coordinates: Coordinates) -> None:
        self.base, self.coordinates = base, coordinates
        self.names, self.coordinate_names = base.names, base.coordinate_names
        self.dim, self.tally, self.data_model = base.dim, base.tally, base.data_model
        self.memo = base.memo if coordinates.is_identity else {}
        self._bounds, self._scale = coordinates.bounds, coordinates.scale
        self._dense = self._scale is not None and self._scale.ndim == 2
        self._jacobian = coordinates.jacobian and self._bounds is not None

    def __getattr__(self, name: str) -> Vector:
        # Seldom wanted, and a minibatch makes one of these objects at every step.
        if name == "start":
            return self.coordinates.from_user(self.base.start)
        if name in ("low", "high"):
            walls: Vector = getattr(self.base, name)
            far = -math.inf if name == "low" else math.inf
            return walls if self.coordinates.is_identity else np.full(self.dim, far)
        raise AttributeError(name)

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
        if self._scale is None:
            return value, gradient
        return value, gradient.dot(self._scale) if self._dense else gradient * self._scale

    @property
    def has_gradient(self) -> bool:
        return self.base.has_gradient

    def check_start(self, x: Vector) -> None:
        self.base.check_start(self.coordinates.to_user(x))

    def describe(self, x: ArrayLike) -> str:
        return self.base.describe(self.coordinates.to_user(np.asarray(x, float)))

    def fork(self, start: Vector | None = None) -> "Mapped":
        there = None if start is None else self.coordinates.to_user(start)
        return Mapped(self.base.fork(there), self.coordinates)

    def minibatch(self, size: int, rng: Generator) -> Target:
        batch = Mapped(self.base.minibatch(size, rng), self.coordinates)
        if not batch.has_gradient:
            batch.__dict__["_stencil"] = self._stencil
        return batch

    @cached_property
    def _stencil(self) -> tuple[Array, Any]:
        """Offsets in `u` for a point and its neighbours, and how far apart those are in `z`."""
        # Whitened coordinates have unit width by construction.
        axes, step = (
            (self.widths, STEP * self.widths) if self._scale is None else (self._scale, STEP)
        )
        offsets = STEP * (axes.T if axes.ndim == 2 else np.diag(axes))
        return np.vstack([np.zeros(self.dim), offsets, -offsets]), step

    def _by_differences(self, u: Vector) -> tuple[float, Vector]:
        offsets, step = self._stencil
        stencil = u + offsets
        points = stencil if self._bounds is None else self._bounds.constrain(stencil)
        centre = self.base(points[0])
        if centre == -math.inf:
            return centre, np.zeros(self.dim)
        values = [centre, *self.base.probe_all(points[1:])]
        if self._bounds is not None and self._jacobian:
            values = (values + self._bounds.log_jacobian(stencil)).tolist()
        return values[0], slopes(values[0], values[1:]) / step

    def _unconstrained(self, z: Any) -> Vector:
        if self._scale is None:
            return np.asarray(z, float)
        u: Vector = self.coordinates.shift + (
            self._scale.dot(z) if self._dense else self._scale * z
        )
        return u

    def _corrected(self, value: float, u: Vector) -> float:
        if self._bounds is None or not self._jacobian or value == -math.inf:
            return value
        return value + float(self._bounds.log_jacobian(u))
