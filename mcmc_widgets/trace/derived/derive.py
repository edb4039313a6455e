"""`derive`: a trace with more columns, each a function of the parameters."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Flags, PointLike, Vector
from mcmc_widgets.base.by_name import NamedArguments
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.names import columns_named, element_names
from mcmc_widgets.model.space import Space
from mcmc_widgets.trace.chains import StepsOf
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.trace.trace import Trace


def derive(trace: Trace, start: int = 0, /, **functions: Callable[..., ArrayLike]) -> Trace:
    """Each function takes parameters by name, those derived before it among them.

    An error at a draw is raised. At any other point, such as a step up to `start` or a
    divergence, it gives NaN: the user did not choose that point.
    """
    space, values, divergences = trace.info.space, trace["values"], trace.divergences()
    is_draw = np.zeros(values.shape[:2], bool)
    first = max(start, trace.segment.start)
    is_draw[:, first + 1 :] = kind_of(trace).is_draw(trace["accepted"][:, first + 1 :])
    for name, function in functions.items():
        quantity = Quantity(name, function, space, values, is_draw)
        values, space = quantity.appended(values, is_draw), DerivedSpace(space, quantity)
        divergences = divergences._replace(values=quantity.appended(divergences.values))
    return Trace(
        {name: trace[name] for name in trace.columns} | {"values": values},
        dataclasses.replace(trace.info, space=space),
        trace.segments,
        divergences=divergences,
        examples=trace.examples,
        source=trace.source and StepsOf(trace, range(trace.chains)),
    )


class Quantity:
    """A user's function of the values of `space`, with the shape that it gives at the last draw."""

    def __init__(
        self,
        name: str,
        function: Callable[..., ArrayLike],
        space: Space,
        values: Array,
        is_draw: Flags,
    ) -> None:
        names = space.names
        if columns_named(name, names):
            raise TargetError(f"There is already a parameter named {name!r}: choose another name.")
        if not callable(function):
            example = f"{name}=lambda {names[0].partition('[')[0]}: ..."
            raise TypeError(f"{name} must be a function of the parameters, as in {example}")
        self._name, self._function = name, function
        self._arguments = NamedArguments(
            function, names, role=f"The function for {name}", integers=space.integer_values
        )
        last = np.argwhere(is_draw)[-1] if is_draw.any() else (0, -1)
        self._shape = self._at(values[*last]).shape
        self.names = element_names(name, self._shape)

    def appended(self, values: Array, is_draw: Flags | None = None) -> Array:
        """`values`, with this quantity's columns after the others on the last axis."""
        # Imported on use, since it needs scipy.special.
        from mcmc_widgets.trace.derived.elementwise import all_at_once

        rows = values.reshape(-1, values.shape[-1])
        with np.errstate(all="ignore"):
            results = all_at_once(self._function, self._arguments.of(rows))
        if results is None:
            strict = np.zeros(len(rows), bool) if is_draw is None else is_draw.ravel()
            results = np.array(list(map(self._checked, rows, strict.tolist())))
        added = results.reshape(*values.shape[:-1], len(self.names))
        return np.concatenate([values, added], axis=-1)

    def _checked(self, row: Vector, is_draw: bool) -> Array:
        try:
            result = self._at(row)
            if result.shape != self._shape:
                raise TargetError(
                    f"{self._name} has the shape {result.shape} at "
                    f"{self._arguments.describe(row)}, but {self._shape} at the last draw."
                )
        except Exception:
            if is_draw:
                raise
            return np.full(self._shape, math.nan)
        return result

    def _at(self, row: Vector) -> Array:
        try:
            with np.errstate(all="ignore"):
                returned = self._function(**self._arguments.of(row))
        except Exception as error:
            where = self._arguments.describe(row)
            raise TargetError(f"{self._name} raised {error!r} at {where}.") from error
        result = np.array(returned)
        if result.dtype.kind not in "biuf" or not result.size:
            where = self._arguments.describe(row)
            raise TargetError(f"{self._name} must be real numbers, but is {returned!r} at {where}.")
        return result.astype(float)


class Addition(Protocol):
    """Further columns of values."""

    names: list[str]

    def appended(self, values: Array) -> Array: ...


class DerivedSpace(Space):
    """Another space, with one more quantity among its values. Its positions are the same."""

    def __init__(self, base: Space, quantity: Addition) -> None:
        self.__dict__.update(base.__dict__)
        self.names = [*base.names, *quantity.names]
        self._base, self._quantity = base, quantity

    @property
    def value_bounds(self) -> Array:
        unknown = np.tile([-math.inf, math.inf], (len(self._quantity.names), 1))
        return np.vstack([self._base.value_bounds, unknown])

    @property
    def aligned_dim(self) -> int:
        return self._base.aligned_dim

    def values(self, positions: Array) -> Array:
        return self._quantity.appended(self._base.values(positions))

    def positions(self, values: Array) -> Array:
        return self._base.positions(values[..., : len(self._base.names)])

    def log_jacobian(self, position: Vector) -> float:
        return self._base.log_jacobian(position)

    def position(self, point: PointLike) -> Vector:
        return self._base.position(point)

    def moved(self, position: Vector, values: Mapping[str, float]) -> Vector:
        return self._base.moved(position, values)
