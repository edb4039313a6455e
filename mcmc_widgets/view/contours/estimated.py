"""A reference estimated from draws: counts for integers, and a kernel density estimate for the
rest.
"""

import math

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.view.contours import kde
from mcmc_widgets.view.contours.reference import ContourGrid, Logs, Reference, on_scales

MAX_DRAWS = 20_000
MAX_COUNTED = 100
"""An integer with more values than this in its frame has noisy counts, which are smoothed."""


class EstimatedReference(Reference):
    """An estimate from `(n, names)` draws, such as those that are being replayed.

    `integers` marks the columns that are whole numbers.
    """

    curve, bars = "estimated density", "estimated mass"

    def __init__(self, draws: Array, integers: Flags | None = None) -> None:
        super().__init__(draws.shape[1])
        self._integers = np.zeros(draws.shape[1], bool) if integers is None else integers
        shown = "masses" if self._integers.any() else "density"
        self.use(draws, f"{shown} estimated from all the draws")

    @property
    def draws(self) -> Array | None:
        """The `(n, names)` draws behind the estimate, or None while there is only a guess."""
        return None if self._is_guess else self._draws

    def use(self, points: Array, note: str, weights: Vector | None = None) -> None:
        """Base the estimate on `points` from now on.

        Without `weights`, the points are draws. With `weights`, they are all the possible states.
        """
        self._points = self._draws = points[:: max(-(-len(points) // MAX_DRAWS), 1)]
        if weights is not None:
            self._points = points
            self._draws = np.random.default_rng(0).choice(points, MAX_DRAWS, p=weights)
        self._weights, self.note, self._is_guess = weights, note, False

    def use_as_frame(self, points: Array, note: str) -> None:
        """Let these points set the ranges of the axes, and show no density."""
        self.use(points, note)
        self._is_guess = True

    @np.errstate(all="ignore")
    def marginal(self, axis: int, values: Vector, log: bool = False) -> Vector | None:
        if self._is_guess:
            return None
        if not self._is_counted(axis):
            column = on_scales(self._column(axis)[:, None], [log])[:, 0]
            return kde.density(column, np.asarray(values, float))
        plain = 10.0**values if log else values
        known, which = np.unique(self._points[:, axis], return_inverse=True)
        masses = np.bincount(which, self._weights)
        places = known.searchsorted(np.rint(plain)).clip(max=len(known) - 1)
        found = masses[places] / masses.sum() * (known[places] == np.rint(plain))
        return np.asarray(found * (plain * math.log(10) if log else 1))

    @np.errstate(all="ignore")
    def contour_grid(self, i: int, j: int, logs: Logs = (False, False)) -> ContourGrid | None:
        draws = on_scales(np.column_stack([self._column(i), self._column(j)]), logs)
        return None if self._is_guess else kde.contour_grid(draws)

    def cell_masses(self, i: int, j: int, xs: Vector, ys: Vector) -> Array | None:
        if self._is_guess:
            return None
        masses = np.histogramdd(self._points[:, [i, j]], (xs, ys), weights=self._weights)[0]
        for axis in (i, j):
            masses = (masses if self._is_counted(axis) else kde.smooth_columns(masses)).T
        return np.asarray(masses)

    def _is_counted(self, axis: int) -> bool:
        is_exact = self._weights is not None
        return bool(self._integers[axis] and (is_exact or np.ptp(self.frame(axis)) <= MAX_COUNTED))

    def _column(self, axis: int) -> Vector:
        """Return a column of the draws. Each integer is spread over its unit interval."""
        column = np.asarray(self._draws[:, axis], float)
        if not self._integers[axis]:
            return column
        return np.asarray(column + np.random.default_rng(axis).uniform(-0.5, 0.5, column.size))
