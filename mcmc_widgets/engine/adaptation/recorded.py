"""Note what a sampler asks of its target, so that warm-up never has to ask again."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.mapped import MappedDensity
from mcmc_widgets.model.maps.transforms import Coordinates

ROUNDING = 1e-4
"""Two values at one point that differ by more than this show that the log-density is noisy."""


class Evaluation(NamedTuple):
    value: float
    gradient: Vector | None


Evaluations: TypeAlias = dict[bytes, Evaluation]
"""By the bytes of the point."""


class Known(NamedTuple):
    """What one step of warm-up hands to the next. It is never edited."""

    evaluations: Evaluations
    """At the chains' positions."""
    repeatable: bool | None
    """Whether the density gives the same value twice. None until that has been tried."""


class RecordedDensity(MappedDensity):
    """A mapped density that keeps one step's evaluations.

    Warm-up restarts a generator at every step, and the first thing that a generator does is to
    evaluate where it stands. That is answered from the step before.
    """

    def __init__(self, base: Density, coordinates: Coordinates, known: Known) -> None:
        super().__init__(base, coordinates)
        self._known, self.evaluations = known, dict(known.evaluations)

    def __call__(self, x: ArrayLike) -> float:
        key = np.asarray(x, float).tobytes()
        if known := self._known.evaluations.get(key):
            return known.value
        value = super().__call__(x)
        self.evaluations.setdefault(key, Evaluation(value, None))
        return value

    def value_and_grad(self, x: ArrayLike) -> tuple[float, Vector]:
        key = np.asarray(x, float).tobytes()
        value, gradient = self._known.evaluations.get(key, (0.0, None))
        if gradient is None:
            value, gradient = super().value_and_grad(x)
            self.evaluations[key] = Evaluation(value, gradient)
        return value, gradient.copy()  # A student's sampler may edit it.

    def carry_over(self, positions: Sequence[Vector]) -> Known:
        """End a step: forget all but the evaluations at `positions`."""
        keys, repeatable = [z.tobytes() for z in positions], self._known.repeatable
        kept = {key: self.evaluations[key] for key in keys if key in self.evaluations}
        if repeatable is None and keys[0] in kept:
            repeatable = abs(self.probe(positions[0]) - kept[keys[0]].value) < ROUNDING
        # A chain sticks at a lucky value of a noisy density, and its step would be tuned to zero.
        self._known = Known(kept if repeatable else {}, repeatable)
        self.evaluations = dict(self._known.evaluations)
        return self._known
