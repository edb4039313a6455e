"""What a density's misbehaviour means when it happens far from the mass.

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
"""Where only the fall on the way shows a point to be far, it has to be this many times as far."""
NUMERICAL_ERRORS = (ArithmeticError, ValueError)
"""Errors that a correct function can raise at an extreme point. `LinAlgError` is a `ValueError`."""


def negligible(dim: int) -> float:
    """How far below the highest log-density there is no mass to speak of.

    Typical draws lie `dim / 2` below it, and `exp(-20)` is past what any run could resolve.
    """
    return 20.0 + dim


def fails_far_out(probe: Probe, space: Space, peak: Vector, height: float, x: Vector) -> bool:
    """Whether `x` is far from the mass, judged on the way from `peak` while the function works."""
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
    # Short of the edge, since a density often runs down to zero at the edge of its support.
    inside = 0.8 * float(works)
    fall = height - along(inside)
    # A Normal's log-density would go on falling with the square of the distance.
    return fall > negligible(space.dim) * min(1.0, (EXTRAPOLATION * inside) ** 2) > 0


def lowest_plausible(at_start: float) -> float:
    """A log-density below which a value may be a stand-in for `-inf`, such as -99999 or -1e30."""
    return 2 * min(at_start, 0) - 9e4


def stands_for_zero(probe: Probe, start: Vector, x: Vector, value: float) -> bool:
    """Whether a very low `value` is a constant, where a real one would go on falling."""
    nudge = 1e-3 * (x - start)
    beside = probe(x + nudge)
    beside = beside if beside > -math.inf else probe(x - nudge)
    return abs(beside - value) < 1e-6 * -value
