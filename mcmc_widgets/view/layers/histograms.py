"""Histograms of the plotted parameters, under their marginal curves."""

from collections.abc import Iterable, Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.graphics.marks import Mark, spaced_bars, xy
from mcmc_widgets.graphics.style import series
from mcmc_widgets.trace.kinds.ensemble import walker_values, walkers_at
from mcmc_widgets.view.layers.layer import CachedLayer
from mcmc_widgets.view.layers.posterior_view import PosteriorLayer, PosteriorView
from mcmc_widgets.view.moment import Moment

FULL = 100
"""The number of draws until which a histogram grows towards its curve."""


class Histogram:
    """The counts along one axis of the main chart, and their bars."""

    def __init__(self, view: PosteriorView, k: int) -> None:
        projection, self._k = view.projection, k
        self._plot, self._peak = view.marginals[k], view.peaks[k]
        # The bins end at any bound that is in view, so that no bar straddles one.
        inside = projection.limits[k].clip(*projection.space.value_bounds[view.axes[k]])
        low, high = inside if inside[0] < inside[1] else projection.limits[k]
        self._edges = projection.kinds[k].edges(low, high, 36 if projection.is_plane else 60)
        # Heights are rounded to about a pixel, so that most frames have the bars of the last.
        self._pixel = self._peak / (80 if projection.is_plane else 1000)
        self._scales = 1 / (self._pixel * np.diff(projection.even(k, self._edges)))
        self._flat = spaced_bars(self._edges, np.zeros(self._scales.size))
        self.counts = np.zeros(self._edges.size + 1)
        """The count in each bin, with one more bin at each end for what is out of view."""
        self._shown: tuple[bytes, list[Mark]] = b"", []

    def count(self, values: Vector, weights: Vector | None = None) -> None:
        self.counts += np.bincount(
            self._edges.searchsorted(values, "right"), weights, self.counts.size
        )

    def marks(self, total: float, colour: str) -> list[Mark]:
        """Return the bars, for `total` draws in all."""
        pixels = np.rint(self.counts[1:-1] * self._scales / total)
        if (key := pixels.tobytes()) != self._shown[0]:
            heights, outline = pixels * self._pixel, self._flat.copy()
            outline[1::4, 1] = outline[2::4, 1] = heights
            across = slice(None, None, -1 if self._k else 1)
            marks = [Mark(self._plot, "histogram", outline[:, across], colour, "histogram")]
            if (cut := heights > self._peak).any():
                tops = xy((self._edges[:-1] + self._edges[1:])[cut] / 2, 0.93 * self._peak)
                marks.append(Mark(self._plot, "cut off", tops[:, across], text="bar cut off"))
            self._shown = key, marks
        return self._shown[1]


class Histograms(PosteriorLayer):
    """Histograms of the draws that count, which are added up as the steps come."""

    def __init__(self, view: PosteriorView) -> None:
        super().__init__(view)
        self._histograms, self._total = [Histogram(view, k) for k in range(len(self.axes))], 0
        # An axis that is marked with probabilities needs bars that sum to 1 from the first draw.
        self._least = 1 if view.has_probabilities else FULL

    def added(self, moment: Moment, since: int) -> Iterable[Mark]:
        values = self._draws(moment, slice(max(since, moment.first) + 1, None))
        self._total += len(values)
        for histogram, column in zip(self._histograms, values.T, strict=True):
            histogram.count(column)
        return ()

    def current(self, moment: Moment) -> Iterable[Mark]:
        total, colour = max(self._total, self._least), series(moment.colour)
        return [mark for each in self._histograms for mark in each.marks(total, colour)]

    def _draws(self, moment: Moment, rows: slice) -> Array:
        """Return `(draw, axis)`: the plotted values of the draws in `rows`."""
        is_draw = moment.kind.is_draw(moment.trace["accepted"][:, rows])
        return np.asarray(moment.values[:, rows].take(self.axes, 2)[is_draw])


class WalkerHistograms(Histograms):
    """Histograms of the draws of every walker."""

    def _draws(self, moment: Moment, rows: slice) -> Array:
        values = walker_values(moment.trace, walkers_at(moment.trace, rows))
        return values[..., self.axes].reshape(-1, len(self.axes))


class HistogramsNow(PosteriorLayer):
    """Histograms across the chains of a cloud, at this step alone."""

    def __init__(self, view: PosteriorView) -> None:
        super().__init__(view)
        self._histograms = [Histogram(view, k) for k in range(len(self.axes))]

    def current(self, moment: Moment) -> Iterable[Mark]:
        return self._counted(moment, moment.values[:, -1, self.axes], None, moment.trace.chains)

    def _counted(
        self, moment: Moment, values: Array, weights: Vector | None, total: float
    ) -> Iterator[Mark]:
        for histogram, column in zip(self._histograms, values.T, strict=True):
            histogram.counts[:] = 0
            histogram.count(column, weights)
            yield from histogram.marks(total, series(moment.colour))


class WeightedHistograms(CachedLayer, HistogramsNow):
    """Histograms in which each point counts by its weight."""

    def marks(self, moment: Moment) -> Iterable[Mark]:
        pool = moment.kind.pool(moment.trace.until(moment.fixed_step), moment.first)
        values, weights = self.view.plotted(pool.points), pool.weights
        is_full = moment.kind.ends or self.view.has_probabilities
        total = 1 if is_full else max(FULL / max(len(weights), 1), 1)
        return self._counted(moment, values, weights, total)
