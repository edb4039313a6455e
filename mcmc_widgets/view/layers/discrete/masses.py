"""The main chart where an axis is a lattice: bars, strips and cells in place of curves."""

import math
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.graphics.marks import (
    Mark,
    bar_tops,
    rectangles,
    runs,
    spaced_bars,
    spread_evenly,
    xy,
)
from mcmc_widgets.view.axis_kinds import MAX_BARS
from mcmc_widgets.view.layers.contours import Contours
from mcmc_widgets.view.layers.draws import Draws
from mcmc_widgets.view.layers.populations.densities import TALLEST, InverseCdf
from mcmc_widgets.view.layers.posterior_view import MAIN
from mcmc_widgets.view.moment import CURVE_POINTS, Moment
from mcmc_widgets.view.projection import SHADES

GAP = 0.08
"""The gap at each side of a strip or a cell, as a share of its width."""
SCATTER = 0.56
"""The share of that width over which draws are spread, so that they do not hide each other."""


class Masses(Contours):
    """The reference, as a mass for each whole number."""

    def density(self) -> Iterator[Mark]:
        projection, reference = self.projection, self.projection.reference
        pairs = zip(projection.kinds, projection.limits, strict=True)
        edges = [kind.edges(low, high, CURVE_POINTS) for kind, (low, high) in pairs]
        if projection.is_plane:
            yield from self._shading(edges)
        for k, (kind, (values, density)) in enumerate(
            zip(projection.kinds, projection.curves, strict=True)
        ):
            plot, across = self.view.marginals[k], slice(None, None, -1 if k else 1)
            if density is None:
                continue
            if not kind.is_lattice:
                yield Mark(plot, "curve", xy(values, density)[:, across], text=reference.curve)
                continue
            masses = reference.marginal(self.axes[k], (edges[k][1:] + edges[k][:-1]) / 2)
            assert masses is not None
            yield Mark(plot, "mass", spaced_bars(edges[k], masses)[:, across], "deep")
            yield Mark(
                plot, "exact mass", bar_tops(edges[k], masses)[:, across], "", reference.bars
            )

    def _shading(self, edges: list[Vector]) -> Iterator[Mark]:
        """Yield a layer of shading for each of `SHADES`, on the cells with that share of mass."""
        masses = self.projection.reference.cell_masses(self.axes[0], self.axes[1], *edges)
        if masses is None or not masses.any():
            return
        levels = np.quantile(masses, 1 - SHADES, weights=masses, method="inverted_cdf")
        lattice = [kind.is_lattice for kind in self.projection.kinds]
        for level in levels:
            yield Mark(MAIN, "density", _outline(masses >= level * (1 - 1e-9), edges, lattice))


def _outline(cells: Flags, edges: list[Vector], lattice: list[bool]) -> Array:
    """Return the outlines of cells: separate along an integer axis, and joined along a real one."""
    if not lattice[0]:
        return _outline(cells.T, edges[::-1], lattice[::-1])[:, ::-1]
    (xs, ys), gap = edges, GAP * lattice[1]
    if lattice[1]:
        column, start = np.nonzero(cells)
        stop = start + 1
    else:
        column, start, stop = runs(cells)
    return rectangles(xs[column] + GAP, ys[start] + gap, xs[column + 1] - GAP, ys[stop] - gap)


class ScatteredDraws(Draws):
    """The draws, each moved a little off its integer by an amount that depends only on its step."""

    def dots(self, moment: Moment, rows: slice) -> Array:
        dots = super().dots(moment, rows)
        turns = np.arange(dots.shape[1]) + rows.start // rows.step
        numbers = turns * len(dots) + np.arange(len(dots))[:, None]
        offsets = spread_evenly(numbers) - 0.5
        return np.asarray(dots + SCATTER * offsets * [k.is_lattice for k in self.projection.kinds])


class SteppedCdf(InverseCdf):
    """An integer's CDF rises only at whole numbers, by the mass of each."""

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        if len(moment.trace.names) > 1:
            return
        projection = self.projection
        high = projection.limits[0, 1]
        # From where the mass begins, since any that is out of view still lifts the steps in view.
        first = math.floor(projection.reference.frame(0)[0])
        last = math.floor(min(high, first + MAX_BARS))
        whole = np.arange(first, last + 1, dtype=float)
        if (masses := projection.reference.marginal(0, whole)) is not None and whole.size:
            heights = TALLEST * self.view.peaks[0] * np.append(0, masses.cumsum().repeat(2))
            corners = xy(np.append(whole.repeat(2), high), heights)
            yield Mark(MAIN, "exact reference", corners, text="CDF, from 0 to 1")
