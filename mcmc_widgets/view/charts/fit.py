"""The data, with the model's curve at the current point, at the proposal and at earlier draws."""

import contextlib
import functools
from collections.abc import Callable, Hashable, Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.graphics.marks import Mark, Plot, spaced_bars, xy
from mcmc_widgets.graphics.style import STYLES, series
from mcmc_widgets.graphics.ticks import bare, date_ticked, ticked
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart, stacked
from mcmc_widgets.view.kinds import MAX_FOLLOWED, kind_name
from mcmc_widgets.view.layers.discrete.labels import Labels, label_columns
from mcmc_widgets.view.layers.layer import CachedLayer, Layer
from mcmc_widgets.view.moment import LAST_DRAWS, Moment
from mcmc_widgets.view.projection import Projection

PLOT = "fit"
FAN = 24
"""The number of earlier draws whose curves are drawn."""
FAST_STRIDE = 32
"""The fewest steps between them at speed, lest each frame need a whole new fan."""


class FitChart(Chart):
    name = "fit"
    title = "The model on its data"
    height = 2.0
    is_default = draws_step = True

    def __init__(self, projection: Projection) -> None:
        super().__init__(projection)
        # The user's curve may be slow. A new fan has all but one of the last one's draws, and a
        # point that is accepted was drawn as a proposal just before.
        self._curve = functools.lru_cache(8 * FAN)(_curve_of_bytes)

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        if trace.info.target and trace.info.target.fit:
            return ""
        return "The target has no fit. Give it one, as in Target(..., fit=Fit(curve, x, y))."

    def key(self, moment: Moment) -> Hashable:
        return id(_fit_of(moment)), _earlier_draws(moment).tobytes()

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        fit = _fit_of(moment)
        (left, right), (bottom, top) = fit.limits.tolist()
        across = (date_ticked if fit.has_dates else ticked)(left, right, fit.labels[0], 6)
        up = ticked(bottom, top, fit.labels[1], 5)
        up = bare(up) if fit.y is None else up  # The height of a density tells a class nothing.
        curve = functools.partial(self._curve, fit)
        layers = [Data(fit, self.projection.options.truth), Curves(fit, curve)]
        if (columns := label_columns(moment.trace.info.space, fit.x.size)) is not None:
            layers.insert(1, Labels(PLOT, fit, columns))
        return stacked(across, {PLOT: up}), layers


def _fit_of(moment: Moment) -> Fit:
    fit = moment.trace.info.target.fit if moment.trace.info.target else None
    assert fit is not None
    return fit


def _curve_of_bytes(fit: Fit, values: bytes) -> Array:
    return _finite(fit.grid, fit.at(fit.grid, np.frombuffer(values)))


def _finite(x: Vector, heights: Vector) -> Array:
    """Return a line with a gap wherever its height is not finite."""
    return xy(x, np.where(np.isfinite(heights), heights, np.nan))


class Data(Layer):
    """The data: points with their error bars, or the histogram of a sample."""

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
            seen = fit.seen[fit.rows]
            yield Mark(PLOT, "data" if x.size <= 200 else "cloud", xy(x, y)[seen], "ink")
            if not seen.all():
                yield Mark(PLOT, "unseen data", xy(x, y)[~seen], text="data not seen yet")
            if x.size < fit.x.size:
                corner = fit.limits[:, 0] + np.diff(fit.limits)[:, 0] * [0.02, 0.98]
                yield Mark(PLOT, "note", corner[None], text=f"{x.size:,} of {fit.x.size:,} rows")
        if self._truth is not None and not np.isnan(self._truth).any():
            yield Mark(PLOT, "true value", _curve_of_bytes(fit, self._truth.tobytes()))


def _earlier_draws(moment: Moment) -> Array:
    """Return draws from the later half or more of the run, by a stride that seldom changes."""
    trace, kind, values = moment.trace, moment.kind, moment.values
    if not kind.draws_are_steps:
        return np.asarray(moment.draws()[0, :FAN])
    first = moment.first if moment.first < moment.step else 0
    if kind_name(trace) == "candidates":
        latest = slice(max(first, moment.step - LAST_DRAWS) + 1, -1)
        rows = np.flatnonzero(kind.is_draw(trace["accepted"][0, latest]))
        return np.asarray(values[0, latest][rows[:: _stride(rows.size, FAN)][-FAN:]])
    chains = min(trace.chains, FAN)
    stride = max(_stride(moment.step - first, FAN // chains), 1 if moment.slow else FAST_STRIDE)
    draws = values[:chains, first + stride : -1 : stride][:, -(FAN // chains) :]
    return np.asarray(draws.swapaxes(0, 1).reshape(-1, draws.shape[2]))


def _stride(count: int, wanted: int) -> int:
    """Return the largest power of two that, as a stride, keeps `wanted` of `count` rows."""
    return 1 << max((count // wanted).bit_length() - 1, 0)


class Curves(CachedLayer):
    """A fan of earlier draws, the first chain's curve, and in slow play, its proposal's curve."""

    def __init__(self, fit: Fit, curve: Callable[[bytes], Array]) -> None:
        self._fit, self._curve = fit, curve

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        curves = [self._curve(each.tobytes()) for each in _earlier_draws(moment).astype(float)]
        # The newest get a second coat, so that a curve fades before it goes.
        for curve in (*curves, *curves[-FAN // 3 :]):
            yield Mark(PLOT, "fan", curve, series(moment.colour))

    def key(self, moment: Moment) -> bytes:
        return np.asarray(moment.values[0, -1], float).tobytes()

    def marks(self, moment: Moment) -> Iterator[Mark]:
        for heights in self._fit.parts_at(self._fit.grid, moment.values[0, -1]):
            yield Mark(PLOT, "part", _finite(self._fit.grid, heights))
        yield Mark(PLOT, "fit", self._curve(self.key(moment)))

    def current(self, moment: Moment) -> list[Mark]:
        trace, marks = moment.trace, super().current(moment).copy()
        if moment.slow and moment.step and trace.chains <= MAX_FOLLOWED and "proposal" in trace:
            space, point = trace.info.space, trace["proposal"][0, -1]
            # The sampler chose that point, so the curve need not be defined there.
            with contextlib.suppress(TargetError):
                if ((point > space.low) & (point < space.high)).all():
                    curve = self._curve(space.values(point).tobytes())
                    marks.insert(-1, Mark(PLOT, "proposed", curve, span=STYLES["jump"].span))
        return marks
