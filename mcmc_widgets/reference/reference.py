"""The posterior as a backdrop: where its mass is, its marginals and its contours."""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.grid import Grid
from mcmc_widgets.model.modes.search import Optima
from mcmc_widgets.model.target import Target

SHARES = np.array([0.5, 0.8, 0.95, 0.99])
OUTER, INNER = (0.0005, 0.9995), (0.04, 0.96)
PATIENCE = 60.0
"""The seconds that may go into a backdrop altogether."""


class ContourGrid(NamedTuple):
    """A log-density on a grid, and the levels above which `SHARES` of the mass lie."""

    x: Array
    y: Array
    log_density: Array
    levels: Vector

    def at_shares(self, shares: Vector) -> "ContourGrid":
        """The same grid, with the levels above which these shares of the mass lie."""
        (xi, xj), (yi, yj) = np.gradient(self.x), np.gradient(self.y)
        heights = np.fmax(self.log_density, -1e300)
        mass = np.exp(heights - heights.max()) * np.abs(xi * yj - xj * yi)
        levels = np.quantile(heights, 1 - np.asarray(shares), weights=mass, method="inverted_cdf")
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
    """Nothing but a guess at where the mass lies. Subclasses know more, or come to."""

    note = ""
    """What the reader must know of how the contours were found."""
    curve = "exact density"
    """The legend's name for the marginals."""

    def __init__(self, limits: Array) -> None:
        self.limits = limits
        """`(dim, 2)`: for each parameter, the range that frames its mass."""
        self.finished = False
        self._work = self._improve()
        self._spent = 0.0

    def marginal(self, axis: int, values: Vector, log: bool = False) -> Vector | None:
        """The density of a parameter at `values`. With `log`, both are of its log10."""
        plain = 10.0**values if log else values
        density = self._marginal(axis, plain)
        return density * plain * math.log(10) if log and density is not None else density

    def contour_grid(
        self, i: int, j: int, logs: tuple[bool, bool] = (False, False)
    ) -> ContourGrid | None:
        """The density of two parameters, or of the log10 of those that `logs` marks."""
        grid = self._contour_grid(i, j)
        if grid is None or not any(logs):
            return grid
        sides, heights = [grid.x, grid.y], grid.log_density
        for k in np.flatnonzero(logs):
            heights = np.where(sides[k] > 0, heights, -np.inf)
            sides[k] = np.log10(np.maximum(sides[k], 10 ** self.frame((i, j)[k], True)[0]))
            heights = heights + math.log(10) * sides[k]
        return ContourGrid(sides[0], sides[1], heights, grid.levels).at_shares(SHARES)

    def frame(self, axis: int, log: bool = False) -> Vector:
        """The range that frames the mass of a parameter, or of its log10."""
        low, high = self.limits[axis]
        if not log:
            return np.array([low, high])
        high = high if high > 0 else 1.0
        return np.log10([low if low > 0 else 1e-4 * high, high])

    def spans_decades(self, axis: int) -> bool:
        """Whether a parameter is positive, and best seen on a log axis."""
        low, high = self.limits[axis]
        return bool(low > 0 and high > 1000 * low)

    def hold_against(self, values: Array) -> None:
        """Check it against `(n, names)` draws, which may show mass that it has missed."""

    def _marginal(self, axis: int, values: Vector) -> Vector | None:
        return None

    def _contour_grid(self, i: int, j: int) -> ContourGrid | None:
        return None

    def refine(self, seconds: float) -> bool:
        """Work for about this long, or until there is more to show, and say whether there is."""
        began, improved = time.perf_counter(), False
        with np.errstate(all="ignore"):
            while not (self.finished or improved) and time.perf_counter() < began + seconds:
                progress = next(self._work, None)
                improved |= progress is not False
                self.finished = progress is None or self._spent > PATIENCE
        self._spent += time.perf_counter() - began
        return improved

    def _improve(self) -> Iterator[bool]:
        """Small pieces of work. Each says whether it changed the picture."""
        yield from ()


class ExactReference(Reference):
    """Of a target that has its exact answers."""

    def __init__(self, exact: Exact) -> None:
        super().__init__(exact.limits)
        self._exact, self.finished = exact, True

    def _marginal(self, axis: int, values: Vector) -> Vector:
        with np.errstate(all="ignore"):
            return self._exact.marginal(axis, values)

    def _contour_grid(self, i: int, j: int) -> ContourGrid | None:
        joint = self._exact.joint
        if joint is None:
            return None
        rng = np.random.default_rng(0)  # In lots, since every draw has all the parameters.
        draws = np.concatenate([self._exact.draw(rng, 1000)[:, [i, j]] for _ in range(10)])
        count = 81 if slant(draws) else 161
        x, y = grid_around(draws, count, (0.0002, 0.9998), self.limits[[i, j]]).points()
        with np.errstate(all="ignore"):
            levels = np.quantile(joint(i, j, draws[:, 0], draws[:, 1]), 1 - SHARES)
            return ContourGrid(x, y, joint(i, j, x, y), levels)


def slant(points: Array) -> float:
    """The slope of the ridge on which `points` lie, or 0 if they are not that thin."""
    (xx, xy), (_, yy) = np.cov(points.T)
    return float(xy / xx) if xy**2 > 0.8 * xx * yy else 0.0


def grid_around(
    points: Array, count: int, shares: tuple[float, float], limits: Array | None = None
) -> Grid:
    """A grid that follows the points' ridge. With no ridge, it lies over `limits` if given."""
    slope = slant(points)
    if limits is not None and not slope:
        return Grid.over(padded(limits, 0.1), count)
    xs = padded(np.quantile(points[:, 0], shares), 0.2)
    ts = padded(np.quantile(points[:, 1] - slope * (points[:, 0] - xs[0]), shares), 0.2)
    return Grid.over(np.array([xs, ts]), count, slope)


def padded(limits: Array, share: float) -> Array:
    """Ranges, each widened at both ends, and never empty."""
    size = np.abs(limits).max(axis=-1, keepdims=True)
    width = np.diff(limits)
    width = np.where(width > 1e-13 * size, width, np.maximum(size, 1.0))
    return np.asarray(limits + share * width * [-1, 1])


def framing(draws: Array) -> Array:
    """For each parameter, a range that shows nearly all of `draws`, but not their far tails."""
    outer, inner = (np.quantile(draws, shares, axis=0).T for shares in (OUTER, INNER))
    return frame_within(outer, inner)


def frame_within(outer: Array, inner: Array) -> Array:
    """From the `OUTER` and `INNER` quantiles. A heavy tail is cut, or it would squash the rest."""
    reach = np.where(np.diff(inner) > 0, padded(inner, 1.2), outer)
    return padded(np.clip(outer, reach[:, :1], reach[:, 1:]), 0.12)


def sketch(target: Target, found: Optima) -> Array:
    """Points from a Normal at each mode, or else from around the highest point found."""
    highest = max(found.optima, key=lambda optimum: optimum.log_density, default=None)
    near = highest and not highest.rising and np.abs(highest.position).max() < 1e12
    fallback = highest.coordinates if highest and near else found.at_start
    noise = np.random.default_rng(0).standard_normal((400, target.dim))
    with np.errstate(all="ignore"):
        frames = [mode.coordinates for mode, _ in found.modes] or [fallback]
        points = np.concatenate([frame.to_user(noise) for frame in frames])
    return np.asarray(np.clip(points, -1e100, 1e100))
