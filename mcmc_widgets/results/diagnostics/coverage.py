"""Findings that call the density, to see whether the draws cover its mass, and that it has one."""

import math
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.formatting import percent
from mcmc_widgets.model.modes.improper import IMPROPER, never_falls
from mcmc_widgets.model.modes.search import search_of
from mcmc_widgets.results.diagnostics.evidence import Evidence, pooled
from mcmc_widgets.results.diagnostics.finding import Finding
from mcmc_widgets.results.diagnostics.mixing import MAX_R_HAT, MIN_ESS

MIN_EVALUATIONS = 50
"""For each parameter. After a run cheaper than this, the density is not called again."""
DRIFT_LENGTH = 500
"""A drift is looked for in the first this many draws, or twice as many, or four times, ..."""


def search_allowance(evidence: Evidence) -> float | None:
    """How much of the search for modes this run has earned: half of what it cost itself."""
    spent = float(evidence.trace.cost(evidence.trace.steps).sum())
    return spent / 2 if spent >= 2 * MIN_EVALUATIONS * evidence.info.space.dim else None


def missed_modes(evidence: Evidence) -> Iterator[Finding]:
    target, allowance = evidence.info.target, search_allowance(evidence)
    positions = pooled(evidence.column("position"), 1000)
    if target is None or allowance is None or not len(positions):
        return
    modes = search_of(target).within(allowance).modes
    if len(modes) < 2:
        return
    heights = [
        mode.log_density - np.sum(mode.coordinates.from_user(positions) ** 2, axis=1) / 2
        for mode, _ in modes
    ]
    visits = np.bincount(np.argmax(heights, axis=0), minlength=len(modes)) / len(positions)
    for (mode, share), visited in zip(modes, visits, strict=True):
        if visited < share / 20:
            yield Finding(
                "multimodal",
                f"The draws miss a mode at {target.describe(mode.position)}, which may hold "
                f"{percent(share)} of the mass. Try parallel tempering, or, if the modes only "
                "swap labels, order the parameters.",
            )
            return


def drift(evidence: Evidence) -> Iterator[Finding]:
    chains, length, _ = evidence.draws.shape
    convergence = evidence.convergence
    scarce = (convergence["ess_bulk"] < MIN_ESS * chains).any()
    if evidence.info.runaway or not (scarce or (convergence["r_hat"] > MAX_R_HAT).any()):
        return
    if length > DRIFT_LENGTH:
        length = DRIFT_LENGTH * 2 ** int(math.log2(length / DRIFT_LENGTH))
    key = ("drift", evidence.first, length)
    if key not in evidence.memo:
        evidence.memo[key] = _way_out(evidence, evidence.column("position")[:, :length])
    if way := evidence.memo[key]:
        yield Finding("drift", f"The chain is running off: {way}. {IMPROPER}")


def _way_out(evidence: Evidence, positions: Array) -> str:
    """A way in which the chain can go on for ever, if there is evidence of one."""
    target, names = evidence.info.target, evidence.info.space.coordinate_names
    eighths = np.stack([part.mean(axis=1) for part in np.array_split(positions, 8, axis=1)], axis=1)
    wandering = eighths.var(axis=(0, 1)) / pooled(positions).var(axis=0)
    suspects = np.argsort(-np.nan_to_num(wandering))[:3].tolist()
    # Minibatches can make a whole run cheaper than a look at the full density would be.
    if target is None or evidence.trace.cost(evidence.trace.steps).sum() < MIN_EVALUATIONS:
        for axis in suspects:
            if (np.abs(np.sign(np.diff(eighths[..., axis])).sum(axis=1)) == 7).all():
                return f"{names[axis]} heads one way from first draw to last"
        return ""
    here, some = positions[0, -1], pooled(positions)
    reach, slowest = np.ptp(some, axis=0), some[:, suspects[0]]
    span = some[slowest.argmax()] - some[slowest.argmin()]
    ways = {"along its path": span if span @ (here - positions[0, 0]) > 0 else -span}
    for axis in suspects:
        along = np.where(np.arange(target.dim) == axis, reach, 0.0)
        ways |= {f"as {names[axis]} rises": along, f"as {names[axis]} falls": -along}
    for words, way in ways.items():
        if never_falls(target, here, way):
            return f"the density does not fall off {words}"
    return ""
