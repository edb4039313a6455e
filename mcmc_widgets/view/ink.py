"""The marks that pile up as a chain runs: its draws, its traces and its divergences."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mcmc_widgets.inference.history import Block
from mcmc_widgets.inference.record import Divergences
from mcmc_widgets.inference.timeline import Timeline
from mcmc_widgets.model.arrays import Array
from mcmc_widgets.view.backdrop import Backdrop
from mcmc_widgets.view.layout import MAIN, Layout
from mcmc_widgets.view.marks import Mark, xy
from mcmc_widgets.view.style import series
from mcmc_widgets.view.viewport import Viewport

CLOUD = 16
"""With more chains than this, only where each one is now is shown."""
MOST_DOTS, MOST_TRACE, MOST_DIVERGENCES = 10_000, 1000, 2000


class Ink(NamedTuple):
    """A sheet with room for `steps`, thinned so that it holds as many marks for any number."""

    timeline: Timeline
    view: Viewport
    layout: Layout
    backdrop: Backdrop
    steps: int
    first: int
    """Steps up to this one do not count, and are grey."""
    colour: int
    """That of the first chain."""

    def between(self, before: int, step: int) -> list[Mark]:
        """What the steps after `before`, up to `step`, add."""
        block = self.timeline.history.all
        marks: list[Mark] = []
        for start, stop, grey in (
            (before, min(step, self.first), "muted"),
            (max(before, self.first), step, ""),
        ):
            if start < stop and self.timeline.declaration.independent:
                marks += self._candidates(block, start, stop, grey)
            elif start < stop:
                marks += self._path(block, start, stop, grey)
        if self.timeline.chains <= CLOUD and block.divergent[before + 1 : step + 1].any():
            marks.append(self._divergences(block.cut(before + 1, step + 1)))
        return [mark for mark in marks if len(mark.points)]

    def _path(self, block: Block, start: int, stop: int, grey: str) -> Iterator[Mark]:
        timeline, axes, values = self.timeline, self.view.axes, block.values
        dots = values[self._sample(start, stop, MOST_DOTS // min(timeline.chains, CLOUD))]
        traced = self._sample(start, stop, MOST_TRACE, joined=True)
        times = np.arange(traced.start, traced.stop, traced.step)
        for chain in range(timeline.chains if timeline.chains <= CLOUD else 6):
            colour = grey or series(self.colour + chain)
            if len(axes) == 2 and timeline.declaration.optimiser:
                yield Mark(MAIN, "strong", values[traced, chain][:, axes], colour)
            elif len(axes) == 2 and timeline.chains <= CLOUD:
                role = "draws" if self.steps * timeline.chains <= 1000 else "many draws"
                yield Mark(MAIN, role, dots[:, chain, axes], colour)
            for plot, axis in zip(self.layout.traces, axes, strict=False):
                if len(times) > 1:
                    yield Mark(
                        plot, "trace", self._timed(times, values[traced, chain, axis]), colour
                    )

    def _candidates(self, block: Block, start: int, stop: int, grey: str) -> Iterator[Mark]:
        """Kept candidates can be rare, so they are thinned less than the rest."""
        chains, axes, roof = self.timeline.chains, self.view.axes, self.backdrop.roof
        rate = float(block.accepted[1 : self.steps // 2 + 1].mean())
        for role, most in (("thrown", 2000), ("kept", int(3000 / max(rate, 1e-4)))):
            rows = self._sample(start, stop, max(most // chains, 1))
            row, chain = np.nonzero(block.accepted[rows] == (role == "kept"))
            times = rows.start + row * rows.step
            points = self._named(block.proposal[times, chain])
            if len(axes) == 2:
                yield Mark(MAIN, role, points, grey)
            elif roof is not None and len(points):
                heights = block.u[times, chain] * roof(points[:, 0])
                yield Mark(MAIN, role, xy(points[:, 0], heights), grey)
            for k, plot in enumerate(self.layout.traces):
                yield Mark(plot, role, self._timed(times, points[:, k]), grey)

    def _divergences(self, block: Block) -> Mark:
        where = Divergences.of(block, None).position
        points = self._named(where[:: -(-len(where) // MOST_DIVERGENCES)])
        points = points if points.shape[1] == 2 else xy(points[:, 0], 0)
        return Mark(MAIN, "divergent", points, text="divergence")

    def _sample(self, start: int, stop: int, most: int, *, joined: bool = False) -> slice:
        """Every so many steps after `start`, the same ones wherever that is."""
        stride = -(-self.steps // most)
        return slice((start // stride + (not joined)) * stride, stop + 1, stride)

    def _named(self, positions: Array) -> Array:
        target = self.timeline.target
        return (positions if target is None else target.report(positions))[:, self.view.axes]

    def _timed(self, times: Array, values: Array) -> Array:
        return xy(times, values) if len(self.view.axes) == 2 else xy(values, times)
