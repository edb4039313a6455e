"""The posterior as a backdrop: where its mass is, its marginals and its contours."""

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
"""The quantiles that a frame shows, and those that it shows even if the tails are heavy."""
HUGE = 1e100
"""A draw of this size is left out as if it were infinite, since its powers would be."""
LONG_TAIL = 6.0
"""The ratio of two neighbouring quantiles that calls for a log scale. Exp(1) has less than 5."""

Logs: TypeAlias = tuple[bool, bool]


class ContourGrid(NamedTuple):
    """A log-density on a grid, and the levels above which `SHARES` of the mass lie."""

    x: Array
    y: Array
    log_density: Array
    levels: Vector
    at_draws: Vector | None = None
    """The log-density, as the grid has it, at equally weighted draws."""

    @classmethod
    def holding(cls, x: Array, y: Array, log_density: Array, at_draws: Vector) -> "ContourGrid":
        """Set the levels by draws, so that they hold their mass even on a coarse grid."""
        return cls(x, y, log_density, np.empty(0), np.fmax(at_draws, -1e300)).at_shares(SHARES)

    def at_shares(self, shares: ArrayLike) -> "ContourGrid":
        """Return the same grid, with the levels above which these shares of the draws lie."""
        assert self.at_draws is not None
        lowest = self.log_density[np.isfinite(self.log_density)].min()
        levels = np.quantile(self.at_draws, 1 - np.asarray(shares, float))
        return self._replace(levels=np.maximum(levels, lowest))

    def lines(self) -> list[list[Array]]:
        """Trace closed rings for each level. A ring that meets an edge or a wall runs along it."""
        from contourpy import contour_generator

        heights = with_floor(self.log_density, self.levels.min())
        tracer = contour_generator(self.x, self.y, heights, fill_type="OuterOffset")
        rings = []
        for level in self.levels:
            # A little below, so that a flat density has its outline.
            polygons = zip(*tracer.filled(level - 1e-6, math.inf), strict=True)
            rings.append([ring for p, ends in polygons for ring in np.split(p, ends[1:-1])])
        return rings


class Reference:
    """What the charts know of the posterior, apart from the chains on screen.

    Its work is counted in evaluations, so a finished one is the same however long that took.
    """

    note = ""
    """What the reader must know of how the contours were found."""
    curve, bars = "exact density", "exact mass"
    """The legend's names for the marginals of continuous parameters and of integers."""

    def __init__(self, dim: int) -> None:
        self._dim, self.finished = dim, False
        self._work: Work[None] | None = None

    @property
    def limits(self) -> Array:
        """`(dim, 2)`: for each parameter, the range that frames its mass."""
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
        """Return the range that frames the mass of a parameter, or of its log10."""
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
        """Compare with `(n, names)` draws. If they may show mass that is missing, work reopens."""

    @np.errstate(all="ignore")
    def refine(self, seconds: float) -> bool:
        """Work for about `seconds`, or until there is more to show, and say whether there is."""
        deadline, improved = time.perf_counter() + seconds, False
        while not (self.finished or improved) and time.perf_counter() < deadline:
            # An interrupt ends a generator, so it is put back only after a whole piece.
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
    """Give each wall a finite depth below `level`, so that contours can be interpolated."""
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
    """Widen ranges at both ends. The result is never empty."""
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
