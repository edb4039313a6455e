"""Slice sampling, one parameter at a time."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import count, percent
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.step import Step

MAX_WIDTHS = 100
"""How many widths a bracket may span: Neal's `m`."""


@declare(strict=True, accept_test=False, step_size=lambda p: 3 * p.width)
def slice_sampling(
    target: Density, x: Vector, rng: Generator, *, step_size: float = 1.0
) -> Iterator[Step]:
    """Draw a height under the density, then a point from where the density is above it.

    Neal (2003), with stepping out and shrinkage. `step_size` is the bracket's first width.

    Examples
    --------
    >>> len(next(slice_sampling(targets.banana(), [0, 0], np.random.default_rng(1))).links)
    2
    """
    log_p = target(x)
    while True:
        path, heights, brackets, misses = [x], [], [], []
        for axis in range(x.size):
            x, log_p, height, bracket, missed = slice_along(target, x, log_p, axis, step_size, rng)
            path.append(x)
            heights.append(height)
            brackets.append(bracket)
            misses += missed
        yield Step(x, log_p, path=np.array(path), links=brackets, others=misses, heights=heights)


class Slice(NamedTuple):
    position: Vector
    log_density: float
    height: float
    """The height of the slice, as a share of the density where the update began."""
    bracket: tuple[Vector, Vector]
    misses: list[Vector]


def slice_along(
    target: Density, x: Vector, log_p: float, axis: int, width: float, rng: Generator
) -> Slice:
    """Update one coordinate, leaving its conditional distribution as it is."""

    def at(value: float) -> Vector:
        point = x.copy()
        point[axis] = value
        return point

    drop = rng.standard_exponential()  # Minus the log of a uniform number.
    height = log_p - drop
    here = float(x[axis])
    left = here - width * rng.random()
    right = left + width
    # Sharing the allowance between the sides at random keeps the move reversible.
    allowance = int(MAX_WIDTHS * rng.random())
    for _ in range(allowance):
        if target(at(left)) < height:
            break
        left -= width
    for _ in range(MAX_WIDTHS - 1 - allowance):
        if target(at(right)) < height:
            break
        right += width
    bracket = (at(left), at(right))
    misses: list[Vector] = []
    while True:
        value = left + (right - left) * rng.random()
        candidate = at(value)
        log_p = target(candidate)
        if log_p >= height or value == here:
            return Slice(candidate, log_p, math.exp(-drop), bracket, misses)
        misses.append(candidate)
        left, right = (value, right) if value < here else (left, value)


@caption_of(slice_sampling, labels={"links": "bracket", "others": "outside the slice"})
def caption(step: Step, say: Say) -> str:
    assert step.others is not None
    assert step.heights is not None
    misses = len(step.others)
    shrunk = f" The bracket shrank after {count(misses, 'failed attempt')}." if misses else ""
    each = "Drew" if len(step.heights) == 1 else "For each parameter, drew"
    shares = ", then ".join(map(percent, step.heights[:2])) + (", …" if step.heights[2:] else "")
    return (
        f"{each} a height under the density ({shares} of it), and widened a bracket to cover the "
        f"slice at that height. A random point in the slice gave {say(step.position)}.{shrunk}"
    )
