"""Findings about how well the chains mix, read from the draws alone."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.formatting import beside, count, percent
from mcmc_widgets.results.diagnostics.convergence import (
    MIN_DRAWS,
    Convergence,
    Measure,
    never_moved,
    stuck,
)
from mcmc_widgets.results.diagnostics.evidence import Evidence, pooled
from mcmc_widgets.results.diagnostics.finding import Finding, either

MAX_R_HAT = 1.01
MIN_ESS = 100
"""For each chain, in the bulk and in the tails. Both limits are from Vehtari et al. (2021)."""
FAR_APART = 1.05
"""An R-hat that a somewhat longer run will not cure."""
STRONG_CORRELATION = 0.9


def stuck_chains(evidence: Evidence) -> Iterator[Finding]:
    still, names = evidence.convergence.stuck, evidence.names
    if evidence.info.target is not None:
        # A derived value may be constant, but every coordinate has to move in some chain.
        positions, names = evidence.column("position"), evidence.info.space.coordinate_names
        still = stuck(positions) | never_moved(positions).all(axis=0)
    if still.any():
        chain, axis = np.argwhere(still)[0]
        what = "never moved" if still[chain].all() else f"never moved in {names[axis]}"
        tune = evidence.segment.how_to_tune
        advice = either(
            tune,
            "lower step_size" if _step_is_the_users(evidence) else "",
            "check that the density is not zero all around its start",
        )
        yield Finding("stuck", f"Chain {chain} {what}, so ESS and R-hat mean nothing. {advice}")


def disagreement(evidence: Evidence) -> Iterator[Finding]:
    convergence = _of_moving_chains(evidence)
    r_hats = np.nan_to_num(convergence["r_hat"], nan=1.0, posinf=math.inf)
    worst = int(np.argmax(r_hats))
    if (r_hat := float(r_hats[worst])) <= MAX_R_HAT:
        return
    if partner := _swaps_with(convergence.draws, worst, evidence.names):
        advice = f"They swap its label with that of {partner}: constrain the two to be in order."
    elif r_hat >= FAR_APART:
        advice = "They may be in different modes, or still on their way: look at the traces."
    elif len(evidence.divergences.step):
        advice = "Deal with the divergences first: a longer run would have the same fault."
    else:
        advice = "That is only just too high: run longer."
    who = "The chains" if len(convergence.draws) > 1 else "The chain's two halves"
    yield Finding(
        "not_converged",
        f"{who} disagree about {evidence.names[worst]}: R-hat is "
        f"{beside(r_hat, MAX_R_HAT, least=3)}, above {MAX_R_HAT}. {advice}",
    )


def low_ess(evidence: Evidence) -> Iterator[Finding]:
    convergence = _of_moving_chains(evidence)
    chains, length, _ = convergence.draws.shape
    if length < MIN_DRAWS:
        if length or not evidence.total("steps"):
            few = f"{count(length, 'draw')} a chain is too few to judge."
            yield Finding("low_ess", f"{few} Run longer.")
        return
    measures: dict[Measure, str] = {"ess_bulk": "an ESS", "ess_tail": "a tail ESS"}
    for measure, words in measures.items():
        sizes = np.nan_to_num(convergence[measure], nan=math.inf)
        axis = int(np.argmin(sizes))
        if sizes[axis] < MIN_ESS * chains:
            shown = min(round(sizes[axis]), MIN_ESS * chains - 1)
            limit = f"{MIN_ESS * chains:,} ({MIN_ESS} a chain)" if chains > 1 else MIN_ESS
            cause = _cause(evidence, convergence, axis, float(sizes[axis]))
            name = evidence.names[axis]
            yield Finding("low_ess", f"{name} has {words} of {shown:,}, under {limit}. {cause}")
            return


def _of_moving_chains(evidence: Evidence) -> Convergence:
    """So that a chain which is stuck hides nothing about the others."""
    frozen = evidence.convergence.stuck.all(axis=1)
    if frozen.all() or not frozen.any():
        return evidence.convergence
    return Convergence(evidence.draws[~frozen])


def _step_is_the_users(evidence: Evidence) -> bool:
    """Whether there is a step size that no warm-up has chosen."""
    tuned = evidence.info.declaration.target_accept and not evidence.segment.how_to_tune
    return evidence.info.has_step_size and not tuned


def _swaps_with(draws: Array, axis: int, names: Sequence[str]) -> str:
    """A parameter with which the chains disagree about `axis`, but agree on the two in order."""
    means, spread = draws.mean(axis=1), 3 * draws[..., axis].std(axis=1).mean()
    own = means[:, [axis]]
    if np.ptp(own) < spread:
        return ""
    lower, higher = np.minimum(own, means), np.maximum(own, means)
    agree = np.maximum(np.ptp(lower, axis=0), np.ptp(higher, axis=0)) < spread / 3
    return names[int(np.argmax(agree))] if agree.any() else ""


def _cause(evidence: Evidence, convergence: Convergence, axis: int, ess: float) -> str:
    draws, rate = convergence.draws, evidence.acceptance_rate
    goal, tune = evidence.info.declaration.target_accept, evidence.segment.how_to_tune
    if ess > 0.2 * draws[..., 0].size:
        return "The draws are few: run longer."
    if _step_is_the_users(evidence):
        if rate < 0.1:
            too_large = f"Only {percent(rate)} of steps were accepted: the step is too large."
            return f"{too_large} {either(tune, 'lower step_size')}"
        if goal and rate > 0.9 > goal + 0.15:
            too_small = f"{percent(rate)} of steps were accepted, but they go nowhere"
            return f"{too_small}: the step is too small. {either(tune, 'raise step_size')}"
    within = draws[..., axis].var(axis=1).mean()
    if len(draws) > 1 and draws[..., axis].mean(axis=1).var() > 4 * within and not tune:
        return "That follows from the chains' disagreement, which a longer run may not cure."
    some = pooled(draws)
    some = (some - some.mean(axis=0)) / some.std(axis=0)
    correlations = np.nan_to_num(some[:, axis] @ some / len(some))
    correlations[axis] = 0
    partner = int(np.argmax(np.abs(correlations)))
    if abs(correlations[partner]) > STRONG_CORRELATION:
        return (
            f"There is strong correlation between {evidence.names[axis]} and "
            f"{evidence.names[partner]} ({beside(correlations[partner], -1, 1)}). "
            + either(tune, "reparameterise")
        )
    jump = np.abs(np.diff(draws[:, -2000:, axis])).mean()
    if _step_is_the_users(evidence) and rate > 0.7 and jump < 0.2 * math.sqrt(within):
        too_small = "Each move is short beside the posterior's width: the step is too small."
        return f"{too_small} {either(tune, 'raise step_size')}"
    if len(evidence.divergences.step):
        return "Deal with the divergences first."
    return either(tune, "run longer", "try another sampler or parameterisation")
