"""Where parameters may lie, read from `bounds=`, `integers=`, `periodic=` and `ordered=`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import suggestion
from mcmc_widgets.base.arrays import Flags, Indices, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.names import columns_named

Ends: TypeAlias = tuple[ArrayLike | None, ArrayLike | None]
"""`(low, high)`, with None for an open end. For a vector, an end may differ by entry."""
Bounds: TypeAlias = Mapping[str, Ends] | Sequence[Ends]
Integers: TypeAlias = Mapping[str, Ends]
Periodic: TypeAlias = Mapping[str, Ends]
Ordered: TypeAlias = Sequence[str | Sequence[str]]
"""Each item is a vector's name, or the names of several scalars. Their values increase."""

LARGEST_INTEGER = 2.0**52
"""The largest size at which a float can hold an integer plus or minus one half."""
MAX_TABULATED = 10_000
"""Evaluations that may be spent, once, on listing the masses of wide integers at the start."""


def limits_of(
    names: Sequence[str],
    bounds: Bounds | None,
    integers: Integers | None,
    periodic: Periodic | None,
) -> tuple[Vector, Vector, Flags, Flags]:
    """Return the two limits of each parameter, which are integers, and which are periodic.

    An integer's limits are half a unit outside its range: the edges of its first and last bars.
    """
    low, high = np.full(len(names), -math.inf), np.full(len(names), math.inf)
    keywords = np.full(len(names), "", object)
    given = {"bounds": _by_name(bounds, names), "integers": integers, "periodic": periodic}
    for keyword, ranges in given.items():
        for name, columns, lower, upper in _ends(keyword, ranges, names):
            if other := next((each for each in keywords[columns] if each not in ("", keyword)), ""):
                raise TargetError(
                    f"{name!r} is in both {other} and {keyword}. Keep it in {keyword} only."
                )
            if keyword == "integers":
                _check_range(name, lower, upper)
                lower, upper = lower - 0.5, upper + 0.5
            if not (lower < upper).all():
                said = _said(lower, upper)
                raise TargetError(f"{keyword} for {name!r} need low < high, but they are {said}.")
            if keyword == "periodic" and not np.isfinite(upper - lower).all():
                raise TargetError(f"periodic for {name!r} needs two ends, such as (0, 2 * np.pi).")
            low[columns], high[columns] = lower, upper
            if keyword != "bounds" or np.isfinite([lower, upper]).any():
                keywords[columns] = keyword
    return low, high, keywords == "integers", keywords == "periodic"


def ordered_columns(ordered: Ordered | None, names: Sequence[str]) -> list[Indices]:
    """Return the columns of each increasing group, from the smallest value to the largest."""
    if isinstance(ordered, str):
        ordered = [ordered]
    if not isinstance(ordered, list | tuple | None):
        raise TargetError(f'ordered must be a list, such as ["mu"] or [("a", "b")], not {ordered}.')
    groups, used = [], set[int]()
    for item in ordered or ():
        parts = item if isinstance(item, list | tuple) else [item]
        columns = [column for part in parts for column in _columns("ordered", part, names)]
        if len(columns) < 2:
            raise TargetError(
                f"ordered has {item!r}, which is a single number. To order scalars, put them in "
                'one tuple: ordered=[("a", "b")].'
            )
        if len(set(columns) - used) < len(columns):
            raise TargetError(f"ordered has a parameter of {item!r} twice. Use one longer tuple.")
        groups.append(np.array(columns))
        used.update(columns)
    return groups


def _columns(keyword: str, name: str, names: Sequence[str]) -> list[int]:
    if not (columns := columns_named(name, names)):
        raise TargetError(f"{keyword} has {name!r}, not a parameter. {suggestion(name, names)}")
    return columns


def _by_name(bounds: Bounds | None, names: Sequence[str]) -> Mapping[str, Ends]:
    if bounds is None or isinstance(bounds, Mapping):
        return bounds or {}
    pairs = list(bounds) if isinstance(bounds, list | tuple | np.ndarray) else []
    if len(pairs) != len(names) or not all(isinstance(p, list | tuple | np.ndarray) for p in pairs):
        raise TargetError(
            f"bounds must map a name to (low, high): {{{names[0]!r}: (0, None)}}. Or list a pair "
            f"for each parameter, of which there are {len(names)}."
        )
    return dict(zip(names, pairs, strict=True))


def _ends(
    keyword: str, given: Mapping[str, Ends] | None, names: Sequence[str]
) -> Iterator[tuple[str, list[int], Vector, Vector]]:
    """Yield each name that was given, with its columns and their two ends."""
    if not isinstance(given, Mapping | None):
        raise TargetError(f"{keyword} must map a name to (low, high): {{{names[0]!r}: (1, 10)}}.")
    for name, pair in (given or {}).items():
        columns = _columns(keyword, name, names)
        lower, upper = np.empty((2, len(columns)))
        try:
            first, last = pair
            lower[:] = -math.inf if first is None else np.ravel(first)
            upper[:] = math.inf if last is None else np.ravel(last)
        except (TypeError, ValueError):
            raise TargetError(
                f"{keyword} for {name!r} must be (low, high), not {pair!r}."
            ) from None
        yield name, columns, lower, upper


def _check_range(name: str, lower: Vector, upper: Vector) -> None:
    ends, said = np.array([lower, upper]), _said(lower, upper)
    if (np.rint(ends) != ends).any() or (np.abs(ends[np.isfinite(ends)]) >= LARGEST_INTEGER).any():
        raise TargetError(
            f"integers for {name!r} must be whole numbers under {LARGEST_INTEGER:.1e} in size, "
            f"with None for an open end, but they are {said}."
        )
    if (lower > upper).any() or (lower == math.inf).any() or (upper == -math.inf).any():
        raise TargetError(
            f"integers for {name!r} is an empty range, {said}. Give (low, high), both included."
        )


def _said(lower: Vector, upper: Vector) -> str:
    """Write the pair of ends that is most likely to be wrong, for a message."""
    at = int(np.argmax(~(lower < upper)))
    return f"({lower[at]:.15g}, {upper[at]:.15g})"
