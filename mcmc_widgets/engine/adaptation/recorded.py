"""Record a sampler's calls of the density, so that warm-up can use them at no cost."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.maps.mapped import MappedDensity
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model

ROUNDING = 1e-4
"""Two values at one point that differ by more than this show that the log-density is noisy."""


Evaluations: TypeAlias = dict[bytes, tuple[float, Vector | None]]
"""The log-density, and the gradient if it was asked for, by the bytes of the point."""
UNKNOWN = (math.nan, None)


class RecordedDensity(MappedDensity):
    """A mapped density that keeps one step's evaluations.

    Warm-up restarts a generator at every step, and the first thing that a generator does is to
    evaluate where it stands. That is answered from `known`, which the step before left.
    """

    def __init__(
        self, base: Model, coordinates: Coordinates, known: Evaluations, repeatable: bool | None
    ) -> None:
        super().__init__(base, coordinates)
        self.known, self.evaluations = known, dict(known)
        self.repeatable = repeatable
        """Whether the density gives the same value twice. None until that has been tried."""

    def __getattr__(self, name: str) -> Any:
        """Give a sampler in the user's coordinates, such as `gibbs`, the whole model."""
        if "coordinates" in vars(self) and self.coordinates.is_identity:
            return getattr(self.base, name)
        raise AttributeError(name)

    def __call__(self, x: ArrayLike) -> float:
        key = np.asarray(x, float).tobytes()
        if key in self.known:
            return self.known[key][0]
        value = super().__call__(x)
        self.evaluations.setdefault(key, (value, None))
        return value

    def value_and_grad(self, x: ArrayLike) -> tuple[float, Vector]:
        key = np.asarray(x, float).tobytes()
        value, gradient = self.known.get(key, UNKNOWN)
        if gradient is None:
            value, gradient = self.evaluations[key] = super().value_and_grad(x)
        return value, gradient.copy()  # A student's sampler may edit it.

    def carry_over(self, positions: Sequence[Vector]) -> None:
        """End a step: forget all but the evaluations at `positions`."""
        kept = {}
        for z in positions:
            if found := self.evaluations.get(key := z.tobytes()):
                kept[key] = found
                if self.repeatable is None:
                    self.repeatable = abs(self.probe(z) - found[0]) < ROUNDING
        # A chain sticks at a lucky value of a noisy density, and its step would be tuned to zero.
        self.known = kept if self.repeatable else {}
        self.evaluations = dict(self.known)
