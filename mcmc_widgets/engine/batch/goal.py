"""When a run has enough draws."""

import math
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arguments import as_count
from mcmc_widgets.engine.batch.batch import max_draws
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import MAX_R_HAT

FIRST_DRAWS = 100
"""The fewest draws a chain from which the ESS is estimated in order to plan the rest."""
MAX_DRAWS_PER_ESS = 250
"""A run gives up at this many draws for each effective one that was asked for."""
MIN_GROWTH, MAX_GROWTH = 1.25, 3.0
"""Few looks, far apart, leave little chance to stop at a lucky moment."""


class Goal(NamedTuple):
    """A length of at least `draws` a chain, and as many more as it takes to reach any `ess`."""

    draws: int
    ess: int | None = None
    is_default: bool = False
    """Whether nobody asked for that many, so that a population may give all that it has."""

    @classmethod
    def of(cls, draws: int | None, ess: int | None, chains: int) -> "Goal":
        """Make the goal from the arguments of `sample`."""
        ess = None if ess is None else as_count("ess", ess, 1)
        usual = 1000 if ess is None else max(math.ceil(ess / chains), FIRST_DRAWS)
        return cls(usual if draws is None else as_count("draws", draws, 1), ess, draws is None)

    def next_length(self, analysis: Analysis) -> int | None:
        """Return the draws a chain to run to next, or None to stop. This needs an `ess`."""
        assert self.ess is not None
        convergence, (chains, length, _) = analysis.convergence, analysis.draws.shape
        # Constant columns have no ESS, and are passed over.
        ess = np.fmin.reduce(np.fmin(convergence["ess_bulk"], convergence["ess_tail"]))
        enough = ess >= self.ess and not np.fmax.reduce(convergence["r_hat"]) > MAX_R_HAT
        cap = max(MAX_DRAWS_PER_ESS * self.ess // chains, 10 * FIRST_DRAWS)
        cap = min(cap, max_draws(analysis.info.space, chains))
        if enough or length >= cap or convergence.stuck.any():
            return None
        growth = max(np.fmin(1.1 * self.ess / ess, MAX_GROWTH), MIN_GROWTH)
        return min(math.ceil(length * growth), cap)
