"""Findings that call the density, to see whether the draws cover its mass, and that it has one."""

import math
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.formatting import percent
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.diagnostics.focus import worst_first
from mcmc_widgets.diagnostics.geometry.sample import MAX_DRAWS
from mcmc_widgets.diagnostics.mixing import MIN_ESS
from mcmc_widgets.diagnostics.mode_visits import ModeVisits
from mcmc_widgets.model.target import Target
from mcmc_widgets.survey.improper import IMPROPER, never_falls
from mcmc_widgets.survey.roughness import roughness
from mcmc_widgets.survey.search import LEAST_SHARE, Optima, search_of
from mcmc_widgets.trace.statistics.convergence import MAX_R_HAT
from mcmc_widgets.trace.statistics.evidence import Evidence, pooled
from mcmc_widgets.trace.trace import Trace

MIN_EVALUATIONS = 50
"""For each parameter. After a run cheaper than this, the density is not called again."""
DRIFT_LENGTH = 500
"""A drift is looked for in the first this many draws, or twice as many, or four times, ..."""
DRIFT_EVALUATIONS = 500
"""For each parameter. A run that had no time for so much search has none to follow a drift."""
ON_PATH = 0.2
"""A parameter with less correlation than this to the slowest is not drifting with it."""
MISSED = 1 / 20
"""A mode with less than this part of its due share of the draws is missed."""
WRONG_SHARE = 0.1
WRONG_ODDS = 2.5
"""A share that is short by both of these is beyond Monte Carlo error at an ESS of 100."""


def search_earned(trace: Trace) -> float:
    """How much of the search for modes a run has earned: half of what it cost itself."""
    return float(trace.cost(trace.steps).sum()) / 2


def search_allowance(evidence: Evidence) -> float | None:
    """How much of it the findings rest on: no less than the starts did, if there was time.

    A search cannot move an integer, so with those there is none.
    """
    target, earned = evidence.info.target, search_earned(evidence.trace)
    if target is None or target.space.has_integers or earned < MIN_EVALUATIONS * target.dim:
        return None
    return min(max(earned, search_of(target).used_for_starts), evidence.info.search_cut_at) or None


def missed_modes(evidence: Evidence) -> Iterator[Finding]:
    target, allowance = evidence.info.target, search_allowance(evidence)
    if target is None or allowance is None or not evidence.draws.size:
        return
    yield from _against(evidence, target, search_of(target).within(allowance))


def _against(evidence: Evidence, target: Target, found: Optima) -> Iterator[Finding]:
    positions = evidence.column("position")
    if len(found.optima) < 2 or not found.modes:
        return
    with np.errstate(all="ignore"):
        visits = ModeVisits(target, [mode for mode, _ in found.modes], positions)
        fault = _split(visits) or _shortfall(visits, target)
    if fault:
        tempers = evidence.info.has_hottest
        remedy = "Raise hottest and run longer" if tempers else "Try parallel tempering"
        yield Finding(
            "multimodal",
            f"{fault} {remedy}, or, if the modes only swap labels or signs, order "
            "or bound the parameters.",
            evidence.named(_farthest_apart(evidence, found)),
        )


def _farthest_apart(evidence: Evidence, found: Optima) -> list[int]:
    """The two columns in which the modes differ most, beside the chains' own spread."""
    places = evidence.info.space.values(np.array([mode.position for mode, _ in found.modes]))
    places = np.vstack([places, np.median(pooled(evidence.draws), axis=0)])
    gaps = np.nan_to_num(np.ptp(places, axis=0) / evidence.draws.std(axis=1).mean(axis=0))
    return [int(axis) for axis in np.argsort(-gaps, kind="stable")[:2]]


def _split(visits: ModeVisits) -> str:
    homes = visits.homes()
    if len(homes) < 2:
        return ""
    return (
        f"The chains keep to different modes, at {visits.describe(homes[0])} and at "
        f"{visits.describe(homes[1])}, so each mode's share of the draws only reflects where the "
        "chains began."
    )


def _shortfall(visits: ModeVisits, target: Target) -> str:
    for index in range(len(visits.modes)):
        due, seen = visits.due_and_seen(index)
        where = f"a mode at {visits.describe(index)}, which may hold"
        if due > LEAST_SHARE and seen < due * MISSED:
            return f"The draws miss {where} {percent(due)} of the mass."
        short = due - seen > WRONG_SHARE and due * (1 - seen) > WRONG_ODDS * seen * (1 - due)
        # On a rough density, curvature weighs a peak too poorly to contradict chains that visit it.
        if short and not roughness(target):
            return f"Only {percent(seen, due)} of the draws are in {where} {percent(due)}."
    return ""


def may_follow_drift(evidence: Evidence) -> bool:
    """Whether `seconds` allowed for that, which on a ridge takes hundreds of evaluations."""
    return evidence.info.search_cut_at >= DRIFT_EVALUATIONS * evidence.info.space.dim


def drift(evidence: Evidence) -> Iterator[Finding]:
    chains, length, _ = evidence.draws.shape
    convergence = evidence.convergence
    scarce = (convergence["ess_bulk"] < MIN_ESS * chains).any()
    if evidence.info.runaway or not (scarce or (convergence["r_hat"] > MAX_R_HAT).any()):
        return
    if not may_follow_drift(evidence):
        return
    if length > DRIFT_LENGTH:
        length = DRIFT_LENGTH * 2 ** int(math.log2(length / DRIFT_LENGTH))
    key = ("drift", evidence.first, length)
    if key not in evidence.memo:
        evidence.memo[key] = _way_out(evidence, evidence.column("position")[:, :length])
    if way := evidence.memo[key]:
        yield Finding(
            "drift",
            f"The chain is running off: {way}. {IMPROPER}",
            evidence.named(worst_first(evidence)[:2]),
        )


def endless(evidence: Evidence) -> Iterator[Finding]:
    """For draws with no order, in which no drift can show: look along their longest tails."""
    target, some = evidence.info.target, pooled(evidence.column("position"))
    if target is None or len(some) < MIN_ESS:
        return
    middle = some[np.abs((some - some.mean(axis=0)) / some.std(axis=0)).sum(axis=1).argmin()]
    tails = np.ptp(some, axis=0) / np.abs(some - middle).mean(axis=0)
    for axis in np.argsort(-np.nan_to_num(tails))[:3].tolist():
        span = some[some[:, axis].argmax()] - some[some[:, axis].argmin()]
        alone = np.where(np.arange(target.dim) == axis, span, 0.0)
        if any(never_falls(target, middle, way) for way in (span, -span, alone, -alone)):
            name = evidence.info.space.coordinate_names[axis]
            yield Finding("drift", f"The density does not fall off along {name}. {IMPROPER}")
            return


def _way_out(evidence: Evidence, positions: Array) -> str:
    """A way in which the chain can go on for ever, if there is evidence of one."""
    target, names = evidence.info.target, evidence.info.space.coordinate_names
    eighths = np.stack([part.mean(axis=1) for part in np.array_split(positions, 8, axis=1)], axis=1)
    # With thousands of columns, a copy of more draws would be the peak of the run's memory.
    some = pooled(positions) if len(names) <= MAX_DRAWS else pooled(positions, MAX_DRAWS)
    wandering = eighths.var(axis=(0, 1)) / some.var(axis=0)
    suspects = np.argsort(-np.nan_to_num(wandering))[:3].tolist()
    # Minibatches can make a whole run cheaper than a look at the full density would be.
    if target is None or evidence.trace.cost(evidence.trace.steps).sum() < MIN_EVALUATIONS:
        for axis in suspects:
            if (np.abs(np.sign(np.diff(eighths[..., axis])).sum(axis=1)) == 7).all():
                return f"{names[axis]} heads one way from first draw to last"
        return ""
    here = positions[0, -1]
    reach, slowest = np.ptp(some, axis=0), some[:, suspects[0]]
    span = some[slowest.argmax()] - some[slowest.argmin()]
    # Noise in a parameter that is well determined, such as a scale, would lead off the ridge.
    standard = (some - some.mean(axis=0)) / some.std(axis=0)
    span = np.where(np.abs(standard[:, suspects[0]] @ standard) / len(some) > ON_PATH, span, 0.0)
    ways = {"along its path": span if span @ (here - positions[0, 0]) > 0 else -span}
    for axis in suspects:
        along = np.where(np.arange(target.dim) == axis, reach, 0.0)
        ways |= {f"as {names[axis]} rises": along, f"as {names[axis]} falls": -along}
    for words, way in ways.items():
        if never_falls(target, here, way):
            return f"the density does not fall off {words}"
    return ""
