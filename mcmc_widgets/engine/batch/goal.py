"""Decide when a run has enough draws."""

import math
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arguments import as_count
from mcmc_widgets.engine.batch.batch import max_draws
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import MAX_R_HAT

FIRST_DRAWS = 100
"""The smallest number of draws per chain from which the ESS is estimated."""
MAX_DRAWS_PER_ESS = 250
"""A run stops after this many draws for each effective draw that was requested."""
MIN_GROWTH, MAX_GROWTH = 1.25, 3.0
"""The limits on the factor by which a run grows before its ESS is estimated again. Estimating it
rarely makes it unlikely that the run stops at an estimate that is high by chance."""


class Goal(NamedTuple):
    """The length of a run: at least `draws` per chain, and more if that is needed to reach
    `ess`."""

    draws: int
    ess: int | None = None
    is_default: bool = False
    """Whether the user left `draws` out. A particle sampler then returns all its points."""

    @classmethod
    def of(cls, draws: int | None, ess: int | None, chains: int) -> "Goal":
        """Make the goal from the arguments of `sample`."""
        ess = None if ess is None else as_count("ess", ess, 1)
        usual = 1000 if ess is None else max(math.ceil(ess / chains), FIRST_DRAWS)
        return cls(usual if draws is None else as_count("draws", draws, 1), ess, draws is None)

    def next_length(self, analysis: Analysis) -> int | None:
        """Return the next number of draws per chain, or None to stop. `ess` must be set."""
        assert self.ess is not None
        convergence, (chains, length, _) = analysis.convergence, analysis.draws.shape
        # Constant columns have no ESS, and are ignored.
        ess = np.fmin.reduce(np.fmin(convergence["ess_bulk"], convergence["ess_tail"]))
        enough = ess >= self.ess and not np.fmax.reduce(convergence["r_hat"]) > MAX_R_HAT
        cap = max(MAX_DRAWS_PER_ESS * self.ess // chains, 10 * FIRST_DRAWS)
        cap = min(cap, max_draws(analysis.info.space, chains))
        if enough or length >= cap or convergence.stuck.any():
            return None
        growth = max(np.fmin(1.1 * self.ess / ess, MAX_GROWTH), MIN_GROWTH)
        return min(math.ceil(length * growth), cap)
