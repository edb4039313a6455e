"""`find_map`: the highest mode."""

import math
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import PointLike, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.coerce import TargetLike, as_model
from mcmc_widgets.model.model import Model
from mcmc_widgets.model.target import Target
from mcmc_widgets.survey.ascent import completed
from mcmc_widgets.survey.search import ModeSearch, narrowest


class Optimum(NamedTuple):
    """The highest point that `find_map` found."""

    position: Vector
    log_density: float


def find_map(target: TargetLike, start: PointLike | None = None) -> Optimum:
    """Find the highest mode, by optimising from the start and from promising points around it.

    No Jacobian enters: this is the mode of the density as it was written.

    Examples
    --------
    >>> from scipy import stats
    >>> find_map(stats.gamma(3)).position.round(3)
    array([2.])
    """
    model = as_model(target, start)
    position, log_density = highest_point(model)
    return Optimum(model.space.values(position), log_density)


def highest_point(model: Model) -> Optimum:
    """Find the highest mode, in the coordinates that samplers move in."""
    if model.space.has_integers:
        name = model.space.coordinate_names[int(model.space.integers.argmax())]
        raise TargetError(
            f"A mode is found by climbing, which needs continuous parameters, and {name} is an "
            "integer. Sum it out of the model, fix its value, or sample."
        )
    search = ModeSearch(without_jacobian(model).fork(), jacobian=False)
    at_start, optima = completed(search.until(math.inf))
    best = max(optima, key=lambda optimum: optimum.log_density)
    position = best.position
    # Without a maximum, rounding stops the optimiser: far out, high up, or on a very thin spike.
    far = np.abs(position).max() > 1e30 or best.log_density > 1e15
    here, there = (
        narrowest(coordinates, in_user_coordinates=False)
        for coordinates in (at_start, best.coordinates)
    )
    if best.rising or (not best.trusted and (far or there < 1e-9 * here)):
        raise TargetError(
            f"The log-density has no highest point: it was still rising at "
            f"{model.describe(position)}. Check its sign, and that every parameter has a prior. "
            "A hierarchical model can have no mode and still be sampled."
        )
    return Optimum(position, best.log_density)


def without_jacobian(target: Model) -> Model:
    """Return the density of the target's values, as a function of its position."""
    space = target.space
    if space.aligned_dim:
        return target
    return as_model(Target(lambda x: target(x) - space.log_jacobian(x), target.start))
