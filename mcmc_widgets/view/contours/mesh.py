"""A grid of one or two dimensions that gains lines until it describes a log-density."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.view.contours.interpolation import (
    AT_A_WALL,
    TRUSTED,
    along,
    bends,
    middles,
    resampled,
    subdivided,
    volumes,
)
from mcmc_widgets.view.contours.work import Work

Measure: TypeAlias = Callable[[Array], Work[Vector]]

LADDER = np.array([0.125, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4.5, 7])
"""Where the first lines lie on each side of a peak, in units of its reach."""
FALL = 3.0
"""A peak reaches to where its log-density has fallen by this: more than noise or a small jump."""
SPILL = 2e-4
"""The share of the mass near an edge above which the grid must grow."""
ABYSS = 1e12
"""A log-density so far below the peak stands for `-inf`, as `-1e30` often does."""
HEAVY = 0.05
"""An interval with this share of the mass is split however smooth it looks: it may hide a bump."""
MOST_SPLIT = 0.35
"""The share of the intervals that are split at once, so that a budget is not far overrun."""
SURVEY_LINES = 200
"""About how many lines a side serve to see where the mass is."""


class Survey(NamedTuple):
    """What a mesh lacks. All are shares of the mass, with one array for each axis."""

    masses: list[Vector]
    """In each interval."""
    errors: list[Vector]
    """What interpolation may have misplaced in each interval."""
    risks: list[Vector]
    """The errors, and what a peak between two lines could be hiding."""
    beyond: list[Vector]
    """Not shares, but the lines that are wanted past each edge that mass spills over."""

    @property
    def spills(self) -> bool:
        return any(map(len, self.beyond))


class Mesh:
    """A log-density at the crossings of unevenly spaced lines."""

    def __init__(self, measure: Measure, dim: int) -> None:
        self._measure, self.dim = measure, dim
        self.lines: list[Vector] = [np.empty(0)] * dim
        self.heights = np.empty((0,) * dim)
        self._widest = np.zeros(dim)
        self._noise = 0.0

    @property
    def growth(self) -> float:
        """How many times as wide as its widest peak it has become."""
        return float((np.array([np.ptp(each) for each in self.lines]) / self._widest).max())

    def heaviest_point(self) -> Vector:
        """The point whose cell holds the most mass."""
        mass = self.heights + np.log(volumes([np.gradient(each) for each in self.lines]))
        index = np.unravel_index(mass.argmax(), mass.shape)
        return np.array([lines[i] for lines, i in zip(self.lines, index, strict=True)])

    def cover(self, peaks: Array) -> Work[None]:
        """Add lines around each of these points, as close together as it needs them."""
        wanted = list(self.lines)
        for peak in peaks:
            for axis in range(self.dim):
                reach = yield from self._reach(peak, axis)
                self._widest[axis] = max(self._widest[axis], reach, 1e-6 * abs(peak[axis]))
                ladder = peak[axis] + reach * np.r_[-LADDER[::-1], 0, LADDER]
                if self.dim == 1:
                    ladder = subdivided(ladder, 4)  # Cheap, and it finds the smaller bumps.
                distances = np.abs(ladder[:, None] - wanted[axis]).min(axis=1, initial=math.inf)
                wanted[axis] = np.union1d(wanted[axis], ladder[distances > np.gradient(ladder) / 2])
        yield from self._add(wanted)

    def survey(self) -> Survey:
        parts = [max(SURVEY_LINES // each.size, 2) for each in self.lines]
        inside = [middles(subdivided(*pair)) for pair in zip(self.lines, parts, strict=True)]
        fine = resampled(self.lines, self.heights, inside)
        if self.dim == 2:
            fine = np.maximum(bends(inside[0], fine)[1], bends(inside[1], fine.T)[1].T)
        peak = max(fine.max(), self.heights.max())
        shape = [n for each, k in zip(self.lines, parts, strict=True) for n in (each.size - 1, k)]
        cells, within = fine.reshape(shape), tuple(range(1, 2 * self.dim, 2))
        corners = _highest_corner(self.heights, range(self.dim))
        top = np.maximum(cells.max(axis=within), corners) - peak
        volume = volumes([np.diff(each) for each in self.lines])
        # The top counts a little, as a thin ridge can pass between all the points of a cell.
        mass = volume * (np.exp(cells - peak).mean(axis=within) + 1e-3 * np.exp(top))
        total, survey = mass.sum(), Survey([], [], [], [])
        for axis, lines in enumerate(self.lines):
            others = tuple(k for k in range(self.dim) if k != axis)
            error = along(axis, lines, self.heights).error
            error = _highest_corner(error, [1]) if others else error[:, 0]
            error = np.maximum(np.moveaxis(error, 0, axis) - 2 * self._noise, 0)
            hidden = (error > TRUSTED) * volume * np.exp(np.minimum(top + error, 0))
            misplaced = mass * np.minimum(error, AT_A_WALL)
            for sums, each in zip(survey[:3], (mass, misplaced, misplaced + hidden), strict=True):
                sums.append(each.sum(axis=others) / total)
            survey.beyond.append(_growth(lines, survey.masses[axis], survey.risks[axis]))
        return survey

    def improve(self, survey: Survey, tolerance: float) -> Work[bool]:
        """Grow where mass spills out and split the worst intervals. Say whether any was needed."""
        wanted = []
        worst = max(risk[self._can_split(k)].max(initial=0) for k, risk in enumerate(survey.risks))
        for axis, (lines, risk) in enumerate(zip(self.lines, survey.risks, strict=True)):
            # However bad the worst is, any interval that alone passes the tolerance is split too.
            split = self._can_split(axis) & (risk > min(worst / 8, tolerance))
            split &= (risk.sum() > tolerance) & (risk >= np.quantile(risk, 1 - MOST_SPLIT))
            split |= self._can_split(axis) & (survey.masses[axis] > HEAVY)
            wanted.append(np.r_[lines, middles(lines)[split], survey.beyond[axis]])
        if sum(map(len, wanted)) == sum(map(len, self.lines)):
            return False
        yield from self._add(wanted)
        return True

    def measure_noise(self) -> Work[None]:
        """Find the roughness that no number of lines would remove, near the highest points."""
        highest = np.argsort(self.heights, axis=None)[-9:]
        indices = list(zip(self.lines, np.unravel_index(highest, self.heights.shape), strict=True))
        points = np.column_stack([lines[index] for lines, index in indices])
        steps = 1e-3 * np.column_stack([np.gradient(lines)[index] for lines, index in indices])
        values = yield from self._measure(np.vstack([points + k * steps for k in range(1, 5)]))
        # A third difference, since that of a smooth peak vanishes however narrow it is.
        rough = np.abs(np.diff(values.reshape(4, -1), 3, axis=0))
        typical = float(np.median(np.nan_to_num(rough, nan=0, posinf=0)))
        self._noise = min(typical / (0.6745 * math.sqrt(20)), TRUSTED)

    def _can_split(self, axis: int) -> NDArray[np.bool_]:
        lines = self.lines[axis]
        return np.asarray(np.diff(lines) > 1e-14 * np.abs(middles(lines)) + 1e-60)

    def _reach(self, peak: Vector, axis: int) -> Work[float]:
        """Within a factor of three, how far it is until the density has fallen on both sides."""
        direction, least = np.eye(self.dim)[axis], 1e-12 * abs(peak[axis]) + 1e-30
        (height,) = yield from self._measure(peak[None])
        reach, had_fallen = max(1.0, least), None
        while least <= reach < 1e15:
            sides = yield from self._measure(peak + reach * np.outer([-1, 1], direction))
            fallen = bool(sides.max() < height - FALL)
            if had_fallen is not None and fallen != had_fallen:
                return reach if fallen else 3 * reach
            reach, had_fallen = reach / 3 if fallen else reach * 3, fallen
        return max(1.0, 1e3 * least)

    def _add(self, wanted: list[Vector]) -> Work[None]:
        lines = [np.unique(each) for each in wanted]
        heights = np.full([each.size for each in lines], np.nan)
        heights[np.ix_(*map(np.searchsorted, lines, self.lines))] = self.heights
        new = np.isnan(heights)
        points = np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1)
        heights[new] = yield from self._measure(points[new])
        heights[heights < heights.max() - ABYSS] = -math.inf
        self.lines, self.heights = lines, heights


def _highest_corner(nodes: Array, axes: range | list[int]) -> Array:
    for axis in axes:
        nodes = np.lib.stride_tricks.sliding_window_view(nodes, 2, axis).max(axis=-1)
    return nodes


def _growth(lines: Vector, mass: Vector, risk: Vector) -> Vector:
    """Lines beyond each edge whose outer quarter, as seen from the median, may hold mass."""
    median = lines[np.searchsorted(np.cumsum(mass), 0.5)]
    beyond = []
    for edge, outer_ends in ((lines[0], lines[:-1]), (lines[-1], lines[1:])):
        span = (edge - median) or (edge - lines.mean())
        outer = (edge - outer_ends) / span < 0.25
        if (mass + np.minimum(risk, 100 * mass))[outer].sum() > SPILL:
            beyond += list(edge + span * np.array([0.4, 1.0]))
    return np.array(beyond)
