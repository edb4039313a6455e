"""`Reference`: the ranges, marginal densities and contours that are drawn behind the chains."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.view.contours.work import Work

SHARES = np.array([0.5, 0.8, 0.95, 0.99])
OUTER, INNER = (0.0005, 0.9995), (0.04, 0.96)
"""An axis shows the `OUTER` quantiles if it can, and the `INNER` ones even with heavy tails."""
HUGE = 1e100
"""A draw of this size is treated as infinite, because its square or cube would overflow."""
LONG_TAIL = 6.0
"""A log scale is used if neighbouring quantiles have this ratio. For Exp(1) it is under 5 in the
tail.
"""

Logs: TypeAlias = tuple[bool, bool]


class ContourGrid(NamedTuple):
    """A log-density on a grid, and the levels above which `SHARES` of the mass lie."""

    x: Array
    y: Array
    log_density: Array
    levels: Vector
    at_draws: Vector | None = None
    """The log-density at equally weighted draws, interpolated on the grid."""

    @classmethod
    def holding(cls, x: Array, y: Array, log_density: Array, at_draws: Vector) -> "ContourGrid":
        """Make a grid whose levels are quantiles of `at_draws`, which is right even on a coarse
        grid.
        """
        return cls(x, y, log_density, np.empty(0), np.fmax(at_draws, -1e300)).at_shares(SHARES)

    def at_shares(self, shares: ArrayLike) -> "ContourGrid":
        """Return the same grid, with the levels above which these shares of the draws lie."""
        assert self.at_draws is not None
        lowest = self.log_density[np.isfinite(self.log_density)].min()
        levels = np.quantile(self.at_draws, 1 - np.asarray(shares, float))
        return self._replace(levels=np.maximum(levels, lowest))

    def lines(self) -> list[list[Array]]:
        """Trace the closed contour lines of each level. A line that meets an edge or a bound
        follows it.
        """
        from contourpy import contour_generator

        heights = with_floor(self.log_density, self.levels.min())
        tracer = contour_generator(self.x, self.y, heights, fill_type="OuterOffset")
        rings = []
        for level in self.levels:
            # The level is lowered slightly, so that a uniform density gets an outline.
            polygons = zip(*tracer.filled(level - 1e-6, math.inf), strict=True)
            rings.append([ring for p, ends in polygons for ring in np.split(p, ends[1:-1])])
        return rings


class Reference:
    """The posterior as the charts draw it behind the chains.

    Its work is limited by a number of evaluations and not by time, so the finished result does not
    depend on the speed of the machine.
    """

    note = ""
    """A sentence for the chart that says how the contours were found, or nothing."""
    curve, bars = "exact density", "exact mass"
    """The legend's names for the marginals of continuous parameters and of integers."""

    def __init__(self, dim: int) -> None:
        self._dim, self.finished = dim, False
        self._work: Work[None] | None = None

    @property
    def limits(self) -> Array:
        """The range that shows nearly all the mass of each parameter, as `(dim, 2)`."""
        return np.array([self.frame(axis) for axis in range(self._dim)])

    def marginal(self, axis: int, values: Vector, log: bool = False) -> Vector | None:
        """Return the density of a parameter at `values`. With `log`, both are of its log10.

        The density of an integer at a number is its mass at the nearest whole number.
        """
        raise NotImplementedError

    def contour_grid(self, i: int, j: int, logs: Logs = (False, False)) -> ContourGrid | None:
        """Return the density of two parameters, or of the log10 of those that `logs` marks."""
        raise NotImplementedError

    def cell_masses(self, i: int, j: int, xs: Vector, ys: Vector) -> Array | None:
        """Return the mass in each cell between these edges, up to a constant factor."""
        raise NotImplementedError

    def frame(self, axis: int, log: bool = False) -> Vector:
        """Return the range that shows nearly all the mass of a parameter, or of its log10."""
        return framing(on_scales(self._column(axis)[:, None], [log])[:, 0])

    def spans_decades(self, axis: int) -> bool:
        """Say whether a parameter is positive, and best seen on a log axis."""
        column = self._column(axis)
        column = column[np.isfinite(column)]
        if not (column.size and column.min() > 0):
            return False
        low, median, high = np.quantile(column, [INNER[0], 0.5, INNER[1]])
        return bool(min(high / median, median / low) > LONG_TAIL)

    def hold_against(self, values: Array) -> None:
        """Compare the reference with `(n, names)` draws. If it may lack a mode, `finished` turns
        False.
        """

    @np.errstate(all="ignore")
    def refine(self, seconds: float) -> bool:
        """Work for about `seconds`, or until the picture changes. Return whether it changed."""
        deadline, improved = time.perf_counter() + seconds, False
        while not (self.finished or improved) and time.perf_counter() < deadline:
            # An interrupt ends a generator, so the generator is kept only after a complete piece.
            work, self._work = self._work or self._improve(), None
            try:
                improved, self._work = bool(next(work)), work
            except StopIteration:
                self.finished = True
        return improved

    def _improve(self) -> Work[None]:
        """Do the work that remains, in small pieces."""
        yield from ()

    def _column(self, axis: int) -> Vector:
        """Return draws of one parameter, or the best guess at them."""
        raise NotImplementedError


def with_floor(log_density: Array, level: float) -> Array:
    """Replace very low log-densities by a finite value below `level`, so that they interpolate."""
    return np.asarray(np.fmax(log_density, level - 30))


@np.errstate(all="ignore")
def on_scales(draws: Array, logs: Sequence[bool]) -> Array:
    """Take log10 of the columns that `logs` marks, and drop the rows that are not finite."""
    scaled = np.where(logs, np.log10(draws), draws)
    return scaled[(np.abs(scaled) < HUGE).all(axis=1)]


def slant(covariance: Array) -> float:
    """Return the slope of the ridge that has this covariance, or 0 if it is not a thin one."""
    (xx, xy), (_, yy) = covariance
    return float(xy / xx) if xy**2 > 0.8 * xx * yy else 0.0


def padded(limits: Array, share: float) -> Array:
    """Widen each range at both ends by `share` of its width. An empty range gets a width first."""
    size = np.abs(limits).max(axis=-1, keepdims=True)
    width = np.diff(limits)
    width = np.where(width > 1e-13 * size + 1e-300, width, np.maximum(size, 1.0))
    return np.asarray(limits + share * width * [-1, 1])


def framing(column: Vector) -> Vector:
    """Return a range that shows nearly all of `column`. A heavy tail is cut off."""
    column = column[np.abs(column) < HUGE]
    outer, inner = np.quantile(column if column.size else [0.0], [OUTER, INNER])
    reach = padded(inner, 1.2) if inner[1] > inner[0] else outer
    return padded(np.clip(outer, *reach), 0.12)
