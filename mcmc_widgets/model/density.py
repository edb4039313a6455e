"""`Density`: all that a sampler may ask of the distribution that it is given."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.calling.differences import axis_widths
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.space import Space


@dataclass(slots=True)
class Counts:
    """What has been asked of a density. A minibatch counts as its share of the data."""

    densities: float = 0
    gradients: float = 0
    nans: int = 0
    errors: int = 0
    """Calls that raised far from the mass, and so were rejections."""
    examples: dict[str, str] = field(default_factory=dict)
    """Under `"nans"` and `"errors"`, the first of each in words."""
    highest: float = -math.inf
    """The highest log-density that has been asked for."""


class Density(Protocol):
    """A `Target`, or a view of one. Its values are finite or `-inf`, and never NaN."""

    space: Space
    dim: int
    counts: Counts
    memo: dict[str, object]
    """What was expensive to work out, shared by all the chains that have this start."""
    data_model: DataModel | None
    """The prior, likelihood and rows behind a target from `from_data`."""
    distribution: object = None
    """The SciPy distribution behind a target that was made from one."""

    @property
    def start(self) -> Vector: ...

    @property
    def has_gradient(self) -> bool:
        """Whether the gradient is analytic, not a finite difference."""

    @property
    def exact(self) -> Exact | None:
        """The right answers, where they are known."""

    def __call__(self, x: ArrayLike) -> float:
        """The log-density at `x`."""

    def value_and_grad(self, x: ArrayLike) -> tuple[float, Vector]:
        """The log-density and its gradient, which is zero outside the support."""

    def probe(self, x: ArrayLike) -> float:
        """The log-density at a point of the kit's own choosing, where failure only means `-inf`."""

    def check_start(self, x: Vector) -> None:
        """Raise `TargetError` unless a chain can start at `x`."""

    def describe(self, x: ArrayLike) -> str:
        """A point in words, for a message."""

    def fork(self, start: Vector | None = None) -> "Density":
        """The same density with counts of its own, and perhaps another start."""

    def minibatch(self, size: int, rng: Generator) -> "Density":
        """An unbiased estimate of this density from `size` rows, drawn with replacement."""

    @property
    def names(self) -> list[str]:
        return self.space.names

    @cached_property
    def widths(self) -> Vector:
        """How far the density reaches along each axis, judged at the start."""
        with np.errstate(all="ignore"):
            return axis_widths(self.fork().probe, self.start)

    def grad(self, x: ArrayLike) -> Vector:
        """The gradient of the log-density at `x`."""
        return self.value_and_grad(x)[1]

    def many(self, points: Array) -> list[float]:
        """`probe` at each row."""
        return [self.probe(point) for point in points]

    def each(self, points: Array) -> Vector:
        """The log-density at each row, as a call would give it. This is for a sampler's points."""
        return np.array([self(point) for point in points], float)

    def each_with_grad(self, points: Array) -> tuple[Vector, Array]:
        """`value_and_grad` at each row."""
        values, gradients = zip(*map(self.value_and_grad, points), strict=True)
        return np.array(values), np.array(gradients)
