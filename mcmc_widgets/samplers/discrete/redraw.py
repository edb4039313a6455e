"""Redraw an integer given all the other parameters, exactly, however wide its range."""

import math

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Indices, Vector
from mcmc_widgets.model.model import Model
from mcmc_widgets.model.ranges import LARGEST_INTEGER, MAX_TABULATED

MAX_LISTED = 24
"""The most values for which trying them all costs no more than slice sampling."""
SLICE_WIDTHS = (4, 64, 1024)
"""Where a range is open, the first bracket of each slice. The wider ones cross valleys.

One slice leaves a correlation of up to a half with the last value, and so three leave little.
"""
UNIFORM_SHARE = 0.2
"""The share of tabulated jumps that are uniform, in case the start was far from the mass."""


class LogMasses(dict[int, float]):
    """The log-density at each value of one integer, worked out when it is first asked for.

    It writes those values into `x`.
    """

    def __init__(self, target: Model, x: Vector, axis: int, first: float, last: float) -> None:
        self.target, self.x, self.axis, self.first, self.last = target, x, axis, first, last

    def __missing__(self, k: int) -> float:
        if not self.first <= k <= self.last:
            return -math.inf
        self.x[self.axis] = k
        self[k] = log_p = self.target(self.x)
        return log_p


def redraw_integers(
    target: Model, x: Vector, log_p: float, axes: Indices, rng: Generator
) -> tuple[Vector, float]:
    """Update each of `axes` in turn, and give the new position with its log-density."""
    x = x.copy()
    # With hundreds of labels, checking each range at each call would be much of the work.
    quick = target.without_range_checks()
    ranges = target.space.ranges[axes].clip(-LARGEST_INTEGER, LARGEST_INTEGER)
    for axis, (first, last) in zip(axes.tolist(), ranges.astype(int).tolist(), strict=True):
        if last - first < MAX_LISTED:
            x[axis], log_p = listed_draw(quick, x, log_p, axis, range(first, last + 1), rng)
            continue
        k, log_mass = int(x[axis]), LogMasses(target, x, axis, first, last)
        log_mass[k] = log_p
        if max(-first, last) < LARGEST_INTEGER:
            k = bounded_draw(log_mass, k, range(first, last + 1), rng)
        else:
            for width in SLICE_WIDTHS:
                k = doubling_slice(log_mass, k, width, rng)
        log_p = log_mass[k]
        x[axis] = k
    return x, log_p


def listed_draw(
    target: Model, x: Vector, log_p: float, axis: int, values: range, rng: Generator
) -> tuple[int, float]:
    """Draw one of `values`, and return it with its log-density. This overwrites `x[axis]`.

    The largest log mass plus Gumbel noise is an exact draw, and needs no normalising.
    """
    here = int(x[axis])
    chosen, highest = (here, log_p), log_p + rng.gumbel()
    for k in values:
        if k != here:
            x[axis] = k
            log_mass = target(x)
            if (noisy := log_mass + rng.gumbel()) > highest:
                chosen, highest = (k, log_mass), noisy
    return chosen


def bounded_draw(log_mass: LogMasses, k: int, values: range, rng: Generator) -> int:
    """Update an integer with a finite range: a jump, which can reach far modes, then slices."""
    if len(values) * np.count_nonzero(log_mass.target.space.integers) <= MAX_TABULATED:
        k = tabulated_jump(log_mass, k, values, rng)
    for _ in SLICE_WIDTHS:
        height = log_mass[k] - rng.standard_exponential()
        left, right = values.start, values.stop
        while log_mass[new := int(rng.integers(left, right))] < height:
            left, right = (new + 1, right) if new < k else (left, new)
        k = new
    return k


def tabulated_jump(log_mass: LogMasses, k: int, values: range, rng: Generator) -> int:
    """Take a Metropolis-Hastings step, proposed from the integer's masses at the start."""
    q = log_mass.target.shared(_masses_at_start, log_mass.axis, values)
    place = int(q.cumsum()[:-1].searchsorted(rng.random()))
    log_hastings = math.log(q[k - values.start] / q[place])
    log_ratio = log_mass[values[place]] - log_mass[k]
    return values[place] if rng.standard_exponential() > -(log_ratio + log_hastings) else k


def _masses_at_start(target: Model, axis: int, values: range) -> Vector:
    points = np.tile(target.start, (len(values), 1))
    points[:, axis] = values
    log_masses = np.array(target.try_batch(points))
    masses = np.exp(log_masses - log_masses.max())
    return np.asarray((1 - UNIFORM_SHARE) * masses / masses.sum() + UNIFORM_SHARE / len(values))


def doubling_slice(log_mass: LogMasses, k: int, width: int, rng: Generator) -> int:
    """Take Neal's (2003) slice step with doubling. A bracket includes `left` but not `right`."""
    height = log_mass[k] - rng.standard_exponential()

    def encloses(left: int, right: int) -> bool:
        return log_mass[left] < height and log_mass[right] < height

    def could_return(new: int, left: int, right: int) -> bool:
        """Return whether doubling from `new` would have reached this same bracket."""
        while right - left > width:
            middle = (left + right) // 2
            left, right = (left, middle) if new < middle else (middle, right)
            if not left <= k < right and encloses(left, right):
                return False
        return True

    left = k - int(rng.integers(width))
    right = left + width
    while right - left < 4 * LARGEST_INTEGER and not encloses(left, right):
        left, right = (2 * left - right, right) if rng.random() < 0.5 else (left, 2 * right - left)
    bracket = left, right
    while True:
        new = int(rng.integers(left, right))
        if log_mass[new] >= height and could_return(new, *bracket):
            return new
        left, right = (new + 1, right) if new < k else (left, new)
