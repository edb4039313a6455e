"""A trajectory from a divergence that the user has picked."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.graphics.marks import Mark, xy
from mcmc_widgets.samplers.hamiltonian.trajectory import SMALL_ERROR
from mcmc_widgets.view.layers.posterior_view import MAIN, PosteriorLayer
from mcmc_widgets.view.moment import Moment

BEGIN, END = 0.05, 0.95
"""The part of the tween in which the trajectory grows."""


class RetracedPath(PosteriorLayer):
    """A trajectory, in ink while it keeps its energy, and in red from where it does not."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        if (path := moment.trajectory) is None:
            return
        points = path.values[:, self.axes]
        if not self.projection.is_plane:
            points = xy(points[:, 0], np.linspace(0, 0.6 * self.view.peaks[0], len(points)))
        # The last point that is sound. The first always is.
        sound = int(np.flatnonzero(path.errors < SMALL_ERROR)[-1])
        turn = BEGIN + (END - BEGIN) * min(sound / max(len(points) - 1, 1), 0.7)
        yield Mark(MAIN, "retraced", points[: sound + 1], "", "trajectory", (BEGIN, turn))
        if sound + 1 < len(points):
            yield Mark(MAIN, "retraced", points[sound:], "red", "its energy is lost", (turn, END))
        yield Mark(MAIN, "accepted", points[:1], "ink", "where it starts", (0, 0))
