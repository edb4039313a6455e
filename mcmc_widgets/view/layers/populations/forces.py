"""The two forces on a few of the particles."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.graphics.marks import Mark
from mcmc_widgets.trace.kinds.particles import last_held
from mcmc_widgets.view.layers.populations.dots import Dots
from mcmc_widgets.view.layers.posterior_view import MAIN, NUDGE
from mcmc_widgets.view.moment import Moment

FORCES = (("green", "pull uphill"), ("pink", "push apart"))
LONGER = 0.08
"""The length of the longer arrow of each pair, as a share of the plot."""


class Forces(Dots):
    """The forces that last moved the first chain's particles. At rest, each pair cancels."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        held = last_held(moment.trace)
        if not (moment.slow and held) or (forces := held[0].population.forces) is None:
            return
        points, axes = held[0].population.points[: forces.shape[1]], range(len(self.axes))

        def even(z: Array) -> Array:
            placed = self._placed(held[0].coordinates.to_user(z))
            for k in axes:
                placed[:, k] = self.projection.even(k, placed[:, k])
            return placed

        tails, strongest = even(points), np.linalg.norm(forces, axis=2).max(axis=0)[:, None]
        ways = np.array([even(points + NUDGE * each / strongest) - tails for each in forces])
        widths = self.projection.spans
        longer = np.linalg.norm(ways[..., : len(widths)] / widths, axis=2).max(axis=0)[:, None]
        arrows = np.stack(np.broadcast_arrays(tails, tails + LONGER * ways / longer), axis=2)
        for k in axes:
            arrows[..., k] = self.projection.plain(k, arrows[..., k])
        for (colour, name), own in zip(FORCES, arrows, strict=True):
            yield from (Mark(MAIN, "force", arrow, colour, name) for arrow in own)
