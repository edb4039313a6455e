"""A user's function of many points at once, as with emcee's `vectorize`."""

import contextlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.calling.functions import Functions, UserFunction
from mcmc_widgets.model.calling.guarded import INF, GuardedDensity
from mcmc_widgets.model.space import Space

CONTRACT = "With vectorized=True it takes an array (n, dim), a point a row, and returns (n,)."
ROUNDING = 1e-5
"""Relative. A batch may add its terms in another order, and in single precision."""
NEARBY = 1e-2
"""How far from the start the trial points lie, for each unit of its size."""


class BatchedDensity(GuardedDensity):
    """A guarded density that takes many points in one call, if its functions can."""

    def many(self, points: Array) -> list[float]:
        """`probe` at each row: in one call, if the target is vectorised."""
        if (values := self._together(points)) is None:
            return super().many(points)
        probed: list[float] = np.where(values < INF, values, -INF).tolist()
        for i in np.flatnonzero((values <= self._floor) & (values > -INF)).tolist():
            probed[i] = -INF if self._is_wall(probed[i], points[i]) else probed[i]
        return probed

    def each(self, points: Array) -> Vector:
        """The log-density at each row: in one call, if the target is vectorised."""
        if (values := self._together(points)) is None:
            return super().each(points)
        if not values.min() > self._floor:
            for i in np.flatnonzero(~(values > self._floor) & (values != -INF)).tolist():
                values[i] = self._unusual(float(values[i]), points[i])
        if values[top := values.argmax()] > self.counts.highest:
            values[top] = self._unusual(float(values[top]), points[top])
        return values

    def each_with_grad(self, points: Array) -> tuple[Vector, Array]:
        """`value_and_grad` at each row: in two calls, if the gradient is vectorised too."""
        if self._many is None or self.functions.many_grads is None:
            return super().each_with_grad(points)
        values, gradients = self.each(points), np.full(points.shape, np.nan)
        gradients[values == -INF] = 0
        if (inside := values > -INF).any():
            with contextlib.suppress(Exception):  # One point at a time, it is explained below.
                gradients[inside] = self.functions.many_grads(points[inside], *self._args)
                self.counts.gradients += int(inside.sum())
        for i in np.flatnonzero(~np.isfinite(gradients).all(axis=1)).tolist():
            gradients[i] = self.grad(points[i])
        return values, gradients

    def _together(self, points: Array) -> Vector | None:
        """The user's values from one call, or None if the rows must be taken one at a time.

        That includes any failure, since only a single point can be blamed or excused.
        """
        if self._many is None or not len(points):
            return None
        if not (self._walls or self._integers):
            return self._called(self._many, points.astype(float))
        values, inside = np.full(len(points), -INF), np.ones(len(points), bool)
        for i, low, high in self._walls:
            inside &= (low < points[:, i]) & (points[:, i] < high)
        if self._integers:
            inside &= [self._integers.hold_at(point) for point in points]
        if not len(rows := points[inside].astype(float, copy=False)):
            return values
        if (called := self._called(self._many, rows)) is None:
            return None
        values[inside] = called
        return values

    def _called(self, many: UserFunction, rows: Array) -> Vector | None:
        """`rows` are a copy, since some functions edit their argument."""
        try:
            result = many(rows, *self._args)
            if result is None or np.ma.is_masked(result) or np.iscomplexobj(result):
                return None
            values = np.array(result, float).reshape(len(rows))
        except Exception:
            return None
        self.counts.densities += len(rows)
        return values

    def with_many(self, many: UserFunction) -> Self:
        """The same target, with a second formula that takes `(n, dim)` and is known to be right."""
        twin = self._twin()
        twin.functions, twin._many = replace(self.functions, many=many), many
        return twin


@dataclass(frozen=True)
class OneRow:
    """`function`, for a single point."""

    function: UserFunction

    def __call__(self, x: Vector, *args: object) -> object:
        result = self.function(x[None], *args)
        return result[0] if np.shape(result)[:1] == (1,) else result


def vectorized_functions(given: Functions, space: Space, start: Vector) -> Functions:
    """`given`, whose log-density takes rows. Its gradient may take rows too, or one point."""
    points = _trial_points(space, start)
    with np.errstate(all="ignore"):
        if fault := _fault(given.log_density, points, given.args, (len(points),)):
            raise TargetError(f"log_density {fault} {CONTRACT}")
        functions = replace(given, log_density=OneRow(given.log_density), many=given.log_density)
        if given.grad is None or _fault(given.grad, points, given.args, points.shape):
            return functions
    return replace(functions, grad=OneRow(given.grad), many_grads=given.grad)


def _trial_points(space: Space, start: Vector) -> Array:
    """Never as many as there are parameters, which would hide a mix-up of the two axes."""
    noise = np.random.default_rng(0).standard_normal((5 if start.size == 4 else 4, start.size))
    points = space.rounded(start + (NEARBY * (np.abs(start) + 1) + space.integers) * noise)
    points[0] = start
    return np.where((space.low < points) & (points < space.high), points, start)


def _fault(
    function: UserFunction, points: Array, args: tuple[object, ...], shape: tuple[int, ...]
) -> str:
    """How `function` of all the points differs from `function` of each alone, if it does."""
    try:
        together = np.array(function(points.copy(), *args), float)
        if together.shape != shape:
            return f"returned shape {together.shape} for points of shape {points.shape}."
        alone, again = (
            np.array([OneRow(function)(x.copy(), *args) for x in points], float).reshape(shape)
            for _ in range(2)
        )
    except Exception as error:
        said = str(error).rstrip(".")
        return f"raised {type(error).__name__} on {len(points)} points, or on one of them: {said}."
    is_noisy = not np.array_equal(alone, again, equal_nan=True)
    if is_noisy or np.allclose(together, alone, rtol=ROUNDING, atol=1e-9, equal_nan=True):
        return ""
    return (
        f"gives a point one value alone, and another among {len(points)} points. Does a sum or a "
        "mean lack its axis?"
    )
