"""The user's `overlay=` distribution, as curves and contours of the plotted parameters."""

import math
from collections.abc import Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.graphics.marks import xy
from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.model.grid import Grid
from mcmc_widgets.view.contours import kde
from mcmc_widgets.view.contours.estimated import MAX_DRAWS
from mcmc_widgets.view.contours.reference import ContourGrid, on_scales, padded
from mcmc_widgets.view.options import UnitBars

SHARES = np.array([0.5, 0.95])
MAX_NUMBERS = 4_000_000
STAIR_POINTS = 1000
"""The number of points across the view for a discrete overlay, so that its bars look upright."""


class Overlay:
    """A distribution's density in one or two dimensions, or else an estimate from its draws."""

    def __init__(self, distribution: Distribution, names: Sequence[str]) -> None:
        self._distribution, self._dim = distribution, len(names)
        count = min(MAX_DRAWS, MAX_NUMBERS // self._dim)
        self._draws = draw_from(distribution, np.random.default_rng(0), count)
        if self._draws.shape[1] != self._dim:
            raise ValueError(
                f"overlay has dimension {self._draws.shape[1]}, but the posterior has {self._dim}."
            )

    def curve(self, axis: int, values: Vector, log: bool) -> Array:
        """Return the marginal density at `values`, or with `log`, the density of their log10."""
        if isinstance(self._distribution, UnitBars):
            values = (np.geomspace if log else np.linspace)(values[0], values[-1], STAIR_POINTS)
        if self._dim == 1:
            density = np.exp(np.ravel(self._distribution.logpdf(values)))
            return xy(values, density * values * math.log(10) if log else density)
        even = np.log10(values) if log else values
        estimate = kde.density(self._even([axis], [log])[:, 0], even)
        # A log axis cannot show the mass at values that are not positive.
        share = np.mean(self._draws[:, axis] > 0) if log else 1
        return xy(values, 0 if estimate is None else share * estimate)

    def rings(self, axes: Sequence[int], logs: Sequence[bool]) -> list[Array]:
        """Return the contours that enclose `SHARES` of its mass."""
        draws = self._even(axes, logs)
        if self._dim == 2:
            x, y = Grid.over(
                padded(np.quantile(draws, [0.003, 0.997], axis=0).T, 0.25), 161
            ).points()
            heights = self._log_density(xy(x.ravel(), y.ravel()), axes, logs).reshape(x.shape)
            at_draws = self._log_density(draws, axes, logs)
            grid: ContourGrid | None = ContourGrid.holding(x, y, heights, at_draws)
        else:
            grid = kde.contour_grid(draws)
        found = grid.at_shares(SHARES).lines() if grid else []
        return [np.where(logs, 10**ring, ring) for rings in found for ring in rings]

    def _log_density(self, even: Array, axes: Sequence[int], logs: Sequence[bool]) -> Vector:
        plain = np.where(logs, 10**even, even)[:, np.argsort(axes)]
        log_jacobian = math.log(10) * even @ np.array(logs)
        return np.asarray(np.ravel(self._distribution.logpdf(plain)) + log_jacobian)

    def _even(self, axes: Sequence[int], logs: Sequence[bool]) -> Array:
        """Return the draws along `axes`, with log10 on log axes. Draws that have no log are
        dropped.
        """
        if not len(draws := on_scales(self._draws[:, axes], logs)):
            raise ValueError("overlay has no positive values to show on a log scale.")
        return draws
