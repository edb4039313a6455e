"""Spins as an image, beside their magnetisation and energy at each step."""

import math
from collections.abc import Hashable, Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags
from mcmc_widgets.graphics.marks import Axis, Mark, Plot, pieces, rectangles, runs, xy
from mcmc_widgets.graphics.style import series
from mcmc_widgets.graphics.ticks import ticked
from mcmc_widgets.model.space import Lattice
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart, stacked
from mcmc_widgets.view.charts.discrete.states import SPLIT
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.layers.lines import Lines
from mcmc_widgets.view.moment import Moment

IMAGE, MAGNETISATION, ENERGY = "lattice", "magnetisation", "energy per spin"
CRITICAL_BETA = math.asinh(1) / 2


class LatticeChart(Chart):
    name = "lattice"
    title = "The spins"
    height = 2.0
    replaces = ("posterior", "trace")
    is_default, follows_axes = True, False

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        return "" if trace.info.space.lattice else "The target is not a lattice of spins."

    def key(self, moment: Moment) -> Hashable:
        return moment.first, moment.span, moment.trace.info.space.lattice

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        lattice = moment.trace.info.space.lattice
        assert lattice is not None
        rows, columns = lattice.shape
        box = ((0, 0.5), (0, 0.2), (1 if moment.compact else SPLIT, -0.5), (1, -0.8))
        image = Plot(IMAGE, box, Axis(0, columns), Axis(rows, 0), False, aspect=columns / rows)
        if moment.compact:
            return [image], [Spins(lattice)]
        time = ticked(0, moment.span, "sweep", 5)
        magnetisation = ticked(-1.05, 1.05, MAGNETISATION, 5)
        energy = ticked(-2.05, 2.05 if lattice.beta < 0 else 0.3, ENERGY, 5)
        plots = stacked(time, {MAGNETISATION: magnetisation, ENERGY: energy}, SPLIT)
        return [image, *plots], [Spins(lattice), Averages(lattice)]


class Spins(Layer):
    """The spins of the first chain. Each run of up spins in a row is one rectangle."""

    def __init__(self, lattice: Lattice) -> None:
        self._shape = lattice.shape

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        yield Mark(IMAGE, "shade", rectangles(0, 0, *self._shape[::-1]), text="spin down")

    def current(self, moment: Moment) -> Iterator[Mark]:
        row, start, stop = runs(moment.trace["position"][0, -1].reshape(self._shape) > 0)
        up = rectangles(start, row, stop, row + 1)
        yield Mark(IMAGE, "bar", up, series(moment.colour), "spin up")


class Averages(Lines):
    """The mean spin, and the energy over the number of spins."""

    def __init__(self, lattice: Lattice) -> None:
        super().__init__((MAGNETISATION, ENERGY), (0, 1))
        self._lattice = lattice

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        if (beta := self._lattice.beta) > CRITICAL_BETA:
            # The spontaneous magnetisation, as Onsager and Yang found it.
            level = (1 - math.sinh(2 * min(beta, 20)) ** -4) ** (1 / 8)
            lines = [xy([0, moment.span], each) for each in (level, -level)]
            yield Mark(MAGNETISATION, "true value", pieces(lines), text="infinite lattice")

    def heights(self, moment: Moment, chains: int, rows: slice) -> Array:
        up = moment.trace["position"][:chains, rows].reshape(chains, -1, *self._lattice.shape) > 0
        energy = -sum(_mean_sign(up == np.roll(up, 1, axis)) for axis in (2, 3))
        return np.stack([_mean_sign(up), energy], axis=-1)


def _mean_sign(flags: Flags) -> Array:
    """Return the mean over each grid, with true counted as 1 and false as -1."""
    return np.asarray(2 * flags.mean(axis=(2, 3)) - 1)
