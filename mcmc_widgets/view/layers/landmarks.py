"""What the user has put on the main chart to compare with: a true value, or a distribution."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.graphics.marks import Mark, pieces, xy
from mcmc_widgets.view.layers.posterior_view import MAIN, PosteriorLayer
from mcmc_widgets.view.moment import Moment


class Landmarks(PosteriorLayer):
    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        yield from self._overlay()
        yield from self._truth()

    def _overlay(self) -> Iterator[Mark]:
        if (overlay := self.projection.overlay) is None:
            return
        rings, curves = overlay
        yield Mark(MAIN, "overlay", pieces(rings), text="overlay")
        for k, curve in enumerate(curves):
            yield Mark(self.view.marginals[k], "overlay", curve[:, ::-1] if k else curve)

    def _truth(self) -> Iterator[Mark]:
        if (truth := self.projection.options.truth) is None:
            return
        point = truth[self.axes]
        for k in np.flatnonzero(np.isfinite(point)):
            turned = slice(None, None, -1 if k else 1)
            line = xy(point[k], [0, self.view.peaks[k]])[:, turned]
            yield Mark(self.view.marginals[k], "true value", line, text="truth")
            if self.projection.is_plane:
                yield Mark(
                    MAIN, "true value", xy(point[k], self.projection.limits[1 - k])[:, turned]
                )
        if self.projection.is_plane and np.isfinite(point).all():
            yield Mark(MAIN, "truth", point[None])
