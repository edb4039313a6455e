"""Findings that count what happened along the way. They are cheap, and need no long run.

Their causes are read from `analysis.judged`, where the costly work is done once.
"""

import math
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Indices
from mcmc_widgets.base.formatting import count, describe, number, percent
from mcmc_widgets.diagnostics.coverage import may_follow_drift
from mcmc_widgets.diagnostics.finding import Finding, either
from mcmc_widgets.diagnostics.geometry import causes
from mcmc_widgets.diagnostics.geometry.gathering import (
    OFF_CENTRE,
    Gathering,
    marked_by,
    of_divergences,
)
from mcmc_widgets.diagnostics.limits import FEW_COLUMNS, shortfall
from mcmc_widgets.trace.statistics.analysis import Analysis, pooled

WALL_SHARE, DEPTH_SHARE = 0.01, 0.05
"""The shares of steps past which meeting a wall, or the depth limit, costs enough to mention."""
ROUNDING = 1e-13
"""Draws this near to a bound, for its size, mean that others were rounded on to it."""
A_FEW = 5
"""So many of either can be bad luck, however short the run."""
LOPSIDED = 6
"""A chain is at fault if it has so many times the events that the others have on average."""
UNLUCKY_STREAK = 100
"""Candidates with none kept, after which the reason is given."""


def divergences(analysis: Analysis) -> Iterator[Finding]:
    if not (how_many := len(analysis.divergences.step)):
        return
    judged = analysis.judged if analysis.judged and len(analysis.judged.divergences.step) else None
    gathering = of_divergences(judged or analysis)
    cause = causes.of_divergent(judged) if judged else None
    columns = list(cause.columns) if cause else gathering.columns.tolist()
    place = _place(analysis, gathering, columns)
    counts = np.bincount(analysis.divergences.chain, minlength=analysis.trace.chains)
    chains = _most_of(counts)
    share = "".join(
        f"; chain {c} has {counts[c]:,} of the {how_many:,} divergences" for c in chains
    )
    advice = cause.words if cause else _against_divergences(analysis, chains)
    yield Finding(
        "divergences",
        f"{count(how_many, 'divergence')} in {count(analysis.total('steps'), 'step')}{place}"
        f"{share}. The sampler cannot enter where the density curves that sharply, so the draws "
        f"may be biased. {advice}"
        + (f" Failing that, {_smaller_steps(analysis)}." if cause else ""),
        analysis.named(columns),
        chains,
    )


def _place(analysis: Analysis, gathering: Gathering, columns: list[int]) -> str:
    if not columns:
        few = len(analysis.names) <= FEW_COLUMNS
        return f", spread around {describe(analysis.names, gathering.where)}" if few else ""
    name, rank = analysis.names[columns[0]], gathering.ranks[columns[0]]
    if abs(rank - 0.5) < OFF_CENTRE:
        return ""
    near = number(gathering.where[columns[0]])
    return f", gathered where {name} is {'low' if rank < 0.5 else 'high'} (near {near})"


def _smaller_steps(analysis: Analysis) -> str:
    if analysis.is_imported:
        return "sample again with a higher target acceptance rate"
    if analysis.segment.how_to_tune:
        return f"lower step_size, or {analysis.segment.how_to_tune}"
    return "take smaller steps, with target_accept=0.95 or more"


def _against_divergences(analysis: Analysis, chains: tuple[int, ...]) -> str:
    elsewhere = f"start chain {chains[0]} where the others are" if chains else ""
    return either(elsewhere, _smaller_steps(analysis), "reparameterise")


def _most_of(counts: Indices) -> tuple[int, ...]:
    """The chain that has most of some events, if one does."""
    worst = int(np.argmax(counts))
    others = (counts.sum() - counts[worst]) / max(len(counts) - 1, 1)
    alone = counts[worst] > max(LOPSIDED * others, counts.sum() / 2, 2 * A_FEW)
    return (worst,) if alone and len(counts) > 1 else ()


def _blamed(analysis: Analysis, column: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The parameters and the chain that set apart the steps which one of the counts marks."""
    steps = analysis.trace[column][:, analysis.first + 1 :]
    columns = marked_by(analysis, analysis.column(column) > 0)
    return analysis.named(columns), _most_of(steps.sum(axis=1))


def bad_values(analysis: Analysis) -> Iterator[Finding]:
    if errors := analysis.total("errors"):
        yield Finding(
            "error",
            f"{count(errors, 'proposal')} far from the mass raised an error and had to be "
            f"rejected. The first: {analysis.trace.example('errors')} If the density there is "
            "next to zero, the draws are right: return -np.inf there, or declare bounds.",
            *_blamed(analysis, "errors"),
        )
    if nans := analysis.total("nans"):
        first = analysis.trace.example("nans")
        yield Finding(
            "nan",
            f"{count(nans, 'proposal')} gave NaN and had to be rejected"
            f"{first and f', first at {first}'}. If that is outside the support, declare bounds "
            "or return -np.inf; if not, the function has a bug.",
            *_blamed(analysis, "nans"),
        )


def trajectories(analysis: Analysis) -> Iterator[Finding]:
    steps = analysis.total("steps")
    if (blocked := analysis.total("blocked")) > max(WALL_SHARE * steps, A_FEW):
        yield Finding(
            "wall",
            f"{percent(blocked / steps)} of trajectories ended at an edge of the support. "
            + _about_a_wall(analysis),
            *_blamed(analysis, "blocked"),
        )
    if (exhausted := analysis.total("exhausted")) > max(DEPTH_SHARE * steps, A_FEW):
        tune, judged = analysis.segment.how_to_tune, analysis.judged
        parameters, chains = _blamed(analysis, "exhausted")
        # What a trajectory is too short to cross is what mixes most slowly.
        slowest = shortfall(judged).columns.tolist() if judged else []
        cause = (causes.of_slow(judged, slowest) or causes.pinning(judged)) if judged else None
        advice = either(tune, tune and "raise step_size", "raise max_depth", "reparameterise")
        yield Finding(
            "max_depth",
            f"{percent(exhausted / steps)} of trajectories reached max_depth before turning"
            f"{''.join(f', most of them in chain {chain}' for chain in chains)}. "
            + (cause.words if cause and not tune else advice),
            analysis.named(cause.columns if cause else slowest) or parameters,
            chains,
        )


def _about_a_wall(analysis: Analysis) -> str:
    space, positions = analysis.info.space, pooled(analysis.column("position"))
    for bound in (space.low, space.high):
        touching = (np.abs(positions - bound) < ROUNDING * np.abs(bound)).any(axis=0)
        if axes := np.flatnonzero(touching & np.isfinite(bound)).tolist():
            return (
                f"{space.coordinate_names[axes[0]]} has mass nearer to {number(bound[axes[0]])} "
                "than floating point can hold, and the draws lack it. Write the model in the "
                "logit, or in the log of the distance from that bound."
            )
    return (
        "The draws are valid but expensive: declare bounds, or reparameterise to remove the edge."
    )


def none_kept(analysis: Analysis) -> Iterator[Finding]:
    if (steps := analysis.total("steps")) >= UNLUCKY_STREAK and not analysis.total("accepted"):
        advice = analysis.info.declaration.when_none_kept
        yield Finding("none_kept", f"None of {steps:,} candidates was kept. {advice}")


def stopped_early(analysis: Analysis) -> Iterator[Finding]:
    if analysis.info.runaway:
        yield Finding("drift", analysis.info.runaway)
    elif analysis.segment.tuning:
        how = ", with run = run.extend(1000)" if analysis.info.extendable else ""
        yield Finding(
            "not_converged",
            f"The run stopped in warm-up: these steps are not draws. Let it run to the end{how}.",
        )


def cut_short(analysis: Analysis) -> Iterator[Finding]:
    """What `seconds` left undone, so that a check that was not made does not seem to pass."""
    searched, warmed, undone = analysis.info.search_cut_at, analysis.info.warm_up_cut_at, []
    if searched < math.inf:
        undone.append("The search for modes ran out of time, so there may be modes that it missed.")
    if not may_follow_drift(analysis):
        undone.append("There was no time to check that the posterior is proper.")
    if warmed is not None:
        undone.append(
            f"Warm-up was cut to {count(warmed, 'step')}, so the chains may be badly tuned or "
            "still on their way."
        )
    if undone:
        yield Finding("cut_short", f"{' '.join(undone)} Sample again with more seconds, or none.")


def bias(analysis: Analysis) -> Iterator[Finding]:
    if analysis.segment.bias:
        yield Finding("biased", analysis.segment.bias)
