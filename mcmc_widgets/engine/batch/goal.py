"""When a run has enough draws."""

import math
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arguments import as_count
from mcmc_widgets.engine.batch.batch import max_draws
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import MAX_R_HAT

FIRST_DRAWS = 100
"""For each chain. With fewer, the ESS is too uncertain to plan by."""
MAX_DRAWS_PER_ESS = 250
"""A run gives up at this many draws for each effective one that was asked for."""
MIN_GROWTH, MAX_GROWTH = 1.25, 3.0
"""Few looks, far apart, leave little chance to stop at a lucky moment."""


class Goal(NamedTuple):
    """At least `draws` a chain, and with `ess`, as many more as it takes to get that."""

    draws: int
    ess: int | None = None
    is_default: bool = False
    """Whether nobody asked for that many, so that a population may give all that it has."""

    @classmethod
    def of(cls, draws: int | None, ess: int | None, chains: int) -> "Goal":
        """From the arguments of `sample`."""
        ess = None if ess is None else as_count("ess", ess, 1)
        usual = 1000 if ess is None else max(math.ceil(ess / chains), FIRST_DRAWS)
        return cls(usual if draws is None else as_count("draws", draws, 1), ess, draws is None)

    def shortfall(self, analysis: Analysis) -> float:
        """Roughly how many times as many draws are needed. At most 1 if there are enough."""
        if self.ess is None:
            return 1.0
        convergence = analysis.convergence
        # Constant columns have no ESS, and are passed over.
        ess = np.fmin.reduce(np.fmin(convergence["ess_bulk"], convergence["ess_tail"]))
        r_hat = np.fmax.reduce(convergence["r_hat"])
        if math.isnan(ess):
            return math.inf
        return float(max(self.ess / ess, MIN_GROWTH if r_hat > MAX_R_HAT else 0))

    def next_length(self, analysis: Analysis) -> int | None:
        """The draws a chain to run to next, or None to stop."""
        chains, length, _ = analysis.draws.shape
        shortfall = self.shortfall(analysis)
        if self.ess is None or shortfall <= 1 or analysis.convergence.stuck.any():
            return None
        cap = max(MAX_DRAWS_PER_ESS * self.ess // chains, 10 * FIRST_DRAWS)
        cap = min(cap, max_draws(analysis.info.space, chains))
        growth = min(max(1.1 * shortfall, MIN_GROWTH), MAX_GROWTH)
        return min(math.ceil(length * growth), cap) if length < cap else None
