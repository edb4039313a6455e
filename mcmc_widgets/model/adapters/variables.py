"""A probabilistic program's named arrays, laid end to end as one position or one draw."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from mcmc_widgets.base.arrays import Flags, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.names import Variable
from mcmc_widgets.model.adapters.compiled.library import Fused
from mcmc_widgets.model.calling.functions import outcome

JITTERS = 10
"""How many other starts are tried, as in PyMC."""


def variable_of(
    name: str,
    shape: Sequence[int],
    dims: Sequence[str | None] = (),
    coords: Mapping[str, Sequence[object]] | None = None,
) -> Variable:
    """With ArviZ's defaults for an axis that has no name, or no labels that tell entries apart."""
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


def refuse_discrete(names: Sequence[str]) -> None:
    if names:
        raise TargetError(
            f"Only continuous parameters can be taken from this library, and {', '.join(names)} "
            "is discrete. Sum it out, or write the model in PyMC or as a function with integers=."
        )


def jittered(initial: Vector, integers: Flags | bool = False) -> list[Vector]:
    """The model's initial point, and then others within 1 of it, as its own sampler would try."""
    noise = np.random.default_rng(0).uniform(-1, 1, (JITTERS, initial.size))
    return [initial, *np.where(integers, initial, initial + noise)]


def first_regular(fused: Fused, initial: Vector) -> Vector:
    """The first start with a finite log-density and gradient, or else `initial`."""
    return next((x for x in jittered(initial) if is_regular(fused, x)), initial)


def is_regular(fused: Fused, x: Vector) -> bool:
    """Whether the log-density and its gradient are both finite at `x`."""
    return math.isfinite(outcome(lambda x: sum(np.sum(np.asarray(part)) for part in fused(x)), x))
