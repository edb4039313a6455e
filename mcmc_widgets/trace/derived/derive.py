"""`Quantity`: further columns of a trace, which a user's function computes from each draw."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Flags, PointLike, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.limits import MAX_DRAW_BYTES
from mcmc_widgets.base.names import columns_named, element_names
from mcmc_widgets.model.space import Space
from mcmc_widgets.trace.derived.function import DrawFunction
from mcmc_widgets.trace.held import POPULATION
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.trace.trace import Trace

RECHECKED = 200
"""The number of old draws at which a function must give its old values, for a run to extend."""


class Quantity:
    """A user's function of a draw, with the results that it has given.

    The results are kept because the function may change later, as a lambda does when it reads a
    loop's variable. So no draw is ever computed twice.
    """

    def __init__(self, name: str, function: Callable[..., ArrayLike], trace: Trace) -> None:
        space = trace.info.space
        if columns_named(name, space.names):
            raise TargetError(f"There is already a parameter named {name!r}: choose another name.")
        if not callable(function):
            example = f"{name}=lambda {space.names[0].partition('[')[0]}: ..."
            raise TypeError(f"{name} must be a function of the parameters, as in {example}")
        self._name, self.names = name, [name]
        self._function = DrawFunction(
            function, space.names, role=f"The function for {name}", integers=space.integer_values
        )
        self._by_value: dict[bytes, Vector] = {}
        """The results at points that are not rows of a trace, such as walkers and particles."""
        nothing = np.empty((trace.chains, 0, 0))
        self._by_row: tuple[Array, Array] = nothing, nothing
        """The values of the trace that it was last added to, and the results at each row."""
        self._examples: tuple[Array, Array] | None = None
        """Some draws and their results, unless the function is random."""

    def __call__(self, trace: Trace, start: int) -> tuple[Trace, int]:
        """Return the trace with this quantity's columns after the others, and `start`.

        An error at a draw is raised. At any other point, such as a step up to `start` or a
        divergence, it gives NaN, since the user did not choose that point.
        """
        kind, space, values = kind_of(trace), trace.info.space, trace["values"]
        are_rows = kind.draws_are_steps and POPULATION not in trace
        first = max(start, trace.segment.start)
        draws = (
            kind.select(trace, first, "values")
            if are_rows
            else space.values(kind.pool(trace, first).points)
        )
        draws = draws.reshape(-1, len(space.names))
        if self._function.shape is None:
            self._begin(
                draws if len(draws) else values[0, -1:], max(len(draws), values[..., 0].size)
            )
        if are_rows:
            is_draw = np.zeros(values.shape[:2], bool)
            is_draw[:, first + 1 :] = kind.is_draw(trace["accepted"][:, first + 1 :])
            values = np.concatenate([values, self._at_rows(values, is_draw)], axis=-1)
        else:
            self.appended(draws, required=True)
            values = self.appended(values)
        found, wider = trace.divergences(), trace.until(trace.steps)
        wider.columns = {name: trace[name] for name in trace.columns} | {"values": values}
        wider.info = dataclasses.replace(trace.info, space=DerivedSpace(space, self))
        wider.all_divergences = found._replace(values=self.appended(found.values))
        return wider, start

    def require_unchanged(self) -> None:
        """Refuse to go on if the function no longer gives the values that it gave."""
        if self._examples and not _same(
            self._function(self._examples[0], False), self._examples[1]
        ):
            raise TargetError(
                f"The function for {self._name} no longer gives its old values, so new draws would "
                "not match the old ones. Does it read a variable that has changed, such as a "
                "loop's? Bind that variable, as in lambda a, c=c: a + c."
                " Or extend first, and then derive."
            )

    def appended(self, values: Array, *, required: bool = False) -> Array:
        """Return `values`, with this quantity's columns after the others on the last axis."""
        rows = values.reshape(-1, values.shape[-1])
        keys = [row.tobytes() for row in rows]
        new = {key: row for row, key in enumerate(keys) if key not in self._by_value}
        self._by_value |= zip(new, self._function(rows[list(new.values())], required), strict=True)
        added = np.reshape(
            [self._by_value[key] for key in keys], (*values.shape[:-1], len(self.names))
        )
        return np.concatenate([values, added], axis=-1)

    def _begin(self, draws: Array, rows: int) -> None:
        """Learn the shape from the last draw, and keep examples with which to notice a change."""
        shape = self._function(draws[-1:]).shape[1:]
        if (size := 8 * rows * math.prod(shape)) > MAX_DRAW_BYTES:
            raise ValueError(
                f"{self._name} has {math.prod(shape):,} entries a draw, which would take "
                f"{size / 1e9:,.1f} GB. The limit is {MAX_DRAW_BYTES / 1e9:g} GB: derive fewer "
                "entries, or discard some draws."
            )
        self.names = element_names(self._name, shape)
        some = draws[:: -(-len(draws) // RECHECKED)]
        if _same(results := self._function(some), self._function(some)):
            self._examples = some.copy(), results

    def _at_rows(self, values: Array, is_draw: Flags) -> Array:
        old_values, old_results = (each[:, : values.shape[1]] for each in self._by_row)
        results, is_new = np.empty((*is_draw.shape, len(self.names))), np.ones_like(is_draw)
        if length := old_values.shape[1]:
            results[:, :length] = old_results
            is_new[:, :length] = ((old_values != values[:, :length]) & ~np.isnan(old_values)).any(
                axis=-1
            )
        results[is_new] = self._function(values[is_new], is_draw[is_new]).reshape(
            -1, len(self.names)
        )
        self._by_row = values, results
        return results


def _same(first: Array, second: Array) -> bool:
    return np.allclose(first, second, rtol=1e-12, atol=0, equal_nan=True)


class Addition(Protocol):
    """Anything that can append columns to an array of values."""

    names: list[str]

    def appended(self, values: Array) -> Array: ...


class DerivedSpace(Space):
    """Another space, with one more quantity among its values. Its positions are the same."""

    def __init__(self, base: Space, quantity: Addition) -> None:
        self.__dict__.update(base.__dict__)
        self.names = [*base.names, *quantity.names]
        self.sampled_values = np.append(base.sampled_values, np.zeros(len(quantity.names), bool))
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
