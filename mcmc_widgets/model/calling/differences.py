"""Finite differences, with steps in proportion to the posterior's standard deviations."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from mcmc_widgets.base.arrays import Flags, Vector

STEP = 1e-3
"""The step, in standard deviations. Both rounding error and curvature are negligible at it."""


def slopes(centre: float, values: Sequence[float]) -> Vector:
    """Return the change per step along each direction. `values` holds all steps up, then down.

    Central where both sides are in the support, and one-sided at a wall.
    """
    half = len(values) // 2
    result = []
    for up, down in zip(values[:half], values[half:], strict=True):
        if up > -math.inf:
            result.append((up - down) / 2 if down > -math.inf else up - centre)
        else:
            result.append(centre - down if down > -math.inf else 0.0)
    return np.array(result)


def axis_widths(
    log_density: Callable[[Vector], float], x: Vector, chosen: Flags | bool = True
) -> Vector:
    """Estimate the conditional standard deviation along each `chosen` axis. Any other gets 1."""
    centre, widths = log_density(x), np.ones(x.size)
    for axis in np.flatnonzero(np.broadcast_to(chosen, x.shape)).tolist():
        widths[axis] = _width(log_density, x, centre, axis)
    return widths


def _width(log_density: Callable[[Vector], float], x: Vector, centre: float, axis: int) -> float:
    direction = np.zeros(x.size)
    direction[axis] = 1.0
    # Below this, x + h rounds back to x.
    least = max(1e-12 * abs(float(x[axis])), 1e-30)
    rounding = 1e-14 * abs(centre)
    h, too_short, too_long = max(1.0, 1e3 * least), least, math.inf
    for _ in range(24):
        up, down = log_density(x + h * direction), log_density(x - h * direction)
        at_wall = min(up, down) == -math.inf
        bend = abs(max(up, down) - centre if at_wall else up + down - 2 * centre) / (1 + rounding)
        if 0.25 < bend < 4:
            return h / math.sqrt(bend)
        too_short, too_long = (h, too_long) if bend < 1 else (too_short, h)
        if too_long < 2 * too_short:
            return too_short
        h *= min(max(1 / math.sqrt(bend + 1e-300), 0.01), 100)
        if not 1.2 * too_short < h < too_long / 1.2:
            h = math.sqrt(too_short * min(too_long, 1e4 * too_short))
        if h > 1e15:
            break
    # There is no curvature at any scale: the log-density is flat or linear.
    return 1.0 if too_long == math.inf else too_short
