"""`Density`: all that a sampler needs from the distribution that it is given."""

from typing import Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Vector


class Density(Protocol):
    """A log-density in some coordinate system. Its values are finite or `-inf`, and never NaN."""

    dim: int
    has_gradient: bool
    """Whether the gradient is analytic. If not, it is a finite difference."""

    def __call__(self, x: ArrayLike) -> float:
        """Return the log-density at `x`."""

    def value_and_grad(self, x: ArrayLike) -> tuple[float, Vector]:
        """Return the log-density and its gradient, which is zero outside the support."""

    def probe(self, x: ArrayLike) -> float:
        """Return the log-density at a point that the kit chose. Any failure gives `-inf`."""

    def describe(self, x: ArrayLike) -> str:
        """Write a point with the user's names and values, for a message."""

    def minibatch(self, size: int, rng: Generator) -> "Density":
        """Return an unbiased estimate of this density from `size` rows, drawn with replacement."""

    def grad(self, x: ArrayLike) -> Vector:
        """Return the gradient of the log-density at `x`."""
        return self.value_and_grad(x)[1]

    def batch(self, points: Array) -> Vector:
        """Return the log-density at each row of `points`."""
        return np.array([self(point) for point in points], float)

    def batch_with_grad(self, points: Array) -> tuple[Vector, Array]:
        """Return the log-density and the gradient at each row of `points`."""
        values, gradients = zip(*map(self.value_and_grad, points), strict=True)
        return np.array(values), np.array(gradients)

    def try_batch(self, points: Array) -> list[float]:
        """Return `probe` at each row of `points`."""
        return [self.probe(point) for point in points]
