"""A log-density of two parameters on a grid, and the quadrature that a grid allows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector


class Grid(NamedTuple):
    """Points `(x, t + slope * (x - pivot))`. The shear lets few points follow a thin ridge.

    The lines `xs` and `ts` need not be evenly spaced. A grid of one parameter has a single `t`.
    """

    xs: Vector
    ts: Vector
    slope: float = 0.0
    pivot: float = 0.0

    @classmethod
    def over(cls, limits: Array, count: int, slope: float = 0.0) -> "Grid":
        """Make an even grid of `count` points a side. `limits` has the ranges of `x` and of `t`."""
        xs, ts = (np.linspace(float(low), float(high), count) for low, high in limits)
        return cls(xs, ts, slope, float(xs[0]))

    @property
    def lines(self) -> tuple[Vector, Vector]:
        return self.xs, self.ts

    def points(self) -> tuple[Array, Array]:
        """Return both coordinates of every point, indexed `[i, j]` for `xs[i]` and `ts[j]`."""
        x, t = np.meshgrid(self.xs, self.ts, indexing="ij")
        return x, t + self.shear(x)

    def shear(self, x: Array) -> Array:
        """Return what is added to `t`, at `x`, to give the second coordinate."""
        return self.slope * (x - self.pivot)

    def areas(self) -> Array:
        """Return each point's weight in the trapezoid rule."""
        return np.outer(np.diff(_cell_edges(self.xs)), np.diff(_cell_edges(self.ts)))

    def interpolate(self, heights: Array, points: Array) -> Vector:
        """Interpolate `heights` at `(n, 2)` points. Off the grid, return `-inf`.

        Each cell is two flat triangles that meet along its higher diagonal, since contours are
        traced with straight chords. Bilinear heights would be too low on a slanted ridge.
        """
        x, t = points[:, 0], points[:, 1] - self.shear(points[:, 0])
        # A grid of one parameter has the same heights at every t.
        t = t if self.ts.size > 1 else np.full_like(t, self.ts[0])
        pairs = zip((x, t), self.lines, strict=True)
        places = [np.interp(at, each, np.arange(each.size), np.nan, np.nan) for at, each in pairs]
        (across, up), (i, j) = np.modf(np.nan_to_num(places))
        # The floor is finite, since a weight of zero times -inf is NaN.
        padded = np.pad(np.fmax(heights, np.nanmax(heights) - 1e6), (0, 1), "edge")
        a, b, c, d = (padded[i.astype(int) + k // 2, j.astype(int) + k % 2] for k in range(4))
        folds = (a + d - b - c) * [np.minimum(across, up), np.maximum(across + up - 1, 0)]
        low, high = a + up * (b - a) + across * (c - a) + np.sort(folds, axis=0)
        # In a saddle, the two high corners are joined only up to the cell's mean height.
        saddle = (np.minimum(a, d) > np.maximum(b, c)) | (np.minimum(b, c) > np.maximum(a, d))
        found: Vector = np.where(saddle, np.clip((a + b + c + d) / 4, low, high), high)
        found[np.isnan(places).any(axis=0)] = -np.inf
        return found


def _cell_edges(lines: Vector) -> Vector:
    """Return the edges of the cells around `lines`. A single line has a cell of width 1."""
    if lines.size == 1:
        return np.array([lines[0] - 0.5, lines[0] + 0.5])
    return np.asarray(np.r_[lines[0], (lines[1:] + lines[:-1]) / 2, lines[-1]])


class DensityGrid:
    """Log-density values on a `Grid`, normalised over it."""

    def __init__(self, grid: Grid, log_density: Array) -> None:
        self.grid, self.log_density = grid, log_density
        self.peak = float(log_density.max())
        weights = np.exp(log_density - self.peak) * grid.areas()
        self.mass: Array = weights / weights.sum()
        self.log_evidence = self.peak + float(np.log(weights.sum()))

    @classmethod
    def of(cls, log_density: Callable[[Array, Array], Array], grid: Grid) -> "DensityGrid":
        with np.errstate(all="ignore"):
            return cls(grid, log_density(*grid.points()))

    def levels(self, shares: Vector) -> Vector:
        """Return the log-densities above which these shares of the mass lie."""
        heights, below = self.log_density, 1 - shares
        return np.asarray(np.quantile(heights, below, weights=self.mass, method="inverted_cdf"))

    def moments(self) -> tuple[Vector, Array]:
        """Return the mean and the covariance."""
        points = np.reshape(self.grid.points(), (2, -1))
        weights = self.mass.ravel()
        return points @ weights, np.cov(points, aweights=weights, bias=True)

    def quantiles(self, shares: tuple[float, float]) -> Array:
        """Return two quantiles of each parameter, as `(2, 2)`."""
        points = np.reshape(self.grid.points(), (2, -1))
        weights = self.mass.ravel()
        return np.array(
            [np.quantile(row, shares, weights=weights, method="inverted_cdf") for row in points]
        )

    def marginal(self, axis: int, values: Vector) -> Vector:
        """Return the marginal density of one parameter at `values`."""
        xs, ts, slope, pivot = self.grid
        across, up = (np.diff(_cell_edges(lines)) for lines in (xs, ts))
        if axis == 0 or not slope:
            along = self.mass.sum(axis=1 - axis) / (up if axis else across)
            return np.asarray(np.interp(values, self.grid.lines[axis], along, left=0, right=0))
        if abs(slope) * np.median(across) <= np.median(up):
            rows = zip(self.grid.shear(xs), self.mass / up, strict=True)
            slices = [np.interp(values - lift, ts, row, 0, 0) for lift, row in rows]
        else:
            # On a steep shear, a line of constant y falls between the columns: follow it in t.
            columns = zip(ts, self.mass.T / across / abs(slope), strict=True)
            slices = [
                np.interp(pivot + (values - t) / slope, xs, each, 0, 0) for t, each in columns
            ]
        return np.asarray(np.sum(slices, axis=0))

    def draw(self, rng: Generator, count: int) -> Array:
        """Draw `count` points, choosing each cell in proportion to its mass."""
        cells = np.divmod(rng.choice(self.mass.size, count, p=self.mass.ravel()), self.grid.ts.size)
        edges = map(_cell_edges, self.grid.lines)
        x, t = (rng.uniform(ends[k], ends[k + 1]) for ends, k in zip(edges, cells, strict=True))
        return np.column_stack([x, t + self.grid.shear(x)])

    def cropped(self, depth: float) -> Array:
        """Return the ranges of `x` and `t` with a log-density within `depth` of the peak."""
        high = self.log_density > self.peak - depth
        limits = []
        for values, occupied in zip(self.grid.lines, (high.any(1), high.any(0)), strict=True):
            first, last = np.flatnonzero(occupied)[[0, -1]]
            limits.append([values[max(first - 1, 0)], values[min(last + 1, values.size - 1)]])
        return np.array(limits)
