"""Decide what an error or an extreme value means when it occurs far from the mass.

Samplers and searches try points that no user had in mind. There a formula may overflow, a matrix
may stop being positive definite, and a huge constant may stand for `-inf`.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.space import Space

Probe: TypeAlias = Callable[[Vector], float]
"""The user's value at a point, or NaN if the function raises."""

EXTRAPOLATION = 2.0
"""The safety factor on a distance that is extrapolated from where the function still works."""
NUMERICAL_ERRORS = (ArithmeticError, ValueError)
"""Errors that a correct function can raise at an extreme point. `LinAlgError` is a `ValueError`."""


def negligible(dim: int) -> float:
    """Return the drop from the highest log-density beyond which the mass is negligible.

    Typical draws lie `dim / 2` below it, and `exp(-20)` is past what any run could resolve.
    """
    return 20.0 + dim


def fails_far_out(probe: Probe, space: Space, peak: Vector, height: float, x: Vector) -> bool:
    """Return whether `x` is far from the mass, from the fall in density between `peak` and `x`."""
    coordinates = Coordinates.unbounded(space)
    near, way = coordinates.from_user(peak), coordinates.from_user(x) - coordinates.from_user(peak)
    if not np.isfinite(way).all():
        return True

    def along(share: float) -> float:
        return probe(coordinates.to_user(near + share * way))

    works = next((share for share in 0.5 ** np.arange(1, 60) if not math.isnan(along(share))), 0.0)
    for finer in (1.5, 1.2):
        if not math.isnan(along(works * finer)):
            works *= finer
    # Stay away from the edge, since a density often falls to zero at the edge of its support.
    inside = 0.8 * float(works)
    fall = height - along(inside)
    # A Normal's log-density would go on falling with the square of the distance.
    return fall > negligible(space.dim) * min(1.0, (EXTRAPOLATION * inside) ** 2) > 0


def lowest_plausible(at_start: float) -> float:
    """Return the log-density below which a value may stand for `-inf`, as -99999 or -1e30 do."""
    return 2 * min(at_start, 0) - 9e4


def stands_for_zero(probe: Probe, start: Vector, x: Vector, value: float) -> bool:
    """Return whether a very low `value` is a constant. A real log-density would keep falling."""
    nudge = 1e-3 * (x - start)
    beside = probe(x + nudge)
    beside = beside if beside > -math.inf else probe(x - nudge)
    return abs(beside - value) < 1e-6 * -value
