"""References that know an integer by its masses.

An integer's *density* at a number is its mass at the nearest whole one. So an integer with too
many values to draw one by one is drawn as any other parameter is.
"""

import math

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.view.contours.estimated import MAX_DRAWS, EstimatedReference
from mcmc_widgets.view.contours.reference import ContourGrid, ExactReference, Logs, Reference

MAX_COUNTED = 100
"""With more values than this in its frame, an integer's counts are too noisy, and are smoothed."""


class ExactMasses(ExactReference):
    """Of a target that has its exact answers. `integers` marks which parameters are."""

    def __init__(self, exact: Exact, integers: Flags) -> None:
        def nearest(axis: int, values: Array) -> Array:
            return np.rint(values) if integers[axis] else values

        def joint(i: int, j: int, x: Array, y: Array) -> Array:
            assert exact.joint is not None
            return exact.joint(i, j, nearest(i, x), nearest(j, y))

        def marginal(axis: int, values: Vector) -> Vector:
            return exact.marginal(axis, nearest(axis, values))

        super().__init__(exact._replace(marginal=marginal, joint=exact.joint and joint))

    def cell_masses(self, i: int, j: int, xs: Vector, ys: Vector) -> Array | None:
        if self._exact.joint is None:
            return None
        x, y = np.meshgrid((xs[1:] + xs[:-1]) / 2, (ys[1:] + ys[:-1]) / 2, indexing="ij")
        with np.errstate(all="ignore"):
            heights = self._exact.joint(i, j, x, y)
            density = np.nan_to_num(np.exp(heights - heights.max()))
        return np.asarray(density * np.outer(np.diff(xs), np.diff(ys)))


class FairSpins(Reference):
    """Of spins with no field: by symmetry, each is up half the time."""

    def __init__(self, dim: int) -> None:
        super().__init__(np.tile([-0.5, 1.5], (dim, 1)))
        self.finished = True

    def _marginal(self, axis: int, values: Vector, log: bool) -> Vector | None:
        return None if log else np.where(np.abs(values - 0.5) < 1, 0.5, 0.0)


class CountedMasses(Reference):
    """From `(n, names)` points: draws, or with their `weights`, every state that there is."""

    note = "masses estimated from all the draws"
    curve, bars = "estimated density", "estimated mass"

    def __init__(self, points: Array, integers: Flags, weights: Vector | None = None) -> None:
        self._integers = integers
        self._count(points, weights)
        super().__init__(self.limits)

    def _count(self, points: Array, weights: Vector | None = None) -> None:
        rng, self._is_exact = np.random.default_rng(0), weights is not None
        if weights is None:
            points = points[:: max(-(-len(points) // MAX_DRAWS), 1)]
        self._points = points = np.asarray(points, float)
        self._weights = np.full(len(points), 1 / len(points)) if weights is None else weights
        draws = points if weights is None else rng.choice(points, MAX_DRAWS, p=weights)
        self._smooth = EstimatedReference(draws + self._integers * (rng.random(draws.shape) - 0.5))
        self.limits = self._smooth.limits

    def _column(self, axis: int) -> Vector:
        return self._smooth._column(axis)

    def _is_counted(self, axis: int) -> bool:
        few = np.ptp(self.limits[axis]) <= MAX_COUNTED
        return bool(self._integers[axis] and (few or self._is_exact))

    def _marginal(self, axis: int, values: Vector, log: bool) -> Vector | None:
        if not self._is_counted(axis):
            return self._smooth.marginal(axis, values, log)
        plain = 10.0**values if log else values
        known, which = np.unique(self._points[:, axis], return_inverse=True)
        places = known.searchsorted(np.rint(plain)).clip(max=len(known) - 1)
        masses = np.bincount(which, self._weights)[places] * (known[places] == np.rint(plain))
        return np.asarray(masses * (plain * math.log(10) if log else 1))

    def _contour_grid(self, i: int, j: int, logs: Logs) -> ContourGrid | None:
        return self._smooth.contour_grid(i, j, logs)

    def cell_masses(self, i: int, j: int, xs: Vector, ys: Vector) -> Array | None:
        from scipy.ndimage import gaussian_filter1d

        x, y = self._points[:, i], self._points[:, j]
        masses = np.histogram2d(x, y, (xs, ys), weights=self._weights)[0]
        for side, axis in enumerate((i, j)):
            if not self._is_counted(axis):
                width = _bandwidth(np.moveaxis(masses, side, 1), len(x))
                masses = gaussian_filter1d(masses, width, side)
        return np.asarray(masses)


def _bandwidth(strips: Array, draws: int) -> float:
    """In cells: Scott's rule, for the spread within a row and the draws that a typical row has."""
    cells, totals = np.arange(strips.shape[1]), strips.sum(axis=1)
    if not totals.any():
        return 1.0
    means = strips @ cells / np.where(totals > 0, totals, 1)
    variance = (strips * (cells - means[:, None]) ** 2).sum() / totals.sum()
    return max(float(math.sqrt(variance) * (draws * totals @ totals) ** -0.2), 1.0)
