"""`Kind`: which of a sampler's steps are draws, and how statistics are computed from them.

The checks for each kind are listed in `diagnostics/diagnose.py`, and its look in `view/kinds.py`.
"""

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.samplers.protocol.population import Population
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import Convergence, Measure
from mcmc_widgets.trace.trace import Column, Trace


class Kind:
    """A kind whose every step is a draw. The other kinds override what differs."""

    columns: tuple[str, ...] = ()
    """The columns that the trace must keep for this kind, besides the declared ones."""
    measures: tuple[Measure, ...] = ("ess_bulk", "r_hat", "ess_tail")
    """The measures of convergence that apply, the cheapest first."""
    draws_are_steps = True
    """Whether the rows that `is_draw` marks are draws as they stand, with no weights to apply."""
    has_weights = False
    has_ess = True
    """Whether more steps make for a larger ESS, so that a run can aim at one."""
    ends = False
    """Whether the sampler's generator may end. If so, it is run until it does."""
    may_run_off = True
    """Whether a position that is very far out means that the chain has run off to infinity."""
    asks_for_many = False
    """Whether the sampler evaluates many points at once, and so gains from a vectorised target."""
    jacobian = True
    """Whether a change of coordinates includes the Jacobian. An optimiser leaves it out."""
    warms_up = True
    """Whether the first steps depend on the start, and so are discarded."""

    def is_draw(self, accepted: Column) -> Flags:
        """Mark the rows that are draws."""
        return np.ones(accepted.shape, bool)

    def select(self, trace: Trace, first: int, column: str) -> Column:
        """Return a column at the draws after step `first`, as `(chain, draw, ...)`."""
        return trace[column][:, first + 1 :]

    def step_of(self, trace: Trace, first: int, draws: int) -> int:
        """Return the step by which each chain has made `draws` draws since `first`."""
        return first + draws

    def analysis(self, trace: Trace, first: int) -> Analysis:
        return Analysis(trace, first, self)

    def convergence(self, analysis: Analysis, draws: Array) -> Convergence:
        """Choose how the ESS, the MCSE and R-hat of an analysis's draws are estimated."""
        return Convergence(draws if self.measures else draws[:, :0])

    def pool(self, trace: Trace, first: int) -> Population:
        """Return the positions that the draws are made from, with their weights."""
        return Population(self.select(trace, first, "position").reshape(-1, trace.info.space.dim))

    def weighted(self, trace: Trace, first: int) -> tuple[Array, Vector] | None:
        """Return the values and log-weights that the draws were resampled from, if any."""
        return None

    def log_evidence(self, analysis: Analysis) -> tuple[float, float] | None:
        """Return the log of the density's integral and its standard error, if they are known."""
        return None

    def has_ended(self, trace: Trace) -> bool:
        """Say whether every chain's generator has ended."""
        return False

    def last_step(self, trace: Trace) -> int:
        """Return the step at which the run was seen to have ended, or else the trace's last."""
        return trace.steps

    def ess(self, analysis: Analysis) -> float:
        """Return the smallest bulk ESS."""
        return float(np.fmin.reduce(analysis.convergence["ess_bulk"]))


class Independent(Kind):
    """Each step is a draw, and does not depend on the last."""

    warms_up = False
    may_run_off = False


class Optimiser(Kind):
    """An optimiser's steps are kept as draws are, but no statistic of them means anything."""

    measures = ()
    jacobian = False
    has_ess = False
