"""The marks that pile up on the main chart, thinned so that they are as many at any length."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices
from mcmc_widgets.graphics.marks import Mark, xy
from mcmc_widgets.graphics.style import series
from mcmc_widgets.view.kinds import MAX_FOLLOWED
from mcmc_widgets.view.layers.posterior_view import MAIN, PosteriorLayer
from mcmc_widgets.view.moment import Moment

MAX_DOTS, MAX_LINE_POINTS = 10_000, 1000
MAX_SHAPES = 2500
"""The limit for points that are larger than dots, or that are drawn anew in each frame."""


class Draws(PosteriorLayer):
    """A dot for each draw. With one parameter, the histogram stands for them."""

    def added(self, moment: Moment, since: int) -> Iterator[Mark]:
        if not self.projection.is_plane:
            return
        chains, per_step = moment.trace.chains, self.per_step(moment)
        role = "draws" if moment.span * per_step <= 1000 else "many draws"
        for rows, grey in moment.new_rows(since, MAX_DOTS // per_step):
            dots = self.dots(moment, rows)
            for chain, colour in moment.colours(chains):
                name = "draws left out" if grey else "draws"
                named = chain == (moment.chain or 0)
                yield Mark(MAIN, role, dots[chain], grey or colour, name if named else "")

    def per_step(self, moment: Moment) -> int:
        """Return the number of dots that one step adds."""
        return moment.trace.chains

    def dots(self, moment: Moment, rows: slice) -> Array:
        """Return `(chain, dot, 2)`."""
        return moment.values[:, rows].take(self.axes, 2)


class ClimbPath(PosteriorLayer):
    """The way that an optimiser has come."""

    def added(self, moment: Moment, since: int) -> Iterator[Mark]:
        if not self.projection.is_plane:
            return
        # A hot walk criss-crosses the plot, and in a strong line would hide all of it.
        role = "mesh" if moment.trace.info.declaration.temperature else "strong"
        for rows, grey in moment.new_rows(since, MAX_LINE_POINTS, joined=True):
            for chain, path in enumerate(moment.values[:MAX_FOLLOWED, rows]):
                yield Mark(MAIN, role, path[:, self.axes], grey or series(moment.colour + chain))


class DivergenceMarks(PosteriorLayer):
    """A mark at the point where each divergent trajectory failed."""

    def added(self, moment: Moment, since: int) -> Iterator[Mark]:
        if (values := divergences_since(moment, since, MAX_SHAPES)) is not None:
            points = (
                values[:, self.axes] if self.projection.is_plane else xy(values[:, self.axes[0]], 0)
            )
            yield Mark(MAIN, "divergent", points, text="divergence")


def divergences_since(moment: Moment, since: int, most: int) -> Array | None:
    """Return the values at the new divergences that count, thinned to about `most` in all."""
    if "divergent" not in moment.trace or not moment.trace["divergent"][:, since + 1 :].any():
        return None
    found = moment.divergences()
    stride = 1 + int(2.5 * np.sum(found.step <= moment.sure_steps)) // most
    return found.values[::stride][found.step[::stride] > since]


def candidates_since(
    moment: Moment, since: int
) -> Iterator[tuple[str, str, Indices, Indices, Array]]:
    """Yield the role, colour, chains, steps and values of the new candidates, thrown and kept.

    Kept candidates can be rare, so they are thinned less than the rest.
    """
    trace = moment.trace
    kept, sure = trace["accepted"], moment.sure_steps
    rate = np.count_nonzero(kept[:, 1 : sure + 1]) / (sure * trace.chains + 1)
    tried = trace["proposal" if "proposal" in trace else "position"]
    for role, most in (("thrown", MAX_SHAPES), ("kept", int(MAX_SHAPES / max(rate, 1e-4)))):
        for rows, grey in moment.new_rows(since, most // trace.chains):
            row, chain = np.nonzero((kept[:, rows].T > 0) == (role == "kept"))
            step = rows.start + row * rows.step
            yield role, grey, chain, step, trace.info.space.values(tried[chain, step])


class CandidateMarks(PosteriorLayer):
    """A mark for each candidate, kept or not. With one parameter, it lies under the envelope."""

    def added(self, moment: Moment, since: int) -> Iterator[Mark]:
        ceiling = self.view.ceiling
        for role, colour, chain, step, values in candidates_since(moment, since):
            points = values[:, self.axes]
            if self.projection.is_plane:
                yield Mark(MAIN, role, points, colour)
            elif ceiling is not None and len(points):
                # A dart from before a change was thrown under another envelope.
                ours = step > moment.trace.segment.start
                heights = moment.trace["u"][chain, step] * ceiling(points[:, 0])
                yield Mark(MAIN, role, xy(points[:, 0], heights)[ours], colour)
