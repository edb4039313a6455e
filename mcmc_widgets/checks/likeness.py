"""Test whether two samplers make the same kind of move.

A faulty MALA, for example, can still have the right draws, because it is another valid sampler.
"""

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.checks.reference import Reference, over_chains, standardised
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.samplers.protocol.settings import SettingValues

SHARES = (0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
"""The quantiles at which the lengths of jumps are compared."""


def shared_settings(own: SettingValues, like: BoundSampler) -> dict[str, object]:
    """Return the settings in `own` that `like` also takes.

    If exactly one other setting is a float, it is taken to be the step size.
    """
    shared = {name: value for name, value in own.items() if name in like.signature}
    others = [v for name, v in own.items() if name not in shared and isinstance(v, float)]
    if "step_size" in like.signature and "step_size" not in shared and len(others) == 1:
        shared["step_size"] = others[0]
    return {name: value for name, value in shared.items() if name not in like.given}


class Moves:
    """The jumps in `(chain, step, dim)` paths, without the first, which may repeat the start."""

    def __init__(self, paths: Array, reference: Reference) -> None:
        points = (paths[:, 1:] - np.median(reference.draws, axis=0)) / reference.sd
        jumps, before = np.diff(points, axis=1), points[:, :-1]
        self.lengths = np.linalg.norm(jumps, axis=2)
        self.axes_moved = (jumps != 0).mean(axis=2)
        self.inward = (jumps * before).sum(axis=2) < 0
        self.onward = (jumps * np.roll(jumps, 1, axis=1)).sum(axis=2) > 0

    def features(self, cuts: Vector) -> Array:
        each = np.stack([self.axes_moved, self.inward, self.onward], axis=2)
        return np.concatenate([each, self.lengths[..., None] > cuts], axis=2)

    def __str__(self) -> str:
        made = self.lengths > 0
        if not made.any():
            return "never moves"
        low, middle, high = np.quantile(self.lengths[made], [0.1, 0.5, 0.9])
        return (
            f"moves at {made.mean():.0%} of its steps, by {middle:.2g} sd (mostly {low:.2g} to "
            f"{high:.2g}), and {self.inward[made].mean():.0%} of its moves head for the middle"
        )


def unlikeness(ours: Moves, theirs: Moves) -> Vector:
    """Return the differences between the features of two sets of moves, in standard errors."""
    lengths = np.append(ours.lengths, theirs.lengths)
    made = lengths[lengths > 0]
    cuts = np.append(0, np.quantile(made, SHARES) if made.size else np.zeros(len(SHARES)))
    return standardised(*over_chains(ours.features(cuts) - theirs.features(cuts)))
