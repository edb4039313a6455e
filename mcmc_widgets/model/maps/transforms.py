"""Changes of coordinates that spare every sampler a mass matrix and checks of bounds.

A sampler moves `z`. An affine map gives the unconstrained `u = shift + scale z`, and log or logit
maps give the user's own `x`.
"""

import math
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.model.space import Space

if TYPE_CHECKING:
    from mcmc_widgets.model.density import Density
    from mcmc_widgets.model.model import Model
TURNS, FADING = 5, 3.0
"""`CircleMap` unrolls `TURNS` turns each way. Then its log weight falls by `FADING` each turn."""


class BoundsMap:
    """A map from the whole real line to each parameter's interval, for one point or many."""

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

    def log_jacobian(self, u: Array) -> Array:
        total: Array = np.add.reduce(u[..., self._half], -1)
        if self._span.size:
            size = np.abs(u[..., self._both])
            total = total + self._log_span - np.add.reduce(size + 2 * np.log1p(np.exp(-size)), -1)
        return total

    def pull_back(self, u: Vector, gradient: Vector, jacobian: bool) -> Vector:
        """Turn a gradient with respect to `x` into one with respect to `u`, in place."""
        if self._edge.size:
            stretch = self._sign * np.exp(u[self._half])
            gradient[self._half] = gradient[self._half] * stretch + float(jacobian)
        if self._span.size:
            share = 1 / (1 + np.exp(-u[self._both]))
            stretch = self._span * share * (1 - share)
            gradient[self._both] = gradient[self._both] * stretch + jacobian * (1 - 2 * share)
        return gradient


class OrderedMap(BoundsMap):
    """A `BoundsMap` that also keeps groups in order. As in Stan, a sampler moves the log gaps.

    In a group with bounds, the first gap is measured from the bound. In any other group, the first
    value is its own coordinate.
    """

    def __init__(self, low: Vector, high: Vector, space: Space) -> None:
        low, high = low.copy(), high.copy()
        self._free, self._bounded = list[Indices](), list[Indices]()
        for group in space.ordered:
            # One map must serve the whole group. A tighter bound on a member is met as a wall.
            first, last = low[group], high[group] = low[group[0]], high[group[-1]]
            if first > -math.inf or space.transformed[group].all():
                self._bounded.append(group)
            elif last < math.inf:
                self._bounded.append(group[::-1])
            else:
                self._free.append(group)
        super().__init__(low, high)

    def constrain(self, u: Array) -> Array:
        return super().constrain(self._in_order(u))

    def unconstrain(self, x: Array) -> Array:
        u = super().unconstrain(x)
        for group in self._free:
            u[..., group[1:]] = np.log(np.diff(u[..., group]))
        for group in self._bounded:
            u[..., group[1:]] += np.log(-np.expm1(-np.diff(u[..., group])))
        return u

    def log_jacobian(self, u: Array) -> Array:
        v = self._in_order(u)
        gaps = [u[..., group[1:]] for group in self._free]
        gaps += [u[..., group] - v[..., group] for group in self._bounded]
        return np.asarray(super().log_jacobian(v) + sum(each.sum(axis=-1) for each in gaps))

    def pull_back(self, u: Vector, gradient: Vector, jacobian: bool) -> Vector:
        v = self._in_order(u)
        gradient = super().pull_back(v, gradient, jacobian)
        for group in self._free:  # A gap moves its own value and all the later ones.
            gradient[group] = gradient[group][::-1].cumsum()[::-1]
            gradient[group[1:]] = gradient[group[1:]] * np.exp(u[group[1:]]) + jacobian
        for group in self._bounded:
            later = ((gradient[group] - jacobian) * np.exp(-v[group]))[::-1].cumsum()[::-1]
            gradient[group] = later * np.exp(u[group]) + jacobian
        return gradient

    def _in_order(self, u: Array) -> Array:
        """Add up the gaps of each group, giving increasing inputs for the map of the bounds."""
        v = u.copy()
        for group in self._free:
            v[..., group[1:]] = u[..., group[:1]] + np.exp(u[..., group[1:]]).cumsum(axis=-1)
        for group in self._bounded:
            v[..., group] = np.logaddexp.accumulate(u[..., group], axis=-1)
        return v


class CircleMap(BoundsMap):
    """A map that wraps the periodic coordinates of `space`, and leaves the others to `inner`.

    A circle is unrolled along the real line, so a chain can cross the point where its ends meet.
    Far turns get less weight, which keeps the density proper: on endless turns of a flat density,
    NUTS would never make a U-turn. The weight at `t` turns is `s(t + TURNS) - s(t - TURNS)`, where
    `s` is a logistic curve. Its sum over whole turns is the same for every point of the
    circle, so the draws are exact. The weight takes the place of a Jacobian.
    """

    def __init__(self, space: Space, inner: BoundsMap) -> None:
        self._inner, self._circles = inner, _selector(space.periodic)
        low, high = space.low[self._circles], space.high[self._circles]
        self._middle, self._turn = (low + high) / 2, high - low

    def constrain(self, u: Array) -> Array:
        x, turns = self._inner.constrain(u), u[..., self._circles] / self._turn
        x[..., self._circles] = self._middle + self._turn * (turns - np.rint(turns))
        return x

    def unconstrain(self, x: Array) -> Array:
        u = self._inner.unconstrain(x)
        u[..., self._circles] -= self._middle
        return u

    def log_jacobian(self, u: Array) -> Array:
        turns = u[..., self._circles] / self._turn
        fading = np.logaddexp(0, FADING * (turns - TURNS)) + np.logaddexp(
            0, -FADING * (turns + TURNS)
        )
        # A trajectory that moves one turn a step can ignore the fading. It ends at a wall, where
        # the weight is negligible, and is not taken for a divergence.
        fading[np.abs(turns) > 4 * TURNS] = math.inf
        return np.asarray(self._inner.log_jacobian(u) - fading.sum(axis=-1))

    def pull_back(self, u: Vector, gradient: Vector, jacobian: bool) -> Vector:
        gradient = self._inner.pull_back(u, gradient, jacobian)
        turns = u[self._circles] / self._turn
        slope = np.tanh(FADING / 2 * (turns - TURNS)) + np.tanh(FADING / 2 * (turns + TURNS))
        gradient[self._circles] -= jacobian * FADING / 2 * slope / self._turn
        return gradient

    def fold(self, u: Array, centre: Vector) -> Array:
        """Move each periodic coordinate by whole turns, to within half a turn of `centre`."""
        folded, offsets = u.copy(), (u - centre)[..., self._circles]
        folded[..., self._circles] -= self._turn * np.rint(offsets / self._turn)
        return folded


def _bounds_map(space: Space, mapped: Flags | bool = True) -> BoundsMap:
    """Return the map that removes the constraints on the `mapped` coordinates."""
    low, high = np.where(mapped, [space.low, space.high], [[-math.inf], [math.inf]])
    if space.ordered and np.any(mapped):
        return OrderedMap(low, high, space)
    return BoundsMap(low, high)


def _selector(chosen: NDArray[np.bool_]) -> slice | NDArray[np.intp]:
    """Return an index for the chosen columns. Adjacent ones give a slice, which is faster."""
    columns = np.flatnonzero(chosen)
    if columns.size and columns[-1] - columns[0] + 1 == columns.size:
        return slice(int(columns[0]), int(columns[-1]) + 1)
    return columns


class LowRank(NamedTuple):
    """A symmetric matrix that stretches a few directions, and leaves the rest as they are."""

    directions: Array
    """Orthonormal rows."""
    stretches: Vector

    def times(self, z: Array) -> Array:
        """Multiply one point or many by this matrix. The rounding is the same for both."""
        along = (self.stretches - 1) * (self.directions @ z[..., None])[..., 0]
        return np.asarray(z + (along[..., None, :] @ self.directions)[..., 0, :])

    def inverse(self) -> "LowRank":
        return LowRank(self.directions, 1 / self.stretches)


class Coordinates:
    """The map from a sampler's `z` to the user's `x`.

    `scale` is a matrix, a vector that stands for a diagonal one, or None for no affine map. Where a
    matrix would be too large, `low_rank` acts on `z` before a diagonal `scale` does.
    """

    def __init__(
        self,
        bounds: BoundsMap | None = None,
        shift: Vector | None = None,
        scale: Array | None = None,
        jacobian: bool = True,
        low_rank: LowRank | None = None,
    ) -> None:
        self.bounds, self.shift, self.scale, self.jacobian = bounds, shift, scale, jacobian
        self.low_rank = low_rank
        self.is_identity = bounds is None and scale is None

    @classmethod
    def unbounded(cls, space: Space, jacobian: bool = True) -> "Coordinates":
        """Return coordinates with no constraints. The two ends of a circle count as bounds."""
        constrained = space.ordered or np.isfinite([space.low, space.high]).any()
        return cls(_bounds_map(space) if constrained else None, jacobian=jacobian)

    def around_circles(self, space: Space) -> "Coordinates":
        """Return coordinates for a chain that may cross the ends of each periodic parameter.

        They keep the centre of these coordinates, and their scale at that centre.
        """
        if not space.periodic.any() or isinstance(self.bounds, CircleMap):
            return self
        bounds = CircleMap(space, _bounds_map(space, ~space.periodic & (self.bounds is not None)))
        if self.scale is None:
            return Coordinates(bounds, jacobian=self.jacobian)
        centre, slopes = self.to_user(np.zeros(space.dim)), np.ones(space.dim)
        if self.bounds is not None:
            x, low, high = (each[space.periodic] for each in (centre, space.low, space.high))
            slopes[space.periodic] = (x - low) * (high - x) / (high - low)
        scale = (slopes * self.scale.T).T
        return Coordinates(bounds, bounds.unconstrain(centre), scale, self.jacobian, self.low_rank)

    def whitened(self, shift: Vector, scale: Array) -> "Coordinates":
        """Return these coordinates, further shifted by `shift` and scaled by `scale`."""
        assert self.low_rank is None, "The product would not be of low rank."
        if self.scale is not None:
            shift = self.affine(shift)
            if scale.ndim == 1:
                scale = self.scale * scale
            else:
                scale = self.scale @ scale if self.scale.ndim == 2 else self.scale[:, None] * scale
        return Coordinates(self.bounds, shift, scale, self.jacobian)

    def with_affine(
        self, shift: Vector, scale: Array, low_rank: LowRank | None = None
    ) -> "Coordinates":
        """Return coordinates with the same map of the bounds, but another affine part."""
        return Coordinates(self.bounds, shift, scale, self.jacobian, low_rank)

    @cached_property
    def log_volume(self) -> float:
        """The log of the determinant of the affine part."""
        if self.scale is None:
            return 0.0
        if self.scale.ndim == 2:
            return float(np.linalg.slogdet(self.scale)[1])
        stretched = np.log(self.low_rank.stretches).sum() if self.low_rank else 0.0
        return float(np.log(self.scale).sum() + stretched)

    @property
    def slant(self) -> float:
        """The ratio of longest to shortest axis that is due to correlation, and not to units."""
        if self.scale is None or self.scale.ndim == 1:
            return 1.0
        unit = self.scale / np.linalg.norm(self.scale, axis=1, keepdims=True)
        return float(np.linalg.cond(unit)) if np.isfinite(unit).all() else math.inf

    def affine(self, z: Array) -> Array:
        """Map the sampler's point `z` to the unconstrained point `u`."""
        if self.scale is None or self.shift is None:
            return z
        if self.scale.ndim == 1:
            stretched = self.low_rank.times(z) if self.low_rank else z
            return np.asarray(self.shift + self.scale * stretched)
        # A stack of matrix-vector products, since one matrix product would round differently for
        # batches of different lengths, and a replay has to be exact.
        return np.asarray(self.shift + (self.scale @ z[..., None])[..., 0])

    def folded(self, z: Array) -> Array:
        """Return `affine(z)` on one turn of each circle, so that warm-up measures that turn."""
        if isinstance(self.bounds, CircleMap) and self.shift is not None:
            return self.bounds.fold(self.affine(z), self.shift)
        return self.affine(z)

    def to_user(self, z: Array) -> Array:
        u = self.affine(z)
        return u if self.bounds is None else self.bounds.constrain(u)

    def from_user(self, x: Array) -> Array:
        return self.whiten(x.copy() if self.bounds is None else self.bounds.unconstrain(x))

    def whiten(self, u: Array) -> Array:
        """Map the unconstrained point `u` to the sampler's point `z`."""
        if self.scale is None or self.shift is None:
            return u
        offset = u - self.shift
        if self.scale.ndim == 2:
            return np.asarray(np.linalg.solve(self.scale, offset.T).T, float)
        z = offset / self.scale
        return self.low_rank.inverse().times(z) if self.low_rank else z

    def gradient_in_z(self, gradient: Array) -> Array:
        """Turn gradients with respect to `u` into gradients with respect to `z`."""
        if self.scale is None:
            return gradient
        if self.scale.ndim == 2:
            return np.asarray(gradient.dot(self.scale))
        scaled = gradient * self.scale
        return self.low_rank.times(scaled) if self.low_rank else scaled

    def gradient_in_u(self, gradient: Array) -> Array:
        """Turn gradients with respect to `z` into gradients with respect to `u`."""
        if self.scale is None:
            return gradient
        if self.scale.ndim == 2:
            return np.asarray(np.linalg.solve(self.scale.T, gradient.T).T, float)
        unstretched = self.low_rank.inverse().times(gradient) if self.low_rank else gradient
        return unstretched / self.scale

    def points_in_z(self, u: Array, gradients: Array) -> tuple[Array, Array]:
        """Express rows of `u`, and the gradients there, in terms of `z`."""
        return self.whiten(u), self.gradient_in_z(gradients)

    def points_in_u(self, z: Array, gradients: Array) -> tuple[Array, Array]:
        """Undo `points_in_z`."""
        return self.folded(z), self.gradient_in_u(gradients)

    def split(self, density: "Model") -> "tuple[Density, Coordinates]":
        """Return a density, and a map of bounds and an affine map that lead from it to `z`."""
        return density, self

    def log_jacobian(self, z: Array) -> Array | float:
        """Return the log-Jacobian of the map at `z`, without the affine part's constant."""
        if self.bounds is None or not self.jacobian:
            return 0.0
        return self.bounds.log_jacobian(self.affine(z))
