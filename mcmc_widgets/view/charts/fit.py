"""The data, with the model's curve at the current point, at the proposal and at earlier draws."""

import contextlib
import functools
from collections.abc import Hashable, Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.graphics.marks import Mark, Plot, spaced_bars, xy
from mcmc_widgets.graphics.style import STYLES, series
from mcmc_widgets.graphics.ticks import bare, margin, ticked
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.kinds import MAX_FOLLOWED
from mcmc_widgets.view.layers.discrete.labels import Labels, label_columns
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection

PLOT = "fit"
FAN = 24
"""How many earlier draws have their curves drawn."""
FAST_STRIDE = 32
"""The fewest steps between them at speed, lest each frame need a whole new fan."""
CANDIDATES_SEARCHED = 50_000
"""How far back the fan looks for draws, where most steps are not."""


class FitChart(Chart):
    name = "fit"
    title = "The model on its data"
    height = 2.0

    def __init__(self, projection: Projection) -> None:
        super().__init__(projection)
        # The user's curve may be slow, and a new fan has all but one of the last one's draws.
        self._remembered = functools.lru_cache(8 * FAN)(_curve_of_bytes)

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        if trace.info.target and trace.info.target.fit:
            return ""
        return "The target has no fit. Give it one, as in Target(..., fit=Fit(curve, x, y))."

    @classmethod
    def wanted(cls, trace: Trace) -> bool:
        return True

    def key(self, moment: Moment) -> Hashable:
        return id(_fit_of(moment)), _earlier_draws(moment).tobytes()

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        fit = _fit_of(moment)
        (left, right), (bottom, top) = fit.limits.tolist()
        across, up = ticked(left, right, fit.labels[0], 6), ticked(bottom, top, fit.labels[1], 5)
        if fit.y is None:
            up = bare(up)  # The height of a density tells a class nothing.
        indent = 0.8 if fit.y is None else margin(up) - (0 if up.label else 1.2)
        box = ((0, indent), (0, 0.3), (1, -1), (1, -2.8 if across.label else -1.7))
        fan = Fan(
            [self._remembered(fit, each.tobytes()) for each in _earlier_draws(moment).astype(float)]
        )
        layers = [Data(fit, self.projection.options.truth), fan, Curves(fit)]
        if (columns := label_columns(moment.trace.info.space, fit.x.size)) is not None:
            layers.insert(1, Labels(PLOT, fit, columns))
        return [Plot(PLOT, box, across, up)], layers


def _fit_of(moment: Moment) -> Fit:
    fit = moment.trace.info.target.fit if moment.trace.info.target else None
    assert fit is not None
    return fit


def _curve(fit: Fit, values: Vector) -> Array:
    return _finite(fit.grid, fit.at(fit.grid, values))


def _curve_of_bytes(fit: Fit, values: bytes) -> Array:
    return _curve(fit, np.frombuffer(values))


def _finite(x: Vector, heights: Vector) -> Array:
    """A line with a gap wherever it has no height."""
    return xy(x, np.where(np.isfinite(heights), heights, np.nan))


class Data(Layer):
    """Points with their error bars, or the histogram of a sample."""

    def __init__(self, fit: Fit, truth: Vector | None) -> None:
        self._fit, self._truth = fit, truth

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        fit = self._fit
        if fit.y is None:
            yield Mark(PLOT, "data bars", spaced_bars(*fit.histogram))
        else:
            x, y = fit.x[fit.rows], fit.y[fit.rows]
            if fit.yerr is not None:
                ends = y[:, None] + fit.yerr[fit.rows, None] * [-1, 1, np.nan]
                yield Mark(PLOT, "error bar", xy(x.repeat(3), ends.ravel()))
            yield Mark(PLOT, "data" if x.size <= 200 else "cloud", xy(x, y), "ink")
            if x.size < fit.x.size:
                corner = fit.limits[:, 0] + np.diff(fit.limits)[:, 0] * [0.02, 0.98]
                yield Mark(PLOT, "note", corner[None], text=f"{x.size:,} of {fit.x.size:,} rows")
        if self._truth is not None and not np.isnan(self._truth).any():
            yield Mark(PLOT, "true value", _curve(fit, self._truth))


class Fan(Layer):
    """Curves of earlier draws, oldest first. They are painted only when one is replaced."""

    def __init__(self, curves: list[Array]) -> None:
        self._curves = curves

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        # The newest get a second coat, so that a curve fades before it goes.
        for curve in (*self._curves, *self._curves[-FAN // 3 :]):
            yield Mark(PLOT, "fan", curve, series(moment.colour))


def _earlier_draws(moment: Moment) -> Array:
    """From the later half or more of the run, by a stride that seldom changes."""
    trace, kind = moment.trace, moment.kind
    if not kind.draws_are_steps:
        draws = kind.select(trace.until(moment.fixed_step), moment.first, "values")
        return np.asarray(draws[0, :FAN])
    first = moment.first if moment.first < moment.step else 0
    latest = slice(max(first, moment.step - CANDIDATES_SEARCHED) + 1, -1)
    is_draw = kind.is_draw(trace["accepted"][0, latest])
    if not is_draw.all():
        rows = np.flatnonzero(is_draw)
        return np.asarray(trace["values"][0, latest][rows[:: _stride(rows.size, FAN)][-FAN:]])
    chains = min(trace.chains, FAN)
    stride = max(_stride(moment.step - first, FAN // chains), 1 if moment.slow else FAST_STRIDE)
    draws = trace["values"][:chains, first + stride : -1 : stride][:, -(FAN // chains) :]
    return np.asarray(draws.swapaxes(0, 1).reshape(-1, draws.shape[2]))


def _stride(count: int, wanted: int) -> int:
    """The largest power of two that leaves `wanted` of `count`."""
    return 1 << max((count // wanted).bit_length() - 1, 0)


class Curves(Layer):
    """The first chain's curve. When a step is shown in full, the proposal's lies beside it."""

    def __init__(self, fit: Fit) -> None:
        self._fit = fit
        self._last: tuple[bytes, list[Mark], Mark] | None = None
        """A point, with its parts and its curve, which a rejection leaves as they are."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        trace, fit = moment.trace, self._fit
        values = trace["values"][0, -1]
        in_full = moment.slow and moment.step > 0 and trace.chains <= MAX_FOLLOWED
        if self._last is None or self._last[0] != values.tobytes():
            parts = [_finite(fit.grid, heights) for heights in fit.parts_at(fit.grid, values)]
            whole = Mark(PLOT, "fit", _curve(fit, values))
            self._last = values.tobytes(), [Mark(PLOT, "part", part) for part in parts], whole
        yield from self._last[1]
        if in_full and (tried := _proposal(trace)) is not None:
            # The sampler chose that point, so the curve need not be defined there.
            with contextlib.suppress(TargetError):
                yield Mark(PLOT, "proposed", _curve(fit, tried), span=STYLES["jump"].span)
        yield self._last[2]


def _proposal(trace: Trace) -> Vector | None:
    """The values that the first chain tried, if they lie within the bounds."""
    if "proposal" not in trace:
        return None
    space, point = trace.info.space, trace["proposal"][0, -1]
    return space.values(point) if ((point > space.low) & (point < space.high)).all() else None
