"""A log-density of two parameters on a grid, and the quadrature that a grid allows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector


class Grid(NamedTuple):
    """Points `(x, t + slope * (x - xs[0]))`. The shear lets few points follow a thin ridge."""

    xs: Vector
    ts: Vector
    slope: float = 0.0

    @classmethod
    def over(cls, limits: Array, count: int, slope: float = 0.0) -> "Grid":
        """`count` points a side over `limits`, the ranges of `x` and of `t`."""
        xs, ts = (np.linspace(float(low), float(high), count) for low, high in limits)
        return cls(xs, ts, slope)

    def points(self) -> tuple[Array, Array]:
        """Both coordinates of every point, indexed `[i, j]` for `xs[i]`, `ts[j]`."""
        x, t = np.meshgrid(self.xs, self.ts, indexing="ij")
        return x, t + self.slope * (x - self.xs[0])


class DensityGrid:
    """Log-density values on a `Grid`, normalised over it."""

    def __init__(self, grid: Grid, log_density: Array) -> None:
        self.grid, self.log_density = grid, log_density
        self.peak = float(log_density.max())
        heights = np.exp(log_density - self.peak)
        # The trapezoid rule, which matters where a bound cuts the density off.
        ends = [np.r_[0.5, np.ones(n - 2), 0.5] for n in heights.shape]
        self._heights, weights = heights, heights * np.outer(*ends)
        self._cell = float((grid.xs[1] - grid.xs[0]) * (grid.ts[1] - grid.ts[0]))
        self._total = float(weights.sum()) * self._cell
        self.mass: Array = weights / weights.sum()
        self.log_evidence = self.peak + float(np.log(self._total))

    @classmethod
    def of(cls, log_density: Callable[[Array, Array], Array], grid: Grid) -> "DensityGrid":
        with np.errstate(all="ignore"):
            return cls(grid, log_density(*grid.points()))

    def levels(self, shares: Vector) -> Vector:
        """The log-densities above which these shares of the mass lie."""
        order = np.argsort(self.log_density, axis=None)[::-1]
        enclosed = np.cumsum(self.mass.ravel()[order])
        return np.asarray(self.log_density.ravel()[order[np.searchsorted(enclosed, shares)]])

    def moments(self) -> tuple[Vector, Array]:
        """The mean and the covariance."""
        points = np.reshape(self.grid.points(), (2, -1))
        weights = self.mass.ravel()
        return points @ weights, np.cov(points, aweights=weights, bias=True)

    def quantiles(self, shares: tuple[float, float]) -> Array:
        """Two quantiles of each parameter, as `(2, 2)`."""
        points = np.reshape(self.grid.points(), (2, -1))
        weights = self.mass.ravel()
        return np.array(
            [np.quantile(row, shares, weights=weights, method="inverted_cdf") for row in points]
        )

    def marginal(self, axis: int, values: Vector) -> Vector:
        """The density of one parameter."""
        xs, ts, slope = self.grid
        if axis == 0:
            along = np.trapezoid(self._heights, ts, axis=1) / self._total
            return np.asarray(np.interp(values, xs, along, left=0, right=0))
        if abs(slope) * (xs[1] - xs[0]) <= ts[1] - ts[0]:
            slices = [
                np.interp(values - slope * (x - xs[0]), ts, row, left=0, right=0)
                for x, row in zip(xs, self._heights, strict=True)
            ]
            return np.asarray(np.trapezoid(slices, xs, axis=0) / self._total)
        # On a steep shear, a line of constant y falls between the columns: follow it in t.
        slices = [
            np.interp(xs[0] + (values - t) / slope, xs, column, left=0, right=0)
            for t, column in zip(ts, self._heights.T, strict=True)
        ]
        return np.asarray(np.trapezoid(slices, ts, axis=0) / abs(slope) / self._total)

    def draw(self, rng: Generator, count: int) -> Array:
        """Draws from the grid's cells, each in proportion to its mass."""
        xs, ts, slope = self.grid
        i, j = np.divmod(rng.choice(self.mass.size, count, p=self.mass.ravel()), ts.size)
        x = xs[i] + (xs[1] - xs[0]) * rng.uniform(-0.5, 0.5, count)
        t = ts[j] + (ts[1] - ts[0]) * rng.uniform(-0.5, 0.5, count)
        return np.column_stack([x, t + slope * (x - xs[0])])

    def cropped(self, depth: float) -> Array:
        """The ranges of `x` and `t` just outside everything within `depth` of the peak."""
        high = self.log_density > self.peak - depth
        limits = []
        for values, occupied in zip(self.grid[:2], (high.any(1), high.any(0)), strict=True):
            first, last = np.flatnonzero(occupied)[[0, -1]]
            limits.append([values[max(first - 1, 0)], values[min(last + 1, values.size - 1)]])
        return np.array(limits)
