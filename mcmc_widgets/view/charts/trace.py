"""Each plotted parameter against the step."""

from mcmc_widgets.graphics.marks import Plot
from mcmc_widgets.graphics.ticks import bare, margin, ticked
from mcmc_widgets.results.trace import Trace
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.layers import TRACE_LAYERS
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment


class TraceChart(Chart):
    name = "trace"
    title = "The trace, step by step"

    @classmethod
    def wanted(cls, trace: Trace) -> bool:
        return True

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        plots = self._side_by_side(moment) if self.projection.is_plane else self._downwards(moment)
        self.height = 1.0 if self.projection.is_plane else 2.8
        names, axes = [plot.name for plot in plots], self.projection.axes
        return plots, [TRACE_LAYERS[name](names, axes) for name in moment.kind.trace_layers]

    def _side_by_side(self, moment: Moment) -> list[Plot]:
        time = ticked(0, moment.span, "step", 3)
        first, second = self.projection.axis(0, 4), self.projection.axis(1, 4)
        return [
            Plot(
                "first trace", ((0, margin(first)), (0, 0.2), (0.5, -1.6), (1, -2.8)), time, first
            ),
            Plot(
                "second trace",
                ((0.5, margin(second)), (0, 0.2), (1, -2.4), (1, -2.8)),
                time,
                second,
            ),
        ]

    def _downwards(self, moment: Moment) -> list[Plot]:
        """In line with the density above it."""
        time, across = ticked(moment.span, 0, "step", 5), bare(self.projection.axis(0, 9))
        return [
            Plot("first trace", ((0, margin(time)), (0, 0.4), (1, -1), (1, -0.8)), across, time)
        ]
