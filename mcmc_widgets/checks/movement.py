"""Find faults that leave a target invariant, but keep a chain from covering it.

The simplest is a chain that never moves. A fault is returned as text, which is empty if all is
well.
"""

from collections.abc import Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.checks.reference import Reference

TINY_JUMP, RARELY = 1e-4, 0.002
"""A parameter stands still if the share of its jumps above `TINY_JUMP` sds is below `RARELY`."""
FLAT = 1e-10
"""An eigenvalue of the jumps' correlation matrix counts as zero below this limit."""
FROZEN = 0.01
"""A chain has stopped if its late jumps are smaller than this share of its early ones."""
BATCHES = 10
QUICK = 0.15
"""A chain mixes quickly if its batch means have less than this share of its variance."""
APART, FAR_APART = 1.1, 6.0
"""Limits on the spread of the chains' means, divided by that of one chain's batch means.

The ratio is about 0.3 for chains that mix, and about 2 for chains that drift slowly apart. The
second limit is for chains that are drifting.
"""
DRIFTING = 0.25
"""The correlation of successive batch means above which a chain is drifting."""


def immobility(jumps: Sequence[Array], names: Sequence[str]) -> str:
    """Report a parameter that never moves.

    `jumps` has a `(chain, step, dim)` array for each target, in standard deviations.
    """
    shares = [(np.abs(each) > TINY_JUMP).mean(axis=(0, 1)) for each in jumps]
    moved = np.max(shares, axis=0) > RARELY
    if not moved.any():
        return "It never moves."
    return "" if moved.all() else f"It never moves in {names[int(np.argmin(moved))]}."


def confinement(paths: Array) -> str:
    """Report `(chain, step, dim)` paths whose jumps all lie on one line or plane."""
    dim = paths.shape[2]
    jumps = np.diff(paths, axis=1).reshape(-1, dim)
    if dim == 1 or np.count_nonzero(jumps, axis=0).min() < 20 * dim:
        return ""
    jumps = jumps / np.linalg.norm(jumps, axis=0)
    directions = int((np.linalg.eigvalsh(jumps.T @ jumps) > FLAT).sum())
    if directions == dim:
        return ""
    where = "off one line" if directions == 1 else f"in more than {directions} of {dim} directions"
    return f"it never moves {where}. Does each parameter get its own random number?"


def agility(paths: Array, reference: Reference) -> float:
    """Return the mean squared jump in rank of the slowest parameter.

    Both the rank and its distance from the middle are measured, and the smaller is returned.
    """
    u = reference.ranks(paths)
    return min(float((np.diff(each, axis=1) ** 2).mean(axis=(0, 1)).min()) for each in (u, abs(u)))


def halting(paths: Array, reference: Reference) -> str:
    """Report long chains that have almost stopped moving by their last quarter."""
    jumps = np.abs(np.diff(reference.ranks(paths[:, 1:]), axis=1)).sum(axis=2)
    early, *_, late = (np.median(part.mean(axis=1)) for part in np.array_split(jumps, 4, axis=1))
    if not jumps.any():
        return "every position after the start is the same. Is one array edited in place?"
    if late >= FROZEN * early:
        return ""
    return (
        f"it has all but stopped moving by step {paths.shape[1] - 1:,}. Does a step size or a "
        "temperature keep shrinking?"
    )


def trapping(paths: Array, reference: Reference) -> str:
    """Report long chains that each converge quickly, but to different distributions.

    Slow chains also disagree, but they do not look converged. Medians over the chains are used, so
    that one chain that is stuck in a tail does not decide the result.
    """
    chains, steps, dim = paths.shape
    u = reference.ranks(paths[:, steps % BATCHES :])
    values = np.concatenate([u, np.abs(u)], axis=2)
    batches = values.reshape(chains, BATCHES, -1, 2 * dim).mean(axis=2)
    means, variances = batches.mean(axis=1), batches.var(axis=1, ddof=1)
    quick = np.median(variances[:, :dim] - QUICK * u.var(axis=1), axis=0) < 0
    between = np.ptp(np.quantile(means, [0.25, 0.75], axis=0), axis=0) / 1.35  # Scaled to an sd.
    within = np.sqrt(np.median(variances, axis=0)) + 1e-9
    centred = batches - means[:, None]
    carried = (centred[:, 1:] * centred[:, :-1]).sum(axis=(0, 1))
    steady = carried < DRIFTING * (centred**2).sum(axis=(0, 1))
    apart = between > np.where(steady, APART, FAR_APART) * within
    if not (trapped := apart & np.tile(quick, 2)).any():
        return ""
    axis = int(np.argmax(trapped * between / within)) % dim
    widths = paths[..., axis].std(axis=1) / reference.sd[axis]
    return (
        f"each long chain keeps to a part of the target of its own: the sd of "
        f"{reference.names[axis]} is from {widths.min():.2f} to {widths.max():.2f} times the right "
        "one. Is something drawn once, before the loop, that should be drawn at every step, such "
        "as a momentum or a slice's level? Or can its moves not reach every point, as with one "
        "that never changes sign? Check such a sampler with target=."
    )
