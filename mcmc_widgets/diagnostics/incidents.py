"""Findings that count events, such as divergences. They are cheap, and need no long run.

Their causes are read from `analysis.judged`, where the costly work is done once.
"""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Indices
from mcmc_widgets.base.formatting import count, describe, number, percent
from mcmc_widgets.diagnostics.finding import Severity, Symptom, check
from mcmc_widgets.diagnostics.geometry import causes
from mcmc_widgets.diagnostics.geometry.gathering import (
    OFF_CENTRE,
    Gathering,
    marked_by,
    of_divergences,
)
from mcmc_widgets.diagnostics.limits import FEW_COLUMNS, low_ess_columns
from mcmc_widgets.diagnostics.wording import either
from mcmc_widgets.trace.statistics.analysis import Analysis, pooled
from mcmc_widgets.trace.statistics.convergence import MIN_ESS

WALL_SHARE, DEPTH_SHARE = 0.01, 0.05
"""The shares of steps that may end at an edge of the support, or at the depth limit, unreported."""
ROUNDING = 1e-13
"""Draws this near to a bound, relative to its size, mean that others were rounded on to it."""
A_FEW = 5
"""This number of events can be bad luck, however short the run."""
LOPSIDED = 6
"""A chain stands out if it has this multiple of the events that the others have on average."""


@check("divergences", Severity.STEPS)
def divergences(analysis: Analysis) -> Iterator[Symptom]:
    if not (how_many := len(analysis.divergences.step)):
        return
    judged = analysis.judged if analysis.judged and len(analysis.judged.divergences.step) else None
    gathering = of_divergences(judged or analysis)
    counts = np.bincount(analysis.divergences.chain, minlength=analysis.trace.chains)
    chains = _most_of(counts)
    cause = causes.of_divergent(judged.by_chain, chains) if judged else None
    columns = [*(cause.columns if cause else ())] or gathering.columns.tolist()
    share = "".join(f" Chain {chain} has {counts[chain]:,} of them." for chain in chains)
    yield Symptom(
        f"{count(how_many, 'divergence')} in {count(analysis.total('steps'), 'step')}"
        f"{_place(analysis, gathering, columns)}.{share} The sampler cannot enter regions where "
        "the density curves this sharply, so the draws may be biased."
        + ("" if cause else f" {either(_smaller_steps(analysis), 'reparameterise the model')}"),
        analysis.named(columns),
        chains,
        cause,
    )


def _place(analysis: Analysis, gathering: Gathering, columns: list[int]) -> str:
    if not columns:
        few = len(analysis.names) <= FEW_COLUMNS
        return f", spread around {describe(analysis.names, gathering.where)}" if few else ""
    name, rank = analysis.names[columns[0]], gathering.ranks[columns[0]]
    if abs(rank - 0.5) < OFF_CENTRE:
        return ""
    near = number(gathering.where[columns[0]])
    return f", mostly where {name} is {'low' if rank < 0.5 else 'high'} (near {near})"


def _smaller_steps(analysis: Analysis) -> str:
    """Advise smaller steps in the terms of whatever made the run, unless they are small already."""
    if analysis.segment.how_to_tune:
        return f"lower step_size, {analysis.segment.how_to_tune}"
    recorded = "accept_prob" in analysis.trace
    rate = np.median(analysis.column("accept_prob").mean(axis=1)) if recorded else 0
    if rate > 0.97:
        return ""
    higher = 0.99 if rate > 0.92 else 0.95
    if analysis.is_imported:
        return f"sample again with a target acceptance rate of {higher}"
    return f"take smaller steps with target_accept={higher}"


def _most_of(counts: Indices) -> tuple[int, ...]:
    """Return the chain that has most of some events, if there is one."""
    worst = int(np.argmax(counts))
    others = (counts.sum() - counts[worst]) / max(len(counts) - 1, 1)
    alone = counts[worst] > max(LOPSIDED * others, counts.sum() / 2, 2 * A_FEW)
    return (worst,) if alone and len(counts) > 1 else ()


def _blamed(analysis: Analysis, column: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Return the parameters and the chain that set apart the steps which `column` counts."""
    steps = analysis.trace[column][:, analysis.first + 1 :]
    columns = marked_by(analysis, analysis.column(column) > 0)
    return analysis.named(columns), _most_of(steps.sum(axis=1))


@check("error", Severity.STEPS)
def errors(analysis: Analysis) -> Iterator[Symptom]:
    if how_many := analysis.total("errors"):
        yield Symptom(
            f"{count(how_many, 'proposal')} far from the mass raised an error and had to be "
            f"rejected. The first: {analysis.trace.example('errors')} If the density there is "
            "almost zero, the draws are right. Return -np.inf there, or declare bounds.",
            *_blamed(analysis, "errors"),
        )


@check("nan", Severity.STEPS)
def nans(analysis: Analysis) -> Iterator[Symptom]:
    if how_many := analysis.total("nans"):
        first = analysis.trace.example("nans")
        yield Symptom(
            f"{count(how_many, 'proposal')} gave NaN and had to be rejected"
            f"{first and f', first at {first}'}. If that point is outside the support, declare "
            "bounds or return -np.inf. If not, the function has a bug, and the draws miss that "
            "region.",
            *_blamed(analysis, "nans"),
        )


@check("wall", Severity.STEPS)
def walls(analysis: Analysis) -> Iterator[Symptom]:
    steps = analysis.total("steps")
    if (blocked := analysis.total("blocked")) > max(WALL_SHARE * steps, A_FEW):
        yield Symptom(
            f"{percent(blocked / steps)} of trajectories ended at an edge of the support. "
            + _about_a_wall(analysis),
            *_blamed(analysis, "blocked"),
        )


def _about_a_wall(analysis: Analysis) -> str:
    space, positions = analysis.info.space, pooled(analysis.column("position"))
    for bound in (space.low, space.high):
        touching = (np.abs(positions - bound) < ROUNDING * np.abs(bound)).any(axis=0)
        if axes := np.flatnonzero(touching & np.isfinite(bound)).tolist():
            return (
                f"{space.coordinate_names[axes[0]]} has mass nearer to {number(bound[axes[0]])} "
                "than floating point can hold, and the draws miss it. Write the model in the "
                "logit, or in the log of the distance from that bound."
            )
    if analysis.total("nans") or analysis.total("errors"):
        return "The function fails beyond that edge, so first check that the edge is intended."
    return (
        "The draws are valid but expensive. Declare bounds, or reparameterise to remove the edge."
    )


@check("max_depth", Severity.STEPS)
def max_depth(analysis: Analysis) -> Iterator[Symptom]:
    steps = analysis.total("steps")
    if (exhausted := analysis.total("exhausted")) <= max(DEPTH_SHARE * steps, A_FEW):
        return
    tune, judged = analysis.segment.how_to_tune, analysis.judged
    parameters, chains = _blamed(analysis, "exhausted")
    # The direction that a trajectory is too short to cross is the one that mixes most slowly.
    slowest = low_ess_columns(judged).tolist() if judged else []
    cause = None
    if judged and not tune:
        cause = causes.of_slow(judged, slowest) or causes.pinning(judged)
    advice = either(tune, tune and "raise step_size", "raise max_depth", "reparameterise the model")
    yield Symptom(
        f"{percent(exhausted / steps)} of trajectories reached max_depth before they turned back"
        f"{''.join(f', most of them in chain {chain}' for chain in chains)}."
        + ("" if cause else f" {advice}"),
        analysis.named(slowest) or parameters,
        chains,
        cause,
    )


@check("none_kept", Severity.MISSED)
def none_kept(analysis: Analysis) -> Iterator[Symptom]:
    if (steps := analysis.total("steps")) >= MIN_ESS and not analysis.total("accepted"):
        advice = analysis.info.declaration.when_none_kept
        yield Symptom(f"None of {steps:,} candidates was kept. {advice}")


@check("drift", Severity.IMPROPER)
def runaway(analysis: Analysis) -> Iterator[Symptom]:
    if analysis.info.runaway:
        yield Symptom(analysis.info.runaway)


@check("not_converged", Severity.MIXING)
def unfinished(analysis: Analysis) -> Iterator[Symptom]:
    """Report a run that stopped in warm-up, or a sampler that stopped before its own end."""
    if not analysis.info.runaway:
        when = "in warm-up" if analysis.segment.tuning else "before its last step"
        how = ", with run = run.extend(1000)" if analysis.info.extendable else ""
        yield Symptom(
            f"The run stopped {when}, so these points are not draws from the posterior. Let it "
            f"run to the end{how}."
        )


@check("cut_short", Severity.NOTE)
def cut_short(analysis: Analysis) -> Iterator[Symptom]:
    """Report what `seconds` left undone, so that a check that was not made does not seem passed."""
    warmed, undone = analysis.info.warm_up_cut_at, list(analysis.info.survey.unfinished)
    if warmed is not None:
        undone.append(
            f"Warm-up was cut to {count(warmed, 'step')}, so the chains may be badly tuned, or "
            "may not have reached the posterior."
        )
    if undone:
        yield Symptom(f"{' '.join(undone)} Sample again with more seconds, or with no time limit.")


@check("biased", Severity.NOTE)
def bias(analysis: Analysis) -> Iterator[Symptom]:
    if analysis.segment.bias:
        yield Symptom(analysis.segment.bias)
