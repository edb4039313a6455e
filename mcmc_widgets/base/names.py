"""Names of parameters, and of the entries of a vector."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arguments import suggestion
from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.errors import TargetError


class Variable(NamedTuple):
    """A scalar or an array of a model, whose axes may have names and labels, as in ArviZ."""

    name: str
    dims: tuple[str, ...] = ()
    coords: tuple[Sequence[object], ...] = ()
    """For each of `dims`, the label of each entry."""

    @property
    def names(self) -> list[str]:
        """One for each entry, as ArviZ writes them: `effect[Aitkin]`, `beta[0, 1]`."""
        entries = itertools.product(*self.coords)
        return [f"{self.name}[{', '.join(map(str, at))}]" if at else self.name for at in entries]


def labels_of(values: object) -> list[str] | None:
    """The keys of a dict, or of a Series with a text index."""
    keys = list(values.keys()) if hasattr(values, "keys") else []
    return keys if keys and all(isinstance(key, str) for key in keys) else None


def as_names(names: Iterable[str] | str | None, count: int) -> list[str]:
    """One distinct name for each of `count` parameters."""
    if names is None:
        return element_names("x", (count,))
    clean = [names] if isinstance(names, str) else [str(name) for name in names]
    if len(clean) != count:
        raise TargetError(f"names has {len(clean)} entries, but there are {count} parameters.")
    repeated = [name for name, times in Counter(clean).items() if times > 1]
    if repeated:
        raise TargetError(f"names must all differ, but {repeated[0]!r} is repeated.")
    return clean


def element_names(name: str, shape: tuple[int, ...]) -> list[str]:
    """`theta[0]`, `theta[1]`, ... for an array, and the bare name for a scalar."""
    return [f"{name}{list(index)}" if index else name for index in np.ndindex(*shape)]


def columns_named(name: str, names: Sequence[str]) -> list[int]:
    """The index of `name`, or else those of `name[0]`, `name[1]`, ..."""
    if name in names:
        return [names.index(name)]
    return [i for i, each in enumerate(names) if each.startswith(f"{name}[")]


def array_shape(name: str, elements: list[str]) -> tuple[int, ...] | None:
    """The shape of the array `name`, if `elements` are all of its entries, in order."""
    index = elements[-1].removeprefix(f"{name}[").removesuffix("]").split(",")
    if not all(part.strip().isdecimal() for part in index):
        return None
    shape = tuple(int(part) + 1 for part in index)
    whole = math.prod(shape) == len(elements) and element_names(name, shape) == elements
    return shape if whole else None


def columns_for(name: str, names: Sequence[str]) -> list[int]:
    """As `columns_named`, but a name that is not there is an error."""
    if not (columns := columns_named(name, names)):
        raise KeyError(f"No parameter is named {name!r}. {suggestion(name, names)}")
    return columns


def by_name(values: Array, names: Sequence[str], name: str) -> Array:
    """One entry of the last axis, or for a vector's name, its entries in their own shape."""
    columns = columns_for(name, names)
    if name in names:
        return values[..., columns[0]]
    shape = array_shape(name, [names[i] for i in columns]) or (len(columns),)
    return values[..., columns].reshape(*values.shape[:-1], *shape)
