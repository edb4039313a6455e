"""Names for the array shapes that signatures use."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]
"""One point: a value for each parameter."""

Array: TypeAlias = NDArray[np.float64]
"""Any other shape. Where it holds points, the parameters run along the last axis."""
