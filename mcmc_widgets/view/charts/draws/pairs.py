"""Every pair of up to ten parameters. A click makes that pair the main chart."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices
from mcmc_widgets.diagnostics.focus import Focus
from mcmc_widgets.graphics.marks import Axis, Mark, Plot, bars, pieces, xy
from mcmc_widgets.graphics.style import series
from mcmc_widgets.graphics.ticks import margin
from mcmc_widgets.trace.statistics.analysis import pooled
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.kinds import MAX_FOLLOWED
from mcmc_widgets.view.layers.draws import MAX_DOTS, MAX_SHAPES, divergences_since
from mcmc_widgets.view.layers.histograms import FULL
from mcmc_widgets.view.layers.layer import CachedLayer, Layer
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection

PLOT = "pairs"
MAX_PAIRED = 10
BINS = 16
INSET = 0.05
"""The share of a cell that is left empty at each side."""


class PairsChart(Chart):
    name = "pairs"
    title = "Every pair of parameters"
    height = 3.2
    gestures = ("click",)

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        return "" if len(trace.names) > 1 else "There is only one parameter."

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        cells = Cells(self.projection)
        count = len(cells.columns)
        names = [(k + 0.5, self.projection.names[each]) for k, each in enumerate(cells.columns)]
        # Where names would collide along the foot, the diagonal tells which column is which.
        fits = count * max(len(name) + 1 for _, name in names) <= 45
        across = Axis(0, count, ticks=names if fits else ())
        up = Axis(0, count, ticks=[(count - place, name) for place, name in names])
        box = ((0, margin(up)), (0, 0.2), (1, -0.6), (1, -1.6 if fits else -0.5))
        layers = [Scatters(cells), Diagonal(cells)]
        return [Plot(PLOT, box, across, up, framed=False)], layers

    def picked(self, moment: Moment, x: float, y: float) -> Focus | None:
        columns = Cells(self.projection).columns
        across, down = int(np.floor(x)), int(np.floor(len(columns) - y))
        if not 0 <= across <= down < len(columns):
            return None
        names = (self.projection.names[columns[each]] for each in (across, down))
        return Focus(tuple(dict.fromkeys(names)), chain=moment.chain)


class Cells:
    """A triangle of unit squares, all in one plot, so that a single mark can reach them all."""

    def __init__(self, projection: Projection) -> None:
        self.projection = projection
        others = [k for k in range(len(projection.names)) if k not in projection.axes]
        self.columns = sorted([*projection.axes, *others][:MAX_PAIRED])
        """The first parameters, and always those of the main chart."""
        self.down, self.across = np.tril_indices(len(self.columns), -1)
        self.logs = np.array([projection.is_log(column) for column in self.columns])
        self.limits = np.array([projection.mass_range(column) for column in self.columns])

    def shares(self, values: Array) -> Array:
        """Return how far along its range each paired parameter of these draws lies."""
        chosen = values[..., self.columns]
        if self.logs.any():
            chosen[..., self.logs] = np.log10(chosen[..., self.logs])
        return np.asarray((chosen - self.limits[:, 0]) / np.diff(self.limits)[:, 0])

    def within(self, across: Indices | int, down: Indices | int, x: Array, y: Array) -> Array:
        """Convert shares of a cell to the plot's units."""
        x, y = (INSET + (1 - 2 * INSET) * share for share in (x, y))
        return xy((across + x).ravel(), (len(self.columns) - 1 - down + y).ravel())

    def points(self, values: Array) -> Array:
        """Return a point for each draw in every cell whose ranges contain it."""
        shares = self.shares(values)
        x, y = shares[:, self.across], shares[:, self.down]
        inside = (np.abs(x - 0.5) <= 0.5) & (np.abs(y - 0.5) <= 0.5)
        return self.within(self.across, self.down, x, y)[inside.ravel()]

    def outline(self, across: int, down: int) -> Array:
        return self.within(across, down, np.array([0.0, 1, 1, 0, 0]), np.array([0.0, 0, 1, 1, 0]))


class Scatters(Layer):
    """The draws, any divergences, and where the chains are now."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        cells, projection = self._cells, self._cells.projection
        pairs = zip(cells.across.tolist(), cells.down.tolist(), strict=True)
        yield Mark(PLOT, "mesh", pieces([cells.outline(*pair) for pair in pairs]), "rule")
        places = sorted(cells.columns.index(axis) for axis in projection.axes)
        if len(cells.columns) > 2:
            yield Mark(PLOT, "window", cells.outline(places[0], places[-1]), "ink")
        if projection.options.truth is not None:
            yield Mark(PLOT, "truth", cells.points(projection.options.truth[None]))
        if len(projection.names) > MAX_PAIRED:
            words = f"{MAX_PAIRED} of {len(projection.names):,} parameters"
            yield Mark(PLOT, "note", xy(0.99 * MAX_PAIRED, 0.98 * MAX_PAIRED), text=words)

    def added(self, moment: Moment, since: int) -> Iterator[Mark]:
        cells, trace = self._cells, moment.trace
        chains = min(trace.chains, MAX_FOLLOWED)
        most = min(MAX_DOTS // len(cells.across), MAX_SHAPES) // chains
        role = "draws" if len(cells.columns) <= 4 and moment.span * chains <= 500 else "many draws"
        for rows, grey in moment.new_rows(since, most) if moment.kind.draws_are_steps else ():
            chosen = moment.kind.is_draw(trace["accepted"][:chains, rows])
            points = cells.points(moment.values[:chains, rows].swapaxes(0, 1)[chosen.T])
            yield Mark(PLOT, role, points, grey or series(moment.colour))
        if (
            diverged := divergences_since(moment, since, MAX_SHAPES // len(cells.across))
        ) is not None:
            yield Mark(PLOT, "recent", cells.points(diverged), "violet")

    def current(self, moment: Moment) -> Iterator[Mark]:
        if moment.kind.draws_are_steps:
            yield Mark(PLOT, "data", self._cells.points(moment.values[:1, -1]))


class Diagonal(CachedLayer):
    """A histogram of each parameter, under its density where that is known."""

    def __init__(self, cells: Cells) -> None:
        self._cells, self._shares = cells, np.linspace(0, 1, 49)
        self._curves: dict[int, Array] = {}
        self._peaks = np.full(len(cells.columns), 5.0)
        for k, (low, high) in enumerate(cells.limits.tolist()):
            values = low + (high - low) * self._shares
            density = cells.projection.reference.marginal(cells.columns[k], values, cells.logs[k])
            if density is not None and np.nanmax(density) > 0:
                self._curves[k] = (high - low) * density
                self._peaks[k] = 1.2 * np.nanmax(self._curves[k])

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        curves = [
            self._cells.within(k, k, self._shares, curve / self._peaks[k])
            for k, curve in self._curves.items()
        ]
        yield Mark(PLOT, "curve" if len(curves) <= 4 else "contour", pieces(curves), "ink")

    def marks(self, moment: Moment) -> Iterator[Mark]:
        draws = moment.draws()
        if not moment.kind.draws_are_steps:  # Resampled draws do not pile up, as the others do.
            some = draws[0, : MAX_SHAPES // len(self._cells.across)]
            yield Mark(PLOT, "many draws", self._cells.points(some), series(moment.colour))
        shares = self._cells.shares(pooled(draws))
        count, edges = len(self._peaks), np.linspace(0, 1, BINS + 1)
        # With a bin at each end for what is out of view.
        places = edges.searchsorted(shares, side="right") + (BINS + 2) * np.arange(count)
        counts = np.bincount(places.ravel(), minlength=count * (BINS + 2)).reshape(count, -1)
        heights = counts[:, 1:-1] * BINS / max(len(shares), FULL) / self._peaks[:, None]
        outlines = [
            self._cells.within(k, k, *bars(edges, np.minimum(own, 1)).T)
            for k, own in enumerate(heights)
        ]
        yield Mark(PLOT, "histogram", pieces(outlines), series(moment.colour))
