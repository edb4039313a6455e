"""The reference of many parameters, as a kernel density estimate from draws."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.modes.search import Optima
from mcmc_widgets.model.target import Target
from mcmc_widgets.reference.pilot import pilot_run
from mcmc_widgets.reference.reference import (
    SHARES,
    ContourGrid,
    Reference,
    framing,
    grid_around,
    sketch,
)

MOST = 2000


class EstimatedReference(Reference):
    """From the draws that are being replayed."""

    note = "density estimated from all the draws"
    curve = "estimated density"

    def __init__(self, draws: Array) -> None:
        super().__init__(framing(draws))
        self._draws: Array | None = draws[:: -(-len(draws) // MOST)]

    def _marginal(self, axis: int, values: Vector) -> Vector | None:
        if (kernel := self._kernel([axis])) is None:
            return None
        # Reflected at the ends of the draws, so that no mass leaks across a bound.
        low, high = kernel.dataset.min(), kernel.dataset.max()
        density = kernel(values) + kernel(2 * low - values) + kernel(2 * high - values)
        return np.where((values >= low) & (values <= high), density, 0.0)

    def _contour_grid(self, i: int, j: int) -> ContourGrid | None:
        if (kernel := self._kernel([i, j])) is None:
            return None
        points = grid_around(kernel.dataset.T, 61, (0.002, 0.998)).points()
        # No farther than the draws went, so that no contour crosses a bound.
        x, y = (
            np.clip(p, row.min(), row.max()) for p, row in zip(points, kernel.dataset, strict=True)
        )
        heights = kernel([x.ravel(), y.ravel()]).reshape(x.shape)
        levels = np.quantile(kernel(kernel.dataset), 1 - SHARES)
        return ContourGrid(x, y, np.log(heights + 1e-300), np.log(levels))

    def _kernel(self, axes: list[int]) -> Any:
        from scipy.stats import gaussian_kde

        if self._draws is None or len(np.unique(self._draws[:, axes], axis=0)) < 10:
            return None
        try:
            return gaussian_kde(self._draws[:, axes].T)
        except np.linalg.LinAlgError:
            return None  # One parameter is constant, or a multiple of the other.


class PilotReference(EstimatedReference):
    """From a run made for the purpose."""

    note = "making a pilot run, to estimate the density…"

    def __init__(self, target: Target, found: Optima) -> None:
        super().__init__(target.space.values(sketch(target, found)))
        self._target, self._found, self._draws = target, found, None

    def _improve(self) -> Iterator[bool]:
        kept: list[Array] = []
        due = time.perf_counter() + 2
        for draws in pilot_run(self._target, self._found):
            kept += list(draws)
            if overdue := (len(kept) > 100 and time.perf_counter() > due):
                due = time.perf_counter() + 10
                self._use(np.array(kept))
            yield overdue
        self.note = "no contours: the pilot run failed"
        if len(kept) > 100:
            self._use(np.array(kept))

    def _use(self, draws: Array) -> None:
        self._draws, self.limits = draws[:: -(-len(draws) // MOST)], framing(draws)
        self.note = "density estimated from a pilot run"
