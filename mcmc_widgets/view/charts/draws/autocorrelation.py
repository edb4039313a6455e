"""How much each draw resembles those before it, with the ESS that this implies."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mcmc_widgets.base.formatting import number
from mcmc_widgets.graphics.marks import Mark, Plot, xy
from mcmc_widgets.graphics.style import series
from mcmc_widgets.graphics.ticks import margin, ticked
from mcmc_widgets.trace.statistics.convergence import (
    MIN_DRAWS,
    Convergence,
    array_stats,
)
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.kinds import MAX_FOLLOWED
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment

LAGS = 50
LAST_DRAWS = 20_000
"""The curve is of at most so many of each chain's latest draws, which is ample for these lags."""
PLOT = "autocorrelation"
OVER, UNDER, HIGH = (0.9, 0.56), (-0.13, -0.42), 0.45
"""The heights of the labels: over the curves, or under any that stay higher than `HIGH`."""


class AutocorrelationChart(Chart):
    name = "autocorrelation"
    title = "How alike nearby draws are"
    height = 1.8

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        up = ticked(-0.55, 1.05, "autocorrelation", 4)
        box = ((0, margin(up)), (0, 0.4), (1, -1), (1, -2.8))
        return [Plot(PLOT, box, ticked(0, LAGS, "lag", 5), up)], [Curves(self.projection.axes)]


class Curves(Layer):
    """One for each plotted parameter, averaged over the chains."""

    def __init__(self, axes: Sequence[int]) -> None:
        self._axes = list(axes)
        self._step, self._marks = -1, list[Mark]()

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        yield Mark(PLOT, "contour", xy([0, LAGS], 0))

    def current(self, moment: Moment) -> list[Mark]:
        if moment.fixed_step != self._step:
            self._marks, self._step = list(self._curves(moment)), moment.fixed_step
        return self._marks

    def _curves(self, moment: Moment) -> Iterator[Mark]:
        trace = moment.trace.until(moment.fixed_step)
        draws = moment.kind.select(trace, moment.first, "values")[:MAX_FOLLOWED, -LAST_DRAWS:]
        draws = draws[..., self._axes]
        if draws.shape[1] < MIN_DRAWS:
            return
        sizes = Convergence(draws)["ess_bulk"]
        curves = {
            k: array_stats().autocorr(draws[..., k])[:, : LAGS + 1].mean(axis=0)
            for k in range(len(self._axes))
            if not math.isnan(sizes[k])
        }
        is_high = any(curve[LAGS // 4 :].max(initial=0) > HIGH for curve in curves.values())
        for k, curve in curves.items():
            yield Mark(PLOT, "strong", xy(np.arange(curve.size), curve), series(k))
        for k in curves:
            worth = f"{number(draws[..., 0].size / sizes[k])} draws count as 1"
            where = xy(0.98 * LAGS, (UNDER if is_high else OVER)[k])
            yield Mark(PLOT, "label", where, series(k), f"{trace.names[self._axes[k]]}: {worth}")
