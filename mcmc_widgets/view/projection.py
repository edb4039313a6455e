"""Which parameters are on the axes, over what range, and what lies behind the chains."""

import contextlib
import functools
import math
import time
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import suggestion
from mcmc_widgets.base.arrays import Array, AxesChoice, Vector
from mcmc_widgets.graphics.marks import Axis
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.axis_kinds import RealAxis, axis_kind
from mcmc_widgets.view.contours.choice import reference_for
from mcmc_widgets.view.contours.reference import padded
from mcmc_widgets.view.kinds import kind_name, kind_view
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.options import ViewKeywords, ViewOptions, is_drawable, view_options
from mcmc_widgets.view.overlay import Overlay

FIRST_LOOK = 0.15
"""The seconds that the reference density may take before anything is shown."""
SHADES = np.linspace(0.06, 0.985, 15)
"""The shares of the mass that each get one more coat of shading."""
LIKE_SCALES = (0.7, 2.0)
"""The range of ratios, across to up, for which both axes are drawn to the same scale."""
HOT_STEPS, HOT_ROOM = 150, 0.5
"""The first steps of a hot walk that the axes make room for, and the most room at each side."""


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
        self.suggested_logs: set[str] = set()
        """The names that get a log axis unless the user has said otherwise."""
        self.axes = self.indices(range(min(len(self.names), 2)) if axes is None else axes)
        self.space, self.reference = traces[0].info.space, reference_for(traces[0])
        self.reference.refine(FIRST_LOOK)
        self._starts = traces[0]["values"][:, 0].astype(float)
        self._start_zoom = max(kind_view(trace).start_zoom for trace in traces)
        self._reaches = [each for trace in traces for each in self._reach(trace.until(0))]
        self._grids: dict[tuple[object, ...], tuple[list[list[Array]], ...]] = {}
        overlay = self.options.overlay
        self._overlay = None if overlay is None else Overlay(overlay, self.names)
        if self._overlay:
            self._overlay_rings = functools.cache(self._overlay.rings)
        for trace in traces:
            self._check_logs(trace)
        self.zoom(None)

    @property
    def is_plane(self) -> bool:
        """Whether it has two parameters, rather than one."""
        return len(self.axes) == 2

    @property
    def has_lattice(self) -> bool:
        """Whether one of them is an integer whose values are drawn one by one."""
        return any(kind.is_lattice for kind in self.kinds)

    def kind_along(self, axis: int, log: bool = False) -> RealAxis:
        """Return the kind of axis that suits a parameter, whether or not it is plotted."""
        return axis_kind(self.space, axis, self.reference.frame(axis), log)

    def seen(self, moment: Moment) -> Moment:
        """Return the moment with the columns that this projection plots."""
        return moment

    def mass_range(self, axis: int) -> Vector:
        """Return the range of a parameter's mass, or the user's limits. On a log axis, as log10."""
        log, given = self.is_log(axis), self.options.limits.get(self.names[axis])
        if given is None:
            return self.reference.frame(axis, log)
        return np.log10(given) if log else np.array(given)

    def choose(self, axes: AxesChoice) -> None:
        self.axes = self.indices(axes)
        self.zoom(None)

    def zoom(self, limits: ArrayLike | None) -> None:
        """Show these ranges of the plotted parameters, or with None, find the mass again."""
        if limits is None:
            self.logs = [self.is_log(axis) for axis in self.axes]
            """Whether each plotted parameter has a logarithmic axis."""
            self.kinds = list(map(self.kind_along, self.axes, self.logs))
            self.limits = np.array([self._automatic(k) for k in range(len(self.axes))])
            self._like = self.is_plane and LIKE_SCALES[0] <= self._ratio <= LIKE_SCALES[1]
        else:
            wanted = np.array(limits, float)[: len(self.axes)]
            if all(map(is_drawable, wanted)) and (wanted[self.logs] > 0).all():
                self.limits = wanted
        self._zoomed, self.version = limits is not None, self.version + 1
        self.spans = [float(np.ptp(self.even(k, ends))) for k, ends in enumerate(self.limits)]
        """The length of each axis, in its even units."""
        self.curves = [self._curve(k) for k in range(len(self.axes))]
        """The values across each axis, and the marginal density there, if it is known. On a
        log axis, the density is that of the values' log10."""

    @property
    def aspect(self) -> float:
        """The width over the height at which a ring is round, or 0 if the scales are unlike."""
        return self._ratio if self._like and not any(self.logs) else 0.0

    def even(self, k: int, values: ArrayLike) -> Array:
        """Return the `k`th plotted parameter's values in even units: log10 on a log axis."""
        if not self.logs[k]:
            return np.asarray(values, float)
        return np.asarray(np.log10(np.maximum(values, np.finfo(float).tiny)))

    def plain(self, k: int, even: ArrayLike) -> Array:
        """Convert values from even units back to the parameter's own."""
        with np.errstate(over="ignore"):
            return np.asarray(np.power(10.0, even) if self.logs[k] else even, float)

    def jacobian(self, k: int, values: ArrayLike) -> Array:
        """Return the factor that turns a density of the `k`th parameter into one in even units."""
        return np.multiply(values, math.log(10)) if self.logs[k] else np.ones(np.shape(values))

    def require_positive(self, values: Array) -> None:
        """Raise if a parameter with a log scale is not positive in `(..., parameter)` values."""
        for name in [name for name, scale in self.options.scales.items() if scale == "log"]:
            if (least := values[..., self.names.index(name)].min(initial=math.inf)) <= 0:
                raise ValueError(
                    f"scales has {name!r} on a log scale, which needs positive values, but it "
                    f"reaches {least:.3g}."
                )

    def refine(self, seconds: float) -> bool:
        """Give the reference density more time, and say whether it changed."""
        deadline, improved = time.perf_counter() + seconds, False
        while self.reference.refine(deadline - time.perf_counter()):
            improved = True
        if improved:
            self._grids.clear()
            self.zoom(self.limits if self._zoomed else None)
        return improved

    @property
    def contours(self) -> list[list[Array]]:
        """The rings that enclose each of a few shares of the mass."""
        return self._traced()[0]

    @property
    def shades(self) -> list[list[Array]]:
        """The same for each of `SHADES`."""
        return self._traced()[1]

    @property
    def overlay(self) -> tuple[list[Array], list[Array]] | None:
        """The overlay's contours and its curve along each axis, or None if there is no overlay."""
        if self._overlay is None:
            return None
        rings = self._overlay_rings(tuple(self.axes), tuple(self.logs)) if self.is_plane else []
        along = zip(self.axes, self.curves, self.logs, strict=True)
        return rings, [self._overlay.curve(axis, values, log) for axis, (values, _), log in along]

    def axis(self, k: int, ticks: int) -> Axis:
        """Return the axis of the `k`th plotted parameter."""
        low, high = self.limits[k].tolist()
        return self.kinds[k].ticked(low, high, self.names[self.axes[k]], ticks, follows=k)

    def say(self, values: Vector) -> str:
        """Return a point's plotted parameters, with as many digits as the picture can show."""
        return self.say_plotted(values.take(self.axes))

    def say_plotted(self, point: Vector) -> str:
        """Return the same for a point of the main plot."""
        parts = []
        for k, value in enumerate(point.tolist()[: len(self.axes)]):
            # A point far out of view gets three digits of its distance.
            span = max(self.spans[k], abs(value - self.limits[k, 0]))
            span = self.spans[k] * math.log(10) * (abs(value) or 1) if self.logs[k] else span
            parts.append(self.kinds[k].say(value, span / 100 if math.isfinite(span) else 1))
        if len(self.names) == 1:
            return parts[0]
        return f"({', '.join(parts)}{', …' if len(self.names) > len(parts) else ''})"

    @property
    def _ratio(self) -> float:
        across, up = np.diff(self.limits)[:, 0]
        return float(across / up)

    def _traced(self) -> tuple[list[list[Array]], ...]:
        key = (*self.axes, *self.logs)
        if key not in self._grids:
            logs = (self.logs[0], self.logs[-1])
            grid = self.is_plane and self.reference.contour_grid(self.axes[0], self.axes[1], logs)
            self._grids[key] = tuple(
                [[np.where(logs, 10 ** (ring * logs), ring) for ring in level] for level in lines]
                for lines in ((grid.lines(), grid.at_shares(SHADES).lines()) if grid else ([], []))
            )
        return self._grids[key]

    def _curve(self, k: int) -> tuple[Vector, Vector | None]:
        low, high = self.even(k, self.limits[k])
        even = np.linspace(low, high, 241)
        return self.plain(k, even), self.reference.marginal(self.axes[k], even, self.logs[k])

    def is_log(self, axis: int) -> bool:
        """Return whether a parameter has a log axis, wherever it is plotted."""
        name = self.names[axis]
        if name in self.options.scales:
            return self.options.scales[name] == "log"
        if self.kind_along(axis).is_lattice:
            return False
        lowest = min(self._starts[:, axis].min(), *self.options.limits.get(name, (math.inf,)))
        return bool(lowest > 0) and (
            name in self.suggested_logs or self.reference.spans_decades(axis)
        )

    def _check_logs(self, trace: Trace) -> None:
        """Raise if the trace, the limits or the exact draws are not positive on a log scale."""
        self.require_positive(trace["values"])
        self.require_positive(
            np.array([self.options.limits.get(name, (1.0,))[0] for name in self.names])
        )
        if exact := trace.info.exact:
            self.require_positive(exact.draw(np.random.default_rng(0), 200))

    def _automatic(self, k: int) -> Vector:
        """Return the range of the mass and the first proposals, and of the start if it is near."""
        axis = self.axes[k]
        if self.names[axis] in self.options.limits:
            return np.array(self.options.limits[self.names[axis]])
        ends = self.mass_range(axis)
        for reach in () if self.logs[k] else self._reaches:
            ends = _union(ends, reach[axis])
        truth = self.options.truth
        for points in (self._starts[:, axis], () if truth is None else truth[[axis]]):
            wider = _union(ends, np.add.outer(self.even(k, points), 0.06 * np.diff(ends) * [-1, 1]))
            ends = wider if np.ptp(wider) < self._start_zoom * np.ptp(ends) else ends
        return self.kinds[k].framed(self.plain(k, ends))

    def _reach(self, trace: Trace) -> Iterator[Array]:
        """Yield the range of the first proposals or particles, or of a walk while it is hot."""
        is_hot = bool(trace.info.declaration.temperature) and kind_name(trace) == "optimiser"
        steps = trace.preview(HOT_STEPS if is_hot else kind_view(trace).previewed_steps)
        tried = [
            each.position if is_hot else each.proposal for full in steps for each in full.steps
        ]
        points, tail = [each for each in tried if each is not None], 0 if is_hot else 0.03
        if steps and (population := steps[0].steps[0].population):
            # Particles soon leave where they began, so only the middle of that gets room.
            points, tail = list(population.points), 0.2
        if len(points) >= 10:
            values = self.space.values(steps[0].coordinates.to_user(np.array(points)))
            reach = padded(np.quantile(values, [tail, 1 - tail], axis=0).T, 0.05)
            yield (
                reach.clip(*np.hsplit(padded(self.reference.limits, HOT_ROOM), 2))
                if is_hot
                else reach
            )

    def indices(self, axes: AxesChoice) -> list[int]:
        """Return the columns that a user means by `axes`."""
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


def fitting_options(names: Sequence[str], given: ViewKeywords) -> ViewOptions:
    """Return the options without those that do not fit these parameters, as after a slider."""
    fitting = {}
    for keyword, value in given.items():
        with contextlib.suppress(ValueError):
            if overlay := view_options(names, cast(ViewKeywords, {keyword: value})).overlay:
                Overlay(overlay, names)
            fitting[keyword] = value
    return view_options(names, cast(ViewKeywords, fitting))


def _union(ends: Vector, more: Array) -> Vector:
    values = np.append(ends, more)
    return np.array([np.nanmin(values), np.nanmax(values)])
