"""The density of some coordinates, while the others are held where they are."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.model.maps.transforms import BoundsMap, Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.model.space import Space


class BlockSpace(Space):
    """Some of the coordinates of another space."""

    def __init__(self, whole: Space, columns: Indices) -> None:
        super().__init__([whole.coordinate_names[column] for column in columns])
        self.low, self.high = whole.low[columns], whole.high[columns]
        self.integers = whole.integers[columns]
        self.has_integers, self.periodic = bool(self.integers.any()), whole.periodic[columns]
        self.transformed = whole.transformed[columns]
        place = {column: k for k, column in enumerate(columns.tolist())}
        groups = ([place[k] for k in group.tolist() if k in place] for group in whole.ordered)
        self.ordered = [np.array(group) for group in groups if len(group) > 1]


class ConditionalDensity(Model):
    """`base` as a function of `columns`, with the other coordinates as they are in `held`.

    A fork holds the others at their start. So modes, which are found on forks, are the same
    whichever chain asks first, and wherever it has got to.
    """

    def __init__(self, base: Model, columns: Indices) -> None:
        self.base, self.columns = base, columns
        self.held = base.start
        """A position of `base`. Whoever changes it must restart any sampler that is running."""
        self.space, self.start = BlockSpace(base.space, columns), base.start[columns]
        self.dim, self.counts, self.data_model = len(columns), base.counts, base.data_model
        self.has_gradient = base.has_gradient
        self._shared = base._shared.setdefault(tuple(columns.tolist()), {})

    def whole(self, x: ArrayLike) -> Vector:
        """Return the position of `base` that has `x` in this block."""
        position = self.held.copy()
        position[self.columns] = x
        return position

    def __call__(self, x: ArrayLike) -> float:
        return self.base(self.whole(x))

    def probe(self, x: ArrayLike) -> float:
        return self.base.probe(self.whole(x))

    def try_batch(self, points: Array) -> list[float]:
        positions = np.empty((len(points), self.base.dim))
        positions[:], positions[:, self.columns] = self.held, points
        return self.base.try_batch(positions)

    def value_and_grad(self, x: ArrayLike) -> tuple[float, Vector]:
        if not self.has_gradient:
            return self._by_differences(x)
        value, gradient = self.base.value_and_grad(self.whole(x))
        return value, gradient[self.columns]

    def check_start(self, x: Vector) -> None:
        self.base.check_start(self.whole(x))

    def describe(self, x: ArrayLike) -> str:
        return self.base.describe(self.whole(x))

    def fork(self, start: Vector | None = None) -> Self:
        there = None if start is None else self.whole(start)
        return type(self)(self.base.fork(there), self.columns)

    def minibatch(self, size: int, rng: Generator) -> Self:
        if not self.has_gradient:
            _ = self.widths  # Measured once, on all the rows.
        batch = type(self)(self.base.minibatch(size, rng), self.columns)
        batch.held = self.held
        return batch


class HeldCoordinates(Coordinates):
    """`inner` for the continuous coordinates of `space`, with its integers left as they are."""

    def __init__(self, inner: Coordinates, space: Space) -> None:
        self._columns = np.flatnonzero(~space.integers)
        super().__init__(
            inner.bounds and HeldMap(inner.bounds, self._columns), jacobian=inner.jacobian
        )
        self.inner, self.is_identity = inner, inner.is_identity

    def affine(self, z: Array) -> Array:
        return _on_block(self._columns, self.inner.affine, z)

    def whiten(self, u: Array) -> Array:
        return _on_block(self._columns, self.inner.whiten, u)

    def gradient_in_z(self, gradient: Array) -> Array:
        return _on_block(self._columns, self.inner.gradient_in_z, gradient)

    def gradient_in_u(self, gradient: Array) -> Array:
        return _on_block(self._columns, self.inner.gradient_in_u, gradient)


class HeldMap(BoundsMap):
    """`inner` for `columns`, with the other coordinates left as they are."""

    def __init__(self, inner: BoundsMap, columns: Indices) -> None:
        self._inner, self._columns = inner, columns

    def constrain(self, u: Array) -> Array:
        return _on_block(self._columns, self._inner.constrain, u)

    def unconstrain(self, x: Array) -> Array:
        return _on_block(self._columns, self._inner.unconstrain, x)

    def log_jacobian(self, u: Array) -> Array:
        return self._inner.log_jacobian(u.take(self._columns, -1))

    def pull_back(self, u: Vector, gradient: Vector, jacobian: bool) -> Vector:
        columns = self._columns
        gradient[columns] = self._inner.pull_back(u[columns], gradient[columns], jacobian)
        return gradient


def _on_block(columns: Indices, function: Callable[[Array], Array], whole: Array) -> Array:
    result = whole.astype(float)
    result[..., columns] = function(result.take(columns, -1))
    return result


def continuous_part(target: Model) -> Model:
    """Return `target` as a function of its continuous parameters, with any integers held fixed."""
    if not target.space.has_integers:
        return target
    return ConditionalDensity(target, np.flatnonzero(~target.space.integers))
