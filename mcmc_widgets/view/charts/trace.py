"""Each plotted parameter against the step."""

from mcmc_widgets.graphics.layout import within
from mcmc_widgets.graphics.marks import Box, Plot
from mcmc_widgets.graphics.ticks import bare, margin, ticked
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart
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
"""For the kinds of sampler whose steps are not joined by lines."""


class TraceChart(Chart):
    name = "trace"
    title = "The trace, step by step"
    height = 1.6

    @classmethod
    def wanted(cls, trace: Trace) -> bool:
        return kind_of(trace).draws_are_steps

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        axes, time = self.projection.axes, ticked(0, moment.span, "", 5)
        ups = [self.projection.axis(k, 5) for k in range(len(axes))]
        room: Box = ((0, margin(*ups)), (0, 0), (1, -1.4), (1, -1.9))
        plots = []
        for k, up in enumerate(ups):
            # A line's height lies between two plots, since each may have a tick at its very edge.
            top, bottom = 0.7 if k else 0.4, 0 if up is ups[-1] else -0.3
            box: Box = ((0, 0), (k / len(ups), top), (1, 0), ((k + 1) / len(ups), bottom))
            plots.append(
                Plot(PLOTS[k], within(room, box), time if up is ups[-1] else bare(time), up)
            )
        layer = LAYERS.get(kind_name(moment.trace), Lines)
        return plots, [layer([plot.name for plot in plots], axes)]
