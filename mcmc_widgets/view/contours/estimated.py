"""The reference as a kernel density estimate from draws."""

from functools import cached_property

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.view.contours import kde
from mcmc_widgets.view.contours.reference import ContourGrid, Logs, Reference, framing, on_scales

MAX_DRAWS = 20_000


class EstimatedReference(Reference):
    """From `(n, names)` draws, such as those that are being replayed."""

    note = "density estimated from all the draws"
    curve = "estimated density"

    def __init__(self, draws: Array) -> None:
        super().__init__(None)
        self._all, self._draws = draws, draws[:: max(-(-len(draws) // MAX_DRAWS), 1)]
        self._frames: dict[int, Vector] = {}

    @cached_property
    def limits(self) -> Array:  # type: ignore[override]
        return framing(self._all)

    def frame(self, axis: int, log: bool = False) -> Vector:
        """Of ten thousand columns, only those that are looked at are framed."""
        if log:
            return super().frame(axis, log)
        if axis not in self._frames:
            self._frames[axis] = framing(self._all[:, [axis]])[0]
        return self._frames[axis].copy()

    def _column(self, axis: int) -> Vector:
        return self._draws[:, axis]

    def _marginal(self, axis: int, values: Vector, log: bool) -> Vector | None:
        return kde.density(on_scales(self._draws[:, [axis]], [log])[:, 0], np.asarray(values))

    def _contour_grid(self, i: int, j: int, logs: Logs) -> ContourGrid | None:
        return kde.contour_grid(on_scales(self._draws[:, [i, j]], logs))
