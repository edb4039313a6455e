"""Where the chains are now, and where they have just been."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.graphics.marks import Mark, xy
from mcmc_widgets.graphics.style import SERIES, series
from mcmc_widgets.view.kinds import MAX_FOLLOWED
from mcmc_widgets.view.layers.posterior_view import MAIN, PosteriorLayer
from mcmc_widgets.view.moment import Moment

TRAIL, FAST_TRAIL = 24, 200
"""How many steps the trails of all the chains reach back, together."""
TAG_ABOVE = 0.04
"""In shares of the plot: where a chain that is picked out has its name."""


class Trail(PosteriorLayer):
    """The last few steps: as a line, or at speed, as dots."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        if not self.projection.is_plane or moment.focus or moment.trajectory:
            return
        length = max((TRAIL if moment.slow else FAST_TRAIL) // moment.trace.chains, 4)
        recent = moment.trace["values"][:MAX_FOLLOWED, -length - 1 :][..., self.axes]
        for chain, colour in moment.colours(len(recent)):
            points, name = recent[chain], "last steps" if chain == (moment.chain or 0) else ""
            yield (
                Mark(MAIN, "trail", points[:-1], colour, name)
                if moment.slow
                else Mark(MAIN, "recent", points, colour, name)
            )


class Position(PosteriorLayer):
    """A disc for each chain, which glides from where it was."""

    noun = "chain"

    def current(self, moment: Moment) -> Iterator[Mark]:
        several = moment.trace.chains > 1
        latest = moment.trace["values"][:MAX_FOLLOWED, -2:]
        for chain, own in moment.colours(len(latest)):
            values = latest[chain]
            points = values[[0, -1]][:, self.axes]
            if not self.projection.is_plane:
                points = xy(points[:, 0], self.projection.height(points[:, 0]))
            name = f"{self.noun} {chain}" if several else self.noun
            colour = own if several else ""
            yield Mark(MAIN, "current", points, colour, name if chain < len(SERIES) else "")
            if chain == moment.chain:
                up = self.view.sides[1]
                above = xy(points[-1, 0], up.at(up.share(points[-1, 1]) + TAG_ABOVE))
                yield Mark(MAIN, "tag", above, colour, name)
            yield from self._pointer(points[-1], None if chain else values[-1], colour)

    def _pointer(self, point: Vector, values: Vector | None, colour: str) -> Iterator[Mark]:
        """At the edge of the view, an arrow towards a point that is outside it."""
        across, up = self.view.sides
        way = np.array([across.share(point[0]), up.share(point[1])]) - 0.5
        way[1] *= 1 if self.projection.is_plane else 0
        if (reach := np.abs(way).max()) > 0.5:
            shares = 0.5 + np.outer([0.4, 0.41, 0.49], way) / reach
            line = np.array([[across.at(u), up.at(v)] for u, v in shares])
            yield Mark(MAIN, "pointer", line[1:], colour)
            if values is not None:
                text = f"out of view, at {self.projection.say(values)}"
                yield Mark(MAIN, "label", line[:1], text=text)


class OptimiserPosition(Position):
    noun = "optimiser"


class CloudPositions(Position):
    """A dot for each of many chains."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        values = moment.trace["values"][:, -1]
        now = values[:, self.axes]
        if not self.projection.is_plane:
            # Each chain keeps a height of its own, along the foot of the plot.
            now = xy(now[:, 0], np.linspace(0, 0.12 * self.view.peaks[0], len(now)))
        yield Mark(MAIN, "cloud", now, series(moment.colour), "each chain, now")
        yield from self._pointer(np.median(now, axis=0), np.median(values, axis=0), "")
