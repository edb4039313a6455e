"""A proposal made safe by mixing it with one that has heavy tails."""

import math

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.samplers.independent.proposals import StudentT, log_pdf


class Defensive:
    """Half of its draws are from each, so no weight is over twice what the better would give.

    Hesterberg (1995).
    """

    def __init__(self, proposal: Distribution, heavy: StudentT) -> None:
        self._proposal, self._heavy = proposal, heavy

    def rvs(self, size: int, random_state: Generator) -> Array:
        own = draw_from(self._proposal, random_state, size)
        heavy = self._heavy.rvs(size, random_state)
        return np.where(random_state.random((size, 1)) < 0.5, own, heavy)

    def logpdf(self, points: Array) -> Vector:
        with np.errstate(all="ignore"):
            parts = log_pdf_far_out(self._proposal, points), self._heavy.logpdf(points)
            return np.asarray(np.logaddexp(*parts) - math.log(2))


def log_pdf_far_out(proposal: Distribution, points: Array) -> Vector:
    """At a heavy tail's draws, some of which overflow. SciPy may refuse those, or give NaN."""
    values = np.full(len(points), -math.inf)
    if (finite := np.isfinite(points).all(axis=1)).any():
        values[finite] = log_pdf(proposal, points[finite])
    return np.where(np.isnan(values), -math.inf, values)
