"""Names for the array shapes that signatures use."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector: TypeAlias = NDArray[np.float64]
"""One point: a value for each parameter."""

Array: TypeAlias = NDArray[np.float64]
"""Any other shape. Where it holds points, the parameters run along the last axis."""


Flags: TypeAlias = NDArray[np.bool_]

Indices: TypeAlias = NDArray[np.intp]

PointLike: TypeAlias = ArrayLike | Mapping[str, ArrayLike]
"""A point as users give it: a number, a list, an array, a Series, or a dict by name."""

StartLike: TypeAlias = PointLike | Sequence[PointLike]
"""One point, or one for each chain."""


AxesChoice: TypeAlias = str | int | Sequence[str | int]
"""The one or two parameters to plot, by name or by number."""
