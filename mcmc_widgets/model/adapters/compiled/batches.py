"""Evaluate many points with a library's `vmap`, as long as it agrees with single calls."""

from collections.abc import Callable

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.adapters.compiled.library import LibraryFunction, Value
from mcmc_widgets.model.calling.functions import LEEWAY, differ

ROWS = 128
"""The points in each call. The last call is padded, so that there is one shape to compile."""
FEWEST = 32
"""The smallest batch that is worth compiling and padding."""


class Batches:
    """Gives the log-density at each row, or None to have them taken one at a time."""

    def __init__(self, function: LibraryFunction, single: Value) -> None:
        self._function, self._single = function, single
        self._mapped: Callable[[Array], object] | None = None
        self._works = True

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_mapped": None}

    def __call__(self, points: Array) -> Vector | None:
        if len(points) < FEWEST or not self._works:
            return None
        self._works = False  # Until this batch has passed.
        padded = np.resize(points, (-(-len(points) // ROWS), ROWS, points.shape[1]))
        self._mapped = self._mapped or self._function.mapped(padded[0])
        if self._mapped is None:
            return None
        values = np.array([np.asarray(self._mapped(rows), float).reshape(ROWS) for rows in padded])
        values = values.ravel()[: len(points)]
        for row in (np.nanargmax(values), np.argsort(values)[len(values) // 2]):
            if differ(np.asarray(self._single(points[row])).item(), values[row], LEEWAY):
                return None
        self._works = True
        return values
