"""Cheap probes for other modes. A probe costs one call, and an optimisation costs dozens.

Beside a unit Normal, the optimiser finds a mode with a standard deviation of 0.1 only from points
very near to it. Few random starts are that near. But a ray of probes that passes the mode shows a
bump in the log-density.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.climb import Mode

SPACING = 1.25
RADII = 1.5 * SPACING ** np.arange(22)
"""The distances of the probes on a ray, in standard deviations: out to about 200."""
REACHES = (3, 4, 30, 12, 100, 30, 1000, 300)
"""The distance of each pair of random starts, measured in turn from the start and the mode."""
BLIND_CLIMBS = 2 * len(REACHES)
MAX_MIRRORS = 200
RISE = 0.1
"""A log-density that gains this much on the way out from a mode has crossed a valley."""
LEAST_BUMP = 1e-3
"""The smallest bump that counts. A smaller one may be rounding error."""


class Lead(NamedTuple):
    """A probe that may belong to another mode."""

    promise: float
    """A score: above 1 if the probe lies beyond a valley, and otherwise the size of its bump."""
    position: Vector
    log_density: float


def screenings(target: Model, first: Mode) -> Iterator[Callable[[list[Mode]], list[Lead]]]:
    """Yield the rounds of probing. Each is a function of the modes that are known by then."""
    dim = target.dim
    for image in itertools.islice(_mirror_images(first), MAX_MIRRORS):
        yield partial(_screen_mirror, target, first, image)
    # These rays meet a mode a tenth as wide in two dimensions, or half as wide in five. In many
    # more, a random ray meets only a mode that most rays do, and the axes matter most.
    rays = min(100 * dim**2, max(4000 // dim, 6 * dim), 1000) if dim > 1 else 64
    pairs = 1 if dim <= 3 else 2
    for index in range(math.ceil(rays / (2 * pairs))):
        yield partial(_screen_fan, target, index, pairs)


def _screen_fan(target: Model, index: int, pairs: int, modes: list[Mode]) -> list[Lead]:
    """Probe some pairs of rays out from a mode, and return each ray's most promising probe.

    With two pairs, each ray has every other probe, which is enough to meet a wide mode.
    """
    mode, numbers = modes[index % len(modes)], range(index * pairs, (index + 1) * pairs)
    rays = [ray for pair in numbers for ray in _two_rays(mode.coordinates, target.dim, pair)]
    directions, offsets = map(np.array, zip(*rays, strict=True))
    radii = RADII[::pairs] * SPACING ** (pairs * offsets[:, None])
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


def _two_rays(coordinates: Coordinates, dim: int, pair: int) -> list[tuple[Vector, float]]:
    """Return two unit vectors, each with the power of `SPACING` that scales its radii."""
    turn, kind = divmod(pair, 3)
    if dim == 1:
        direction, offset = np.ones(1), pair * 0.6180340 % 1
    elif kind == 0 and turn < 3 * dim:
        # Modes often differ in just one parameter, which a random direction would hardly ever show.
        direction, offset = (np.arange(dim) == turn % dim).astype(float), turn // dim / 3
        if coordinates.scale is not None and coordinates.scale.ndim == 2:
            direction = np.asarray(np.linalg.solve(coordinates.scale, direction), float)
    elif dim == 2:
        # Roberts's low-discrepancy sequence leaves no gaps, as random rays would.
        turns, offsets = np.outer([0.7548777, 0.5698403], [2 * pair, 2 * pair + 1]) % 1
        angles = 2 * math.pi * turns
        return [*zip(np.column_stack([np.cos(angles), np.sin(angles)]), offsets, strict=True)]
    else:
        rng = np.random.default_rng(pair)
        direction, offset = rng.standard_normal(dim), rng.random()
    direction = direction / np.linalg.norm(direction)
    return [(direction, offset), (-direction, offset)]


def _mirror_images(mode: Mode) -> Iterator[Vector]:
    """Yield the mode with all its signs flipped, then with each one, then with two swapped.

    Most modes of real models come from such a symmetry, and may be any number of widths apart.
    """
    assert mode.coordinates.shift is not None
    here, axes = mode.coordinates.shift, np.arange(mode.position.size)
    yield -here
    yield from (np.where(axes == axis, -here, here) for axis in axes)
    for gap in axes[1:]:
        for axis in axes[:-gap]:
            image = here.copy()
            image[[axis, axis + gap]] = here[[axis + gap, axis]]
            yield image


def _screen_mirror(target: Model, mode: Mode, image: Vector, _: list[Mode]) -> list[Lead]:
    """Return `image` of `mode`, if there is a valley between the two."""
    plain = Coordinates(mode.coordinates.bounds, jacobian=mode.coordinates.jacobian)
    both = np.array([image, (mode.coordinates.affine(0 * image) + image) / 2])
    there, halfway = reparameterised(plain, target).try_batch(both)
    promise = 2 + 1 / (1 + abs(mode.log_density - there))
    return [Lead(promise, plain.to_user(image), there)] if there > halfway + RISE else []


def blind_start(target: Model, start: Coordinates, mode: Coordinates, index: int) -> Vector:
    """Return a scattered position, for the broad or distant modes that make no bump on a ray."""
    pair, side = divmod(index, 2)
    coordinates = mode if pair % 2 else start
    # Opposite pairs, so that both sides are tried at every distance.
    jump = np.random.default_rng([1, pair]).standard_normal(target.dim)
    jump *= (-1 if side else 1) * REACHES[pair] / np.sqrt(np.mean(jump**2))
    assert coordinates.scale is not None
    if coordinates.scale.ndim == 2:
        # Across a ridge too, not only along it: use each parameter's marginal scale.
        jump = np.linalg.solve(coordinates.scale, np.linalg.norm(coordinates.scale, axis=1) * jump)
    for _ in range(12):
        if target.probe(coordinates.to_user(jump)) > -math.inf:
            break
        jump = jump / 2
    return coordinates.to_user(jump)
