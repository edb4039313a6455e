"""The posterior as a backdrop: where its mass is, its marginals and its contours."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.grid import Grid

SHARES = np.array([0.5, 0.8, 0.95, 0.99])
OUTER, INNER = (0.0005, 0.9995), (0.04, 0.96)
HUGE = 1e100
"""A draw so large is left out as if it were infinite, since its powers would be."""
DECADES = 50.0
"""The ratio of the `INNER` quantiles past which a linear axis squashes most of the mass. An
exponential's is 80, but a linear axis shows it well, so the upper tail must be long too."""
LONG_TAIL = 6.0
"""The upper `INNER` quantile over the median. An exponential's is 4.6."""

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
        """With levels that are set by draws, and so hold their mass even on a coarse grid."""
        return cls(x, y, log_density, np.empty(0), np.fmax(at_draws, -1e300)).at_shares(SHARES)

    def at_shares(self, shares: ArrayLike) -> "ContourGrid":
        """The same grid, with the levels above which these shares of the mass lie."""
        below = 1 - np.asarray(shares, float)
        if self.at_draws is not None:
            lowest = self.log_density[np.isfinite(self.log_density)].min()
            return self._replace(levels=np.maximum(np.quantile(self.at_draws, below), lowest))
        (xi, xj), (yi, yj) = np.gradient(self.x), np.gradient(self.y)
        heights = np.fmax(self.log_density, -1e300)
        mass = np.exp(heights - heights.max()) * np.abs(xi * yj - xj * yi)
        levels = np.quantile(heights, below, weights=mass, method="inverted_cdf")
        return self._replace(levels=levels)

    def lines(self) -> list[list[Array]]:
        """For each level, closed rings: one that meets an edge or a wall runs along it."""
        from contourpy import contour_generator

        floor = self.levels.min() - 30
        heights = np.fmax(self.log_density, floor)
        tracer = contour_generator(self.x, self.y, heights, fill_type="OuterOffset")
        rings = []
        for level in self.levels:
            # A little below, so that a flat density has its outline.
            polygons = zip(*tracer.filled(level - 1e-6, math.inf), strict=True)
            rings.append([ring for p, ends in polygons for ring in np.split(p, ends[1:-1])])
        return rings


class Reference:
    """Nothing but a guess at where the mass lies. Subclasses know more, or come to.

    Its work is counted in evaluations, so a finished one is the same however long that took.
    """

    note = ""
    """What the reader must know of how the contours were found."""
    curve = "exact density"
    """The legend's name for the marginals."""
    bars = "exact mass"
    """The same for those of integers."""

    limits: Array
    """`(dim, 2)`: for each parameter, the range that frames its mass."""

    def __init__(self, limits: Array | None) -> None:
        """With no `limits`, the subclass finds them when they are wanted."""
        if limits is not None:
            self.limits = limits
        self.finished = False
        self._work: Iterator[bool] | None = None

    def marginal(self, axis: int, values: Vector, log: bool = False) -> Vector | None:
        """The density of a parameter at `values`. With `log`, both are of its log10."""
        with np.errstate(all="ignore"):
            return self._marginal(axis, np.asarray(values, float), log)

    def contour_grid(self, i: int, j: int, logs: Logs = (False, False)) -> ContourGrid | None:
        """The density of two parameters, or of the log10 of those that `logs` marks."""
        with np.errstate(all="ignore"):
            return self._contour_grid(i, j, logs)

    def cell_masses(self, i: int, j: int, xs: Vector, ys: Vector) -> Array | None:
        """In proportion, the mass in each cell between these edges, of a target with integers."""
        return None

    def frame(self, axis: int, log: bool = False) -> Vector:
        """The range that frames the mass of a parameter, or of its log10."""
        if not log:
            return np.array(self.limits[axis])
        column = self._column(axis)
        return np.array(framing(np.log10(column[column > 0])[:, None])[0])

    def spans_decades(self, axis: int) -> bool:
        """Whether a parameter is positive, and best seen on a log axis."""
        column = self._column(axis)
        column = column[np.isfinite(column)]
        if not (column.size and column.min() > 0):
            return False
        low, median, high = np.quantile(column, [INNER[0], 0.5, INNER[1]])
        return bool(high > DECADES * low and high > LONG_TAIL * median)

    def hold_against(self, values: Array) -> None:
        """Check it against `(n, names)` draws. If they may show mass it lacks, work reopens."""

    def refine(self, seconds: float) -> bool:
        """Work for about this long, or until there is more to show, and say whether there is."""
        deadline, improved = time.perf_counter() + seconds, False
        with np.errstate(all="ignore"):
            while not (self.finished or improved) and time.perf_counter() < deadline:
                # An interrupt ends a generator, so it is put back only after a whole piece.
                work, self._work = self._work or self._improve(), None
                progress = next(work, None)
                self.finished, improved = progress is None, bool(progress)
                self._work = None if self.finished else work
        return improved

    def _improve(self) -> Iterator[bool]:
        """The work that remains, in small pieces. Each says whether it changed the picture."""
        yield from ()

    def _column(self, axis: int) -> Vector:
        """Draws of one parameter, or the best guess at them."""
        return np.asarray(self.limits[axis])

    def _marginal(self, axis: int, values: Vector, log: bool) -> Vector | None:
        return None

    def _contour_grid(self, i: int, j: int, logs: Logs) -> ContourGrid | None:
        return None


class ExactReference(Reference):
    """Of a target that has its exact answers."""

    def __init__(self, exact: Exact) -> None:
        super().__init__(exact.limits)
        self._exact, self.finished = exact, True
        self._columns: dict[int, Vector] = {}

    def _column(self, axis: int) -> Vector:
        if axis not in self._columns:
            self._columns[axis] = self._draws([axis], 4)[:, 0]
        return self._columns[axis]

    def _draws(self, axes: list[int], thousands: int) -> Array:
        rng = np.random.default_rng(0)  # In lots, since every draw has all the parameters.
        return np.concatenate([self._exact.draw(rng, 1000)[:, axes] for _ in range(thousands)])

    def _marginal(self, axis: int, values: Vector, log: bool) -> Vector:
        if not log:
            return self._exact.marginal(axis, values)
        return np.asarray(self._exact.marginal(axis, 10.0**values) * 10.0**values * math.log(10))

    def _contour_grid(self, i: int, j: int, logs: Logs) -> ContourGrid | None:
        joint = self._exact.joint
        if joint is None:
            return None

        def log_density(x: Array, y: Array) -> Array:
            plain = [10.0**side if log else side for side, log in zip((x, y), logs, strict=True)]
            stretch = sum(np.log(side) for side, log in zip(plain, logs, strict=True) if log)
            return np.asarray(joint(i, j, *plain) + stretch)

        draws = on_scales(self._draws([i, j], 10), logs)
        if not len(draws):
            return None
        frames = np.array([self.frame(i, logs[0]), self.frame(j, logs[1])])
        x, y = _grid_around(draws, frames).points()
        return ContourGrid.holding(x, y, log_density(x, y), log_density(*draws.T))


def on_scales(draws: Array, logs: Sequence[bool]) -> Array:
    """`draws`, with log10 of the columns that `logs` marks, less the rows that are not finite."""
    with np.errstate(all="ignore"):
        scaled = np.where(logs, np.log10(draws), draws)
    return scaled[(np.abs(scaled) < HUGE).all(axis=1)]


def slant(points: Array) -> float:
    """The slope of the ridge on which `points` lie, or 0 if they are not that thin."""
    (xx, xy), (_, yy) = np.cov(points.T)
    return float(xy / xx) if xy**2 > 0.8 * xx * yy else 0.0


def _grid_around(draws: Array, frames: Array) -> Grid:
    """A grid that follows the draws' ridge, or else has lines wherever they crowd or stray."""
    shares = (0.0002, 0.9998)
    if slope := slant(draws):
        xs = padded(np.quantile(draws[:, 0], shares), 0.2)
        ts = padded(np.quantile(draws[:, 1] - slope * (draws[:, 0] - xs[0]), shares), 0.2)
        return Grid.over(np.array([xs, ts]), 81, slope)
    even = Grid.over(padded(frames, 0.1), 161)
    crowded = np.quantile(
        draws, np.r_[0, 0.001, 0.003, np.linspace(0.01, 0.99, 50), 0.997, 0.999, 1], axis=0
    )
    return Grid(np.union1d(even.xs, crowded[:, 0]), np.union1d(even.ts, crowded[:, 1]))


def padded(limits: Array, share: float) -> Array:
    """Ranges, each widened at both ends, and never empty."""
    size = np.abs(limits).max(axis=-1, keepdims=True)
    width = np.diff(limits)
    width = np.where(width > 1e-13 * size + 1e-300, width, np.maximum(size, 1.0))
    return np.asarray(limits + share * width * [-1, 1])


def framing(draws: Array) -> Array:
    """For each parameter, a range that shows nearly all of `draws`, but not their far tails."""
    finite = (column[np.abs(column) < HUGE] for column in draws.T)
    ends = np.array([np.quantile(c if c.size else [0.0], [*OUTER, *INNER]) for c in finite])
    return frame_within(ends[:, :2], ends[:, 2:])


def frame_within(outer: Array, inner: Array) -> Array:
    """From the `OUTER` and `INNER` quantiles. A heavy tail is cut, or it would squash the rest."""
    reach = np.where(np.diff(inner) > 0, padded(inner, 1.2), outer)
    return padded(np.clip(outer, reach[:, :1], reach[:, 1:]), 0.12)
