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
from mcmc_widgets.trace.statistics.convergence import (
    FAR_APART,
    Convergence,
    never_moved,
    stuck,
)
from mcmc_widgets.trace.statistics.convergence import MAX_R_HAT as MAX_R_HAT
from mcmc_widgets.trace.statistics.convergence import MIN_ESS as MIN_ESS
from mcmc_widgets.trace.statistics.evidence import Evidence

FEW_DRAWS = 50
"""In fewer than this, a healthy chain often stands still, or is far from the others."""
STRONG_CORRELATION = 0.9
FAR_OUT = 3
"""Standard deviations from the other chains at which a stuck chain's place is worth telling."""
CAUGHT = 0.25
"""A chain that diverges in this share of its steps is held back by that, not by another mode."""


def stuck_chains(evidence: Evidence) -> Iterator[Finding]:
    still, names = evidence.convergence.stuck, evidence.names
    if not evidence.is_imported:
        # A derived value may be constant, but every coordinate has to move in some chain.
        positions, names = evidence.column("position"), evidence.info.space.coordinate_names
        still = stuck(positions) | never_moved(positions).all(axis=0)
        # An integer that is redrawn, and always the same, is simply certain.
        if evidence.info.space.has_integers and evidence.acceptance_rate > 0:
            agreed = never_moved(positions).all(axis=0) & (
                np.ptp(positions[:, :1], axis=0) == 0
            ).all(axis=0)
            still &= ~(evidence.info.space.integers & agreed)
    if not still.any() or _too_few(evidence):
        return
    frozen = still.all(axis=1)
    chains = np.flatnonzero(frozen if frozen.any() else still.any(axis=1)).tolist()
    chain = chains[0]
    if frozen.any():
        columns, what, cause = _where_stuck(evidence, chain)
    else:
        axes = np.flatnonzero(still.any(axis=0))
        columns = [evidence.names.index(names[i]) for i in axes if names[i] in evidence.names]
        what, cause = f" in {grouped(evidence, columns) or names[axes[0]]}", None
    advice = either(
        "start it where the others are" if len(evidence.moving) < len(still) else "",
        evidence.segment.how_to_tune,
        "lower step_size" if _step_is_the_users(evidence) else "",
        "check that the density is not zero all around its start",
    )
    yield Finding(
        "stuck",
        f"{chains_in_words(chains).capitalize()} never moved{what}, so ESS and R-hat mean nothing. "
        + (cause.words if cause else advice),
        evidence.named([*(cause.columns if cause else ()), *columns]),
        tuple(np.flatnonzero(still.any(axis=1)).tolist()),
    )


def _too_few(evidence: Evidence) -> bool:
    """Whether `low_ess` is to say just that, and no other check of the mixing anything."""
    return _length(evidence) < FEW_DRAWS


def _length(evidence: Evidence) -> int:
    """The draws a chain, or for an ensemble, whose every step makes many, the draws a walker."""
    return min(int(evidence.draws.shape[1]), evidence.trace.steps - evidence.first)


def _where_stuck(evidence: Evidence, chain: int) -> tuple[list[int], str, Cause | None]:
    """The columns, by how far the chain is from those that moved; that in words; and why."""
    if chain in evidence.moving:
        return list(range(len(evidence.names))), "", None
    rows, here = sample(evidence), evidence.draws[chain, 0]
    distances = np.nan_to_num(np.abs(here - rows.mean(axis=1)) / rows.std(axis=1), posinf=0)
    columns = np.argsort(-distances, kind="stable").tolist()
    for funnel in causes.funnels(evidence):
        rank = (rows[funnel.scale] < here[funnel.scale]).mean()
        if (rank if funnel.falls else 1 - rank) < causes.NECK / 4:
            return columns, " from the neck of a funnel", funnel.cause(evidence)
    worst = columns[0]
    if distances[worst] < FAR_OUT:
        return columns, "", None
    usual = np.median(rows[worst])
    place = f"{evidence.names[worst]}={beside(here[worst], usual)}"
    return columns, f" from {place} (the others are near {beside(usual, here[worst])})", None


def disagreement(evidence: Evidence) -> Iterator[Finding]:
    if _too_few(evidence) or not (columns := disagreeing(evidence).tolist()):
        return
    convergence, worst = evidence.of_moving, columns[0]
    r_hat, cause = float(convergence["r_hat"][worst]), causes.of_slow(evidence, columns)
    lone = lone_chain(evidence, worst)
    if cause:
        advice = cause.words
    elif _length(evidence) < MIN_ESS:
        advice = f"The draws are too few to say why: {run_longer(evidence)}."
    elif lone is not None:
        advice = _about_a_lone_chain(evidence, lone)
    elif r_hat >= FAR_APART:
        advice = "They may be in different modes, or still on their way: look at the traces."
    elif len(evidence.divergences.step):
        advice = "Deal with the divergences first: a longer run would have the same fault."
    else:
        advice = f"That is only just too high: {run_longer(evidence)}."
    if lone is not None:
        who = f"Chain {lone} disagrees with the others"
    else:
        who = (
            "The chains disagree"
            if len(convergence.draws) > 1
            else "The chain's two halves disagree"
        )
    first = _worst_first(evidence, cause, -convergence["r_hat"]) if cause else ()
    which = f" for {evidence.names[worst]}" if len(columns) > 1 else ""
    yield Finding(
        "not_converged",
        f"{who} about {grouped(evidence, columns)}: R-hat is "
        f"{beside(r_hat, MAX_R_HAT, least=3)}{which}, above {MAX_R_HAT}. {advice}",
        evidence.named([*first, *columns]),
        () if lone is None else (lone,),
    )


def _worst_first(evidence: Evidence, cause: Cause, merits: Vector) -> tuple[int, ...]:
    """The columns of a cause. For a funnel with one scale: that, then the effects by `merits`."""
    for funnel in causes.funnels(evidence):
        if not funnel.local and funnel.cause(evidence) == cause:
            return (funnel.scale, *sorted(funnel.effects.tolist(), key=lambda each: merits[each]))
    return tuple(cause.columns)


def _about_a_lone_chain(evidence: Evidence, chain: int) -> str:
    """Being outvoted does not make it wrong: it may be the one that found the mass."""
    if np.count_nonzero(evidence.divergences.chain == chain) > CAUGHT * evidence.draws.shape[1]:
        return "It is caught where it diverges: deal with the divergences first."
    doubt = "They may be in different modes, or it may still be on its way"
    if "log_density" in evidence.trace:
        heights = evidence.column("log_density")
        others = heights[evidence.moving[evidence.moving != chain]]
        gap = float(np.median(heights[chain]) - np.median(others))
        if abs(gap) > FAR_OUT * others.std():
            side, who = (
                ("lower", "it where they are") if gap < 0 else ("higher", "them where it is")
            )
            return f"{doubt}. Its log-density is {side} by {number(abs(gap))}: start {who}."
    return f"{doubt}: look at the traces."


def low_ess(evidence: Evidence) -> Iterator[Finding]:
    convergence = evidence.of_moving
    chains, length = len(convergence.draws), _length(evidence)
    if _too_few(evidence):
        if length or not evidence.total("steps"):
            few = f"{count(length, 'draw')} a chain is too few to judge."
            yield Finding("low_ess", f"{few} {either(run_longer(evidence))}")
        return
    measure, failing = shortfall(evidence)
    if not (columns := failing.tolist()):
        return
    axis, ess = columns[0], float(convergence[measure][columns[0]])
    words = "an ESS" if measure == "ess_bulk" else "a tail ESS"
    shown = min(round(ess), MIN_ESS * chains - 1)
    limit = f"{MIN_ESS * chains:,} ({MIN_ESS} a chain)" if chains > 1 else MIN_ESS
    others = f" It is also low for {grouped(evidence, columns[1:])}." if len(columns) > 1 else ""
    # A shape is blamed only once the plain reasons are ruled out.
    plain = _plain_reason(evidence, ess)
    cause = None if plain else causes.of_slow(evidence, columns)
    advice = plain or (cause.words if cause else _other_reason(evidence, convergence, axis))
    if cause:
        first = _worst_first(evidence, cause, convergence[measure])
    else:
        first = (axis, *(_correlated(evidence, axis) or ())[:1])
    lone = lone_chain(evidence, axis)
    yield Finding(
        "low_ess",
        f"{evidence.names[axis]} has {words} of {shown:,}, under {limit}.{others} {advice}",
        evidence.named([*first, *columns]),
        () if lone is None else (lone,),
    )


def short_of_goal(evidence: Evidence) -> Iterator[Finding]:
    """For a run that was asked for more than `low_ess` insists on, and gave up or was cut short."""
    wanted = evidence.info.wanted_ess
    if wanted is None or _too_few(evidence) or shortfall(evidence).columns.size:
        return
    sizes = np.fmin(evidence.convergence["ess_bulk"], evidence.convergence["ess_tail"])
    axis = int(np.argmin(np.nan_to_num(sizes, nan=math.inf)))
    if sizes[axis] < wanted:
        yield Finding(
            "low_ess",
            f"The run ended short of ess={wanted:,}: {evidence.names[axis]} has "
            f"{math.floor(sizes[axis]):,}. {either(run_longer(evidence, float(sizes[axis])))}",
            evidence.named([axis]),
        )


def _step_is_the_users(evidence: Evidence) -> bool:
    """Whether there is a step size that no warm-up has chosen."""
    tuned = evidence.info.declaration.target_accept and not evidence.segment.how_to_tune
    return evidence.info.has_step_size and not tuned


def _correlated(evidence: Evidence, axis: int) -> tuple[int, float] | None:
    """The column that goes with `axis` most closely, and their correlation, if that is strong."""
    rows = unit(sample(evidence))
    correlations = rows @ rows[axis]
    correlations[axis] = 0
    partner = int(np.argmax(np.abs(correlations)))
    strong = abs(correlations[partner]) > STRONG_CORRELATION
    return (partner, float(correlations[partner])) if strong else None


def _plain_reason(evidence: Evidence, ess: float) -> str:
    draws, rate = evidence.of_moving.draws, evidence.acceptance_rate
    goal, tune = evidence.info.declaration.target_accept, evidence.segment.how_to_tune
    if ess > 0.2 * draws[..., 0].size:
        return f"The draws are few: {run_longer(evidence, ess)}."
    if _step_is_the_users(evidence):
        if rate < 0.1:
            too_large = f"Only {percent(rate)} of steps were accepted: the step is too large."
            return f"{too_large} {either(tune, 'lower step_size')}"
        if goal and rate > 0.9 > goal + 0.15:
            too_small = f"{percent(rate)} of steps were accepted, but they go nowhere"
            return f"{too_small}: the step is too small. {either(tune, 'raise step_size')}"
    return ""


def _other_reason(evidence: Evidence, convergence: Convergence, axis: int) -> str:
    draws, rate, tune = convergence.draws, evidence.acceptance_rate, evidence.segment.how_to_tune
    within = draws[..., axis].var(axis=1).mean()
    if len(draws) > 1 and draws[..., axis].mean(axis=1).var() > 4 * within and not tune:
        return "That follows from the chains' disagreement, which a longer run may not cure."
    if partner := _correlated(evidence, axis):
        return (
            f"There is strong correlation between {evidence.names[axis]} and "
            f"{evidence.names[partner[0]]} ({beside(partner[1], -1, 1)}). "
            + either(tune, "reparameterise")
        )
    jump = np.abs(np.diff(draws[:, -2000:, axis])).mean()
    if _step_is_the_users(evidence) and rate > 0.7 and jump < 0.2 * math.sqrt(within):
        too_small = "Each move is short beside the posterior's width: the step is too small."
        return f"{too_small} {either(tune, 'raise step_size')}"
    if len(evidence.divergences.step):
        return "Deal with the divergences first."
    return either(
        tune,
        run_longer(evidence, float(convergence["ess_bulk"][axis])),
        "try another sampler or parameterisation",
    )
