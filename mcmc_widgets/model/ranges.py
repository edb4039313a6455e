"""Where parameters may lie, read from `bounds=` and `integers=`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import suggestion
from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.names import columns_named

Ends: TypeAlias = tuple[ArrayLike | None, ArrayLike | None]
"""`(low, high)`, with None for an open end. For a vector, an end may differ by entry."""
Bounds: TypeAlias = Mapping[str, Ends] | Sequence[Ends]
Integers: TypeAlias = Mapping[str, Ends]

LARGEST_INTEGER = 2.0**52
"""Past this, a float cannot hold an integer and the halves on either side of it."""
MAX_TABULATED = 10_000
"""Evaluations that may be spent, once, on listing the masses of wide integers at the start."""


class IntegerRanges:
    """The integers among a position's coordinates, as each call of a density checks them."""

    def __init__(self, integers: Flags, ranges: Array) -> None:
        self._integers, self._columns = integers, np.flatnonzero(integers)
        self._first, self._last = ranges[integers].T.clip(-LARGEST_INTEGER, LARGEST_INTEGER).copy()

    def hold_at(self, x: Vector) -> bool:
        """Whether each is whole and within its range."""
        values = x.take(self._columns)
        nearest = np.minimum(np.maximum(np.rint(values), self._first), self._last)
        return not np.count_nonzero(nearest != values)

    def zeroed(self, gradient: Vector) -> Vector:
        """A user's gradient, which may have anything for an integer, or leave integers out."""
        full = np.zeros(self._integers.size)
        if gradient.shape == full.shape:
            return np.where(self._integers, full, gradient)
        if gradient.shape != (full.size - self._columns.size,):
            return gradient
        full[~self._integers] = gradient
        return full


def limits_of(
    names: Sequence[str], bounds: Bounds | None, integers: Integers | None
) -> tuple[Vector, Vector, Flags]:
    """What each parameter lies strictly between, and whether it is an integer.

    An integer's limits are half a unit outside its range: the edges of its first and last bars.
    """
    low, high = np.full(len(names), -math.inf), np.full(len(names), math.inf)
    whole = np.zeros(len(names), bool)
    for name, columns, lower, upper in _ends("bounds", _by_name(bounds, names), names):
        if not (lower < upper).all():
            raise TargetError(
                f"bounds for {name!r} need low < high, but they are {_said(lower, upper)}."
            )
        low[columns], high[columns] = lower, upper
    if integers is not None and not isinstance(integers, Mapping):
        raise TargetError(f"integers must map a name to (low, high): {{{names[0]!r}: (1, 10)}}.")
    bounded = np.isfinite(low) | np.isfinite(high)
    for name, columns, lower, upper in _ends("integers", integers or {}, names):
        _check_range(name, lower, upper)
        if bounded[columns].any():
            raise TargetError(f"{name!r} is in both bounds and integers. Keep it in integers only.")
        low[columns], high[columns], whole[columns] = lower - 0.5, upper + 0.5, True
    return low, high, whole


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
    keyword: str, given: Mapping[str, Ends], names: Sequence[str]
) -> Iterator[tuple[str, list[int], Vector, Vector]]:
    """For each name that was given: its columns, and the two ends of each."""
    for name, pair in given.items():
        if not (columns := columns_named(name, names)):
            raise TargetError(f"{keyword} has {name!r}, not a parameter. {suggestion(name, names)}")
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
    """The pair that is most likely to be at fault."""
    at = int(np.argmax(~(lower < upper)))
    return f"({lower[at]:.15g}, {upper[at]:.15g})"
