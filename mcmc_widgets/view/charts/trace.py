"""Each plotted parameter against the step."""

from mcmc_widgets.graphics.marks import Plot
from mcmc_widgets.graphics.ticks import ticked
from mcmc_widgets.view.charts.chart import Chart, stacked
from mcmc_widgets.view.kinds import kind_name
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.layers.lines import CandidatesInTurn, Lines
from mcmc_widgets.view.layers.populations.dots import ParticlesInTurn
from mcmc_widgets.view.moment import Moment

PLOTS = ("first trace", "second trace")
LAYERS = {
    "candidates": CandidatesInTurn,
    "weighted": CandidatesInTurn,
    "particles": ParticlesInTurn,
    "approximation": ParticlesInTurn,
}
"""The layer for each kind of sampler whose steps are not joined by lines."""


class TraceChart(Chart):
    name = "trace"
    title = "The trace, step by step"
    height = 1.6
    is_default = True

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        axes, layer = self.projection.axes, LAYERS.get(kind_name(moment.trace), Lines)
        ups = {PLOTS[k]: self.projection.axis(k, 5) for k in range(len(axes))}
        return stacked(ticked(0, moment.span, "", 5), ups), [layer(list(ups), axes)]
