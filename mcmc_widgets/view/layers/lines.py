"""The layers of the trace chart: parameters against the step."""

from collections.abc import Iterator, Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.graphics.marks import Mark, xy
from mcmc_widgets.view.kinds import MAX_FOLLOWED
from mcmc_widgets.view.layers.draws import MAX_LINE_POINTS, candidates_since
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment

MAX_LINES = 6
"""The number of a cloud's chains that are traced."""


class TraceLayer(Layer):
    """A layer of the trace chart. `plots` names one plot for each of `axes`."""

    def __init__(self, plots: Sequence[str], axes: Sequence[int]) -> None:
        self._plots = list(zip(plots, axes, strict=True))


class Lines(TraceLayer):
    """A line for each chain."""

    def added(self, moment: Moment, since: int) -> Iterator[Mark]:
        chains = moment.trace.chains if moment.trace.chains <= MAX_FOLLOWED else MAX_LINES
        for rows, grey in moment.new_rows(since, MAX_LINE_POINTS, joined=True):
            steps, heights = (
                np.arange(rows.start, rows.stop, rows.step),
                self.heights(moment, chains, rows),
            )
            for chain, colour in moment.colours(chains):
                for plot, axis in self._plots:
                    yield Mark(plot, "trace", xy(steps, heights[chain, :, axis]), grey or colour)

    def heights(self, moment: Moment, chains: int, rows: slice) -> Array:
        """Return `(chain, row, axis)`."""
        return moment.values[:chains, rows]


class CandidatesInTurn(TraceLayer):
    """A point for each candidate."""

    def added(self, moment: Moment, since: int) -> Iterator[Mark]:
        for role, colour, _, step, values in candidates_since(moment, since):
            for plot, axis in self._plots:
                yield Mark(plot, role, xy(step, values[:, axis]), colour)
