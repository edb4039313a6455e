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

    def marginal(self, axis: int, values: Vector) -> Vector | None:
        return None

    def contour_grid(self, i: int, j: int) -> ContourGrid | None:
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

    def marginal(self, axis: int, values: Vector) -> Vector:
        with np.errstate(all="ignore"):
            return self._exact.marginal(axis, values)

    def contour_grid(self, i: int, j: int) -> ContourGrid | None:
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
