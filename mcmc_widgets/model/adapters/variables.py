"""A probabilistic program's named arrays, laid end to end as one position or one draw."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from mcmc_widgets.base.arguments import suggestion
from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.names import Variable
from mcmc_widgets.model.adapters.compiled.library import Fused
from mcmc_widgets.model.calling.functions import outcome
from mcmc_widgets.model.ranges import Ordered, Periodic, ordered_columns
from mcmc_widgets.model.space import Space

JITTERS = 10
"""How many other starts are tried, as in PyMC."""


def variable_of(
    name: str,
    shape: Sequence[int],
    dims: Sequence[str | None] = (),
    coords: Mapping[str, Sequence[object]] | None = None,
) -> Variable:
    """Make a variable. An axis with no name, or no distinct labels, gets ArviZ's defaults."""
    named = [*dims, *[None] * len(shape)][: len(shape)]
    axes = tuple(dim or f"{name}_dim_{axis}" for axis, dim in enumerate(named))
    labels: list[Sequence[object]] = []
    for dim, size in zip(axes, shape, strict=True):
        given = (coords or {}).get(dim, ())
        usable = len(given) == len(set(map(str, given))) == size
        labels.append(tuple(given) if usable else tuple(range(size)))
    return Variable(name, axes, tuple(labels))


def names_of(variables: Iterable[Variable]) -> list[str]:
    return [name for variable in variables for name in variable.names]


def whole_variables(periodic: Periodic | None, free: Sequence[str]) -> Periodic:
    """Check that `periodic` names only free variables of a program, and not single entries."""
    if not isinstance(periodic, Mapping | None):
        raise TargetError(f"periodic must map a name to (low, high): {{{free[0]!r}: (0, 360)}}.")
    for name in (periodic or {}).keys() - set(free):
        raise TargetError(f"periodic has {name!r}, not a free variable. {suggestion(name, free)}")
    return periodic or {}


def ordered_coordinates(
    ordered: Ordered | None,
    variables: Sequence[Variable],
    coordinates: Sequence[Variable],
    initial: Vector,
    values: Callable[[Vector], Vector],
) -> tuple[Ordered, Vector]:
    """Translate `ordered` from a program's values to its coordinates, and put `initial` in order.

    The two orders are the same if all the entries of a group have one increasing transform.
    `variables` and `coordinates` begin with the free variables, in the same order.
    """
    names, own = names_of(variables), names_of(coordinates)
    pairs = zip(variables, coordinates, strict=False)
    coordinate_of = {
        name: coordinate
        for value, free in pairs
        if value.shape == free.shape
        for name, coordinate in zip(value.names, free.names, strict=True)
    }
    translated, start = [], initial.copy()
    for group in ordered_columns(ordered, names):
        members = [coordinate_of.get(names[k], "") for k in group]
        columns = [own.index(each) for each in members if each]
        level, spread = start.copy(), start.copy()
        level[columns], spread[columns] = 0.5, np.linspace(-1, 1, len(columns))
        tied, rising = np.ptp(values(level)[group]) == 0, np.diff(values(spread)[group]) > 0
        if not (all(members) and tied and rising.all()):
            raise TargetError(
                f"ordered needs free variables that share one increasing transform, and "
                f"{names[group[0]]} to {names[group[-1]]} do not. Order them in the model itself."
            )
        if not (np.diff(start[columns]) > 0).all():
            start[columns] = np.sort(start[columns]) + spread[columns] / 2
        translated.append(members)
    return translated, start


def jittered(initial: Vector, space: Space) -> list[Vector]:
    """Return the initial point, and others within 1 of it, as the library's sampler would try."""
    noise = np.random.default_rng(0).uniform(-1, 1, (JITTERS, initial.size))
    points = np.where(space.integers, initial, initial + noise)
    return [initial, *points[space.contains(points)]]


def is_regular(fused: Fused, x: Vector) -> bool:
    """Return whether the log-density and its gradient are both finite at `x`."""
    return math.isfinite(outcome(lambda x: sum(np.sum(np.asarray(part)) for part in fused(x)), x))
