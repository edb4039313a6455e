"""Histograms of the plotted parameters, under their marginal curves."""

import math
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.graphics.marks import Mark, spaced_bars, xy
from mcmc_widgets.graphics.style import series
from mcmc_widgets.view.layers.posterior_view import PosteriorLayer, PosteriorView
from mcmc_widgets.view.moment import Moment

FULL = 100
"""Until there are this many draws, a histogram is still filling up towards its curve."""


class Histograms(PosteriorLayer):
    """Of the draws that count. They are added up as the steps come, which changes no result."""

    def __init__(self, view: PosteriorView) -> None:
        super().__init__(view)
        self._bins = 36 if self.projection.is_plane else 60
        self._edges: list[Vector] = []
        self._widths: list[Vector] = []
        """Of the bins, in units that are even along the axis."""
        self._counted_to = math.inf

    def current(self, moment: Moment) -> Iterator[Mark]:
        trace = moment.trace
        if moment.step < self._counted_to:
            self._clear(moment)
        rows = slice(int(max(self._counted_to, moment.first)) + 1, None)
        self._counted_to = math.inf  # In case of an interrupt.
        self._count(trace["values"][:, rows], moment.kind.is_draw(trace["accepted"][:, rows]))
        self._counted_to = moment.step
        return self._marks(moment, max(self._draws, FULL))

    def _clear(self, moment: Moment) -> None:
        if not self._edges:
            self._lay_bins(moment)
        # With a bin at each end for what is out of view.
        self._counts = [np.zeros(edges.size + 1) for edges in self._edges]
        self._counted_to, self._draws = 0, 0

    def _lay_bins(self, moment: Moment) -> None:
        limits, bounds = self.projection.limits, moment.trace.info.space.value_bounds[self.axes]
        inside = np.clip(limits, bounds[:, :1], bounds[:, 1:])  # So that no bar straddles a bound.
        limits = np.where(np.diff(inside) > 0, inside, limits)
        edges = [
            kind.edges(low, high, self._bins)
            for kind, (low, high) in zip(self.projection.kinds, limits, strict=True)
        ]
        self._widths = [np.diff(self.projection.even(k, each)) for k, each in enumerate(edges)]
        self._edges = edges

    def _count(self, values: Array, chosen: Flags) -> None:
        self._draws += int(np.count_nonzero(chosen))
        for counts, edges, axis in zip(self._counts, self._edges, self.axes, strict=True):
            bins = edges.searchsorted(values[..., axis][chosen], side="right")
            counts += np.bincount(bins, minlength=counts.size)

    def _marks(self, moment: Moment, total: int) -> Iterator[Mark]:
        for k, (edges, peak) in enumerate(zip(self._edges, self.view.peaks, strict=True)):
            # No finer than a pixel, so that most bars are the same from one frame to the next.
            pixel = peak / (80 if self.projection.is_plane else 300)
            heights = self._counts[k][1:-1] / (total * self._widths[k])
            outline = spaced_bars(edges, np.rint(np.minimum(heights, peak) / pixel) * pixel)
            across, plot = slice(None, None, -1 if k else 1), self.view.marginals[k]
            yield Mark(plot, "histogram", outline[:, across], series(moment.colour), "histogram")
            if (cut := heights > peak).any():
                tops = xy((edges[:-1] + edges[1:])[cut] / 2, 0.93 * peak)
                yield Mark(plot, "cut off", tops[:, across], text="bar cut off")


class HistogramsNow(Histograms):
    """Across the chains, at this step alone."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        self._clear(moment)
        self._count(moment.trace["values"][:, -1], np.ones(moment.trace.chains, bool))
        return self._marks(moment, self._draws)
