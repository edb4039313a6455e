"""The main chart: the chains over the reference density, with its marginals."""

from collections.abc import Hashable, Sequence

from mcmc_widgets.graphics.marks import Axis, Plot, xy
from mcmc_widgets.graphics.ticks import bare, margin, ticked
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.layers import POSTERIOR_LAYERS
from mcmc_widgets.view.layers.close_up import CloseUp, close_up_plot
from mcmc_widgets.view.layers.contours import Contours
from mcmc_widgets.view.layers.discrete.choice import stand_ins
from mcmc_widgets.view.layers.discrete.masses import Masses
from mcmc_widgets.view.layers.landmarks import Landmarks
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.layers.posterior_view import MAIN, MARGINALS, PosteriorView
from mcmc_widgets.view.layers.retraced import RetracedPath
from mcmc_widgets.view.layers.ridge import Ridge
from mcmc_widgets.view.moment import Moment

TOP, RIGHT = 0.11, 0.915
"""Where the marginals end and begin, in shares of the card."""


class PosteriorChart(Chart):
    name = "posterior"
    title = "The posterior"

    @property
    def heading(self) -> str:
        return ""

    @classmethod
    def wanted(cls, trace: Trace) -> bool:
        return True

    def key(self, moment: Moment) -> Hashable:
        return super().key(moment), moment.trace.segment.start

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        view = PosteriorView(self.projection, moment)
        plots = self._plots(view.peaks, moment.compact)
        contours = (Masses if self.projection.has_lattice else Contours)(view)
        layers = POSTERIOR_LAYERS | stand_ins(self.projection, moment.trace)
        chains = [layers[name](view) for name in moment.kind.layers]
        chains += [RetracedPath(view)] if "divergences" in moment.kind.layers else []
        if self.projection.has_lattice:  # A step of a whole cell needs no close-up.
            return plots, [contours, Landmarks(view), *chains]
        behind = [mark for mark in contours.density() if mark.plot == MAIN]
        close_up = CloseUp(plots[0], chains, plane=self.projection.is_plane)
        starts = moment.trace["values"][:1, moment.trace.segment.start, view.axes]
        inset = close_up_plot(plots[0], behind, starts if self.projection.is_plane else xy([], []))
        return [*plots, inset], [contours, Landmarks(view), close_up, Ridge(view)]

    def _plots(self, peaks: Sequence[float], compact: bool) -> list[Plot]:
        across, bottom = self.projection.axis(0, 5 if compact else 8), (1, -3.0)
        if not self.projection.is_plane:
            density = Axis(-0.03 * peaks[0], peaks[0], "density")
            if self.projection.has_lattice:
                density = ticked(density.low, density.high, "probability", 6)
            box = ((0, margin(density)), (0, 0.3), (1, -1), bottom)
            return [Plot(MAIN, box, across, density, framed=False, gestures=("zoom",))]
        up = self.projection.axis(1, 6 if compact else 7)
        left, (top, right) = (0, margin(up)), MARGINALS
        return [
            Plot(
                MAIN,
                (left, (TOP, 0.3), (RIGHT, -0.3), bottom),
                across,
                up,
                framed=False,
                aspect=self.projection.aspect,
                gestures=("zoom",),
            ),
            Plot(
                top,
                (left, (0, 0), (RIGHT, -0.3), (TOP, 0)),
                bare(across),
                Axis(-0.03 * peaks[0], peaks[0]),
                framed=False,
            ),
            Plot(
                right,
                ((RIGHT, 0), (TOP, 0.3), (1, 0), bottom),
                Axis(-0.03 * peaks[1], peaks[1]),
                bare(up),
                framed=False,
            ),
        ]
