"""The main chart: the chains over the reference density, with its marginals."""

from collections.abc import Hashable

from mcmc_widgets.graphics.marks import Axis, Plot, xy
from mcmc_widgets.graphics.ticks import bare, margin, ticked
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.kinds import kind_name
from mcmc_widgets.view.layers import POSTERIOR_LAYERS
from mcmc_widgets.view.layers.close_up import CloseUp, close_up_plot
from mcmc_widgets.view.layers.contours import Contours
from mcmc_widgets.view.layers.discrete.masses import Masses, ScatteredDraws, SteppedCdf
from mcmc_widgets.view.layers.discrete.updates import PositionAfterUpdates, Staircase, UpdatesInTurn
from mcmc_widgets.view.layers.draws import Draws
from mcmc_widgets.view.layers.landmarks import Landmarks
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.layers.move import Move
from mcmc_widgets.view.layers.populations.densities import InverseCdf
from mcmc_widgets.view.layers.position import Position, Trail
from mcmc_widgets.view.layers.posterior_view import MAIN, MARGINALS, PosteriorLayer, PosteriorView
from mcmc_widgets.view.layers.ridge import Ridge
from mcmc_widgets.view.moment import Moment

TOP, RIGHT = 0.11, 0.915
"""The inner edges of the top and right marginals, in shares of the card."""


class PosteriorChart(Chart):
    name = "posterior"
    title = "The posterior"
    is_default = draws_step = True

    @property
    def heading(self) -> str:
        return ""

    def key(self, moment: Moment) -> Hashable:
        return super().key(moment), moment.trace.segment.start

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        view = PosteriorView(self.projection, moment)
        plots = self._plots(view, moment.compact)
        contours = (Masses if self.projection.has_lattice else Contours)(view)
        chains = [layer(view) for layer in self._chain_layers(moment.trace)]
        if self.projection.has_lattice:  # A step of a whole cell needs no close-up.
            return plots, [contours, Landmarks(view), *chains]
        behind = [mark for mark in contours.density() if mark.plot == MAIN]
        close_up = CloseUp(plots[0], view, chains)
        starts = moment.trace["values"][:1, moment.trace.segment.start, view.axes]
        inset = close_up_plot(plots[0], behind, starts if self.projection.is_plane else xy([], []))
        return [*plots, inset], [contours, Landmarks(view), close_up, Ridge(view)]

    def _chain_layers(self, trace: Trace) -> list[type[PosteriorLayer]]:
        """Return the kind's layers, with replacements for integers and for updates by block."""
        swaps: dict[type[PosteriorLayer], type[PosteriorLayer]] = {}
        if self.projection.has_lattice:
            swaps |= {Draws: ScatteredDraws, InverseCdf: SteppedCdf}
        by_block = trace.info.declaration.blocks or trace.info.space.has_integers
        if self.projection.is_plane and by_block:
            swaps |= {Trail: Staircase, Move: UpdatesInTurn, Position: PositionAfterUpdates}
        return [swaps.get(layer, layer) for layer in POSTERIOR_LAYERS[kind_name(trace)]]

    def _plots(self, view: PosteriorView, compact: bool) -> list[Plot]:
        across, bottom = self.projection.axis(0, 5 if compact else 8), (1, -3.0)
        densities = [Axis(-0.03 * peak, peak) for peak in view.peaks]
        if not self.projection.is_plane:
            up = densities[0]._replace(label="density")
            up = ticked(up.low, up.high, "probability", 6) if view.has_probabilities else up
            box = ((0, margin(up)), (0, 0.3), (1, -1), bottom)
            return [Plot(MAIN, box, across, up, framed=False, gestures=("zoom",))]
        up, aspect = self.projection.axis(1, 6 if compact else 7), self.projection.aspect
        left, top, right = (0, margin(up)), (TOP, 0.3), (RIGHT, -0.3)
        main = Plot(MAIN, (left, top, right, bottom), across, up, False, aspect=aspect)
        return [
            main._replace(gestures=("zoom",)),
            Plot(MARGINALS[0], (left, (0, 0), right, (TOP, 0)), bare(across), densities[0], False),
            Plot(MARGINALS[1], ((RIGHT, 0), top, (1, 0), bottom), densities[1], bare(up), False),
        ]
