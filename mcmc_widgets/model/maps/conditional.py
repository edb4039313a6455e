"""The density of some coordinates, while the others are held where they are."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import cast

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.model.calling.differences import STEP, axis_widths, slopes
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.maps.transforms import BoundsMap, Coordinates
from mcmc_widgets.model.space import Space


class BlockSpace(Space):
    """Some of the coordinates of another space."""

    def __init__(self, whole: Space, columns: Indices) -> None:
        super().__init__([whole.coordinate_names[column] for column in columns])
        self.low, self.high = whole.low[columns], whole.high[columns]
        self.integers = whole.integers[columns]
        self.has_integers = bool(self.integers.any())


class ConditionalDensity(Density):
    """`base` as a function of `columns`, with the rest as they are in `held`.

    A fork holds the rest at their start. So widths and modes, which are measured on forks, are the
    same whichever chain asks first, and wherever it has got to.
    """

    def __init__(self, base: Density, columns: Indices) -> None:
        self.base, self.columns = base, columns
        self.held = base.start
        """A position of `base`. Whoever changes it must restart any sampler that is running."""
        self.dim, self.counts, self.data_model = len(columns), base.counts, base.data_model
        self.memo = cast(dict[str, object], base.memo.setdefault(f"block {columns.tolist()}", {}))
        if "space" not in self.memo:
            self.memo["space"] = BlockSpace(base.space, columns)
        self.space = cast(Space, self.memo["space"])

    @property
    def start(self) -> Vector:
        return self.base.start[self.columns]

    @property
    def has_gradient(self) -> bool:
        return self.base.has_gradient

    @property
    def exact(self) -> Exact | None:
        return None

    @cached_property
    def widths(self) -> Vector:
        if "widths" not in self.memo:
            with np.errstate(all="ignore"):
                self.memo["widths"] = axis_widths(self.fork().probe, self.start)
        return cast(Vector, self.memo["widths"])

    def whole(self, x: ArrayLike) -> Vector:
        """The position of `base` that has `x` in this block."""
        position = self.held.copy()
        position[self.columns] = x
        return position

    def __call__(self, x: ArrayLike) -> float:
        return self.base(self.whole(x))

    def probe(self, x: ArrayLike) -> float:
        return self.base.probe(self.whole(x))

    def many(self, points: Array) -> list[float]:
        positions = np.empty((len(points), self.base.dim))
        positions[:], positions[:, self.columns] = self.held, points
        return self.base.many(positions)

    def value_and_grad(self, x: ArrayLike) -> tuple[float, Vector]:
        if self.has_gradient:
            value, gradient = self.base.value_and_grad(self.whole(x))
            return value, gradient[self.columns]
        if (value := self(x)) == -math.inf:
            return value, np.zeros(self.dim)
        steps = STEP * self.widths
        nearby = self.many(np.asarray(x) + np.vstack([np.diag(steps), -np.diag(steps)]))
        return value, slopes(value, nearby) / steps

    def check_start(self, x: Vector) -> None:
        self.base.check_start(self.whole(x))

    def describe(self, x: ArrayLike) -> str:
        return self.base.describe(self.whole(x))

    def fork(self, start: Vector | None = None) -> "ConditionalDensity":
        there = None if start is None else self.whole(start)
        return ConditionalDensity(self.base.fork(there), self.columns)

    def minibatch(self, size: int, rng: Generator) -> "ConditionalDensity":
        batch = ConditionalDensity(self.base.minibatch(size, rng), self.columns)
        batch.held = self.held
        if not self.has_gradient:
            batch.widths = self.widths  # Measured on all the rows.
        return batch


class HeldCoordinates(Coordinates):
    """`inner` for the continuous coordinates of `space`, with its integers left as they are."""

    def __init__(self, inner: Coordinates, space: Space) -> None:
        low, high = np.where(space.integers, [[-math.inf], [math.inf]], [space.low, space.high])
        super().__init__(inner.bounds and BoundsMap(low, high), jacobian=inner.jacobian)
        self.inner, self.is_identity = inner, inner.is_identity
        self._columns = np.flatnonzero(~space.integers)

    def affine(self, z: Array) -> Array:
        return self._on_block(self.inner.affine, z)

    def whiten(self, u: Array) -> Array:
        return self._on_block(self.inner.whiten, u)

    def gradient_in_z(self, gradient: Array) -> Array:
        return self._on_block(self.inner.gradient_in_z, gradient)

    def gradient_in_u(self, gradient: Array) -> Array:
        return self._on_block(self.inner.gradient_in_u, gradient)

    def _on_block(self, function: Callable[[Array], Array], whole: Array) -> Array:
        result = whole.astype(float)
        result[..., self._columns] = function(result.take(self._columns, -1))
        return result


def continuous_part(target: Density) -> Density:
    """What searches, gradients and warm-up deal with: `target`, with any integers held."""
    if not target.space.has_integers:
        return target
    return ConditionalDensity(target, np.flatnonzero(~target.space.integers))
