"""The weights, heaviest first, with what they are worth."""

import math
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import percent
from mcmc_widgets.graphics.marks import Mark, Plot, xy
from mcmc_widgets.graphics.style import series
from mcmc_widgets.graphics.ticks import log_ticked, ticked
from mcmc_widgets.samplers.protocol.population import kish_ess
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.trace.statistics.estimators import pareto_k
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart, stacked
from mcmc_widgets.view.layers.layer import CachedLayer, Layer
from mcmc_widgets.view.moment import CURVE_POINTS, Moment

PLOT = "weights"
LIGHTEST, HEAVIEST = 0.01, 100.0
"""The ends of the axis, as multiples of the average weight."""


class WeightsChart(Chart):
    name = "weights"
    title = "The weights, heaviest first"
    height = 1.6
    is_default = True

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        return "" if kind_of(trace).has_weights else f"{trace.info.sampler} weighs nothing."

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        up = log_ticked(LIGHTEST, HEAVIEST, "weight / mean", 4)
        return stacked(ticked(0, 100, "% of the points", 5), {PLOT: up}), [SortedWeights()]


class SortedWeights(CachedLayer):
    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        yield Mark(PLOT, "window", xy([0, 100], 1))

    def marks(self, moment: Moment) -> Iterator[Mark]:
        trace = moment.trace.until(moment.fixed_step)
        weights = np.sort(moment.kind.pool(trace, moment.first).weights)[::-1]
        if not weights.size:
            return
        # Each bar is as tall as the heaviest that it stands for, so that no outlier is hidden.
        edges = np.unique(np.linspace(0, weights.size, CURVE_POINTS + 1).astype(int))
        heights = np.clip(weights[edges[:-1]] * weights.size, LIGHTEST, HEAVIEST)
        outline = xy(
            np.repeat(100 * edges / weights.size, 2), [LIGHTEST, *heights.repeat(2), LIGHTEST]
        )
        yield Mark(PLOT, "histogram", outline, series(moment.colour))
        # These are far enough apart for the lowest plot, and above all but the first few bars.
        phrases = _summary(trace, moment.first, weights)
        for height, words in zip((0.7 * HEAVIEST, 0.04 * HEAVIEST), phrases, strict=False):
            yield Mark(PLOT, "label", xy(98, height), text=words)


def _summary(trace: Trace, first: int, weights: Vector) -> list[str]:
    """Return the ESS of the weights, and for independent candidates, their Pareto k."""
    size, k, ess = weights.size, math.nan, kish_ess(weights)
    if "log_weight" in trace:
        log_weights = trace["log_weight"][:, first + 1 :].ravel()
        size, k = log_weights.size, pareto_k(log_weights)
    words = f"ESS {ess:,.0f} of {size:,} ({percent(round(ess) / size)})"
    return [words] if math.isnan(k) else [words, f"Pareto k {k:.2f}".replace("-", "−")]
