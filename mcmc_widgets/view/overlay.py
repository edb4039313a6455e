"""A distribution of the user's, seen along the plotted parameters."""

import math
from collections.abc import Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.graphics.marks import xy
from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.view.contours.reference import ContourGrid, padded
from mcmc_widgets.view.options import UnitBars

SHARES = np.array([0.5, 0.95])
MAX_DRAWS, MAX_NUMBERS, DRAWS_FOR_LEVELS = 200_000, 4_000_000, 10_000
STAIR_POINTS = 1000
"""Across the view: enough for the side of a bar to look upright."""
BINS, BLUR = 160, 2.5
"""Where draws must stand for the density, they are counted in so many bins, blurred by so many."""


class Overlay:
    """Its own density gives what it can: a curve in one dimension, and contours in two."""

    def __init__(self, distribution: Distribution, names: Sequence[str]) -> None:
        self._distribution, self._dim = distribution, len(names)
        count = min(MAX_DRAWS, MAX_NUMBERS // self._dim)
        self._draws = draw_from(distribution, np.random.default_rng(0), count)
        if self._draws.shape[1] != self._dim:
            raise ValueError(
                f"overlay has dimension {self._draws.shape[1]}, but the posterior has {self._dim}."
            )

    def curve(self, axis: int, values: Vector, log: bool) -> Array:
        """Its marginal density at `values`. With `log`, that of their log10."""
        if isinstance(self._distribution, UnitBars):
            values = (np.geomspace if log else np.linspace)(values[0], values[-1], STAIR_POINTS)
        if self._dim == 1:
            density = np.exp(np.ravel(self._distribution.logpdf(values)))
            return xy(values, density * values * math.log(10) if log else density)
        (centres,), density = self._counted(self._even([axis], [log]))
        return xy(10**centres if log else centres, density)

    def rings(self, axes: Sequence[int], logs: Sequence[bool]) -> list[Array]:
        """The contours that enclose `SHARES` of its mass."""
        draws = self._even(axes, logs)
        centres, density = self._counted(draws)
        x, y = np.meshgrid(*centres, indexing="ij")
        if self._dim == 2:
            heights = self._log_density(xy(x.ravel(), y.ravel()), axes, logs).reshape(x.shape)
            at_draws = self._log_density(draws[:DRAWS_FOR_LEVELS], axes, logs)
            levels = np.quantile(at_draws, 1 - SHARES)
        else:
            heights = np.log(density + np.finfo(float).tiny)
            levels = np.quantile(heights, 1 - SHARES, weights=density, method="inverted_cdf")
        found = ContourGrid(x, y, heights, levels).lines()
        return [np.where(logs, 10**ring, ring) for rings in found for ring in rings]

    def _log_density(self, even: Array, axes: Sequence[int], logs: Sequence[bool]) -> Vector:
        plain = np.where(logs, 10**even, even)[:, np.argsort(axes)]
        log_jacobian = math.log(10) * even @ np.array(logs)
        return np.asarray(np.ravel(self._distribution.logpdf(plain)) + log_jacobian)

    def _even(self, axes: Sequence[int], logs: Sequence[bool]) -> Array:
        """The draws in the axes' own units. A log axis has no place for some."""
        draws = self._draws[:, axes]
        draws = np.where(logs, np.log10(draws), draws)
        if not (shown := np.isfinite(draws).all(axis=1)).any():
            raise ValueError("overlay has no positive values to show on a log scale.")
        return np.asarray(draws[shown])

    def _counted(self, draws: Array) -> tuple[list[Vector], Array]:
        from scipy.ndimage import gaussian_filter

        ranges = padded(np.quantile(draws, [0.003, 0.997], axis=0).T, 0.25)
        counts, edges = np.histogramdd(draws, BINS, ranges.tolist())
        total = len(self._draws) * np.prod(np.diff(ranges) / BINS)
        return [(each[:-1] + each[1:]) / 2 for each in edges], gaussian_filter(counts, BLUR) / total
