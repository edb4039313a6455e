"""How each kind of sampler is framed and described. `layers/__init__.py` lists their layers."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mcmc_widgets.base.formatting import count, digits_apart, number, percent, to_resolution
from mcmc_widgets.trace.held import POPULATION
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.trace.kinds.finite_chain import state_space
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.trace import Trace

MAX_FOLLOWED = 16
"""More chains than this are a cloud: only their current positions are shown."""


def word_for_rate(analysis: Analysis) -> str:
    """Return what the acceptance rate counts. Without an accept test, it is only the moves."""
    is_tested = analysis.info.declaration.accept_test and not analysis.is_imported
    return "accepted" if is_tested else "moved"


def _acceptance(analysis: Analysis, rate: float, axes: Sequence[int]) -> list[str]:
    return [] if math.isnan(rate) else [f"{word_for_rate(analysis)} {percent(rate)}"]


def _kept(analysis: Analysis, rate: float, axes: Sequence[int]) -> list[str]:
    return [] if math.isnan(rate) else [f"kept {analysis.total('accepted'):,} ({percent(rate)})"]


def _cloud_width(analysis: Analysis, rate: float, axes: Sequence[int]) -> list[str]:
    exact, now = analysis.info.exact, analysis.trace["values"][:, -1]
    return _acceptance(analysis, rate, axes) + [
        f"sd of {analysis.names[axis]} {number(now[:, axis].std(), 3)}"
        + (f" (exact {number(exact.sd[axis], 3)})" if exact else "")
        for axis in axes
    ]


def _total_variation(analysis: Analysis, rate: float, axes: Sequence[int]) -> list[str]:
    trace, space = analysis.trace, state_space(analysis.trace)
    starts = space.shares(trace["position"][:, 0])
    apart = space.chain.distribution(starts, trace.steps) - space.chain.stationary(starts)
    return [f"total variation {abs(apart).sum() / 2:.4f}"]


def _log_evidence(analysis: Analysis, *_: object) -> list[str]:
    if (known := kind_of(analysis.trace).log_evidence(analysis)) is None:
        return []
    resolution = max(known[1], 1e-3) / 3
    return [f"log evidence {' ± '.join(to_resolution(each, resolution) for each in known)}"]


def _cloud_caption(trace: Trace) -> str:
    return (
        f"Each dot is one of {trace.chains:,} chains, after {count(trace.steps, 'step')}. "
        "The histograms show where the chains are now."
    )


def _state_cloud_caption(trace: Trace) -> str:
    return (
        f"Each dot is one of {trace.chains:,} chains, after {count(trace.steps, 'step')}. "
        f"The bars follow the start times the matrix to the power {trace.steps:,}."
    )


def _transition_caption(trace: Trace) -> str:
    if not trace.steps:
        return ""
    chain, rows = state_space(trace).chain, trace["position"][0, -2:, 0].astype(int)
    before, after = (chain.states[row] for row in rows)
    u, chances = float(trace["u"][0, -1]), chain.matrix[rows[0]]
    ends = float(chances[: rows[1]].sum()), float(chances[: rows[1] + 1].sum())
    low, high, said = (number(each, digits_apart(u, *ends)) for each in (*ends, u))
    who = "Chain 0: " if trace.chains > 1 else ""
    move = "stays there" if before == after else f"moves to {after}"
    return (
        f"{who}From {before}, the chance of {after} is {number(chances[rows[1]], 3)}. "
        f"u = {said} is between {low} and {high}, so the chain {move}."
    )


def _population_caption(trace: Trace) -> str:
    if not trace.steps:
        return ""
    if (kind := kind_of(trace)).has_ended(trace):
        results = _log_evidence(kind.analysis(trace, 0))
        return "Finished." + "".join(
            each.replace("log evidence", " The log evidence is") + "." for each in results
        )
    if trace[POPULATION][0, -1] is None:
        return "Chain 0 has finished, and waits for the others."
    return "" if trace.source else f"The population after step {trace.steps:,}."


class KindView(NamedTuple):
    """What the view needs to know about one kind of sampler."""

    phrases: Callable[[Analysis, float, Sequence[int]], list[str]] = lambda *_: []
    """Return the status line's figures, given the acceptance rate and the plotted parameters."""
    caption: Callable[[Trace], str] = lambda trace: ""
    """Return the caption of the last step, or "" to use the sampler's own."""
    opening: str = "Starting at {}."
    """The caption before the first step. The start is put between the braces."""
    has_verdicts: bool = False
    """Whether a step may be accepted or rejected, so that Ask first can apply."""
    draws_for_findings: int = 500
    """The draws a chain that are needed before findings about mixing are shown."""
    previewed_steps: int = 0
    """The number of first steps whose proposals the axes make room for."""
    start_zoom: float = 2.2
    """The factor by which an axis may grow in order to include the start."""


NO_CANDIDATE, NO_DRAW = "No candidate has been drawn yet.", "Nothing has been drawn yet."
KIND_VIEWS = {
    "markov_chain": KindView(_acceptance, has_verdicts=True),
    "markov_chain cloud": KindView(_cloud_width, _cloud_caption),
    "ensemble": KindView(_acceptance, has_verdicts=True),
    "optimiser": KindView(
        lambda *_: ["an optimiser: not a sample"], has_verdicts=True, start_zoom=6
    ),
    "candidates": KindView(_kept, opening=NO_CANDIDATE, has_verdicts=True, previewed_steps=100),
    "independent": KindView(opening=NO_DRAW),
    "weighted": KindView(opening=NO_CANDIDATE, draws_for_findings=100),
    "particles": KindView(
        _log_evidence, _population_caption, NO_DRAW, draws_for_findings=0, previewed_steps=1
    ),
    "approximation": KindView(
        lambda *_: ["an approximation"],
        _population_caption,
        NO_DRAW,
        draws_for_findings=0,
    ),
    "finite_chain": KindView(caption=_transition_caption),
    "finite_chain cloud": KindView(_total_variation, _state_cloud_caption),
}


def kind_name(trace: Trace) -> str:
    """Return the trace's key in `KIND_VIEWS`: the declared kind, or the cloud of that kind."""
    name = trace.info.declaration.kind
    is_cloud = trace.chains > MAX_FOLLOWED and f"{name} cloud" in KIND_VIEWS
    return f"{name} cloud" if is_cloud else name


def has_chains(trace: Trace) -> bool:
    """Return whether the steps are those of Markov chains that are meant to mix."""
    return trace.info.declaration.kind in ("markov_chain", "ensemble")


def kind_view(trace: Trace) -> KindView:
    return KIND_VIEWS[kind_name(trace)]
