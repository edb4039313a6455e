"""Histograms of draws that are not the trace's own rows."""

import math
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.graphics.marks import Mark
from mcmc_widgets.trace.kinds.ensemble import walker_values, walkers_at
from mcmc_widgets.view.layers.histograms import FULL, Histograms
from mcmc_widgets.view.moment import Moment


class WalkerHistograms(Histograms):
    """Of every walker."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        if moment.step < self._counted_to:
            self._clear(moment)
        rows = slice(int(max(self._counted_to, moment.first)) + 1, None)
        self._counted_to = math.inf  # In case of an interrupt.
        values = walker_values(moment.trace, walkers_at(moment.trace, rows))
        self._count(values, np.ones(values.shape[:-1], bool))
        self._counted_to = moment.step
        return self._marks(moment, max(self._draws, FULL))


class WeightedHistograms(Histograms):
    """Each point counts by its weight. A sampler that never ends is counted at fixed steps."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        step = moment.step if moment.kind.ends else moment.fixed_step
        if step != self._counted_to:
            self._clear(moment)
            pool = moment.kind.pool(moment.trace.until(step), moment.first)
            values, weights = self.view.plotted(moment.trace, pool.points), pool.weights
            for counts, edges, column in zip(self._counts, self._edges, values.T, strict=True):
                counts += np.bincount(edges.searchsorted(column, "right"), weights, counts.size)
                counts *= len(weights)
            self._counted_to, self._draws = step, len(weights)
        return self._marks(moment, max(self._draws, 1 if moment.kind.ends else FULL))
