"""The blocks that Gibbs sampling updates in turn, and the ways to update one."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arguments import signature, suggestion
from mcmc_widgets.base.arrays import Indices, Vector
from mcmc_widgets.base.by_name import NamedArguments
from mcmc_widgets.base.errors import SamplerError, SettingError, TargetError
from mcmc_widgets.base.names import columns_named
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.conditional import ConditionalDensity
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.model.space import Space
from mcmc_widgets.samplers.conditional.slice_sampling import slice_along
from mcmc_widgets.samplers.discrete.redraw import redraw_integers
from mcmc_widgets.samplers.protocol.step import Step

Key: TypeAlias = str | tuple[str, ...]
"""A parameter's name, a vector's name, or several of those."""
Conditionals: TypeAlias = Mapping[Any, Any] | Sequence[Any]
"""Updates by `Key`, or one for each parameter. Each is a function that draws, a sampler or None."""

ACCEPTED = "acceptance_rate: "
"""The prefix of the column that says whether the move of a block's sampler was accepted."""
MAX_SINGLE = 32
"""The most coordinates that get an update each. In a larger space, a vector is one update."""


class Block(NamedTuple):
    """Coordinates that are updated together."""

    name: str
    columns: Indices
    method: Any = None
    """The update as the user gave it. None stands for the kit's own exact update."""
    key: Key = ""

    @property
    def has_sampler(self) -> bool:
        function = self.method
        while isinstance(function, functools.partial):
            function = function.func
        return isinstance(function, Prepared) or inspect.isgeneratorfunction(
            inspect.unwrap(function)
        )


class Prepared(NamedTuple):
    """A block's sampler as the engine hands it over: with its settings, and in its coordinates."""

    step: Callable[[Density, Vector, Generator], Step]
    coordinates: Coordinates


def blocks_of(conditionals: Conditionals | None, space: Space) -> list[Block]:
    """Return the given blocks and those that were left out, in the order of the parameters."""
    names = space.coordinate_names
    if isinstance(conditionals, list | tuple) and len(conditionals) == space.dim:
        conditionals = dict(zip(names, conditionals, strict=True))
    if not isinstance(conditionals, Mapping | None):
        raise SettingError(
            f"conditionals must hold one draw(x, rng) for each of {names}, or be a dict by name."
        )
    given = [_block(key, method, names) for key, method in (conditionals or {}).items()]
    given = [block for block in given if block.method is not None]
    rest = np.ones(space.dim, bool)
    for block in given:
        rest[block.columns] = False
    blocks = given + single_blocks(space, np.flatnonzero(rest))
    return sorted(blocks, key=lambda block: block.columns.min())


def with_method(conditionals: Conditionals, block: Block, method: object) -> Conditionals:
    """Return `conditionals` with another method for one of its blocks."""
    if isinstance(conditionals, Mapping):
        return {**conditionals, block.key: method}
    return [method if i in block.columns else own for i, own in enumerate(conditionals)]


def single_blocks(space: Space, columns: Indices) -> list[Block]:
    """Make a block for each of `columns`. In a large space, make one for each vector."""
    members: dict[str, list[int]] = {}
    for column in columns.tolist():
        name = space.coordinate_names[column]
        key = name if space.dim <= MAX_SINGLE else name.partition("[")[0]
        members.setdefault(key, []).append(column)
    return [Block(name, np.array(own)) for name, own in members.items()]


def _block(key: Key, method: object, names: Sequence[str]) -> Block:
    parts, columns = [str(part) for part in (key if isinstance(key, tuple) else [key])], []
    for part in parts or [""]:
        if not (own := columns_named(part, names)):
            hint = suggestion(part, names)
            raise SettingError(f"conditionals has {part!r}, which is not a parameter. {hint}")
        columns += own
    name = ", ".join(parts)
    if len(set(columns)) < len(columns):
        raise SettingError(f"The block ({name}) of conditionals has a parameter twice.")
    if not (method is None or callable(method) or isinstance(method, Prepared)):
        raise SettingError(
            f"The conditional for {name} must be a function that draws, or a sampler, not "
            f"{type(method).__name__}."
        )
    return Block(name, np.array(columns), method, key)


def exact_update(
    target: Model, x: Vector, log_p: float, columns: Indices, width: float, rng: Generator
) -> tuple[Vector, float]:
    """Update each of `columns` with the kit's own exact method. `log_p` is NaN if it is unknown."""
    log_p = target(x) if math.isnan(log_p) else log_p
    space = target.space
    whole = space.integers[columns]
    for axis in columns[~whole].tolist():
        # A bracket that covers a circle reaches both sides of the point where its ends meet.
        own = 2 * (space.high[axis] - space.low[axis]) if space.periodic[axis] else width
        x, log_p = slice_along(target, x, log_p, axis, own, rng)[:2]
    return redraw_integers(target, x, log_p, columns[whole], rng) if whole.any() else (x, log_p)


class UserDraw:
    """A user's conditional: `draw(x, rng)`, or `draw(rng, mu, tau)` with parameters by name."""

    def __init__(self, block: Block, target: Model) -> None:
        self._block, self._target = block, target
        self._role = f"The conditional for {block.name}"
        self._arguments: NamedArguments | None = None
        if list(signature(block.method).parameters)[:1] == ["rng"]:
            space = target.space
            self._arguments = NamedArguments(
                block.method,
                space.coordinate_names,
                skip=1,
                role=self._role,
                integers=space.integers,
            )

    def __call__(self, x: Vector, rng: Generator) -> Vector:
        """Return `x` with a new draw in this block."""
        draw, columns = self._block.method, self._block.columns
        try:
            if self._arguments is None:
                result = draw(x.copy(), rng)
            else:
                result = draw(rng, **self._arguments.of(x))
        except TargetError:
            raise
        except Exception as error:
            where = self._target.describe(x)
            raise SamplerError(
                f"{self._role} raised {type(error).__name__} at {where}: {error}"
            ) from error
        moved = x.copy()
        moved[columns] = self._values(result)
        return moved

    def _values(self, result: Any) -> Vector:
        size = len(self._block.columns)
        try:
            parts = result if isinstance(result, tuple | list) else [result]
            values = np.concatenate([np.asarray(part, float).ravel() for part in parts])
        except (TypeError, ValueError):
            result, values = repr(result), np.empty(0)
        if result is None or values.size != size:
            got = result if result is None or isinstance(result, str) else f"{values.size} values"
            raise SamplerError(f"{self._role} returned {got}. It must return {size}: a draw.")
        return values


class SamplerUpdate:
    """One step of a sampler, on a block's density given the rest."""

    def __init__(self, block: Block, target: Model) -> None:
        self._method, self._given = block.method, ConditionalDensity(target, block.columns)
        prepared = isinstance(block.method, Prepared)
        self._coordinates = block.method.coordinates if prepared else Coordinates()
        self._seen = reparameterised(self._coordinates, self._given)

    def __call__(self, x: Vector, rng: Generator) -> tuple[Vector, Step]:
        """Take one step. Return the new position, and the sampler's own `Step`."""
        self._given.held = x
        z = self._coordinates.from_user(x[self._given.columns])
        if isinstance(self._method, Prepared):
            step = self._method.step(self._seen, z, rng)
        else:
            step = next(self._method(self._seen, z.copy(), rng))
            if not isinstance(step, Step):
                moved = not np.array_equal(step, z)
                step = Step(np.array(step, float), accepted=moved, accept_prob=float(moved))
        if np.array_equal(step.position, z):  # The way there and back would round it.
            return x, step
        return self._given.whole(self._coordinates.to_user(step.position)), step
