"""Findings that count what happened along the way. They are cheap, and need no long run."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.formatting import count, describe, number, percent
from mcmc_widgets.results.diagnostics.evidence import Evidence, pooled
from mcmc_widgets.results.diagnostics.finding import Finding, either

WALL_SHARE, DEPTH_SHARE = 0.01, 0.05
"""The shares of steps past which meeting a wall, or the depth limit, costs enough to mention."""
A_FEW = 5
"""So many of either can be bad luck, however short the run."""
UNLUCKY_STREAK = 100
"""Candidates with none kept, after which the reason is given."""


def divergences(evidence: Evidence) -> Iterator[Finding]:
    if not (how_many := len(evidence.divergences.step)):
        return
    segment = evidence.segment
    if evidence.info.target is None:
        smaller = "sample again with a higher target acceptance rate"
    elif segment.how_to_tune:
        smaller = f"lower step_size, or {segment.how_to_tune}"
    else:
        smaller = "take smaller steps, with target_accept=0.95 or more"
    yield Finding(
        "divergences",
        f"{count(how_many, 'divergence')} in {count(evidence.total('steps'), 'step')}"
        f"{_gathering(evidence)}. The sampler cannot enter where the density curves that sharply, "
        "so the draws may be biased. "
        + either("reparameterise (non-centre a hierarchical model)", smaller),
    )


def _gathering(evidence: Evidence) -> str:
    """The parameter in whose tail the divergences lie, if there is one."""
    draws, where = pooled(evidence.draws), np.median(evidence.divergences.values, axis=0)
    ranks = (draws < where).mean(axis=0) + (draws == where).mean(axis=0) / 2
    ranks[~np.isfinite(draws).all(axis=0)] = 0.5
    axis = int(np.argmax(np.abs(ranks - 0.5)))
    if abs(ranks[axis] - 0.5) < 0.2:
        return f", spread around {describe(evidence.names, where)}"
    side = "low" if ranks[axis] < 0.5 else "high"
    return f", gathered where {evidence.names[axis]} is {side} (near {number(where[axis])})"


def bad_values(evidence: Evidence) -> Iterator[Finding]:
    if errors := evidence.total("errors"):
        yield Finding(
            "error",
            f"{count(errors, 'proposal')} far from the mass raised an error and had to be "
            f"rejected. The first: {evidence.trace.example('errors')} If the density there is "
            "next to zero, the draws are right: return -np.inf there, or declare bounds.",
        )
    if nans := evidence.total("nans"):
        first = evidence.trace.example("nans")
        yield Finding(
            "nan",
            f"{count(nans, 'proposal')} gave NaN and had to be rejected"
            f"{first and f', first at {first}'}. If that is outside the support, declare bounds "
            "or return -np.inf; if not, the function has a bug.",
        )


def trajectories(evidence: Evidence) -> Iterator[Finding]:
    steps = evidence.total("steps")
    if (blocked := evidence.total("blocked")) > max(WALL_SHARE * steps, A_FEW):
        yield Finding(
            "wall",
            f"{percent(blocked / steps)} of trajectories ended at an edge of the support. The "
            "draws are valid but expensive: declare bounds, or reparameterise to remove the edge.",
        )
    if (exhausted := evidence.total("exhausted")) > max(DEPTH_SHARE * steps, A_FEW):
        tune = evidence.segment.how_to_tune
        yield Finding(
            "max_depth",
            f"{percent(exhausted / steps)} of trajectories reached max_depth before turning. "
            + either(tune, tune and "raise step_size", "raise max_depth", "reparameterise"),
        )


def none_kept(evidence: Evidence) -> Iterator[Finding]:
    if (steps := evidence.total("steps")) >= UNLUCKY_STREAK and not evidence.total("accepted"):
        advice = evidence.info.declaration.when_none_kept
        yield Finding("none_kept", f"None of {steps:,} candidates was kept. {advice}")


def stopped_early(evidence: Evidence) -> Iterator[Finding]:
    if evidence.info.runaway:
        yield Finding("drift", evidence.info.runaway)
    elif evidence.segment.tuning:
        yield Finding(
            "not_converged",
            "The run stopped in warm-up: these steps are not draws. Let it run to the end.",
        )


def bias(evidence: Evidence) -> Iterator[Finding]:
    if evidence.segment.bias:
        yield Finding("biased", evidence.segment.bias)
