"""Mistakes in the user's function: a parameter that it ignores, and a sum that skips NaN."""

import itertools
import math

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.ascent import Pausable
from mcmc_widgets.survey.search import LEAST_SHARE

MAX_TRIED = 50
"""Only the last 50 parameters are tested. A start that is too long has its extras at the end."""


def ignored_axes(target: Model) -> Pausable[tuple[int, ...]]:
    """Return the continuous coordinates on which the log-density does not depend."""
    # A parameter can be idle at the start alone, as b is in a * b at a = 0.
    jittered = target.start * 1.001 + 1e-3 * np.random.default_rng(0).random(target.dim)
    jittered = np.where(target.space.integers, target.start, jittered)
    bases = [(x, value) for x in (jittered, target.start) if (value := target.probe(x)) > -math.inf]
    ignored = []
    for axis in np.flatnonzero(~target.space.integers)[-MAX_TRIED:].tolist():
        for (x, value), move in itertools.product(bases, (1, -1, 1e9, -1e9)):
            moved = x.copy()
            moved[axis] += move * (1 + abs(x[axis]))
            if target.probe(moved) != value:
                break
        else:
            ignored.append(axis)
        yield
    return tuple(ignored)


def is_zero(log_densities: Array) -> Flags:
    """Mark the exact zeros. Taking a Jacobian off again leaves a rounding error."""
    return np.abs(log_densities) < 1e-9


def edge_of_zeros(target: Model, positions: Array, log_densities: Vector) -> Pausable[str]:
    """Describe a point where the log-density jumps to exactly 0.0, if draws lie beyond one.

    A sum that skips NaN, as pandas' does, gives 0.0 just where the density should be zero.
    """
    at_zero = is_zero(log_densities)
    if at_zero.mean() < LEAST_SHARE / 2 or len(np.unique(positions[at_zero], axis=0)) < 2:
        return ""
    zero = positions[at_zero][0]
    other = positions[~at_zero][0] if not at_zero.all() else target.start
    away, edge = other - zero, target.probe(other)
    if target.probe(zero) != 0 or edge == 0:
        return ""
    for _ in range(30):
        middle = (zero + other) / 2
        if (value := target.probe(middle)) == 0:
            zero = middle
        else:
            other, edge = middle, value
        yield
    # A plateau has no jump at its edge, and a staircase no slope beyond it.
    jumps = abs(edge) > 0.01 and target.probe(other + 1e-6 * away) != edge
    return target.describe(zero) if jumps else ""
