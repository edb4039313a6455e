"""Turn arguments, as people type them, into clean values or a clear error."""

import difflib
import math
import numbers
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from mcmc_widgets.model.arrays import Array, Vector
from mcmc_widgets.model.errors import TargetError

Bounds: TypeAlias = Mapping[str, tuple[float | None, float | None]]


def suggestion(word: object, choices: Collection[str]) -> str:
    """A sentence that offers the nearest of `choices`, or else lists them."""
    nearest = difflib.get_close_matches(str(word), list(choices), n=1)
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    return f"The choices are: {', '.join(list(choices)[:20])}." if choices else "There are none."


def as_count(name: str, value: Any, least: int) -> int:
    """A whole number. `1e4` counts as one, since that is how people type ten thousand."""
    whole = isinstance(value, numbers.Real) and math.isfinite(value) and value % 1 == 0
    if not whole or isinstance(value, bool) or value < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def as_number(name: str, value: Any, *, positive: bool = False) -> float:
    """A finite float."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}.")
    if positive and float(value) <= 0:
        raise ValueError(f"{name} must be above 0, not {value!r}.")
    return float(value)


def as_floats(name: str, values: Any) -> Array:
    """A float copy of `values`, with at least one axis and nothing missing."""
    try:
        array = np.array(values, dtype=float, ndmin=1)
    except (TypeError, ValueError) as error:
        raise TargetError(f"{name} must hold numbers only ({error}).") from None
    if array.size == 0:
        raise TargetError(f"{name} is empty.")
    missing = np.argwhere(~np.isfinite(array) | np.ma.getmask(values))
    if len(missing):
        raise TargetError(
            f"{name} has {len(missing)} NaN, missing or infinite value(s), the first at position "
            f"{missing[0, 0]}. Drop or fill them."
        )
    return array


def as_vector(name: str, values: Any) -> Vector:
    """A 1-D float copy of a scalar, list, Series, or single row or column."""
    array = as_floats(name, values)
    if array.size != max(array.shape):
        raise TargetError(f"{name} must be one list of numbers, but its shape is {array.shape}.")
    return array.ravel()


def labels_of(values: Any) -> list[str] | None:
    """The keys of a dict, or of a Series with a text index."""
    keys = list(values.keys()) if hasattr(values, "keys") else []
    return keys if keys and all(isinstance(key, str) for key in keys) else None


def as_point(start: Any, names: Sequence[str] | None = None) -> Vector:
    """A start. One with labels is matched to `names` by label, whatever its order."""
    labels = labels_of(start)
    if labels is not None and (isinstance(start, Mapping) or set(labels) & set(names or labels)):
        if names is not None and set(labels) != set(names):
            raise TargetError(f"start has the labels {labels}, but the names are {list(names)}.")
        start = [start[name] for name in names or labels]
    return as_vector("start", start)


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


def as_args(args: Any) -> tuple[Any, ...]:
    """Extra arguments. As in SciPy, a lone one needs no tuple around it."""
    return tuple(args) if isinstance(args, tuple | list) else (args,)


def as_limits(bounds: Bounds | None, names: Sequence[str]) -> tuple[Vector, Vector]:
    """The lower and upper bound of every parameter, infinite where it is open."""
    low, high = np.full(len(names), -math.inf), np.full(len(names), math.inf)
    if bounds is not None and not isinstance(bounds, Mapping):
        raise TargetError(f"bounds must map a name to (low, high): {{{names[0]!r}: (0, None)}}.")
    for name, pair in (bounds or {}).items():
        columns = columns_named(name, names)
        if not columns:
            raise TargetError(f"bounds has {name!r}, not a parameter. {suggestion(name, names)}")
        try:
            lower, upper = pair
            low[columns] = -math.inf if lower is None else lower
            high[columns] = math.inf if upper is None else upper
        except (TypeError, ValueError):
            raise TargetError(f"bounds for {name!r} must be (low, high), not {pair!r}.") from None
        if not low[columns[0]] < high[columns[0]]:
            raise TargetError(f"bounds for {name!r} need low < high, but they are {pair!r}.")
    return low, high
