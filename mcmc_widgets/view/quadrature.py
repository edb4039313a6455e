"""The landscape of one or two parameters, from the density on ever finer grids."""

import math
import time
from collections.abc import Generator, Iterator

import numpy as np

from mcmc_widgets.model.arrays import Array, Vector
from mcmc_widgets.model.surface import Grid, Surface
from mcmc_widgets.model.survey import Survey
from mcmc_widgets.model.target import Target
from mcmc_widgets.view.landscape import (
    PATIENCE,
    SHARES,
    Landscape,
    Relief,
    framing,
    grid_around,
    padded,
    sketch,
)

SPILL = 0.001
"""The share of the mass at an edge of the grid above which the grid must grow."""
SMOOTH = 97


class Quadrature(Landscape):
    """A lone parameter is given a second on which nothing depends, so one method serves both."""

    def __init__(self, target: Target, found: Survey) -> None:
        self._target, self._guess = target.fork(), sketch(target, found)
        self._peaks = np.array([mode.position for mode, _ in found.modes]).reshape(-1, target.dim)
        self._surface: Surface | None = None
        self.note = "finding the density's shape…"
        super().__init__(framing(self._guess))

    def marginal(self, axis: int, values: Vector) -> Vector | None:
        return self._surface and self._surface.marginal(axis, values)

    def relief(self, i: int, j: int) -> Relief | None:
        if self._surface is None:
            return None
        points = self._surface.grid.points()
        return Relief(points[i], points[j], self._surface.log_density, self._surface.levels(SHARES))

    def _improve(self) -> Iterator[bool]:
        target, began = self._target, time.perf_counter()
        target.probe(target.start)
        cost = time.perf_counter() - began
        counts = [7, 13, 25] if cost > 0.01 else [25, 61, 141]
        if target.dim == 1:
            counts = [2 * counts[0] + 1, counts[1] * 4, counts[2] * 6]
        guess = np.column_stack([self._guess, np.arange(len(self._guess)) % 2])[:, :2]
        grid = grid_around(guess, 2, (0.001, 0.999))
        box, contained = np.array([grid.xs, grid.ts]), False
        for _ in range(14):
            box = self._within_bounds(box, grid.slope)
            surface = yield from self._measure(Grid.over(box, counts[0], grid.slope))
            if surface is None:
                break
            better = self._within_bounds(self._refit(surface), grid.slope)
            if contained := bool((np.abs(better - box) <= 0.01 * np.diff(box)).all()):
                break
            box = better
            if cost > 0.01:
                yield self._show(surface, "coarse contours, still being refined…")
        if not contained:
            self._surface, self.limits = None, framing(self._guess)
            self.note = "no contours: no region was found that holds the mass"
            return
        counts = [n for n in counts if n == counts[0] or cost * n**target.dim < PATIENCE / 1.5]
        for count in counts:
            if count > counts[0]:
                surface = (yield from self._measure(Grid.over(box, count, grid.slope))) or surface
            assert surface is not None
            yield self._show(surface, "coarse contours" if count < 25 else "")

    def _measure(self, grid: Grid) -> Generator[bool, None, Surface | None]:
        dim, values = self._target.dim, []
        grid = grid._replace(ts=np.array([0.0, 1.0]), slope=0.0) if dim == 1 else grid
        points = np.stack(grid.points(), axis=-1)
        for point in points[:, 0, :1] if dim == 1 else points.reshape(-1, 2):
            values.append(self._target.probe(point))
            yield False
        heights = np.reshape(values, (grid.xs.size, -1)) + np.zeros(grid.ts.size)
        return Surface(grid, heights) if heights.max() > -math.inf else None

    def _refit(self, surface: Surface) -> Array:
        """A box that grows where mass spills out, and shrinks where there is next to none."""
        xs, ts, slope = surface.grid
        box = np.array([xs[[0, -1]], ts[[0, -1]]])
        tight, peaks = surface.cropped(depth=12), self._peaks.copy()
        peaks[:, 1:] -= slope * (peaks[:, :1] - xs[0])
        for axis in range(self._target.dim):
            mass, width = surface.mass.sum(axis=1 - axis), box[axis, 1] - box[axis, 0]
            spills = mass[[0, -1]] * mass.size / 25 > SPILL / 2
            held = [*tight[axis], *peaks[:, axis]]
            box[axis] += spills * np.array([-0.6, 0.6]) * width
            if not spills.any() and max(held) - min(held) < 0.6 * width:
                box[axis] = padded(np.array([min(held), max(held)]), 0.05)
        box[1] += slope * (box[0, 0] - xs[0])
        return box

    def _within_bounds(self, box: Array, slope: float) -> Array:
        """Just inside them, since the density is zero on a bound itself."""
        inside, target = box.copy(), self._target
        for axis in range(1 if slope else target.dim):
            hair = 1e-3 * (
                min(box[axis, 1], target.high[axis]) - max(box[axis, 0], target.low[axis])
            )
            inside[axis] = np.clip(box[axis], target.low[axis] + hair, target.high[axis] - hair)
        inside[1] += slope * (inside[0, 0] - box[0, 0])
        return inside

    def _show(self, surface: Surface, note: str) -> bool:
        xs, ts, slope = surface.grid
        heights = surface.log_density
        if xs.size < 61 and np.ptp(heights) < 1000:
            from scipy.interpolate import make_interp_spline

            fine = Grid.over(np.array([xs[[0, -1]], ts[[0, -1]]]), SMOOTH, slope)
            heights = make_interp_spline(xs, heights)(fine.xs)
            heights = make_interp_spline(ts, heights, min(3, ts.size - 1), axis=1)(fine.ts)
            surface = Surface(fine, heights)
        self._surface, self.note = surface, note
        self.limits = padded(surface.quantiles((0.0005, 0.9995)), 0.12)[: self._target.dim]
        return True
