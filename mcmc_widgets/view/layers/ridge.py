"""The thin ridge of a pinned effect, which no pair of parameters shows if it has two scales."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.graphics.marks import Mark, xy
from mcmc_widgets.trace.statistics.analysis import pooled
from mcmc_widgets.view.layers.close_up import CLOSE_UP, INSET_BACK, INSET_FRAME
from mcmc_widgets.view.layers.draws import MAX_SHAPES
from mcmc_widgets.view.layers.posterior_view import PosteriorLayer
from mcmc_widgets.view.moment import Moment

CORNER, SIZE = np.array([0.06, 0.16]), np.array([0.9, 0.68])
"""The corner and the size of the room for the dots, in shares of the inset."""


class Ridge(PosteriorLayer):
    """An inset with the main chart's upright effect against the product of its scales."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        if not (moment.focus and moment.focus.product and self.projection.is_plane):
            return
        names, effect = moment.trace.names, self.axes[-1]
        columns = [*map(names.index, moment.focus.product), effect]

        def points(values: Array) -> Array:
            return xy(np.log(values[:, :-1]).sum(axis=1), values[:, -1])

        draws = points(pooled(moment.trace["values"][:, moment.first + 1 :, columns], MAX_SHAPES))
        diverged = points(moment.divergences().values[:MAX_SHAPES, columns])
        low, size = draws.min(axis=0), np.ptp(draws, axis=0)
        yield INSET_BACK
        for each, colour in ((draws, ""), (diverged, "violet")):
            yield Mark(CLOSE_UP, "recent", CORNER + (each - low) / size * SIZE, colour)
        yield INSET_FRAME
        yield Mark(CLOSE_UP, "label", xy(0.03, 0.975), text=f"{names[effect]} is on a thin ridge")
        across = " × ".join(moment.focus.product)
        yield Mark(CLOSE_UP, "note", xy(0.5, 0.075), text=f"against log({across})")
