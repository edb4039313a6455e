"""`Population`: many points that a sampler holds at once, and the arithmetic of their weights."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.survey.fit import log_sum as log_sum
from mcmc_widgets.survey.fit import normalised as normalised


class Population(NamedTuple):
    """Walkers or particles. Only `points` is required. Never edit one that has been yielded."""

    points: Array
    log_densities: Vector | None = None
    log_weights: Vector | None = None
    """Up to a constant, which `retired` shares. Without them, all weigh the same."""
    families: Indices | None = None
    """The first particle that each point descends from."""
    live: Vector | None = None
    """The number of live points when each point was retired, in nested sampling."""
    retired: tuple["Population", ...] = ()
    """Points that move no more but still count, the oldest first."""
    spread: Array | None = None
    """If each point is the mean of a Normal, the matrix that turns standard noise into that."""
    previous: Array | None = None
    """Where the points were before this step, if it moved them."""
    culled: Array | None = None
    """The points that this step dropped."""
    followed: Callable[[Array], Vector] | None = None
    """The log of the density that the points are moving in, if that is not the target."""
    forces: Array | None = None
    """`(2, few, dim)`: what pulled the first few points uphill, and what pushed them apart."""

    def whole(self) -> "Population":
        """Return one population, with the retired points in front of the others."""
        if not self.retired:
            return self
        parts = (*self.retired, self)

        def joined(field: str) -> Vector | None:
            each = [getattr(part, field) for part in parts]
            return None if each[0] is None else np.concatenate(each)

        points = np.concatenate([part.points for part in parts])
        return Population(
            points, joined("log_densities"), joined("log_weights"), live=joined("live")
        )

    @property
    def weights(self) -> Vector:
        """The weights, which add up to 1 or are all 0."""
        if self.log_weights is None:
            return np.full(len(self.points), 1 / len(self.points))
        return normalised(self.log_weights)

    def variance_of_sum(self, terms: Array) -> Vector:
        """Estimate the variance, from run to run, of the sum of `terms`, `(point, column)`.

        Related particles have correlated errors, so families are summed first (Chan and Lai 2013).
        An error in one
        shrinkage is passed on to every later point (Keeton 2011).
        """
        if self.live is not None:
            terms = terms - np.cumsum(terms[::-1], axis=0)[::-1] / self.live[:, None]
        alone = np.square(terms).sum(axis=0)
        if self.families is None:
            return np.asarray(alone)
        together = np.array([np.bincount(self.families, column) for column in terms.T])
        return np.asarray(np.maximum(np.square(together).sum(axis=1), alone))


def kish_ess(weights: Vector) -> float:
    """Return the effective sample size of these normalised weights (Kish 1965)."""
    return 1 / float(weights.dot(weights)) if weights.any() else 0.0


def systematic(weights: Vector, count: int, u: float) -> Indices:
    """Choose `count` points by systematic resampling: each in proportion to its weight."""
    total = np.cumsum(weights)
    chosen = total.searchsorted((u + np.arange(count)) * (total[-1] / count), side="right")
    return np.asarray(np.minimum(chosen, total.argmax()))
