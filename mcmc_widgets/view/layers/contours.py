"""What lies behind the chains: contours and marginal curves."""

from collections.abc import Iterable, Iterator

import numpy as np

from mcmc_widgets.graphics.marks import Mark, pieces, xy
from mcmc_widgets.view.layers.posterior_view import MAIN, PosteriorLayer
from mcmc_widgets.view.moment import Moment


class Contours(PosteriorLayer):
    """The layer that draws the reference density."""

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        yield from self.density()
        reference = self.projection.reference
        if reference.note:
            across, up = self.view.sides
            # While there is no curve yet, the note is a progress message.
            waiting = not reference.finished and self.projection.curves[0][1] is None
            corner = xy(across.at(0.015), up.at(0.985))
            yield Mark(MAIN, "progress" if waiting else "note", corner, text=reference.note)

    def added(self, moment: Moment, since: int) -> Iterable[Mark]:
        self.projection.require_positive(moment.trace["values"][:, since:])
        return ()

    def density(self) -> Iterator[Mark]:
        projection = self.projection
        for rings in projection.shades:
            yield Mark(MAIN, "density", pieces(rings))
        for rings in projection.contours:
            yield Mark(MAIN, "contour", pieces(rings), text="50, 80, 95, 99% of mass")
        for k, (values, density) in enumerate(projection.curves):
            if density is None:
                continue
            points = xy(density, values) if k else xy(values, density)
            if not projection.is_plane:
                yield Mark(MAIN, "mass", np.vstack([points, xy(values[[-1, 0]], 0)]), "deep")
            yield Mark(self.view.marginals[k], "curve", points, text=projection.reference.curve)
