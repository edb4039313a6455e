"""The posterior and the chains in the coordinates in which the sampler moves."""

import contextlib
from collections.abc import Hashable, Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.graphics.marks import Mark, Plot, pieces
from mcmc_widgets.graphics.ticks import ticked
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart, stacked
from mcmc_widgets.view.contours.estimated import EstimatedReference
from mcmc_widgets.view.contours.reference import ContourGrid
from mcmc_widgets.view.kinds import MAX_FOLLOWED, has_chains
from mcmc_widgets.view.layers.draws import MAX_DOTS, MAX_SHAPES
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import LIKE_SCALES, SHADES

PLOT = "sampler_view"


class SamplerViewChart(Chart):
    """Warm-up fits a map that makes the posterior round. This chart shows the result."""

    name = "sampler_view"
    title = "As the sampler sees it (density estimated)"
    height, width = 3.0, 1.4
    draws_step = True
    _mapped: tuple[Hashable, EstimatedReference | None] | None = None

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        if trace.source is None or not has_chains(trace):
            return "It needs a Markov chain that runs live, as in explore(target, sampler)."
        is_plane = trace.info.space.dim > 1 and not trace.info.space.has_integers
        return "" if is_plane else "It needs two or more parameters, and no integers."

    def key(self, moment: Moment) -> Hashable:
        return super().key(moment), _fingerprint(moment.trace)

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        names, coordinates = moment.trace.info.space.coordinate_names, _coordinates(moment.trace)
        layer = MappedChains(coordinates, self._columns(names))
        key = self.projection.version, _fingerprint(moment.trace)
        if self._mapped is None or self._mapped[0] != key:
            self._mapped = key, self._reference(moment.trace, layer)
        suffix, reference = "" if coordinates.is_identity else ", mapped", self._mapped[1]
        layer.grid = reference.contour_grid(0, 1) if reference else None
        start = layer.place(moment.trace["position"][:1, moment.trace.segment.start])[0]
        ends = [reference.frame(k) if reference else start[k] + np.array([-4, 4]) for k in (0, 1)]
        across, up = (
            ticked(low, high, names[column] + suffix, 5)
            for (low, high), column in zip(ends, layer.columns, strict=True)
        )
        ratio = (across.high - across.low) / (up.high - up.low)
        (plot,) = stacked(across, {PLOT: up})
        aspect = ratio if LIKE_SCALES[0] <= ratio <= LIKE_SCALES[1] else 0
        return [plot._replace(aspect=aspect, framed=False)], [layer]

    def _columns(self, names: list[str]) -> list[int]:
        """Return the coordinates of the plotted parameters, such as `tau_log__` for `tau`."""
        columns = []
        for axis in self.projection.axes:
            stem, bracket, entry = self.projection.names[axis].partition("[")
            alike = [
                each for each in names if each.startswith(stem) and each.endswith(bracket + entry)
            ]
            columns += [names.index(min(alike, key=len))] if alike else []
        return list(dict.fromkeys([*columns, 0, 1]))[:2]

    def _reference(self, trace: Trace, layer: "MappedChains") -> EstimatedReference | None:
        """Estimate the density from the main chart's own sample of the posterior, once mapped."""
        main, exact = self.projection.reference, trace.info.exact
        draws = main.draws if isinstance(main, EstimatedReference) else None
        if exact:
            draws = exact.draw(
                np.random.default_rng(0), min(MAX_DOTS, 100 * MAX_DOTS // len(exact.mean))
            )
        with contextlib.suppress(TargetError):  # Some models cannot turn values into a position.
            if draws is not None:
                return EstimatedReference(layer.place(trace.info.space.positions(draws)))
        return None


def _coordinates(trace: Trace) -> Coordinates:
    """Return those of the last step, or before there is one, those of the first."""
    steps = [trace.full_step(trace.steps)] if trace.steps else trace.preview(1)
    return steps[0].coordinates if steps and steps[0] else Coordinates()


def _fingerprint(trace: Trace) -> bytes:
    return _coordinates(trace).to_user(np.ones(trace.info.space.dim)).tobytes()


class MappedChains(Layer):
    """The density, the draws that count, the first chain's step, and where the chains are now."""

    grid: ContourGrid | None = None

    def __init__(self, coordinates: Coordinates, columns: list[int]) -> None:
        self._coordinates, self.columns = coordinates, columns

    def place(self, positions: Array) -> Array:
        """Return the points on the plot of `(n, dim)` positions."""
        return self._coordinates.from_user(np.asarray(positions, float))[:, self.columns]

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        for role, grid in (
            (("density", self.grid.at_shares(SHADES)), ("contour", self.grid)) if self.grid else ()
        ):
            yield from (Mark(PLOT, role, pieces(rings)) for rings in grid.lines())

    def added(self, moment: Moment, since: int) -> Iterator[Mark]:
        chains = min(moment.trace.chains, MAX_FOLLOWED)
        role = "draws" if moment.span * chains <= 1000 else "many draws"
        for rows, _ in moment.new_rows(max(since, moment.first), MAX_SHAPES // chains):
            for chain, colour in moment.colours(chains):
                yield Mark(PLOT, role, self.place(moment.trace["position"][chain, rows]), colour)

    def current(self, moment: Moment) -> Iterator[Mark]:
        latest = moment.trace["position"][:MAX_FOLLOWED, -2:]
        moves = [self.place(each[[0, -1]]) for each in latest]
        if moment.slow and moment.yielded:
            step = moment.yielded.steps[0]
            if step.path is not None:
                yield Mark(PLOT, "path", step.path[:, self.columns])
            elif step.proposal is not None:
                yield Mark(PLOT, "jump", np.array([moves[0][0], step.proposal[self.columns]]))
        for chain, colour in moment.colours(len(moves)):
            yield Mark(PLOT, "current", moves[chain], colour if len(moves) > 1 else "")
