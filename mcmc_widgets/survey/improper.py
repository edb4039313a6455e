"""Evidence that a density has no finite mass: a way along which it never falls off."""

import math

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.mapped import seen_from
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.survey.ascent import ascend, completed

IMPROPER = (
    "Is the posterior improper, is the sign flipped, or does the function return a density "
    "where it should return a log-density?"
)
FAR = 1e11
"""In widths. Much further, and rounding would hide the ridge."""


def never_falls(target: Density, here: Vector, way: Vector) -> bool:
    """Whether the density holds up for ever from `here` along `way`, or along a ridge near it."""
    target = target.fork()
    with np.errstate(all="ignore"):
        return _follow(target, here, way)


def _follow(target: Density, here: Vector, way: Vector) -> bool:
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
            coordinates = Coordinates().whitened(there, target.widths)
            z, height = completed(ascend(seen_from(coordinates, target), np.zeros(target.dim)))
            there = coordinates.to_user(z)
        way = there - here
        if not (height > floor and length(way) > wanted / 4):
            return False
        if wanted > FAR / 10:
            return True
    return False
