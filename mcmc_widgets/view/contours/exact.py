"""The reference of a target that knows its exact answers."""

import math

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.grid import Grid
from mcmc_widgets.view.contours.reference import (
    OUTER,
    ContourGrid,
    Logs,
    Reference,
    on_scales,
    padded,
    slant,
)


class ExactReference(Reference):
    """A reference that uses exact answers. `integers` marks the parameters that are integers."""

    def __init__(self, exact: Exact, integers: Flags) -> None:
        super().__init__(len(exact.limits))
        self._exact, self._integers, self.finished = exact, integers, True
        self._columns: dict[int, Vector] = {}

    def frame(self, axis: int, log: bool = False) -> Vector:
        return super().frame(axis, log) if log else np.array(self._exact.limits[axis])

    @np.errstate(all="ignore")
    def marginal(self, axis: int, values: Vector, log: bool = False) -> Vector:
        plain = 10.0 ** np.asarray(values) if log else np.asarray(values, float)
        density = self._exact.marginal(axis, self._rounded(axis, plain))
        return density * plain * math.log(10) if log else density

    @np.errstate(all="ignore")
    def contour_grid(self, i: int, j: int, logs: Logs = (False, False)) -> ContourGrid | None:
        if self._exact.joint is None or not len(draws := on_scales(self._draws([i, j], 10), logs)):
            return None
        frames = np.array([self.frame(i, logs[0]), self.frame(j, logs[1])])
        x, y = _grid_around(draws, frames).points()
        at_draws = self._joint(i, j, draws[:, 0], draws[:, 1], logs)
        return ContourGrid.holding(x, y, self._joint(i, j, x, y, logs), at_draws)

    @np.errstate(all="ignore")
    def cell_masses(self, i: int, j: int, xs: Vector, ys: Vector) -> Array | None:
        if self._exact.joint is None:
            return None
        x, y = np.meshgrid((xs[1:] + xs[:-1]) / 2, (ys[1:] + ys[:-1]) / 2, indexing="ij")
        heights = self._joint(i, j, x, y, (False, False))
        areas = np.outer(np.diff(xs), np.diff(ys))
        return np.asarray(np.nan_to_num(np.exp(heights - heights.max())) * areas)

    def _joint(self, i: int, j: int, x: Array, y: Array, logs: Logs) -> Array:
        assert self._exact.joint is not None
        log_jacobian = math.log(10) * (logs[0] * x + logs[1] * y)
        x, y = (10.0**side if log else side for side, log in zip((x, y), logs, strict=True))
        return self._exact.joint(i, j, self._rounded(i, x), self._rounded(j, y)) + log_jacobian

    def _rounded(self, axis: int, values: Array) -> Array:
        return np.rint(values) if self._integers[axis] else values

    def _column(self, axis: int) -> Vector:
        if axis not in self._columns:
            self._columns[axis] = self._draws([axis], 4)[:, 0]
        return self._columns[axis]

    def _draws(self, axes: list[int], thousands: int) -> Array:
        # Batches keep memory small, since every draw has all the parameters.
        rng = np.random.default_rng(0)
        return np.concatenate([self._exact.draw(rng, 1000)[:, axes] for _ in range(thousands)])


def _grid_around(draws: Array, frames: Array) -> Grid:
    """Make a grid for `draws`: sheared along their ridge, or else with extra lines at their
    quantiles.
    """
    if slope := slant(np.cov(draws.T)):
        xs = padded(np.quantile(draws[:, 0], OUTER), 0.25)
        ts = padded(np.quantile(draws[:, 1] - slope * (draws[:, 0] - xs[0]), OUTER), 0.25)
        return Grid.over(np.array([xs, ts]), 81, slope)
    even = Grid.over(padded(frames, 0.1), 161)
    shares = np.r_[0, 0.001, 0.003, np.linspace(0.01, 0.99, 50), 0.997, 0.999, 1]
    crowded = np.quantile(draws, shares, axis=0)
    return Grid(np.union1d(even.xs, crowded[:, 0]), np.union1d(even.ts, crowded[:, 1]))
