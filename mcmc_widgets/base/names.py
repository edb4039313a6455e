"""Names of parameters, and of the entries of a vector."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arguments import suggestion
from mcmc_widgets.base.arrays import Array, Indices
from mcmc_widgets.base.errors import TargetError

WHOLE = re.compile(r"0|-?[1-9][0-9]*")
"""A label that reads the same as an integer. A postcode such as 02139 does not."""
INDEX = re.compile(r"[0-9]+(, ?[0-9]+)*")


class Variable(NamedTuple):
    """A scalar or an array of a model, whose axes may have names and labels, as in ArviZ."""

    name: str
    dims: tuple[str, ...] = ()
    coords: tuple[Sequence[object], ...] = ()
    """The labels of the entries along each of `dims`."""

    @property
    def names(self) -> list[str]:
        """One for each entry, as ArviZ writes them: `effect[Aitkin]`, `beta[0, 1]`."""
        entries = itertools.product(*self.coords)
        return [f"{self.name}[{', '.join(map(format, at))}]" if at else self.name for at in entries]

    @property
    def has_named_axes(self) -> bool:
        """ArviZ calls an axis with no name of its own `beta_dim_0`."""
        return any(not dim.startswith(f"{self.name}_dim_") for dim in self.dims)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(labels) for labels in self.coords)


class Placed(NamedTuple):
    """A variable, and where its entries are among the names."""

    variable: Variable
    columns: Indices
    """The column of each entry, in the variable's own shape."""


def labels_of(values: object) -> list[str] | None:
    """Return the keys of a dict, or of a Series with a text index. Otherwise return None."""
    keys = list(values.keys()) if hasattr(values, "keys") else []
    return keys if keys and all(isinstance(key, str) for key in keys) else None


def as_names(names: Iterable[str] | str | None, count: int) -> list[str]:
    """Return one distinct name for each of `count` parameters, or raise `TargetError`."""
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
    """Return `theta[0]`, `theta[1]`, ... for an array, and the bare name for a scalar."""
    return [f"{name}{list(index)}" if index else name for index in np.ndindex(*shape)]


def columns_named(name: str, names: Sequence[str]) -> list[int]:
    """Return the index of `name`, or else the indices of `name[0]`, `name[1]`, ..."""
    if name in names:
        return [names.index(name)]
    return [i for i, each in enumerate(names) if each.startswith(f"{name}[")]


def columns_for(name: str, names: Sequence[str]) -> list[int]:
    """Return `columns_named`, or raise `KeyError` if no parameter has this name."""
    if not (columns := columns_named(name, names)):
        raise KeyError(f"No parameter is named {name!r}. {suggestion(name, names)}")
    return columns


def by_name(
    values: Array, names: Sequence[str], name: str, variables: Sequence[Variable] = ()
) -> Array:
    """Select `name` from the last axis: one entry, or an array's entries in their own shape.

    The shape is that in `variables`, or else the one that the entries' names suggest.
    """
    if name in names:
        return values[..., names.index(name)]
    known = _placed([each for each in variables if each.name == name], names)
    found = known[0] if known else _inferred(name, names, columns_for(name, names))
    return values[..., found.columns]


def variables_in(names: Sequence[str], variables: Sequence[Variable] = ()) -> list[Placed]:
    """Group all the names into scalars and arrays. Use `variables` for those that it covers."""
    found = _placed(variables, names)
    covered = {column for each in found for column in each.columns.flat}
    taken = {*names, *(each.variable.name for each in found)}
    arrays: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        if column in covered:
            continue
        stem = name.partition("[")[0]
        if stem and stem not in taken and _array_of(name, stem):
            arrays.setdefault(stem, []).append(column)
        else:
            found.append(Placed(Variable(name), np.array(column)))
    found += [_inferred(stem, names, columns) for stem, columns in arrays.items()]
    return sorted(found, key=lambda each: int(each.columns.min()))


def _array_of(element: str, name: str) -> bool:
    return element.startswith(f"{name}[") and element.endswith("]")


def _placed(variables: Sequence[Variable], names: Sequence[str]) -> list[Placed]:
    """Find the columns of each variable that has all its entries among `names`."""
    column_of = {name: column for column, name in enumerate(names)} if variables else {}
    return [
        Placed(variable, np.reshape([column_of[entry] for entry in entries], variable.shape))
        for variable in variables
        if (entries := variable.names) and all(entry in column_of for entry in entries)
    ]


def _inferred(name: str, names: Sequence[str], columns: Sequence[int]) -> Placed:
    """Work out an array's shape from its entries' names. They may come in any order."""
    entries = _split([names[column][len(name) + 1 :].removesuffix("]") for column in columns])
    axes = [
        {label: i for i, label in enumerate(dict.fromkeys(labels))}
        for labels in zip(*entries, strict=True)
    ]
    places = np.empty([len(axis) for axis in axes], np.intp)
    for column, entry in zip(columns, entries, strict=True):
        places[tuple(axis[label] for axis, label in zip(axes, entry, strict=True))] = column
    coords = tuple(
        tuple(map(int, axis)) if all(map(WHOLE.fullmatch, axis)) else tuple(axis) for axis in axes
    )
    dims = tuple(f"{name}_dim_{i}" for i in range(len(axes)))
    return Placed(Variable(name, dims, coords), places)


def _split(entries: list[str]) -> list[tuple[str, ...]]:
    """Split the text between each entry's brackets into one label for each axis.

    A comma may also be part of a label, as in "Portland, OR". So it parts two axes only where
    every label before it occurs with every label after it.
    """
    parts = [entry.split(",") for entry in entries]
    # The labels of either side may differ in their number of commas, but not those of both.
    fewest = min(map(len, parts))
    for cut in (*range(1, fewest), *range(1 - fewest, 0)):
        heads = [",".join(each[:cut]) for each in parts]
        tails = [",".join(each[cut:]).removeprefix(" ") for each in parts]
        firsts, lasts = list(dict.fromkeys(heads)), list(dict.fromkeys(tails))
        pairs = set(zip(heads, tails, strict=True))
        is_grid = len(firsts) * len(lasts) == len(entries) == len(pairs)
        # Any text can be read as having an axis of one label, so that takes a number.
        plausible = all(len(side) > 1 or INDEX.fullmatch(side[0]) for side in (firsts, lasts))
        if is_grid and plausible:
            before = dict(zip(firsts, _split(firsts), strict=True))
            after = dict(zip(lasts, _split(lasts), strict=True))
            return [before[head] + after[tail] for head, tail in zip(heads, tails, strict=True)]
    return [(entry,) for entry in entries]
