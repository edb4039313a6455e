"""Histograms and the acceptance rate, kept up as steps are shown."""

import numpy as np

from mcmc_widgets.inference.timeline import Timeline
from mcmc_widgets.model.arrays import Array
from mcmc_widgets.view.ink import CLOUD
from mcmc_widgets.view.layout import Layout
from mcmc_widgets.view.marks import Mark, bars
from mcmc_widgets.view.viewport import Viewport

FULL = 100
"""Until there are this many draws, a histogram is still filling up towards its curve."""


class Tally:
    """Of the steps after `first`. For a cloud, the histograms are across its chains."""

    def __init__(self, timeline: Timeline, view: Viewport, first: int) -> None:
        self._timeline, self._view, self._first = timeline, view, first
        self._bins = 40 if len(view.axes) == 2 else 60
        limits, target = view.limits, timeline.target
        if target is not None and target.outputs is None:
            # So that no bar straddles a bound.
            inside = np.clip(limits, target.low[view.axes, None], target.high[view.axes, None])
            limits = np.where(np.diff(inside) > 0, inside, limits)
        self._edges = [np.linspace(low, high, self._bins + 1) for low, high in limits]
        self._clear()

    def _clear(self) -> None:
        self._step, self.steps, self.accepted, self._draws = self._first, 0, 0, 0
        # With a bin at each end for what is out of view.
        self._counts = np.zeros((len(self._edges), self._bins + 2))

    def move_to(self, step: int) -> None:
        if step < self._step:
            self._clear()
        timeline, rows = self._timeline, slice(self._step + 1, step + 1)
        block = timeline.history.all
        accepted, draws = block.accepted[rows], block.values[rows]
        self.steps += accepted.size
        self.accepted += int(np.count_nonzero(accepted))
        self._step = max(step, self._first)
        if timeline.chains > CLOUD:
            self._counts[:], self._draws, draws = 0, 0, block.values[step]
        elif timeline.declaration.independent:
            draws = draws[accepted]
        self._count(draws.reshape(-1, draws.shape[-1]))

    def _count(self, draws: Array) -> None:
        self._draws += len(draws)
        for counts, edges, axis in zip(self._counts, self._edges, self._view.axes, strict=True):
            bins = edges.searchsorted(draws[:, axis], side="right")
            counts += np.bincount(bins, minlength=counts.size)

    def histograms(self, layout: Layout, peaks: list[float], colour: str) -> list[Mark]:
        marks = []
        total = self._draws if self._timeline.chains > CLOUD else max(self._draws, FULL)
        for k, (edges, peak) in enumerate(zip(self._edges, peaks, strict=True)):
            # No finer than a pixel, so that most bars are the same from one frame to the next.
            pixel = peak / (80 if len(peaks) == 2 else 300)
            heights = self._counts[k, 1:-1] / (total * (edges[1] - edges[0]))
            outline = bars(edges, np.rint(np.minimum(heights, peak) / pixel) * pixel)
            marks.append(
                Mark(layout.marginals[k], "histogram", outline[:, :: -1 if k else 1], colour)
            )
        return marks
