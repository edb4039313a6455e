"""The reference of one or two parameters, from the density on ever finer grids."""

import math
from collections.abc import Generator, Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.grid import DensityGrid, Grid
from mcmc_widgets.model.modes.search import Optima
from mcmc_widgets.model.target import Target
from mcmc_widgets.reference.pilot import seconds_a_call
from mcmc_widgets.reference.reference import (
    INNER,
    OUTER,
    PATIENCE,
    SHARES,
    ContourGrid,
    Reference,
    frame_within,
    framing,
    grid_around,
    padded,
    sketch,
    slant,
)

SPILL = 0.001
"""The share of the mass at an edge of the grid above which the grid must grow."""
SMOOTH = 97
SLOW = 0.01
"""Seconds a call above which the grids are small."""


class QuadratureReference(Reference):
    """A lone parameter is given a second on which nothing depends, so one method serves both."""

    def __init__(self, target: Target, found: Optima) -> None:
        self._target, self._guess = target.fork(), sketch(target, found)
        self._peaks = np.array([mode.position for mode, _ in found.modes]).reshape(-1, target.dim)
        self._surface: DensityGrid | None = None
        self.note = "finding the density's shape…"
        super().__init__(framing(self._guess))

    def _marginal(self, axis: int, values: Vector) -> Vector | None:
        return None if self._surface is None else self._surface.marginal(axis, values)

    def _contour_grid(self, i: int, j: int) -> ContourGrid | None:
        if self._surface is None:
            return None
        points = self._surface.grid.points()
        return ContourGrid(
            points[i], points[j], self._surface.log_density, self._surface.levels(SHARES)
        )

    def _improve(self) -> Iterator[bool]:
        dim, cost = self._target.dim, seconds_a_call(self._target)
        coarse, *finer = [7, 13, 25] if cost > SLOW else [25, 61, 141]
        if dim == 1:
            coarse, finer = 2 * coarse + 1, [4 * finer[0], 16 * finer[1]]
        guess = np.column_stack([self._guess, np.arange(len(self._guess)) % 2])[:, :2]
        surface = yield from self._enclose(guess, coarse, cost > SLOW)
        if surface is not None and surface.grid.slope:
            # A ridge that was straight at the mode may curve, and then the shear only hinders.
            draws = surface.draw(np.random.default_rng(0), 1000)
            if not slant(draws):
                surface = yield from self._enclose(draws, coarse, cost > SLOW)
        if surface is None:
            self._surface, self.limits = None, framing(self._guess)
            self.note = "no contours: no region was found that holds the mass"
            return
        if cost > 4e-5:  # Or else a finer grid is only a moment away.
            yield self._show(surface)
        xs, ts, slope = surface.grid
        for count in finer:
            grid = Grid.over(np.array([xs[[0, -1]], ts[[0, -1]]]), count, slope)
            if cost * count**dim < PATIENCE / 1.5 and (better := (yield from self._measure(grid))):
                yield self._show(better)

    def _enclose(
        self, guess: Array, count: int, eager: bool
    ) -> Generator[bool, None, DensityGrid | None]:
        """Move a coarse grid until it just holds the mass. With `eager`, show each attempt."""
        grid = grid_around(guess, 2, (0.001, 0.999))
        box = self._within_bounds(np.array([grid.xs, grid.ts]), grid.slope)
        for _ in range(14):
            surface = yield from self._measure(Grid.over(box, count, grid.slope))
            if surface is None:
                break
            before, box = box, self._within_bounds(self._refit(surface), grid.slope)
            if (np.abs(box - before) <= 0.01 * np.diff(box))[: self._target.dim].all():
                return surface
            if eager:
                yield self._show(surface)
        return None

    def _measure(self, grid: Grid) -> Generator[bool, None, DensityGrid | None]:
        dim, values = self._target.dim, []
        grid = grid._replace(ts=np.array([0.0, 1.0]), slope=0.0) if dim == 1 else grid
        points = np.stack(grid.points(), axis=-1)
        for point in points[:, 0, :1] if dim == 1 else points.reshape(-1, 2):
            values.append(self._target.probe(point))
            yield False
        heights = np.reshape(values, (grid.xs.size, -1)) + np.zeros(grid.ts.size)
        # A density can be infinite on a bound. Capped so, its edge weighs about what it should.
        for rows in (heights, heights[::-1], heights.T, heights.T[::-1])[: 2 * dim]:
            cap = 2 * rows[1] - rows[2] + math.log(2)
            np.minimum(rows[0], cap, out=rows[0], where=cap > rows[1])
        return DensityGrid(grid, heights) if heights.max() > -math.inf else None

    def _refit(self, surface: DensityGrid) -> Array:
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
            hair = 1e-6 * (
                min(box[axis, 1], target.space.high[axis])
                - max(box[axis, 0], target.space.low[axis])
            )
            inside[axis] = np.clip(
                box[axis], target.space.low[axis] + hair, target.space.high[axis] - hair
            )
        inside[1] += slope * (inside[0, 0] - box[0, 0])
        return inside

    def _show(self, surface: DensityGrid) -> bool:
        xs, ts, slope = surface.grid
        heights = surface.log_density
        if xs.size < 61 and np.ptp(heights) < 1000:
            from scipy.interpolate import make_interp_spline

            fine = Grid.over(np.array([xs[[0, -1]], ts[[0, -1]]]), SMOOTH, slope)
            heights = make_interp_spline(xs, heights)(fine.xs)
            heights = make_interp_spline(ts, heights, min(3, ts.size - 1), axis=1)(fine.ts)
            surface = DensityGrid(fine, heights)
        self._surface, self.note = surface, "from a coarse grid" if xs.size < 25 else ""
        self.limits = frame_within(*map(surface.quantiles, (OUTER, INNER)))[: self._target.dim]
        return True
