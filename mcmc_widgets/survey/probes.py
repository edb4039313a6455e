"""Where to look for another mode. A probe costs one evaluation and a climb dozens, so screen first.

Beside a unit Normal, a mode of width 0.1 draws in only the points within 10 % of its distance.
Few climbs would start there, but a ray of probes that passes through shows a bump.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.climb import Mode

SPACING = 1.25
RADII = 1.5 * SPACING ** np.arange(22)
"""Of the probes on a ray, in widths: out to about 200."""
REACHES = (3, 4, 30, 12, 100, 30, 1000, 300)
"""Of each pair of blind climbs, in widths: in turn from the start and from the heaviest mode."""
BLIND_CLIMBS = 2 * len(REACHES)
MAX_MIRRORS = 200
RISE = 0.1
"""A log-density that gains this much on the way out from a mode has crossed a valley."""
LEAST_BUMP = 1e-3
"""Anything less may be rounding."""


class Lead(NamedTuple):
    """A probe that may belong to another mode."""

    promise: float
    """Above 1 if it lies beyond a valley, and otherwise the size of its bump."""
    position: Vector
    log_density: float


def _rays_in_a_fan(dim: int) -> int:
    """Return the rays that are probed together. A fan has the same number of probes either way.

    With more than three parameters only a wide mode can be met, so every other probe will do.
    """
    return 2 if dim <= 3 else 4


def fan_count(dim: int) -> int:
    """Return enough fans to meet a mode a tenth as wide in two dimensions, or half in five.

    In many more, a random ray meets only a mode that most rays do, and the axes matter most.
    """
    rays = min(100 * dim**2, max(4000 // dim, 6 * dim), 1000) if dim > 1 else 64
    return math.ceil(rays / _rays_in_a_fan(dim))


def screen_fan(target: Model, mode: Mode, index: int) -> list[Lead]:
    """Probe a few rays out from `mode`, and return the most promising probe of each, if any is."""
    count = _rays_in_a_fan(target.dim)
    rays = [_ray(mode.coordinates, target.dim, index * count + each) for each in range(count)]
    directions, offsets = map(np.array, zip(*rays, strict=True))
    radii = RADII[:: count // 2] * SPACING ** (count // 2 * offsets[:, None])
    points = radii[..., None] * directions[:, None]
    heights = reparameterised(mode.coordinates, target).try_batch(points.reshape(-1, target.dim))
    values = np.reshape(heights, radii.shape)
    # The width of the Normal that would fall so far. It is constant for a Normal, and changes
    # smoothly for skewed or heavy tails, but it peaks where another mode shows through.
    log_width = np.log(radii) - np.log(np.maximum(mode.log_density - values, 0.5)) / 2
    growth = log_width[:, 1:] - log_width[:, :-1]
    bumps = (growth[:, :-1] - growth[:, 1:]) / 2
    promise = (values[:, 1:] - values[:, :-1] > RISE).astype(float)
    is_bump = (growth[:, :-1] > 0) & (bumps > 0) & (bumps < np.inf)
    promise[:, :-1] += np.where(is_bump, np.fmin(bumps, 1), 0)
    return [
        Lead(promise[ray, k], mode.coordinates.to_user(points[ray, k + 1]), values[ray, k + 1])
        for ray, k in enumerate(promise.argmax(axis=1).tolist())
        if promise[ray, k] >= LEAST_BUMP
    ]


def _ray(coordinates: Coordinates, dim: int, index: int) -> tuple[Vector, float]:
    """A unit vector in `coordinates`, and by what part of `SPACING` its probes are pushed out."""
    pair, side = divmod(index, 2)
    sign = -1 if side else 1
    if dim == 1:
        return np.array([sign]), pair * 0.6180340 % 1
    # Modes often differ in just one parameter, which a random direction would hardly ever show.
    turn, kind = divmod(pair, 3)
    if kind == 0 and turn < 3 * dim:
        direction = (np.arange(dim) == turn % dim).astype(float)
        if coordinates.scale is not None and coordinates.scale.ndim == 2:
            direction = np.asarray(np.linalg.solve(coordinates.scale, direction), float)
        return sign * direction / np.linalg.norm(direction), turn // dim / 3
    if dim == 2:
        # Roberts's low-discrepancy sequence leaves no gaps, as random rays would.
        angle = 2 * math.pi * (index * 0.7548777 % 1)
        return np.array([math.cos(angle), math.sin(angle)]), index * 0.5698403 % 1
    direction, offset = _random_ray(dim, pair)
    return sign * direction, offset


@lru_cache(maxsize=1)
def _random_ray(dim: int, pair: int) -> tuple[Vector, float]:
    """Kept for the opposite ray, as seeding a generator takes longer than most densities do."""
    rng = np.random.default_rng(pair)
    direction = rng.standard_normal(dim)
    return direction / np.linalg.norm(direction), rng.random()


def mirror_count(dim: int) -> int:
    return min(1 + dim + dim * (dim - 1) // 2, MAX_MIRRORS)


def screen_mirror(target: Model, mode: Mode, index: int) -> list[Lead]:
    """Probe one image of `mode`, and return it if there is a valley between the two.

    Most modes of real models come from a symmetry, and may be any number of widths apart: all the
    signs flip, or one does, or two labels swap.
    """
    here, dim = mode.coordinates.shift, target.dim
    assert here is not None
    image = here.copy()
    if index == 0:
        image = -here
    elif index <= dim:
        image[index - 1] *= -1
    else:
        first, gap = index - dim - 1, 1
        while first + gap >= dim:
            first, gap = first - (dim - gap), gap + 1
        image[[first, first + gap]] = here[[first + gap, first]]
    plain = Coordinates(mode.coordinates.bounds, jacobian=mode.coordinates.jacobian)
    there, halfway = reparameterised(plain, target).try_batch(np.array([image, (here + image) / 2]))
    if not there > halfway + RISE:
        return []
    return [Lead(2 + 1 / (1 + abs(mode.log_density - there)), plain.to_user(image), there)]


def blind_start(target: Model, start: Coordinates, mode: Coordinates, index: int) -> Vector:
    """A scattered position, for the broad or distant modes that make no bump on a ray."""
    pair, side = divmod(index, 2)
    coordinates = mode if pair % 2 else start
    # Opposite pairs, so that both sides are tried at every reach.
    jump = np.random.default_rng([1, pair]).standard_normal(target.dim)
    jump *= (-1 if side else 1) * REACHES[pair] / np.sqrt(np.mean(jump**2))
    assert coordinates.scale is not None
    if coordinates.scale.ndim == 2:
        # Across a ridge too, not only along it: use each parameter's marginal width.
        jump = np.linalg.solve(coordinates.scale, np.linalg.norm(coordinates.scale, axis=1) * jump)
    for _ in range(12):
        if target.probe(coordinates.to_user(jump)) > -math.inf:
            break
        jump = jump / 2
    return coordinates.to_user(jump)
