"""What the user has put on the main chart to compare with: a true value, or a distribution."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.graphics.marks import Mark, pieces, xy
from mcmc_widgets.view.layers.posterior_view import MAIN, PosteriorLayer
from mcmc_widgets.view.moment import Moment


class Landmarks(PosteriorLayer):
    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        yield from self._truth()
        if overlay := self.projection.overlay:
            yield Mark(MAIN, "overlay", pieces(overlay[0]), text="overlay")
            for k, curve in enumerate(overlay[1]):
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
                line = xy(point[k], self.projection.limits[1 - k])[:, turned]
                yield Mark(MAIN, "true value", line)
        if self.projection.is_plane and np.isfinite(point).all():
            yield Mark(MAIN, "truth", point[None])
