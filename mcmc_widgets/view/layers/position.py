"""Where the chains are now, and where they have just been."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.graphics.marks import Mark, xy
from mcmc_widgets.graphics.style import SERIES, series
from mcmc_widgets.view.kinds import MAX_FOLLOWED, kind_name
from mcmc_widgets.view.layers.posterior_view import MAIN, PosteriorLayer
from mcmc_widgets.view.moment import Moment

TRAIL, FAST_TRAIL = 24, 200
"""The total length in steps of all the chains' trails: in slow play, and in fast play."""


class Trail(PosteriorLayer):
    """The last few steps: as a line, or at speed, as dots."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        if not self.projection.is_plane or moment.focus or moment.trajectory:
            return
        length = max((TRAIL if moment.slow else FAST_TRAIL) // moment.trace.chains, 4)
        recent = moment.values[:MAX_FOLLOWED, -length - 1 :].take(self.axes, 2)
        for chain, colour in moment.colours(len(recent)):
            points, name = recent[chain], "last steps" if chain == (moment.chain or 0) else ""
            role, points = ("trail", points[:-1]) if moment.slow else ("recent", points)
            yield Mark(MAIN, role, points, colour, name)


class Position(PosteriorLayer):
    """A disc for each chain, which glides from where it was."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        several, latest = moment.trace.chains > 1, moment.values[:MAX_FOLLOWED, -2:]
        noun = "optimiser" if kind_name(moment.trace) == "optimiser" else "chain"
        plotted = latest.take(self.axes, 2).repeat(1 if moment.step else 2, 1)
        for chain, own in moment.colours(len(latest)):
            points = self.view.on_curve(plotted[chain])
            name, colour = (f"{noun} {chain}", own) if several else (noun, "")
            yield Mark(MAIN, "current", points, colour, name if chain < len(SERIES) else "")
            if chain == moment.chain:
                up = self.view.sides[1]
                above = xy(points[-1, 0], up.at(up.share(points[-1, 1]) + 0.04))
                yield Mark(MAIN, "tag", above, colour, name)
            yield from self._pointer(points[-1], colour, labelled=not chain)

    def _pointer(self, point: Vector, colour: str, *, labelled: bool) -> Iterator[Mark]:
        if (line := self.view.pointer_to(point)) is not None:
            yield Mark(MAIN, "pointer", line[1:], colour)
            if labelled:
                text = f"out of view, at {self.projection.say_plotted(point)}"
                yield Mark(MAIN, "pointer label", line[:1], text=text)


class CloudPositions(Position):
    """A dot for each of many chains."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        now = moment.values[:, -1].take(self.axes, 1)
        if not self.projection.is_plane:
            # Each chain keeps a height of its own, along the foot of the plot.
            now = xy(now[:, 0], np.linspace(0, 0.12 * self.view.peaks[0], len(now)))
        yield Mark(MAIN, "cloud", now, series(moment.colour), "each chain, now")
        middle = np.partition(now, len(now) // 2, axis=0)[len(now) // 2]
        yield from self._pointer(middle, "", labelled=True)
