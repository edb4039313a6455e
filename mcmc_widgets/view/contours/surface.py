"""A mesh, filled in finely enough to integrate and to draw."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.view.contours.interpolation import (
    as_traced,
    bends,
    linear,
    middles,
    resampled,
    subdivided,
    volumes,
)
from mcmc_widgets.view.contours.mesh import Mesh
from mcmc_widgets.view.contours.reference import ContourGrid, Logs
from mcmc_widgets.view.contours.work import Work

DRAWS = 10_000
LINES_BY_MASS = 120
"""No interval holds more of the mass than one over this."""
STEP = 0.6
"""The widest interval across a ridge, in sds of the ridge."""
TOO_COARSE = 2.2
"""The interval, in the same units, past which sums across a ridge are 3% out."""
CLIFF = 1e4
"""A cell that seems this many variances wide holds a cliff, which finer cells would not follow."""
STRIP = 128
"""The lines that are filled in by one piece of work."""


class Scale(NamedTuple):
    """A value that rises or falls with one unbounded coordinate, as a table."""

    axis: int
    coordinates: Vector
    values: Vector
    log_slopes: Vector

    @classmethod
    def of(cls, axis: int, value: Callable[[Vector], Vector], at: Vector, width: float) -> "Scale":
        step = np.maximum(1e-4 * width, 1e-11 * np.abs(at))
        below, here, above = value(at - step), value(at), value(at + step)
        log_slopes = np.log(np.abs(above - below) / (2 * step))
        valid = np.isfinite(log_slopes) & (np.abs(here) < 1e150)
        return cls(axis, at[valid], here[valid], log_slopes[valid])

    def forward(self, coordinates: Array, log: bool) -> tuple[Array, Array]:
        """The values there, or their log10, and the log of the slope of that."""
        values = np.interp(coordinates, self.coordinates, self.values)
        log_slopes = np.interp(coordinates, self.coordinates, self.log_slopes)
        if not log:
            return values, log_slopes
        positive = np.maximum(values, self.values[self.values > 0].min(initial=1e300))
        log_slopes = np.where(values > 0, log_slopes - np.log(positive * math.log(10)), np.inf)
        return np.log10(positive), log_slopes

    def backward(self, values: Vector) -> Vector:
        """The coordinates of these values, and NaN for those that it never takes."""
        way = 1 if self.values[-1] > self.values[0] else -1
        return np.asarray(
            np.interp(values, self.values[::way], self.coordinates[::way], np.nan, np.nan)
        )


class Shear(NamedTuple):
    """From a grid's `(x, t)` to `(x, t + slope * (x - pivot))`, so that lines follow a ridge."""

    slope: float = 0.0
    pivot: float = 0.0

    def apply(self, points: Array, way: int = 1) -> Array:
        moved = points.copy()
        moved[..., 1:] += way * self.slope * (points[..., :1] - self.pivot)
        return moved


class Surface:
    """A normalised density of one or two unbounded coordinates, on a fine sheared grid."""

    def __init__(self, lines: list[Vector], heights: Array, shear: Shear) -> None:
        self.lines, self.shear = lines, shear
        relative = heights - heights.max()
        total = (np.exp(relative) * volumes([np.gradient(each) for each in lines])).sum()
        self.heights = relative - math.log(total)
        self.log_evidence = float(heights.max()) + math.log(total)
        self.draws = self._checks = np.empty((0, len(lines)))
        """Equally weighted points, in the unbounded coordinates."""

    @classmethod
    def of(cls, mesh: Mesh, shear: Shear, most_lines: int) -> Work["Surface"]:
        lines = [subdivided(each, max(200 // each.size, 1)) for each in mesh.lines]
        for _ in range(2):  # The first finds where the mass is, and the second resolves it.
            rough = cls(lines, (yield from _filled(mesh, lines)), shear)
            lines = [rough._resolving(k, each, most_lines) for k, each in enumerate(mesh.lines)]
        surface = cls(lines, (yield from _filled(mesh, lines)), shear)
        # The levels are set at points off the grid, where contours are only as right as a chord.
        rng, widths = np.random.default_rng(0), [np.diff(each) for each in lines]
        between = [a[:-1] + w * rng.random(w.size) for a, w in zip(lines, widths, strict=True)]
        heights = yield from _filled(mesh, between)
        enclosed = np.cumsum(np.exp(heights - heights.max()) * volumes(widths))
        chosen = np.searchsorted(
            enclosed, enclosed[-1] * (np.arange(DRAWS) + rng.random(DRAWS)) / DRAWS
        )
        cells = np.unravel_index(rng.permutation(chosen), heights.shape)
        surface._checks = np.column_stack([a[i] for a, i in zip(between, cells, strict=True)])
        spread = [
            a[i] + w[i] * rng.random(DRAWS) for a, w, i in zip(lines, widths, cells, strict=True)
        ]
        surface.draws = shear.apply(np.column_stack(spread))
        return surface

    @property
    def unresolved(self) -> float:
        """The share of the mass that lies on ridges too thin for its cells."""
        pairs = (self._bends(axis) for axis in range(len(self.lines)))
        return max(float(mass[bend > TOO_COARSE**2].sum()) for mass, bend in pairs)

    def log_density(self, point: Vector) -> float:
        """At a point in the unbounded coordinates, on the scale of the target's own."""
        (height,) = linear(self.lines, self.heights, self.shear.apply(point[None], -1))
        return float(height) + self.log_evidence

    @property
    def lowest(self) -> float:
        """The log-density, on that scale, below which a hundredth of the mass lies."""
        heights = linear(self.lines, self.heights, self._checks)
        return float(np.quantile(heights, 0.01)) + self.log_evidence

    def information(self) -> Array:
        """The mean outer product of the gradient, in the coordinates that are not sheared."""
        along_x, along_t = np.gradient(self.heights, *self.lines)
        gradients = np.array([along_x - self.shear.slope * along_t, along_t]).reshape(2, -1)
        gradients = np.nan_to_num(gradients, nan=0, posinf=0, neginf=0)
        return np.asarray((gradients * self._mass().ravel()) @ gradients.T)

    def coordinates(self, axis: int) -> Vector:
        """Enough values of one coordinate to tabulate a function of it."""
        points = self._points()[..., axis]
        if not (axis and self.shear.slope):
            return subdivided(self.lines[axis], max(1000 // self.lines[axis].size, 1))
        core = np.quantile(self.draws[:, axis], np.linspace(0, 1, 200))
        return np.union1d(subdivided(core, 5), np.linspace(points.min(), points.max(), 500))

    def marginal(self, scale: Scale, values: Vector, log: bool) -> Vector:
        at = scale.backward(10.0**values if log else values)
        lines, density = self.lines[scale.axis], np.exp(self.heights)
        if scale.axis and self.shear.slope:
            found = self._across_shear(np.nan_to_num(at))
        else:
            if density.ndim == 2:
                density = np.trapezoid(density, self.lines[1 - scale.axis], axis=1 - scale.axis)
            found = np.exp(np.interp(at, lines, np.log(density + 1e-300)))
        return np.asarray(np.nan_to_num(found * np.exp(-scale.forward(at, log)[1])))

    def contour_grid(self, scales: tuple[Scale, Scale], logs: Logs) -> ContourGrid:
        points, heights, sides = self._points(), self.heights, []
        for scale, log in zip(scales, logs, strict=True):
            values, log_slopes = scale.forward(points[..., scale.axis], log)
            sides.append(values)
            heights = heights - log_slopes
        # A wall gets a finite depth, as it has when the contours are traced.
        floor = np.quantile(linear(self.lines, heights, self._checks), 0.1) - 30
        at_draws = as_traced(self.lines, np.fmax(heights, floor), self._checks)
        return ContourGrid.holding(sides[0], sides[1], heights, at_draws)

    def _points(self) -> Array:
        return self.shear.apply(np.stack(np.meshgrid(*self.lines, indexing="ij"), axis=-1))

    def _mass(self) -> Array:
        return np.asarray(np.exp(self.heights) * volumes([np.gradient(k) for k in self.lines]))

    def _bends(self, axis: int) -> tuple[Vector, Vector]:
        """`(line, point)`: the mass, and the squared width of its cell in sds."""
        lines = self.lines[axis]
        bend, fair = bends(lines, np.moveaxis(self.heights, axis, 0).reshape(lines.size, -1))
        volume = volumes([np.gradient(each) for each in self.lines])
        mass = np.exp(fair) * np.moveaxis(volume, axis, 0).reshape(fair.shape)
        return mass / mass.sum(), bend

    def _resolving(self, axis: int, coarse: Vector, most_lines: int) -> Vector:
        """`coarse`, cut as finely as the mass needs, and without the ends that hold none."""
        lines, (mass, bend) = self.lines[axis], self._bends(axis)
        mass, bend = mass.sum(axis=1), np.where(bend < CLIFF, bend * mass, 0).sum(axis=1)
        mass, curvature = (
            np.histogram(middles(lines), coarse, weights=middles(each))[0]
            for each in (mass, bend / np.gradient(lines) ** 2)
        )
        slight = 1e-3 / coarse.size
        across = np.diff(coarse) * np.sqrt(curvature / (mass + slight)) / STEP
        # A contour in the tails is long, and needs more lines than their mass would earn.
        parts = np.maximum(across, LINES_BY_MASS * mass + 3 * mass / (mass + slight))
        parts = np.ceil(np.maximum(parts * min(most_lines / parts.sum(), 1), 1)).astype(int)
        enclosed = np.cumsum(mass) / mass.sum()
        first, last = np.searchsorted(enclosed, [1e-6, 1 - 1e-6]) + np.array([-1, 2])
        first = max(first, 0)
        return subdivided(coarse[first : last + 1], parts[first:last])

    def _across_shear(self, at: Vector) -> Vector:
        """The integral along each line of constant second coordinate, by all the cells it cuts."""
        (xs, ts), (slope, pivot) = self.lines, self.shear
        crossings = np.clip(pivot + (at[:, None] - ts) / slope, xs[0], xs[-1])
        x = np.sort(np.hstack([crossings, np.tile(xs, (at.size, 1))]))
        points = np.stack([x, at[:, None] - slope * (x - pivot)], axis=-1)
        return np.asarray(np.trapezoid(np.exp(linear(self.lines, self.heights, points)), x))


def _filled(mesh: Mesh, lines: list[Vector]) -> Work[Array]:
    strips = []
    for first in range(0, lines[0].size, STRIP):
        strip = [lines[0][first : first + STRIP], *lines[1:]]
        strips.append(resampled(mesh.lines, mesh.heights, strip))
        yield False
    return np.concatenate(strips)
