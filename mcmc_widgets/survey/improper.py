"""Evidence that a density has infinite mass: a direction in which it never falls."""

import math
from collections.abc import Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.ascent import Pausable, ascend, completed

IMPROPER = (
    "Is the posterior improper, is the sign flipped, or does the function return a density "
    "where it should return a log-density?"
)
FAR = 1e10
"""The distance to which a direction is followed, in standard deviations. Rounding limits it."""
ON_PATH = 0.2
"""A parameter whose correlation with the slowest one is below this does not drift with it."""
WANDERING = 0.02
"""The variance of the means of a chain's eighths, over its own variance, at an ESS near 400."""


def never_falls(target: Model, here: Vector, direction: Vector) -> bool:
    """Say whether the density never falls from `here`, along `direction` or a ridge near it."""
    with np.errstate(all="ignore"):
        return completed(_follow(target.fork(), here, direction))


def _follow(target: Model, here: Vector, direction: Vector) -> Pausable[bool]:
    def length(move: Vector) -> float:
        return float(np.linalg.norm(move / target.widths))

    first, level = length(direction), target.probe(here) - 5
    # A chain's path only roughly points along a ridge, so we may optimise back onto it.
    on_ridge = first > 10 and np.count_nonzero(direction) > 1
    while 0 < (wanted := 100 * length(direction)) < math.inf:
        # For the total mass to be finite, the density has to fall faster than 1 / distance.
        floor, there = level - math.log(wanted / first), here + 100 * direction
        height = target.probe(there)
        if on_ridge and -math.inf < height < level:
            coordinates = Coordinates().whitened(there, target.widths)
            z, height = yield from ascend(reparameterised(coordinates, target), 0 * there)
            there = coordinates.to_user(z)
        direction = there - here
        if not (height > floor and length(direction) > wanted / 4):
            return False
        if wanted > FAR:
            return True
    return False


def endless_direction(target: Model, here: Vector, directions: dict[str, Vector]) -> Pausable[str]:
    """Return the name of the first direction in which the density never falls, or nothing."""
    for words, direction in directions.items():
        if (yield from _follow(target, here, direction)):
            return words
        yield
    return ""


def eighths(positions: Array) -> Array:
    """Return the mean of each eighth of each chain, as `(chain, 8, dim)`."""
    return np.stack([part.mean(axis=1) for part in np.array_split(positions, 8, axis=1)], axis=1)


def suspect_directions(
    positions: Array, some: Array, names: Sequence[str], *, in_order: bool
) -> tuple[Vector, dict[str, Vector]]:
    """Return a draw, and the directions in which the density may never fall from there.

    `some` is a selection of the rows of `positions`. Chains are suspected along the parameters that
    wander most, and draws with no order along their longest tails.
    """
    standard = (some - some.mean(axis=0)) / some.std(axis=0)
    wandering = eighths(positions).var(axis=(0, 1)) / some.var(axis=0)
    scores = np.nan_to_num(wandering if in_order else np.ptp(standard, axis=0))
    here = positions[0, -1] if in_order else some[np.abs(standard).sum(axis=1).argmin()]
    directions: dict[str, Vector] = {}
    for axis in np.argsort(-scores)[: 3 if scores.max() > WANDERING else 0].tolist():
        span = some[some[:, axis].argmax()] - some[some[:, axis].argmin()]
        alone = np.where(np.arange(len(names)) == axis, span, 0.0)
        if not directions:
            # Noise in a parameter that is well determined, such as a scale, leads off the ridge.
            path = np.where(np.abs(standard[:, axis] @ standard) / len(some) > ON_PATH, span, 0.0)
            directions = {"along a ridge": path, "along one end of a ridge": -path}
        directions |= {f"as {names[axis]} rises": alone, f"as {names[axis]} falls": -alone}
    return here, directions
