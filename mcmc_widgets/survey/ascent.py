"""The L-BFGS optimiser (Nocedal 1980) as a generator, since SciPy's cannot pause for a widget."""

import math
from collections import deque
from collections.abc import Callable, Generator
from typing import TypeAlias, TypeVar, cast

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.density import Density

T = TypeVar("T")
Pausable: TypeAlias = Generator[None, None, T]
"""A generator that pauses every few evaluations, and finally returns its result."""

MAX_ITERATIONS = 100
MEMORY = 10
FIRST_STRIDE = 0.1
"""The first step's length, in standard deviations. A longer step could pass a narrow mode."""
LEVEL = 1e-5
"""The optimiser stops when the gradient, in whitened coordinates, is shorter than this."""
LEAST_GAIN = 1e-7
"""The optimiser also stops when a step gains less. At a wall the gradient is never zero."""


def completed(work: Pausable[T]) -> T:
    """Do all of `work`, and return its result."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            return cast(T, end.value)


def gradient_at(density: Density, z: Vector) -> Vector:
    """Return the gradient at a point that the kit chose. Any failure gives NaN."""
    try:
        value, gradient = density.value_and_grad(z)
    except TargetError:
        return np.full(z.size, np.nan)
    return gradient if value > -math.inf else np.full(z.size, np.nan)


def ascend(
    density: Density, z: Vector, arrived: Callable[[Vector], bool] = lambda z: False
) -> Pausable[tuple[Vector, float]]:
    """Maximise from `z`, or stop when `arrived`. Return the last point and its log-density."""
    value, gradient = density.probe(z), gradient_at(density, z)
    history: deque[tuple[Vector, Vector]] = deque(maxlen=MEMORY)
    for _ in range(MAX_ITERATIONS):
        yield
        steepness = float(np.linalg.norm(gradient))
        if not LEVEL < steepness < math.inf:
            break
        way = _newton_step(gradient, history) if history else FIRST_STRIDE * gradient / steepness
        length, higher = _line_search(density, z, way, value, float(gradient @ way))
        move, gain = length * way, higher - value
        z, value = z + move, higher
        if gain <= LEAST_GAIN + 1e-14 * abs(value) or arrived(z):
            break
        before, gradient = gradient, gradient_at(density, z)
        if move @ (before - gradient) > 0:
            history.append((move, before - gradient))
    return z, value


def _newton_step(gradient: Vector, history: deque[tuple[Vector, Vector]]) -> Vector:
    """Multiply the gradient by the inverse Hessian of past steps (two-loop recursion)."""
    way, weights = gradient, []
    for move, change in reversed(history):
        weights.append(move @ way / (move @ change))
        way = way - weights[-1] * change
    move, change = history[-1]
    way = way * (move @ change / (change @ change))
    for (move, change), weight in zip(history, reversed(weights), strict=True):
        way = way + (weight - change @ way / (move @ change)) * move
    return way


def _line_search(
    density: Density, z: Vector, way: Vector, value: float, slope: float
) -> tuple[float, float]:
    """Return the multiple of `way` by which to move, and the log-density after that move.

    The search fits parabolas to values alone, since a gradient may cost many evaluations.
    """
    best, highest, length = 0.0, value, 1.0
    for _ in range(12 if slope > 0 else 0):
        height = density.probe(z + length * way)
        sag = value + slope * length - height
        top = slope * length / (2 * sag) if sag > 0 else math.inf  # In units of `length`.
        if height > highest:
            best, highest = length, height
            if top < 1.5:
                break
            length *= min(top, 10)
        elif best:
            break
        else:
            length *= min(max(top, 0.1), 0.5)
    return best, highest
