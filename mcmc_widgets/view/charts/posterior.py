"""The main chart: the chains over the reference density, with its marginals."""

from collections.abc import Hashable, Sequence

from mcmc_widgets.graphics.marks import Axis, Plot
from mcmc_widgets.graphics.ticks import bare, margin
from mcmc_widgets.results.trace import Trace
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.layers import POSTERIOR_LAYERS
from mcmc_widgets.view.layers.contours import Contours
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.layers.posterior_view import MAIN, MARGINALS, PosteriorView
from mcmc_widgets.view.moment import Moment


class PosteriorChart(Chart):
    name = "posterior"
    title = "The posterior"
    height = 4.0

    @classmethod
    def wanted(cls, trace: Trace) -> bool:
        return True

    def key(self, moment: Moment) -> Hashable:
        return super().key(moment), moment.trace.segment.start

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        view = PosteriorView(self.projection, moment)
        layers = [Contours(view), *(POSTERIOR_LAYERS[name](view) for name in moment.kind.layers)]
        return self._plots(view.peaks, moment.compact), list(layers)

    def _plots(self, peaks: Sequence[float], compact: bool) -> list[Plot]:
        across = self.projection.axis(0, 5 if compact else 9)
        if not self.projection.is_plane:
            density = Axis(-0.03 * peaks[0], peaks[0], "density")
            return [
                Plot(MAIN, ((0, margin(density)), (0, 0.3), (1, -1), (1, -3.1)), across, density)
            ]
        up = self.projection.axis(1, 6 if compact else 8)
        left, bottom = (0, margin(up)), (1, -3.1)
        top, right = MARGINALS
        return [
            Plot(MAIN, (left, (0.13, 0.3), (0.9, -0.3), bottom), across, up),
            Plot(
                top,
                (left, (0, 0.2), (0.9, -0.3), (0.13, 0)),
                bare(across),
                Axis(0, peaks[0]),
                framed=False,
            ),
            Plot(
                right,
                ((0.9, 0), (0.13, 0.3), (1, -0.2), bottom),
                Axis(0, peaks[1]),
                bare(up),
                framed=False,
            ),
        ]
