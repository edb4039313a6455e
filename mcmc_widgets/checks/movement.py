"""Faults that leave a target invariant, and yet keep a chain from ever covering it.

Standing still is the plainest. Each function gives the fault in words, or nothing.
"""

from collections.abc import Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.checks.reference import Reference

TINY_JUMP, RARELY = 1e-4, 0.002
"""A parameter stands still if the share of its jumps above `TINY_JUMP` sds is below `RARELY`."""
FLAT = 1e-10
"""Jumps whose correlations have a smaller eigenvalue span too few directions, but for rounding."""
FROZEN = 0.01
"""The share of its early pace below which a chain has come to a halt."""
BATCHES = 10
QUICK = 0.15
"""A chain crosses its range many times a batch if their means have this share of its variance."""
APART, FAR_APART = 1.1, 6.0
"""The spread of the chains' means over that of one chain's batch means. It is about 0.3 for chains
that mix, and about 2 for chains that drift slowly apart from one start."""
DRIFTING = 0.25
"""A correlation of successive batch means that shows such a drift, for which it is about 0.6."""


def immobility(jumps: Sequence[Array], names: Sequence[str]) -> str:
    """`jumps` are `(chain, step, dim)` on each of several targets, in sds."""
    shares = [(np.abs(each) > TINY_JUMP).mean(axis=(0, 1)) for each in jumps]
    moved = np.max(shares, axis=0) > RARELY
    if not moved.any():
        return "It never moves."
    return "" if moved.all() else f"It never moves in {names[int(np.argmin(moved))]}."


def confinement(paths: Array) -> str:
    """Whether all the jumps of `(chain, step, dim)` keep to a line or a plane."""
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
    """How far a step takes the slowest parameter, both across the target and in or out."""
    u = reference.ranks(paths)
    return min(float((np.diff(each, axis=1) ** 2).mean(axis=(0, 1)).min()) for each in (u, abs(u)))


def halting(paths: Array, reference: Reference) -> str:
    """Whether long chains have all but stopped by their last quarter."""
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
    """Whether long chains each settle down quickly, but each to a distribution of its own.

    Chains that are merely slow also disagree, but they do not look settled. Medians over the
    chains keep one that is stuck in a tail from deciding.
    """
    chains, steps, dim = paths.shape
    u = reference.ranks(paths[:, steps % BATCHES :])
    values = np.concatenate([u, np.abs(u)], axis=2)
    batches = values.reshape(chains, BATCHES, -1, 2 * dim).mean(axis=2)
    means, variances = batches.mean(axis=1), batches.var(axis=1, ddof=1)
    quick = np.median(variances[:, :dim] - QUICK * u.var(axis=1), axis=0) < 0
    between = np.ptp(np.quantile(means, [0.25, 0.75], axis=0), axis=0) / 1.35  # As a Normal's sd.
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
