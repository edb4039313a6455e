"""`Model`: a density in the user's own coordinates, with all else that the kit knows about it."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.calling.differences import STEP, axis_widths, slopes
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.space import Space

T = TypeVar("T")


@dataclass(slots=True)
class Counts:
    """The calls that a model has had. A minibatch counts as its share of the data."""

    densities: float = 0
    gradients: float = 0
    nans: int = 0
    errors: int = 0
    """Calls that raised far from the mass, and so were rejections."""
    examples: dict[str, str] = field(default_factory=dict)
    """Under `"nans"` and `"errors"`, the first of each in words."""
    highest: float = -math.inf
    """The highest log-density that any call returned."""


class Model(Density):
    """The kit's side of a `Target`. `as_model` makes one from anything that a user may pass."""

    space: Space
    start: Vector
    """The position at which chains begin."""
    counts: Counts
    _shared: dict[object, Any]
    data_model: DataModel | None = None
    """The prior, likelihood and rows behind a target from `from_data`."""
    distribution: object = None
    """The SciPy distribution behind a target that was made from one."""
    fit: Fit | None = None
    source: str | None = None
    """The expression that makes a built-in target, for Show code."""
    moves: str = ""
    """The name of the sampler that a built-in target gets when none is named."""
    usual_start: Vector | None = None
    """Where a built-in target starts when no start is given."""
    gradient_is_tested: bool = False
    """Whether the gradient is already known to be right, so that a run need not check it."""
    is_vectorized: bool = False
    """Whether a batch of points can take a single call."""

    @property
    def names(self) -> list[str]:
        return self.space.names

    @property
    def exact(self) -> Exact | None:
        """The right answers, or None if they are unknown."""
        return None

    @property
    def widths(self) -> Vector:
        """The conditional standard deviation along each axis, roughly, judged at the start."""
        return self.shared(_widths)

    def shared(self, measure: Callable[..., T], *args: object) -> T:
        """Return `measure(self.fork(), *args)`, worked out once for all forks with this start."""
        if (key := (measure, *args)) not in self._shared:
            self._shared[key] = measure(self.fork(), *args)
        return cast(T, self._shared[key])

    @abstractmethod
    def check_start(self, x: Vector) -> None:
        """Raise `TargetError` unless a chain can start at `x`."""

    @abstractmethod
    def fork(self, start: Vector | None = None) -> Self:
        """Return the same model with counts of its own, and perhaps another start."""

    @abstractmethod
    def minibatch(self, size: int, rng: Generator) -> Self:
        """Return an unbiased estimate of this model from `size` rows, drawn with replacement."""

    def without_range_checks(self) -> Self:
        """Return a faster copy with the same counts, for a caller that keeps to the bounds."""
        return self

    def _by_differences(self, x: ArrayLike) -> tuple[float, Vector]:
        """Return the log-density, and its gradient from central differences."""
        if (value := self(x)) == -math.inf:
            return value, np.zeros(self.dim)
        nearby = self.try_batch(np.asarray(x) + self._offsets)
        return value, slopes(value, nearby) / (STEP * self.widths)

    @cached_property
    def _offsets(self) -> Array:
        steps = np.diag(STEP * self.widths)
        return np.vstack([steps, -steps])


def _widths(model: Model) -> Vector:
    with np.errstate(all="ignore"):
        return axis_widths(model.probe, model.start, ~model.space.integers)
