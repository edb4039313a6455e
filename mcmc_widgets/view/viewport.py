"""Which parameters are on the axes, over what range, and what lies behind the chains."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcmc_widgets.inference.chain import Chain
from mcmc_widgets.inference.timeline import Timeline
from mcmc_widgets.model.arguments import suggestion
from mcmc_widgets.model.arrays import Array, Vector
from mcmc_widgets.view.estimate import Estimate, Piloted
from mcmc_widgets.view.landscape import Known, Landscape, padded
from mcmc_widgets.view.quadrature import Quadrature
from mcmc_widgets.view.ticks import figure

FIRST_LOOK = 0.15
"""The seconds that the backdrop may take before anything is shown."""


def landscape_of(timeline: Timeline) -> Landscape:
    target = timeline.target
    if target is not None and target.exact is not None:
        return Known(target.exact)
    if target is not None and target.dim <= 2 and target.outputs is None:
        return Quadrature(target, timeline.surveyed())
    if isinstance(timeline, Chain):
        return Piloted(timeline.model, timeline.surveyed())
    return Estimate(timeline.history.all.values.reshape(-1, len(timeline.names)))


class Viewport:
    """Shared by all the panels of a comparison. `version` changes whenever the backdrop must."""

    def __init__(self, timelines: Sequence[Timeline], axes: Any = None) -> None:
        self.names, self.version = timelines[0].names, 0
        self.axes = self._indices(range(min(len(self.names), 2)) if axes is None else axes)
        self.landscape = landscape_of(timelines[0])
        self.landscape.refine(FIRST_LOOK)
        self._starts = timelines[0].history.all.values[0]
        # An optimiser's way in is all that there is to see of it.
        self._give = 6 if any(t.declaration.optimiser for t in timelines) else 2.2
        self._candidates = [_candidate_range(t) for t in timelines if t.declaration.independent]
        self._rings: dict[tuple[int, ...], list[list[Array]]] = {}
        self.zoom(None)

    def choose(self, axes: Any) -> None:
        self.axes = self._indices(axes)
        self.zoom(None)

    def zoom(self, limits: Any) -> None:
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
        """Give the backdrop more time, and say whether it changed."""
        deadline, improved = time.perf_counter() + seconds, False
        while self.landscape.refine(deadline - time.perf_counter()):
            improved = True
        if improved:
            self._rings.clear()
            self.zoom(self.limits if self._zoomed else None)
        return improved

    @property
    def contours(self) -> list[list[Array]]:
        key = tuple(self.axes)
        if key not in self._rings:
            relief = self.landscape.relief(*key) if len(key) == 2 else None
            self._rings[key] = [] if relief is None else relief.lines()
        return self._rings[key]

    def height(self, values: Vector) -> Vector:
        """The density curve of the first axis."""
        grid, density = self.curves[0]
        return np.zeros_like(values) if density is None else np.interp(values, grid, density, 0, 0)

    def say(self, values: Vector) -> str:
        """A point's plotted parameters, with as many digits as the picture can show."""
        ranges = zip(self.axes, self.limits.tolist(), strict=True)
        parts = [figure(float(values[axis]), (high - low) / 100) for axis, (low, high) in ranges]
        if len(self.names) == 1:
            return parts[0]
        return f"({', '.join(parts)}{', …' if len(self.names) > len(parts) else ''})"

    def _curve(self, k: int) -> tuple[Vector, Vector | None]:
        values = np.linspace(self.limits[k, 0], self.limits[k, 1], 241)
        return values, self.landscape.marginal(self.axes[k], values)

    def _automatic(self) -> Array:
        """The mass, with candidates and with a start that would not shrink it by much."""
        limits = self.landscape.limits[self.axes]
        for reach in self._candidates:
            limits = _union(limits, reach[self.axes])
        starts = self._starts[:, self.axes]
        slack = 0.06 * np.diff(limits) * [-1, 1]
        wider = _union(limits, np.column_stack([starts.min(axis=0), starts.max(axis=0)]) + slack)
        return wider if (np.diff(wider) < self._give * np.diff(limits)).all() else limits

    def _indices(self, axes: Any) -> list[int]:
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


def _candidate_range(timeline: Timeline) -> Array:
    """Where a method with independent candidates throws most of them."""
    timeline.extend(200, time.perf_counter() + FIRST_LOOK)
    block = timeline.history.all
    if block.length < 10 or block.outputs.shape[-1]:
        return np.repeat(block.values[0, 0, :, None], 2, axis=1)
    return padded(np.quantile(block.proposal[1:201], [0.03, 0.97], axis=(0, 1)).T, 0.05)


def _union(a: Array, b: Array) -> Array:
    return np.column_stack([np.minimum(a[:, 0], b[:, 0]), np.maximum(a[:, 1], b[:, 1])])
