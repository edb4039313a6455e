"""Notice a function that rounds a parameter to float32, where that is too coarse for it."""

import math

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.adapters.compiled.library import Fused
from mcmc_widgets.model.space import Space

COARSE = 0.1
"""`(spacing / sd) ** 2`. Rounding adds a twelfth of this to the variance: here, about 1 %."""
NEAR_PEAK = 200.0
"""The distance from a peak, in float32 spacings, within which its curvature is trusted."""
SUSPECTS = 3
"""How many of the coarsest coordinates are looked at one by one."""


def require_precision(fused: Fused, space: Space, x: Vector, reach: float = NEAR_PEAK) -> None:
    """Raise `TargetError` if `x` is within `reach` of a peak that float32 rounds too coarsely."""

    def at(point: Vector) -> tuple[float, Vector]:
        if space.contains(point):
            try:
                value, gradient = fused(point)
                return float(np.asarray(value).item()), np.asarray(gradient, float).reshape(x.shape)
            except Exception:  # The kit chose this point, so an error here is ignored.
                pass
        return math.nan, np.full(x.size, math.nan)

    with np.errstate(all="ignore"):
        centre = np.where(space.integers, x, x.astype(np.float32))
        spacing = np.spacing(np.abs(x).astype(np.float32)).astype(float) * ~space.integers
        bends = np.nan_to_num(
            np.abs(at(centre + spacing)[1] - at(centre - spacing)[1]) * spacing / 2
        )
        for axis in np.argsort(-bends)[:SUSPECTS]:
            if not bends[axis] > COARSE:
                return
            step = np.where(np.arange(x.size) == axis, spacing, 0.0)
            # Slopes are per spacing from here on.
            above, below = (at(centre + side * step)[1] @ step for side in (1, -1))
            bend = (below - above) / 2
            if not (bend > COARSE and abs(above + below) / 2 <= reach * bend):
                continue
            # Half a spacing around the steeper of the two is all one float32.
            side, slope = (1, above) if abs(above) > abs(below) else (-1, below)
            high, high_gradient = at(centre + (side + 0.25) * step)
            low, low_gradient = at(centre + (side - 0.25) * step)
            flat = abs(high - low) < abs(slope) / 4  # A smooth function moves twice as much,
            straight = (
                abs((high_gradient - low_gradient) @ step) < bend / 4
            )  # and so does its slope.
            if flat and straight:
                raise TargetError(
                    f"The function rounds {space.coordinate_names[axis]} to float32, whose "
                    f"precision near {x[axis]:.7g} is {spacing[axis]:.2g}, but the posterior is "
                    f"only about {spacing[axis] / math.sqrt(bend):.2g} wide. Make the data and "
                    "constants float64, or subtract their mean first."
                )
