"""What lies behind the chains: contours, marginal curves, and any envelope or prior."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.graphics.marks import Mark, pieces, xy
from mcmc_widgets.model.grid import DensityGrid, Grid
from mcmc_widgets.view.contours.reference import ContourGrid, padded
from mcmc_widgets.view.layers.posterior_view import MAIN, PosteriorLayer
from mcmc_widgets.view.moment import Moment


class Contours(PosteriorLayer):
    """The reference density."""

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        yield from self.density()
        reference = self.projection.reference
        if reference.note:
            across, up = self.view.sides
            # With nothing to show yet, a note can only be about the work in hand.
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


class Source(PosteriorLayer):
    """Where independent candidates come from: an envelope, or else the prior."""

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        view, info, values = self.view, moment.trace.info, self.projection.curves[0][0]
        exact = info.exact
        if view.ceiling is not None:
            yield Mark(MAIN, "reference", xy(values, view.ceiling(values)), text="envelope")
        elif view.envelope and info.space.aligned_dim == len(self.axes) == 2:
            yield Mark(MAIN, "reference", self._rings(view.envelope), text="envelope")
        elif not view.envelope and len(self.axes) == 1 and exact and exact.prior:
            prior = exact.prior(self.axes[0], values) * self.projection.jacobian(0, values)
            yield Mark(MAIN, "reference", xy(values, prior), text="prior")

    def _rings(self, envelope: Callable[[Array], Vector]) -> Array:
        grid = Grid.over(padded(self.projection.limits, 0.3), 121)
        x, y = grid.points()
        heights = envelope(xy(x.ravel(), y.ravel())[:, np.argsort(self.axes)]).reshape(x.shape)
        if not heights.max() > -math.inf:
            return pieces([])
        levels = DensityGrid(grid, heights).levels(np.array([0.5, 0.9]))
        return pieces(
            [ring for rings in ContourGrid(x, y, heights, levels).lines() for ring in rings]
        )
