"""The reference as a kernel density estimate from draws."""

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.reference import kde
from mcmc_widgets.reference.reference import ContourGrid, Logs, Reference, framing, on_scales

MAX_DRAWS = 20_000


class EstimatedReference(Reference):
    """From `(n, names)` draws, such as those that are being replayed."""

    note = "density estimated from all the draws"
    curve = "estimated density"

    def __init__(self, draws: Array) -> None:
        super().__init__(framing(draws))
        self._draws = draws[:: max(-(-len(draws) // MAX_DRAWS), 1)]

    def _column(self, axis: int) -> Vector:
        return self._draws[:, axis]

    def _marginal(self, axis: int, values: Vector, log: bool) -> Vector | None:
        return kde.density(on_scales(self._draws[:, [axis]], [log])[:, 0], np.asarray(values))

    def _contour_grid(self, i: int, j: int, logs: Logs) -> ContourGrid | None:
        return kde.contour_grid(on_scales(self._draws[:, [i, j]], logs))
