"""Which parameters are on the axes, over what range, and what lies behind the chains."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import suggestion
from mcmc_widgets.base.arrays import Array, AxesChoice, Vector
from mcmc_widgets.base.formatting import to_resolution
from mcmc_widgets.graphics.marks import Axis
from mcmc_widgets.graphics.ticks import ticked
from mcmc_widgets.reference.choice import reference_for
from mcmc_widgets.reference.reference import padded
from mcmc_widgets.results.kinds import kind_of
from mcmc_widgets.results.trace import Trace
from mcmc_widgets.view.options import ViewOptions

FIRST_LOOK = 0.15
"""The seconds that the reference density may take before anything is shown."""


class Projection:
    """The parameters that a chart plots, their ranges, and the reference density seen along them.

    The panels of a comparison share one. `version` changes whenever what lies behind them must.
    """

    def __init__(
        self,
        traces: Sequence[Trace],
        axes: AxesChoice | None = None,
        options: ViewOptions | None = None,
    ) -> None:
        self.options = options or ViewOptions()
        self.names, self.version = traces[0].names, 0
        self.axes = self._indices(range(min(len(self.names), 2)) if axes is None else axes)
        self.reference = reference_for(traces[0])
        self.reference.refine(FIRST_LOOK)
        self._starts = traces[0]["values"][:, 0].copy()
        self._start_zoom = max(kind_of(trace).start_zoom for trace in traces)
        self._reaches = [reach for trace in traces for reach in _proposal_reach(trace.until(0))]
        self._rings: dict[tuple[int, ...], list[list[Array]]] = {}
        self.zoom(None)

    @property
    def is_plane(self) -> bool:
        """Whether it has two parameters, rather than one."""
        return len(self.axes) == 2

    def choose(self, axes: AxesChoice) -> None:
        self.axes = self._indices(axes)
        self.zoom(None)

    def zoom(self, limits: ArrayLike | None) -> None:
        """Show these ranges of the plotted parameters, or with None, find the mass again."""
        if limits is None:
            self.limits = self._automatic()
        else:
            wanted = np.array(limits, float)[: len(self.axes)]
            width, size = np.diff(wanted)[:, 0], np.abs(wanted).max(axis=1)
            if ((width > 1e-12 * size) & (size < 1e100)).all():
                self.limits = wanted
        self._zoomed, self.version = limits is not None, self.version + 1
        self.curves = [self._curve(k) for k in range(len(self.axes))]
        """For each axis, values across the view and the marginal density there, if known."""

    def refine(self, seconds: float) -> bool:
        """Give the reference density more time, and say whether it changed."""
        deadline, improved = time.perf_counter() + seconds, False
        while self.reference.refine(deadline - time.perf_counter()):
            improved = True
        if improved:
            self._rings.clear()
            self.zoom(self.limits if self._zoomed else None)
        return improved

    @property
    def contours(self) -> list[list[Array]]:
        key = tuple(self.axes)
        if key not in self._rings:
            contour_grid = self.reference.contour_grid(*key) if len(key) == 2 else None
            self._rings[key] = [] if contour_grid is None else contour_grid.lines()
        return self._rings[key]

    def axis(self, k: int, ticks: int) -> Axis:
        """That of the `k`th plotted parameter."""
        low, high = self.limits[k].tolist()
        return ticked(low, high, self.names[self.axes[k]], ticks, follows=k)

    def height(self, values: Vector) -> Vector:
        """The density curve of the first axis."""
        grid, density = self.curves[0]
        return np.zeros_like(values) if density is None else np.interp(values, grid, density, 0, 0)

    def say(self, values: Vector) -> str:
        """A point's plotted parameters, with as many digits as the picture can show."""
        ranges = zip(self.axes, self.limits.tolist(), strict=True)
        parts = [
            to_resolution(float(values[axis]), (high - low) / 100) for axis, (low, high) in ranges
        ]
        if len(self.names) == 1:
            return parts[0]
        return f"({', '.join(parts)}{', …' if len(self.names) > len(parts) else ''})"

    def _curve(self, k: int) -> tuple[Vector, Vector | None]:
        values = np.linspace(self.limits[k, 0], self.limits[k, 1], 241)
        return values, self.reference.marginal(self.axes[k], values)

    def _automatic(self) -> Array:
        """The mass, with candidates and with a start that would not shrink it by much."""
        limits = self.reference.limits[self.axes]
        for reach in self._reaches:
            limits = _union(limits, reach[self.axes])
        starts = self._starts[:, self.axes]
        slack = 0.06 * np.diff(limits) * [-1, 1]
        wider = _union(limits, np.column_stack([starts.min(axis=0), starts.max(axis=0)]) + slack)
        return wider if (np.diff(wider) < self._start_zoom * np.diff(limits)).all() else limits

    def _indices(self, axes: AxesChoice) -> list[int]:
        indices = []
        for axis in [axes] if isinstance(axes, str | int) else axes:
            if isinstance(axis, str) and axis in self.names:
                indices.append(self.names.index(axis))
            elif isinstance(axis, int | np.integer) and -len(self.names) <= axis < len(self.names):
                indices.append(int(axis) % len(self.names))
            else:
                hint = suggestion(axis, self.names)
                raise ValueError(f"axes has {axis!r}, which is not a parameter. {hint}")
        if not 1 <= len(indices) == len(set(indices)) <= 2:
            raise ValueError(f"axes must be one parameter or two different ones, not {axes!r}.")
        return indices


def _proposal_reach(trace: Trace) -> Iterator[Array]:
    """Where most of the first proposals fall, if they say where all the later ones will."""
    steps = trace.preview(kind_of(trace).previewed_steps)
    tried = [each.proposal for full in steps for each in full.steps if each.proposal is not None]
    if len(tried) >= 10:
        values = trace.info.space.values(steps[0].coordinates.to_user(np.array(tried)))
        yield padded(np.quantile(values, [0.03, 0.97], axis=0).T, 0.05)


def _union(a: Array, b: Array) -> Array:
    return np.column_stack([np.minimum(a[:, 0], b[:, 0]), np.maximum(a[:, 1], b[:, 1])])
