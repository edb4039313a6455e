"""A chain on a few named states, whose moves are given and not designed."""

import math
from collections.abc import Iterator, Sequence

from mcmc_widgets.base.arrays import Indices
from mcmc_widgets.base.formatting import count, digits_apart, number
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.model.finite_chain import FiniteChain, StateSpace
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.trace.kinds.kind import Kind, Status
from mcmc_widgets.trace.kinds.markov_chain import MAX_FOLLOWED, Cloud, MarkovChain
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.trace import Trace

MAX_LISTED = 4
"""States that a message names."""


def state_space(trace: Trace) -> StateSpace:
    assert isinstance(trace.info.space, StateSpace)
    return trace.info.space


def structure(analysis: Analysis) -> Iterator[Finding]:
    """What keeps the chain from settling on one distribution over all its states."""
    target = analysis.info.target
    assert target is not None
    assert isinstance(target.space, StateSpace)
    chain = target.space.chain
    closed = chain.closed_classes
    if len(closed[0]) < len(chain.states):
        sets = " or ".join(_listed(chain, own) for own in closed[:MAX_LISTED])
        outcome = (
            "The other states have no stationary mass."
            if len(closed) == 1
            else "It has many stationary distributions; the one shown is that from this start."
        )
        yield Finding("reducible", f"The chain is reducible: it never leaves {sets}. {outcome}")
    for own, period in zip(closed, chain.periods, strict=True):
        if period > 1:
            where = "" if len(own) == len(chain.states) else f" in {_listed(chain, own)}"
            yield Finding(
                "periodic",
                f"The chain is periodic{where}, with period {period}: the shares of its visits "
                "settle, but its distribution after n steps keeps cycling.",
            )
            return


def _listed(chain: FiniteChain, members: Indices) -> str:
    names = [chain.states[k] for k in members[:MAX_LISTED]] + ["…"] * (len(members) > MAX_LISTED)
    return names[0] if len(names) == 1 else f"{{{', '.join(names)}}}"


class StateWalk(Kind):
    """There is no density to doubt and nothing to tune, so only the matrix itself is judged."""

    layers = MarkovChain.layers
    incident_checks = (structure,)
    measures = ("ess_bulk",)
    has_verdicts = False

    def phrases(self, status: Status, analysis: Analysis) -> list[str]:
        return []

    def ess(self, analysis: Analysis) -> float:
        """There is none for a chain that has been absorbed, or has yet to move."""
        rows = analysis.draws[..., 0].astype(int)
        absorbing = state_space(analysis.trace).chain.matrix.diagonal() == 1
        if absorbing[rows[:, -1]].any() or rows.min() == rows.max():
            return math.nan
        return super().ess(analysis)

    def caption(self, trace: Trace, say: Say) -> str:
        chain, rows = state_space(trace).chain, trace["position"][0, -2:, 0].astype(int)
        before, after = (chain.states[row] for row in rows[[0, -1]])
        if not trace.steps:
            return f"Starting at {after}."
        u, chances = float(trace["u"][0, -1]), chain.matrix[rows[0]]
        ends = float(chances[: rows[1]].sum()), float(chances[: rows[1] + 1].sum())
        low, high, said = (number(each, digits_apart(u, *ends)) for each in (*ends, u))
        who = "Chain 0: " if trace.chains > 1 else ""
        move = "stays there" if before == after else f"moves to {after}"
        return (
            f"{who}From {before}, the chance of {after} is {number(chances[rows[1]], 3)}. "
            f"u = {said} fell in its stretch of the row, {low} to {high}, so the chain {move}."
        )

    def for_chains(self, chains: int) -> Kind:
        return StateCloud() if chains > MAX_FOLLOWED else self


class StateCloud(StateWalk):
    """So many chains that together they show the distribution after each step."""

    layers = Cloud.layers

    def axis_phrases(self, trace: Trace, axes: Sequence[int]) -> list[str]:
        space = state_space(trace)
        starts = space.shares(trace["position"][:, 0])
        apart = space.chain.distribution(starts, trace.steps) - space.chain.stationary(starts)
        return [f"total variation {abs(apart).sum() / 2:.4f}"]

    def caption(self, trace: Trace, say: Say) -> str:
        return (
            f"Each dot is one of {trace.chains:,} chains, after {count(trace.steps, 'step')}. "
            f"The bars follow the start times the matrix to the power {trace.steps:,}."
        )
