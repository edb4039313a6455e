"""`Fit`: the model, drawn on its data."""

import contextlib
import copy
import datetime
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mcmc_widgets.base.arguments import as_count, as_vector
from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.base.by_name import NamedArguments
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.space import Space

Curve: TypeAlias = Callable[..., ArrayLike]

CURVE_POINTS = 121
MAX_ROWS_DRAWN = 1000
"""The most data points that are drawn. More would hide the curves."""
MAX_BINS = 60
EPOCH = np.datetime64("1970-01-01", "us")
DAY = np.timedelta64(1, "D").astype("timedelta64[us]")
TAIL = 0.001
"""The share of a large sample that is left out of view at each end, to give the rest room."""


class Fit:
    """A curve that depends on the parameters, and the data that it is meant to describe.

    Parameters
    ----------
    curve
        `curve(x, a, b)` takes an array of x values, and then any of the parameters by name. A
        vector's name gives all its entries.
    x, y
        The data. Without `y`, `x` is a sample and `curve` is its density. `x` may hold dates, and
        `curve` then gets `datetime64` values.
    yerr
        The error of each `y`, or one for all.
    parts
        Functions like `curve` that are drawn thinly beside it, such as a mixture's components.
    labels
        For the two axes.
    seen
        The rows that the model has been given: a number of first rows, or a flag for each row.
        The other rows are drawn faintly.

    Examples
    --------
    >>> fit = Fit(lambda x, slope: slope * x, [1, 2, 3], [2.1, 3.9, 6.2])
    >>> target = mw.Target(lambda x: -((x[0] - 2) ** 2), {"slope": 2}, fit=fit)
    >>> target.fit.at(np.array([10.0]), target.start)
    array([20.])
    """

    _arguments: list[NamedArguments]
    """The arguments of `curve`, and then those of each of `parts`."""

    def __init__(
        self,
        curve: Curve,
        x: ArrayLike,
        y: ArrayLike | None = None,
        *,
        yerr: ArrayLike | None = None,
        parts: Sequence[Curve] = (),
        labels: tuple[str, str] = ("", ""),
        seen: ArrayLike | None = None,
    ) -> None:
        if not callable(curve):
            raise TargetError("curve must be a function, as in lambda x, a, b: a + b * x.")
        if not isinstance(parts, Sequence) or not all(map(callable, parts)):
            raise TargetError("parts must be a list of functions like curve.")
        if not isinstance(labels, tuple | list) or len(labels) != 2:
            raise TargetError(f"labels must be one for each axis, like ('t', 'y'), not {labels!r}.")
        self.curve, self.parts = curve, tuple(parts)
        self.labels = (str(labels[0]), str(labels[1]))
        days = _as_days(x)
        self.has_dates = days is not None
        self.x = as_vector("x", x if days is None else days)
        """The x values. Dates are held as days since the start of 1970."""
        self.seen = _as_seen(seen, self.x.size)
        self.y = None if y is None else as_vector("y", y)
        self.yerr = None if yerr is None else as_vector("yerr", yerr)
        if self.y is not None and self.y.size != self.x.size:
            raise TargetError(f"x has {self.x.size:,} values, but y has {self.y.size:,}.")
        if self.yerr is not None:
            if self.y is None or self.yerr.size not in (1, self.x.size) or self.yerr.min() < 0:
                raise TargetError("yerr needs y, and must be 0 or more: one number, or one a row.")
            self.yerr = np.broadcast_to(self.yerr, self.x.shape)

    def checked(self, space: Space) -> "Fit":
        """Return a copy that can find the curve's parameters among the values of `space`."""
        twin = copy.copy(self)
        twin._arguments = [
            NamedArguments(each, space.names, skip=1, role="curve", integers=space.integer_values)
            for each in (self.curve, *self.parts)
        ]
        return twin

    def at(self, x: Vector, values: Vector) -> Vector:
        """Return the curve at each of `x`, for one draw."""
        return _heights(self.curve, self._arguments[0], self._as_given(x), values)

    def parts_at(self, x: Vector, values: Vector) -> list[Vector]:
        """Return each of `parts` at each of `x`, for one draw."""
        pairs = zip(self.parts, self._arguments[1:], strict=True)
        return [_heights(part, arguments, self._as_given(x), values) for part, arguments in pairs]

    def _as_given(self, x: Vector) -> NDArray[Any]:
        return EPOCH + x * DAY if self.has_dates else x

    # What follows is worked out once, so that a picture costs the same for any number of rows.

    @cached_property
    def rows(self) -> Indices:
        """The rows to draw: all, or the same random choice every time."""
        if self.x.size <= MAX_ROWS_DRAWN:
            return np.arange(self.x.size)
        return np.sort(np.random.default_rng(0).choice(self.x.size, MAX_ROWS_DRAWN, replace=False))

    @cached_property
    def grid(self) -> Vector:
        """The x values at which to draw the curve. It need not be defined beyond the data."""
        low, high = self._range
        if self._counts:
            return np.arange(low, high + 1)
        if self.y is None:
            # A density is followed into its tails, but not across 0 or 1 if no datum is.
            room = 0.12 * (high - low)
            low = max(low - room, low / 2) if low >= 0 else low - room
            high = min(high + room, (1 + high) / 2) if low >= 0 and high <= 1 else high + room
        return np.linspace(low, high, CURVE_POINTS)

    @cached_property
    def histogram(self) -> tuple[Vector, Vector]:
        """The edges and the densities of a sample."""
        low, high = self._range
        if self._counts:
            width = math.ceil((high - low + 1) / MAX_BINS)
            edges = np.arange(low, high + width + 1, width) - 0.5
        else:
            edges = np.linspace(low, high, min(round(2 * self.x.size**0.5), MAX_BINS) + 1)
        return edges, np.histogram(self.x, edges)[0] / (self.x.size * np.diff(edges))

    @cached_property
    def limits(self) -> Array:
        """`(2, 2)`: the ranges across and up that frame the data."""
        if self.y is None:
            edges, density = self.histogram
            across = [min(edges[0], self.grid[0]), max(edges[-1], self.grid[-1])]
            return np.array([across, [0, 1.2 * density.max()]])
        y, error = self.y[self.rows], 0 if self.yerr is None else self.yerr[self.rows]
        limits = np.array([self._range, _apart(float(np.min(y - error)), float(np.max(y + error)))])
        return np.asarray(limits + np.diff(limits) * [[-0.04, 0.04], [-0.15, 0.15]])

    @cached_property
    def _range(self) -> tuple[float, float]:
        if self.y is not None or self.x.size <= MAX_ROWS_DRAWN:
            return _apart(float(self.x.min()), float(self.x.max()))
        low, high = np.quantile(self.x, [TAIL, 1 - TAIL], method="nearest").tolist()
        return _apart(low, high)

    @cached_property
    def _counts(self) -> bool:
        """Whether it is a sample of whole numbers, between which a mass function is zero."""
        low, high = self._range
        return self.y is None and high - low <= MAX_ROWS_DRAWN and not (self.x % 1).any()


def _as_days(x: ArrayLike) -> Array | None:
    """Convert dates to days since 1970. Return None if `x` does not hold dates."""
    with contextlib.suppress(TypeError, ValueError, IndexError):
        values = np.ravel(x)
        if isinstance(values[0], np.datetime64 | datetime.date):
            return np.asarray((values.astype(EPOCH.dtype) - EPOCH) / DAY)
    return None


def _as_seen(seen: ArrayLike | None, size: int) -> Flags:
    if seen is None or np.ndim(seen) == 0:
        return np.arange(size) < (size if seen is None else as_count("seen", seen, 0))
    if (flags := np.array(seen)).dtype != bool or flags.shape != (size,):
        raise TargetError(f"seen must be a number of rows, or True or False for each of {size:,}.")
    return flags


def _apart(low: float, high: float) -> tuple[float, float]:
    room = 0.0 if low < high else max(round(abs(low) / 10), 1)
    return low - room, high + room


def _heights(curve: Curve, arguments: NamedArguments, x: NDArray[Any], values: Vector) -> Vector:
    try:
        with np.errstate(all="ignore"):
            result = curve(x.copy(), **arguments.of(values))
            heights = np.asarray(result, float)
    except Exception as error:
        where = arguments.describe(values)
        raise TargetError(f"curve raised {type(error).__name__} at {where}: {error}") from error
    if result is None or heights.size not in (1, x.size):
        got = None if result is None else f"shape {heights.shape}"
        raise TargetError(
            f"curve returned {got} for {x.size} values of x. It must return one height for each."
        )
    return heights.ravel() if heights.size == x.size else np.full(x.shape, heights.item())
