"""An adaptive grid of one or two dimensions, which adds lines until it describes a log-density.

A log-density is smooth even where the density is a thin ridge. So it is evaluated on few lines, and
interpolated between them. Each interval uses the smoothest quartic through five neighbouring lines,
which does not oscillate at a jump (the ENO scheme of Harten et al., 1987).
"""

import itertools
import math
from collections.abc import Callable

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.model.grid import DensityGrid, Grid
from mcmc_widgets.view.contours.work import Work

DEGREE = 4
TRUSTED = 1.0
"""If a quartic's estimated error in the log-density is above this, a straight line is used."""
LADDER = np.sinh(np.linspace(-3.5, 3.5, 21)) / 2.5
"""The positions of the first lines around a peak, in units of the distance that `_reach` finds."""
FALL = 3.0
"""The drop in log-density that marks the edge of a peak. It is larger than noise or a small jump.
"""
TOLERANCE = 0.004
"""A small mesh has converged when less than this share of the mass is misplaced along each axis."""
SPILL = 2e-4
"""The share of the mass near an edge above which the mesh must grow."""
HEAVY = 0.05
"""An interval with more than this share of the mass is always split, as it may hide a narrow mode.
"""
ABYSS = 1e12
"""A log-density this far below the peak is treated as `-inf`, since users write `-1e30` for that.

A mesh that has grown by this factor also stops growing: the density is probably improper.
"""
LINES, MAX_LINES = 200, 1500
"""The smallest and the largest number of lines on each axis of an interpolated grid."""
STEP = 0.45
"""The largest spacing of a drawn grid across a ridge, in standard deviations of the ridge."""


class Mesh:
    """A log-density at the points of an adaptive grid.

    `measure` computes the log-density at `(n, dim)` points. The first lines are placed around
    `peaks`, and `slope` is the shear of the grid.
    """

    def __init__(
        self, measure: Callable[[Array], Work[Vector]], peaks: Array, slope: float
    ) -> None:
        self._measure, self._peaks, self._dim = measure, peaks, peaks.shape[1]
        self.grid = Grid(np.empty(0), np.zeros(2 - self._dim), slope, float(peaks[0, 0]))
        self.heights = np.empty((0, 2 - self._dim))
        self.error, self.spills = math.inf, True
        """The share of the mass that may be misplaced, and whether some lies beyond an edge."""

    def refine(self, evaluations: int) -> Work[None]:
        """Add lines until the mesh has converged, or would have more than `evaluations` points."""
        grid = self.grid if self.heights.size else (yield from self._around_peaks())
        widest = ABYSS * max(map(np.ptp, grid.lines))
        while True:
            yield from self._extend_to(grid)
            if not self.has_mass or max(map(np.ptp, grid.lines)) > widest:
                return
            grid = self._improved()
            shape = grid.xs.size, grid.ts.size
            is_full = math.prod(shape) > evaluations or max(shape) > MAX_LINES
            if is_full or shape == self.heights.shape:
                return

    @property
    def has_mass(self) -> bool:
        return bool(self.heights.max() > -math.inf)

    def filled(self, max_lines: int) -> Work[DensityGrid]:
        """Interpolate onto a grid that is fine enough to draw, with about `max_lines` a side at
        most.
        """
        rough, lines = self._inspect(max_lines // 2), list(self.grid.lines)
        for axis, bend in enumerate(_bends(rough)):
            weighted = rough.mass, rough.mass * bend
            shares, curved = (self._by_cell(each).sum(axis=1 - axis) for each in weighted)
            slight = 1e-3 / shares.size
            sds = np.sqrt(curved / (shares + slight)) * rough.grid.lines[axis].size / shares.size
            # Contours in the tails are long, so the tails get more lines than their mass needs.
            parts = np.maximum(sds / STEP, LINES * shares + 3 * shares / (shares + slight))
            parts = np.ceil(np.maximum(parts * min(max_lines / parts.sum(), 1), 1)).astype(int)
            first, last = np.searchsorted(np.cumsum(shares), [1e-6, 1 - 1e-6])
            first = max(first - 1, 0)
            lines[axis] = _subdivided(lines[axis][first : last + 3], parts[first : last + 2])
        strips = []
        for xs in np.array_split(lines[0], lines[0].size // LINES + 1):
            strips.append(self._interpolated(xs, lines[1]))
            yield False
        return DensityGrid(self.grid._replace(xs=lines[0], ts=lines[1]), np.vstack(strips))

    def ridge_slope(self) -> float:
        """Return the slope along which the density changes least, or the present slope if it is
        close.
        """
        rough = self._inspect()
        gradients = np.gradient(rough.log_density, *rough.grid.lines)
        along_x, along_t = np.nan_to_num(gradients, nan=0, posinf=0, neginf=0) * np.sqrt(rough.mass)
        xx, xt, tt = (along_x**2).sum(), (along_x * along_t).sum(), (along_t**2).sum()
        return self.grid.slope - (float(xt / tt) if xt**2 > xx * tt / 2 else 0)

    def _around_peaks(self) -> Work[Grid]:
        """Return a grid whose lines are as close together as each peak needs them."""
        lines = list(self.grid.lines)
        for peak, axis in itertools.product(self._peaks, range(self._dim)):
            direction = np.array([[1, self.grid.slope], [0, 1]])[axis, : self._dim]
            centre = peak[axis] - axis * self.grid.shear(peak[0])
            ladder = centre + LADDER * (
                yield from self._reach(peak, direction, 1e-12 * abs(centre))
            )
            # Extra lines find narrow modes.
            ladder = _subdivided(ladder, 4) if self._dim == 1 else ladder
            distances = np.abs(ladder[:, None] - lines[axis]).min(axis=1, initial=math.inf)
            lines[axis] = np.union1d(lines[axis], ladder[distances > np.gradient(ladder) / 2])
        return self.grid._replace(xs=lines[0], ts=lines[1])

    def _reach(self, peak: Vector, direction: Vector, least: float) -> Work[float]:
        """Find the distance at which the log-density has dropped by `FALL` on both sides of `peak`.

        The result is right to within a factor of three.
        """
        reach, had_fallen = max(1.0, least), None
        while least + 1e-30 <= reach < 1e15:
            top, *sides = yield from self._measure(peak + reach * np.outer([0, -1, 1], direction))
            fallen = bool(max(sides) < top - FALL)
            if had_fallen is not None and fallen != had_fallen:
                return reach if fallen else 3 * reach
            reach, had_fallen = reach / 3 if fallen else reach * 3, fallen
        return max(1.0, 1e3 * least)

    def _improved(self) -> Grid:
        """Return a grid that is wider if mass reaches an edge, and finer where errors are large."""
        rough, lines, risks = self._inspect(), list(self.grid.lines), []
        mass, areas = self._by_cell(rough.mass), self._by_cell(rough.grid.areas())
        tops = _higher_neighbour(_higher_neighbour(self.heights).T).T
        # Add a little for each cell's highest corner, as a thin ridge can miss all other points.
        mass += 1e-3 * areas * np.exp(tops - rough.log_evidence)
        mass /= mass.sum()
        self.error, self.spills = 0.0, False
        for axis, old in enumerate(self.grid.lines[: self._dim]):
            error = Interpolant(old, self.heights.swapaxes(0, axis)).error
            error = _higher_neighbour(error.T).T.swapaxes(0, axis)
            misplaced = mass * np.minimum(error, 1.5 * TRUSTED)
            # Where interpolation fails, a peak could be hiding between two lines.
            hidden = areas * np.exp(np.minimum(tops + error, rough.peak) - rough.log_evidence)
            can_split = np.diff(old) > 1e-14 * np.abs(old[1:]) + 1e-60
            risks.append((misplaced + (error > TRUSTED) * hidden).sum(axis=1 - axis) * can_split)
            self.error = max(self.error, misplaced.sum())
        # The error at a slanted bound or a cusp falls slowly, so a larger mesh tolerates more.
        tolerance = TOLERANCE * (1 + self.heights.size / 5000)
        least = min(max(risk.max() for risk in risks) / 8, tolerance)
        for axis, (old, risk) in enumerate(zip(self.grid.lines, risks, strict=False)):
            shares = mass.sum(axis=1 - axis)
            # Split at most the worst third of the intervals, so that the mesh grows gradually.
            split = (risk > least) & (risk >= np.quantile(risk, 0.65)) & (risk.sum() > tolerance)
            middles = _subdivided(old, 2)[1::2][split | (shares > HEAVY)]
            beyond = _growth(old, shares)
            lines[axis] = np.unique(np.r_[old, middles, beyond])
            self.spills |= bool(beyond)
        return self.grid._replace(xs=lines[0], ts=lines[1])

    def _inspect(self, count: int = LINES) -> DensityGrid:
        """Interpolate at a few points in each cell, with about `count` lines on each axis."""
        parts = (_subdivided(each, 2 * max(count // each.size, 2)) for each in self.grid.lines)
        xs, ts = (each[1::2] if each.size > 1 else each for each in parts)
        return DensityGrid(Grid(xs, ts), self._interpolated(xs, ts))

    def _by_cell(self, inspected: Array) -> Array:
        """Sum an array on the grid of `_inspect` within each cell of the mesh."""
        across, up = (max(each.size - 1, 1) for each in self.grid.lines)
        return np.asarray(inspected.reshape(across, len(inspected) // across, up, -1).sum((1, 3)))

    def _interpolated(self, xs: Vector, ts: Vector) -> Array:
        heights = Interpolant(self.grid.xs, self.heights)(xs)
        return heights if self._dim == 1 else Interpolant(self.grid.ts, heights.T)(ts).T

    def _extend_to(self, grid: Grid) -> Work[None]:
        heights = np.full((grid.xs.size, grid.ts.size), np.nan)
        heights[np.ix_(*map(np.searchsorted, grid.lines, self.grid.lines))] = self.heights
        new = np.isnan(heights)
        heights[new] = yield from self._measure(np.stack(grid.points(), -1)[new, : self._dim])
        heights[~(heights > np.nanmax(heights) - ABYSS)] = -math.inf
        self.grid, self.heights = grid, heights


class Interpolant:
    """Piecewise quartics along the first axis of `heights`, which is `(line, column)`."""

    def __init__(self, lines: Vector, heights: Array) -> None:
        self._lines, self._heights, differences = lines, heights, [heights]
        for order in range(1, DEGREE + 1):
            spans = lines[order:] - lines[:-order]
            differences.append(np.diff(differences[-1], axis=0) / spans[:, None])
        middles, intervals = (lines[1:] + lines[:-1]) / 2, np.arange(lines.size - 1)
        starts = np.clip(intervals - np.arange(DEGREE)[:, None], 0, lines.size - DEGREE - 1)
        distances = np.abs(middles[:, None] - lines[starts[..., None] + np.arange(DEGREE + 1)])
        # Use the farthest lines, because the nearest would understate the error at a jump.
        farthest = np.sort(distances)[..., 1:].prod(axis=-1, keepdims=True)
        last_terms = np.fmin(np.abs(differences[DEGREE][starts]) * farthest, np.inf)
        first, least = starts[last_terms.argmin(axis=0), intervals[:, None]], last_terms.min(axis=0)
        self._terms = [np.take_along_axis(each, first, axis=0) for each in differences]
        self._knots = [lines[first + order] for order in range(DEGREE)]
        # Where a straight line is used, its distance from the quartic adds to the error.
        bulge = np.abs(self._quartic(middles, intervals) - (heights[1:] + heights[:-1]) / 2)
        self.error = np.where(least < np.inf, least + (least >= TRUSTED) * bulge, 1.5 * TRUSTED)
        """The estimated error of the log-density, for each interval and column."""

    def __call__(self, points: Vector) -> Array:
        lines = self._lines
        cell = np.clip(np.searchsorted(lines, points, "right") - 1, 0, lines.size - 2)
        share = ((points - lines[cell]) / np.diff(lines)[cell])[:, None]
        before, after = self._heights[cell], self._heights[cell + 1]
        straight = before + share * (after - before)
        straight = np.where(np.isfinite(straight), straight, np.where(share < 0.5, before, after))
        return np.where(self.error[cell] < TRUSTED, self._quartic(points, cell), straight)

    def _quartic(self, points: Vector, cell: Indices) -> Array:
        """Evaluate Newton's form by Horner's rule."""
        total = self._terms[DEGREE][cell]
        for order in reversed(range(DEGREE)):
            total = total * (points[:, None] - self._knots[order][cell]) + self._terms[order][cell]
        return total


def unresolved(surface: DensityGrid) -> float:
    """Return the share of the mass that lies on ridges too thin for the cells of `surface`."""
    return float(surface.mass[np.sum(_bends(surface), axis=0) > (3 * STEP) ** 2].sum())


def _bends(surface: DensityGrid) -> list[Array]:
    """Return for each axis the squared width of each point's cell, in local standard deviations."""
    bends = []
    for axis, lines in enumerate(each for each in surface.grid.lines if each.size > 1):
        slopes = np.diff(surface.log_density.swapaxes(0, axis), axis=0) / np.diff(lines)[:, None]
        bend = np.abs(np.diff(slopes, axis=0)) * np.gradient(lines)[1:-1, None]
        bend = np.pad(np.nan_to_num(bend, posinf=0), ((1, 1), (0, 0)), "edge")
        bends.append(bend.swapaxes(0, axis))
    return bends


def _subdivided(lines: Vector, parts: Array | int) -> Vector:
    """Cut each interval of `lines` into its number of equal `parts`."""
    ends = np.r_[0, np.cumsum(np.broadcast_to(parts, lines.size - 1))]
    return np.asarray(np.interp(np.arange(ends[-1] + 1), ends, lines))


def _higher_neighbour(nodes: Array) -> Array:
    """Return the higher of each two neighbouring rows, or the row if there is only one."""
    return np.maximum(nodes[1:], nodes[:-1]) if len(nodes) > 1 else nodes


def _growth(lines: Vector, mass: Vector) -> list[float]:
    """Return new lines beyond each edge that has more than `SPILL` of the mass near it.

    Near means in the outer quarter of the distance from the median to the edge.
    """
    median, beyond = lines[np.searchsorted(np.cumsum(mass), 0.5)], []
    for edge, outer_ends in ((lines[0], lines[:-1]), (lines[-1], lines[1:])):
        span = (edge - median) or (edge - lines.mean())
        if mass[(edge - outer_ends) / span < 0.25].sum() > SPILL:
            beyond += [edge + 0.4 * span, edge + span]
    return beyond
