"""How much each draw resembles those before it, with the ESS that this implies."""

from collections.abc import Iterator, Sequence

import numpy as np

from mcmc_widgets.base.formatting import number
from mcmc_widgets.graphics.marks import Mark, Plot, xy
from mcmc_widgets.graphics.style import series
from mcmc_widgets.graphics.ticks import ticked
from mcmc_widgets.trace.statistics.convergence import Convergence
from mcmc_widgets.trace.statistics.estimators import autocorrelation
from mcmc_widgets.view.charts.chart import Chart, stacked
from mcmc_widgets.view.kinds import MAX_FOLLOWED
from mcmc_widgets.view.layers.layer import CachedLayer, Layer
from mcmc_widgets.view.moment import LAST_DRAWS, Moment

LAGS = 50
PLOT = "autocorrelation"


class AutocorrelationChart(Chart):
    name = "autocorrelation"
    title = "How alike nearby draws are"
    height = 1.8

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        across, up = ticked(0, LAGS, "lag", 5), ticked(-0.55, 1.05, "autocorrelation", 4)
        return stacked(across, {PLOT: up}), [Curves(self.projection.axes)]


class Curves(CachedLayer):
    """A curve for each plotted parameter, averaged over the chains."""

    def __init__(self, axes: Sequence[int]) -> None:
        self._axes = list(axes)

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        yield Mark(PLOT, "window", xy([0, LAGS], 0))

    def marks(self, moment: Moment) -> Iterator[Mark]:
        draws = moment.draws()[:MAX_FOLLOWED, -LAST_DRAWS:, self._axes]
        sizes = Convergence(draws)["ess_bulk"]
        curves = {
            k: autocorrelation(draws[..., k])[:, : LAGS + 1].mean(axis=0)
            for k in np.flatnonzero(~np.isnan(sizes)).tolist()
        }
        # The labels lie over the curves, or under them if any stays high.
        is_high = any(curve[LAGS // 4 :].max(initial=0) > 0.45 for curve in curves.values())
        for k, curve in curves.items():
            yield Mark(PLOT, "strong", xy(np.arange(curve.size), curve), series(k))
        for k in curves:
            name, worth = moment.trace.names[self._axes[k]], number(draws[..., 0].size / sizes[k])
            where = xy(0.98 * LAGS, ((-0.13, -0.42) if is_high else (0.9, 0.56))[k])
            yield Mark(PLOT, "label", where, series(k), f"{name}: {worth} draws count as 1")
