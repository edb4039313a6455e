"""A chain on a few named states, whose transition matrix the user gives."""

import math

from mcmc_widgets.model.finite_chain import StateSpace
from mcmc_widgets.trace.kinds.kind import Kind
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.trace import Trace


def state_space(trace: Trace) -> StateSpace:
    assert isinstance(trace.info.space, StateSpace)
    return trace.info.space


class StateWalk(Kind):
    """A walk on the states of a transition matrix."""

    measures = ("ess_bulk",)

    def ess(self, analysis: Analysis) -> float:
        """Return the bulk ESS, or NaN if a chain has been absorbed or none has moved."""
        rows = analysis.draws[..., 0].astype(int)
        absorbing = state_space(analysis.trace).chain.matrix.diagonal() == 1
        if absorbing[rows[:, -1]].any() or rows.min() == rows.max():
            return math.nan
        return super().ess(analysis)
