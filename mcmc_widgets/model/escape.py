"""Evidence that a density has no finite mass: a way along which it never falls off."""

import math

import numpy as np

from mcmc_widgets.model.arrays import Vector
from mcmc_widgets.model.climb import OutOfTime, ascend, check_deadline
from mcmc_widgets.model.coordinates import Coordinates
from mcmc_widgets.model.target import Target

IMPROPER = (
    "Is the posterior improper, is the sign flipped, or does the function return a density "
    "where it should return a log-density?"
)
FAR = 1e11
"""In widths. Much further, and rounding would hide the ridge."""


def never_falls(target: Target, here: Vector, way: Vector, deadline: float = math.inf) -> bool:
    """Whether the density holds up for ever from `here` along `way`, or along a ridge near it."""
    target = target.fork()
    try:
        check_deadline(deadline)
        with np.errstate(all="ignore"):
            return _follow(target, here, way, deadline)
    except OutOfTime:
        return False


def _follow(target: Target, here: Vector, way: Vector, deadline: float) -> bool:
    def length(move: Vector) -> float:
        return float(np.linalg.norm(move / target.widths))

    first, level = length(way), target.probe(here) - 5
    # A chain's path only roughly points along a ridge, so each stride may climb back onto it.
    on_ridge = first > 10 and np.count_nonzero(way) > 1
    while 0 < (wanted := 100 * length(way)) < math.inf:
        # For the total mass to be finite, the density has to fall faster than 1 / distance.
        floor, there = level - math.log(wanted / first), here + 100 * way
        height = target.probe(there)
        if on_ridge and -math.inf < height < level:
            frame = Coordinates().whitened(there, target.widths)
            z, height = ascend(target, frame, np.zeros(target.dim), deadline)
            there = frame.to_user(z)
        way = there - here
        if not (height > floor and length(way) > wanted / 4):
            return False
        if wanted > FAR / 10:
            return True
    return False
