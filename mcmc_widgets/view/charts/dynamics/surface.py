"""Minus the log-density as a bowl, turned by dragging, with the path rolling on it."""

import math
from collections.abc import Hashable, Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.graphics.marks import Axis, Mark, Plot, pieces
from mcmc_widgets.graphics.style import series
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.contours.reference import ContourGrid
from mcmc_widgets.view.kinds import MAX_FOLLOWED
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.layers.position import TRAIL
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection

PLOT = "surface"
RINGS, WIRES, WIRE_POINTS = 7, 22, 80
TALL = 1.15
"""The height of the rim, where the floor reaches from −1 to 1."""
CORNERS = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])


class SurfaceChart(Chart):
    name = "surface"
    title = "Minus the log-density"
    height = 2.6
    draws_step = True
    gestures = ("drag",)
    _turn = _tilt = 0.5
    _bowl: "tuple[int, Bowl] | None" = None

    @property
    def heading(self) -> str:
        return f"{self.title}: drag to turn it" if self.projection.is_plane else self.title

    def dragged(self, dx: float, dy: float) -> bool:
        before = self._turn, self._tilt
        self._turn += math.pi * dx
        self._tilt = min(
            max(self._tilt - math.pi / 2 * dy, 0.05), 1.5
        )  # From near level to near overhead.
        return before != (self._turn, self._tilt)

    def key(self, moment: Moment) -> Hashable:
        return self.projection.version, self._turn, self._tilt

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        if self._bowl is None or self._bowl[0] != self.projection.version:
            self._bowl = self.projection.version, Bowl(self.projection)
        turn, tilt = (self._turn, self._tilt) if self.projection.is_plane else (0.0, 0.0)
        across = np.array([math.cos(turn), -math.sin(turn), 0])
        away = np.array([math.sin(turn), math.cos(turn), 0])
        camera = np.column_stack([across, math.sin(tilt) * away + [0, 0, math.cos(tilt)]])
        # Room for the floor at any turn, so that the bowl keeps its size while it is dragged.
        depth = 1.4 * math.sin(tilt)
        up = Axis(-depth - 0.1, TALL * math.cos(tilt) + 0.8 * depth + 0.1)
        box = ((0, 0.4), (0, 0.2), (1, -0.4), (1, -0.2))
        layer = Rolling(self._bowl[1], camera, self.projection)
        return [Plot(PLOT, box, Axis(-1.5, 1.5), up, framed=False)], [layer]


class Bowl:
    """The reference density of the plotted parameters, as lines in a box, up to a rim."""

    def __init__(self, projection: Projection) -> None:
        self.axes, reference = sorted(projection.axes), projection.reference
        """The plotted columns, in the order in which the reference gives its grid."""
        self._logs = logs = [projection.is_log(axis) for axis in self.axes]
        self._limits = np.array([projection.mass_range(axis) for axis in self.axes])
        pair = self.axes[0], self.axes[-1], (logs[0], logs[-1])
        self._grid = reference.contour_grid(*pair) if projection.is_plane else None
        self._profile: tuple[Vector, Vector] | None = None
        self._peak, self._depth = 0.0, 7.0
        self.wires: list[Array] = []
        self.rings: list[Array] = []
        """The level curves, from the bottom up."""
        if self._grid is not None:
            self._from_grid(self._grid)
        elif not projection.is_plane:
            x = np.linspace(self._limits[0, 0], self._limits[0, 1], 201)
            density = reference.marginal(self.axes[0], x, logs[0])
            if density is not None and density.max() > 0:
                self._profile, self._peak = (x, np.log(density)), math.log(density.max())
                self.wires = [self._under_rim(self._lifted(x[:, None], self._profile[1]))]

    def on(self, values: Array) -> Array:
        """Return draws as points on the bowl. A draw outside it is put at the height of the rim."""
        points = values[:, self.axes]
        points[:, self._logs] = np.log10(points[:, self._logs])
        log_density = np.full(len(points), -np.inf)
        if self._grid is not None:
            log_density = _interpolated(self._grid, points)
        elif self._profile is not None:
            log_density = np.interp(points[:, 0], *self._profile, -np.inf, -np.inf)
        lifted = self._lifted(points, log_density)
        lifted[:, 2] = np.fmin(lifted[:, 2], TALL)
        return lifted

    def _from_grid(self, grid: ContourGrid) -> None:
        self._peak = float(grid.log_density.max())
        self._depth = max(self._peak - float(grid.levels.min()), 1.0)
        levels = self._peak - self._depth * (np.arange(1, RINGS + 1) / RINGS) ** 1.5
        for level, rings in zip(levels, grid._replace(levels=levels).lines(), strict=True):
            flat = pieces([np.vstack([ring[:: len(ring) // 150 + 1], ring[:1]]) for ring in rings])
            self.rings.append(self._lifted(flat, np.full(len(flat), level)))
        lifted = self._lifted(np.stack([grid.x, grid.y], axis=-1), grid.log_density)
        for rows in (lifted, lifted.swapaxes(0, 1)):
            some = rows[:: max(len(rows) // WIRES, 1), :: max(rows.shape[1] // WIRE_POINTS, 1)]
            self.wires += [wire for wire in map(self._under_rim, some) if len(wire)]

    def _lifted(self, points: Array, log_density: Array) -> Array:
        lifted = np.zeros((*log_density.shape, 3))
        middle, half = self._limits.mean(axis=1), np.diff(self._limits)[:, 0] / 2
        lifted[..., : len(self.axes)] = (points - middle) / half
        lifted[..., 2] = TALL * (self._peak - log_density) / self._depth
        return lifted

    @staticmethod
    def _under_rim(wire: Array) -> Array:
        """Return the parts of a line below the rim, extended up to it, with NaN between them."""
        wire = np.column_stack([wire[:, :2], np.fmin(wire[:, 2], 100 * TALL)])
        under = wire[:, 2] <= TALL
        cuts = np.flatnonzero(under[1:] != under[:-1])
        share = (TALL - wire[cuts, 2]) / (wire[cuts + 1, 2] - wire[cuts, 2])
        at_rim = wire[cuts] + share[:, None] * (wire[cuts + 1] - wire[cuts])
        cut = np.insert(np.where(under[:, None], wire, np.nan), cuts + 1, at_rim, axis=0)
        real = ~np.isnan(cut[:, 0])
        return np.asarray(cut[real | np.append(False, real[:-1])])


def _interpolated(grid: ContourGrid, points: Array) -> Vector:
    """Return the log-density at `points`, by bilinear interpolation of the grid."""
    xs, (x, y) = grid.x[:, 0], points.T
    row = np.clip(xs.searchsorted(x) - 1, 0, xs.size - 2)
    share = (x - xs[row]) / (xs[row + 1] - xs[row])

    def between(column: Array) -> Array:
        return np.asarray(column[row] + share[:, None] * (column[row + 1] - column[row]))

    rows = zip(y, between(grid.y), between(grid.log_density), strict=True)
    heights = [np.interp(at, ys, line, -np.inf, -np.inf) for at, ys, line in rows]
    return np.where(np.abs(share - 0.5) <= 0.5, heights, -np.inf)


class Rolling(Layer):
    """The bowl over its floor, and the chains on it."""

    def __init__(self, bowl: Bowl, camera: Array, projection: Projection) -> None:
        self._bowl, self._camera, self._projection = bowl, camera, projection

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        bowl, camera, projection = self._bowl, self._camera, self._projection
        floor = CORNERS @ camera[:2]
        yield Mark(PLOT, "window", floor)
        for k, axis in enumerate(bowl.axes):
            # Beside whichever of its two edges of the floor is the nearer.
            edges = 1.2 * np.array([camera[1 - k], -camera[1 - k]]) - [0, 0.04]
            yield Mark(PLOT, "note", edges[[edges[:, 1].argmin()]], text=projection.names[axis])
        for ring in bowl.rings[::2]:
            yield Mark(PLOT, "mass", ring[:, :2] @ camera[:2])  # Its shadow.
        for ring in bowl.rings:
            yield Mark(PLOT, "density", ring @ camera)
        if bowl.rings:
            yield Mark(PLOT, "exact mesh", pieces([ring @ camera for ring in bowl.rings]), "blue")
            yield Mark(PLOT, "contour", bowl.rings[-1] @ camera, "blue")
        role = "exact mesh" if projection.is_plane else "curve"
        yield Mark(PLOT, role, pieces([wire @ camera for wire in bowl.wires]))

    def current(self, moment: Moment) -> Iterator[Mark]:
        trace = moment.trace
        recent = trace["values"][:MAX_FOLLOWED, -max(TRAIL // trace.chains, 4) :]
        lifted = self._bowl.on(recent.reshape(-1, recent.shape[2])).reshape(*recent.shape[:2], 3)
        for chain, points in enumerate(lifted @ self._camera):
            yield Mark(PLOT, "recent", points[:-1], series(moment.colour + chain))
        if moment.slow and moment.step:
            yield from self._move(moment)
        plumb = lifted[0, -1] * [[1, 1, 1], [1, 1, 0]]
        yield Mark(PLOT, "stem", plumb @ self._camera, span=(1, 1))
        for chain, points in enumerate(lifted[:, -2:] @ self._camera):
            colour = series(moment.colour + chain) if trace.chains > 1 else ""
            yield Mark(PLOT, "current", points[[0, -1]], colour)

    def _move(self, moment: Moment) -> Iterator[Mark]:
        """Yield the first chain's trajectory, or else the straight line to its proposal."""
        (step, *_), coordinates = moment.full
        space = moment.trace.info.space
        if step.path is not None:
            path = space.values(coordinates.to_user(step.path))
            yield Mark(PLOT, "path", self._bowl.on(path) @ self._camera)
        elif step.proposal is not None:
            there = space.values(coordinates.to_user(step.proposal))
            way = np.linspace(moment.values[0, -2], there, 16)
            yield Mark(PLOT, "proposed", self._bowl.on(way) @ self._camera, span=(0.3, 0.55))
