"""Findings about how well the chains mix, read from the draws alone."""

import math
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import beside, count, number, percent
from mcmc_widgets.diagnostics.finding import Finding, either
from mcmc_widgets.diagnostics.geometry import causes
from mcmc_widgets.diagnostics.geometry.sample import Cause, sample, unit
from mcmc_widgets.diagnostics.limits import disagreeing, lone_chain, shortfall
from mcmc_widgets.diagnostics.wording import chains_in_words, grouped, run_longer
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import (
    FAR_APART,
    Convergence,
    never_moved,
    stuck,
)
from mcmc_widgets.trace.statistics.convergence import MAX_R_HAT as MAX_R_HAT
from mcmc_widgets.trace.statistics.convergence import MIN_ESS as MIN_ESS

FEW_DRAWS = 50
"""In fewer than this, a healthy chain often stands still, or is far from the others."""
STRONG_CORRELATION = 0.9
FAR_OUT = 3
"""Standard deviations from the other chains at which a stuck chain's place is worth telling."""
CAUGHT = 0.25
"""A chain that diverges in this share of its steps is held back by that, not by another mode."""


def stuck_chains(analysis: Analysis) -> Iterator[Finding]:
    still, names = analysis.convergence.stuck, analysis.names
    if not analysis.is_imported:
        # A derived value may be constant, but every coordinate has to move in some chain.
        positions, names = analysis.column("position"), analysis.info.space.coordinate_names
        still = stuck(positions) | never_moved(positions).all(axis=0)
        # An integer that is redrawn, and always the same, is simply certain.
        if analysis.info.space.has_integers and analysis.acceptance_rate > 0:
            agreed = never_moved(positions).all(axis=0) & (
                np.ptp(positions[:, :1], axis=0) == 0
            ).all(axis=0)
            still &= ~(analysis.info.space.integers & agreed)
    if not still.any() or _too_few(analysis):
        return
    frozen = still.all(axis=1)
    chains = np.flatnonzero(frozen if frozen.any() else still.any(axis=1)).tolist()
    chain = chains[0]
    if frozen.any():
        columns, what, cause = _where_stuck(analysis, chain)
    else:
        axes = np.flatnonzero(still.any(axis=0))
        columns = [analysis.names.index(names[i]) for i in axes if names[i] in analysis.names]
        what, cause = f" in {grouped(analysis, columns) or names[axes[0]]}", None
    advice = either(
        "start it where the others are" if len(analysis.moving) < len(still) else "",
        analysis.segment.how_to_tune,
        "lower step_size" if _step_is_the_users(analysis) else "",
        "check that the density is not zero all around its start",
    )
    yield Finding(
        "stuck",
        f"{chains_in_words(chains).capitalize()} never moved{what}, so ESS and R-hat mean nothing. "
        + (cause.words if cause else advice),
        analysis.named([*(cause.columns if cause else ()), *columns]),
        tuple(np.flatnonzero(still.any(axis=1)).tolist()),
    )


def _too_few(analysis: Analysis) -> bool:
    """Whether `low_ess` is to say just that, and no other check of the mixing anything."""
    return _length(analysis) < FEW_DRAWS


def _length(analysis: Analysis) -> int:
    """The draws a chain, or for an ensemble, whose every step makes many, the draws a walker."""
    return min(int(analysis.draws.shape[1]), analysis.trace.steps - analysis.first)


def _where_stuck(analysis: Analysis, chain: int) -> tuple[list[int], str, Cause | None]:
    """The columns, by how far the chain is from those that moved; that in words; and why."""
    if chain in analysis.moving:
        return list(range(len(analysis.names))), "", None
    rows, here = sample(analysis), analysis.draws[chain, 0]
    distances = np.nan_to_num(np.abs(here - rows.mean(axis=1)) / rows.std(axis=1), posinf=0)
    columns = np.argsort(-distances, kind="stable").tolist()
    for funnel in causes.funnels(analysis):
        rank = (rows[funnel.scale] < here[funnel.scale]).mean()
        if (rank if funnel.falls else 1 - rank) < causes.NECK / 4:
            return columns, " from the neck of a funnel", funnel.cause(analysis)
    worst = columns[0]
    if distances[worst] < FAR_OUT:
        return columns, "", None
    usual = np.median(rows[worst])
    place = f"{analysis.names[worst]}={beside(here[worst], usual)}"
    return columns, f" from {place} (the others are near {beside(usual, here[worst])})", None


def disagreement(analysis: Analysis) -> Iterator[Finding]:
    if _too_few(analysis) or not (columns := disagreeing(analysis).tolist()):
        return
    convergence, worst = analysis.of_moving, columns[0]
    r_hat, cause = float(convergence["r_hat"][worst]), causes.of_slow(analysis, columns)
    lone = lone_chain(analysis, worst)
    if cause:
        advice = cause.words
    elif _length(analysis) < MIN_ESS:
        advice = f"The draws are too few to say why: {run_longer(analysis)}."
    elif lone is not None:
        advice = _about_a_lone_chain(analysis, lone)
    elif r_hat >= FAR_APART:
        advice = "They may be in different modes, or still on their way: look at the traces."
    elif len(analysis.divergences.step):
        advice = "Deal with the divergences first: a longer run would have the same fault."
    else:
        advice = f"That is only just too high: {run_longer(analysis)}."
    if lone is not None:
        who = f"Chain {lone} disagrees with the others"
    else:
        who = (
            "The chains disagree"
            if len(convergence.draws) > 1
            else "The chain's two halves disagree"
        )
    first = _worst_first(analysis, cause, -convergence["r_hat"]) if cause else ()
    which = f" for {analysis.names[worst]}" if len(columns) > 1 else ""
    yield Finding(
        "not_converged",
        f"{who} about {grouped(analysis, columns)}: R-hat is "
        f"{beside(r_hat, MAX_R_HAT, least=3)}{which}, above {MAX_R_HAT}. {advice}",
        analysis.named([*first, *columns]),
        () if lone is None else (lone,),
    )


def _worst_first(analysis: Analysis, cause: Cause, merits: Vector) -> tuple[int, ...]:
    """The columns of a cause. For a funnel with one scale: that, then the effects by `merits`."""
    for funnel in causes.funnels(analysis):
        if not funnel.local and funnel.cause(analysis) == cause:
            return (funnel.scale, *sorted(funnel.effects.tolist(), key=lambda each: merits[each]))
    return tuple(cause.columns)


def _about_a_lone_chain(analysis: Analysis, chain: int) -> str:
    """Being outvoted does not make it wrong: it may be the one that found the mass."""
    if np.count_nonzero(analysis.divergences.chain == chain) > CAUGHT * analysis.draws.shape[1]:
        return "It is caught where it diverges: deal with the divergences first."
    doubt = "They may be in different modes, or it may still be on its way"
    if "log_density" in analysis.trace:
        heights = analysis.column("log_density")
        others = heights[analysis.moving[analysis.moving != chain]]
        gap = float(np.median(heights[chain]) - np.median(others))
        if abs(gap) > FAR_OUT * others.std():
            side, who = (
                ("lower", "it where they are") if gap < 0 else ("higher", "them where it is")
            )
            return f"{doubt}. Its log-density is {side} by {number(abs(gap))}: start {who}."
    return f"{doubt}: look at the traces."


def low_ess(analysis: Analysis) -> Iterator[Finding]:
    convergence = analysis.of_moving
    chains, length = len(convergence.draws), _length(analysis)
    if _too_few(analysis):
        if length or not analysis.total("steps"):
            few = f"{count(length, 'draw')} a chain is too few to judge."
            yield Finding("low_ess", f"{few} {either(run_longer(analysis))}")
        return
    measure, failing = shortfall(analysis)
    if not (columns := failing.tolist()):
        return
    axis, ess = columns[0], float(convergence[measure][columns[0]])
    words = "an ESS" if measure == "ess_bulk" else "a tail ESS"
    shown = min(round(ess), MIN_ESS * chains - 1)
    limit = f"{MIN_ESS * chains:,} ({MIN_ESS} a chain)" if chains > 1 else MIN_ESS
    others = f" It is also low for {grouped(analysis, columns[1:])}." if len(columns) > 1 else ""
    # A shape is blamed only once the plain reasons are ruled out.
    plain = _plain_reason(analysis, ess)
    cause = None if plain else causes.of_slow(analysis, columns)
    advice = plain or (cause.words if cause else _other_reason(analysis, convergence, axis))
    if cause:
        first = _worst_first(analysis, cause, convergence[measure])
    else:
        first = (axis, *(_correlated(analysis, axis) or ())[:1])
    lone = lone_chain(analysis, axis)
    yield Finding(
        "low_ess",
        f"{analysis.names[axis]} has {words} of {shown:,}, under {limit}.{others} {advice}",
        analysis.named([*first, *columns]),
        () if lone is None else (lone,),
    )


def short_of_goal(analysis: Analysis) -> Iterator[Finding]:
    """For a run that was asked for more than `low_ess` insists on, and gave up or was cut short."""
    wanted = analysis.info.wanted_ess
    if wanted is None or _too_few(analysis) or shortfall(analysis).columns.size:
        return
    sizes = np.fmin(analysis.convergence["ess_bulk"], analysis.convergence["ess_tail"])
    axis = int(np.argmin(np.nan_to_num(sizes, nan=math.inf)))
    if sizes[axis] < wanted:
        yield Finding(
            "low_ess",
            f"The run ended short of ess={wanted:,}: {analysis.names[axis]} has "
            f"{math.floor(sizes[axis]):,}. {either(run_longer(analysis, float(sizes[axis])))}",
            analysis.named([axis]),
        )


def _step_is_the_users(analysis: Analysis) -> bool:
    """Whether there is a step size that no warm-up has chosen."""
    tuned = analysis.info.declaration.target_accept and not analysis.segment.how_to_tune
    return analysis.info.has_step_size and not tuned


def _correlated(analysis: Analysis, axis: int) -> tuple[int, float] | None:
    """The column that goes with `axis` most closely, and their correlation, if that is strong."""
    rows = unit(sample(analysis))
    correlations = rows @ rows[axis]
    correlations[axis] = 0
    partner = int(np.argmax(np.abs(correlations)))
    strong = abs(correlations[partner]) > STRONG_CORRELATION
    return (partner, float(correlations[partner])) if strong else None


def _plain_reason(analysis: Analysis, ess: float) -> str:
    draws, rate = analysis.of_moving.draws, analysis.acceptance_rate
    goal, tune = analysis.info.declaration.target_accept, analysis.segment.how_to_tune
    if ess > 0.2 * draws[..., 0].size:
        return f"The draws are few: {run_longer(analysis, ess)}."
    if _step_is_the_users(analysis):
        if rate < 0.1:
            too_large = f"Only {percent(rate)} of steps were accepted: the step is too large."
            return f"{too_large} {either(tune, 'lower step_size')}"
        if goal and rate > 0.9 > goal + 0.15:
            too_small = f"{percent(rate)} of steps were accepted, but they go nowhere"
            return f"{too_small}: the step is too small. {either(tune, 'raise step_size')}"
    return ""


def _other_reason(analysis: Analysis, convergence: Convergence, axis: int) -> str:
    draws, rate, tune = convergence.draws, analysis.acceptance_rate, analysis.segment.how_to_tune
    within = draws[..., axis].var(axis=1).mean()
    if len(draws) > 1 and draws[..., axis].mean(axis=1).var() > 4 * within and not tune:
        return "That follows from the chains' disagreement, which a longer run may not cure."
    if partner := _correlated(analysis, axis):
        return (
            f"There is strong correlation between {analysis.names[axis]} and "
            f"{analysis.names[partner[0]]} ({beside(partner[1], -1, 1)}). "
            + either(tune, "reparameterise")
        )
    jump = np.abs(np.diff(draws[:, -2000:, axis])).mean()
    if _step_is_the_users(analysis) and rate > 0.7 and jump < 0.2 * math.sqrt(within):
        too_small = "Each move is short beside the posterior's width: the step is too small."
        return f"{too_small} {either(tune, 'raise step_size')}"
    if len(analysis.divergences.step):
        return "Deal with the divergences first."
    return either(
        tune,
        run_longer(analysis, float(convergence["ess_bulk"][axis])),
        "try another sampler or parameterisation",
    )
