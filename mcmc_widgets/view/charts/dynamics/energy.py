"""Potential, kinetic and total energy along a trajectory; at speed, the histograms behind BFMI."""

import math
from collections.abc import Hashable, Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.formatting import number
from mcmc_widgets.graphics.marks import Axis, Mark, Plot, bars, xy
from mcmc_widgets.graphics.style import STYLES, series
from mcmc_widgets.graphics.ticks import margin, round_up, ticked
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.trace.statistics.convergence import MIN_DRAWS
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.charts.dynamics.trajectories import has_trajectories, place_of, start_of
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment

PLOT = "energy"
LAST_DRAWS = 10_000
"""The histograms are of at most so many of the latest draws."""
SDS, BINS = 4, 32
WORTH_SHOWING = 3.0
"""An energy error past this leaves the plot, rather than squash the rest of the trajectory."""


class EnergyChart(Chart):
    name = "energy"
    title = "The particle's energy"
    height = 1.8

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        if "energy" in trace or has_trajectories(trace):
            return ""
        return f"It needs a Hamiltonian sampler, such as HMC or NUTS, not {trace.info.sampler}."

    def key(self, moment: Moment) -> Hashable:
        return _ceiling(moment)

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        ceiling = _ceiling(moment)
        if ceiling is None:
            across = ticked(-SDS, SDS, "in sds of the energy", 4)
            box = ((0, 0.8), (0, 0.3), (1, -1), (1, -2.8))
            return [Plot(PLOT, box, across, Axis(0, 1))], [Histograms()]
        up = ticked(-0.06 * ceiling, 1.2 * ceiling, "energy", 4)
        box = ((0, margin(up)), (0, 0.3), (1, -1), (1, -2.8))
        plot = Plot(PLOT, box, Axis(-0.05, 1.06, "along the trajectory"), up)
        return [plot], [AlongTrajectory(plot)]


def _shown_step(moment: Moment) -> Step | None:
    full = moment.trace.full_step(moment.step) if moment.slow and moment.step else None
    return full.steps[0] if full and full.steps[0].dynamics else None


def _energies(step: Step) -> Array:
    """Potential, kinetic and total, as rows. The potential is counted from its lowest point."""
    assert step.dynamics is not None
    momenta, log_densities, errors = step.dynamics
    start = start_of(step)
    potential = np.max(log_densities) - np.array(log_densities)
    total = potential[start] + momenta[start].dot(momenta[start]) / 2 + np.array(errors)
    energies = np.array([potential, total - potential, total])
    return np.where(np.isfinite(energies), energies, np.nan)


def _ceiling(moment: Moment) -> float | None:
    """The top of the energy axis, or None for the histograms. It is seldom any but the usual."""
    trace, dim = moment.trace, moment.trace.info.space.dim
    if "energy" in trace and not (moment.slow and trace.source):
        return None
    # In equilibrium the total has a mean of up to `dim`, and an sd of the root of that.
    usual = dim * 0.6 + 2.5 * math.sqrt(dim)
    if (step := _shown_step(moment)) is None:
        return usual
    total = _energies(step)[2]
    highest = min(float(np.nanmax(total)), total[start_of(step)] + WORTH_SHOWING)
    return usual if highest <= usual else round_up(highest)


class AlongTrajectory(Layer):
    """The first chain's step. The total would be level, but for the leapfrog's error."""

    NAMES = (("potential", "green"), ("kinetic", "orange"), ("total", "ink"))

    def __init__(self, plot: Plot) -> None:
        self._top = plot.y.at(0.93)

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        for place, (name, colour) in zip((-0.02, 0.3), self.NAMES, strict=False):
            yield Mark(PLOT, "label", xy(place, self._top), colour, name)

    def current(self, moment: Moment) -> Iterator[Mark]:
        if (step := _shown_step(moment)) is None:
            return
        energies = _energies(step)
        along, start = np.linspace(0, 1, energies.shape[1]), start_of(step)
        for heights, (_, colour) in zip(energies, self.NAMES, strict=True):
            points = xy(along, heights)
            # From the start outwards, as the trajectory itself is drawn.
            for side in (points[start:], points[start::-1]):
                if len(side) > 1:
                    yield Mark(PLOT, "path", side, colour)
        end = start if step.proposal is None else place_of(step.proposal, step)
        total, drawn = xy(along, energies[2]), STYLES["path"].span[1]
        yield Mark(PLOT, "current", total[[start, start]])
        yield Mark(PLOT, "accepted", total[[end]], "orange", span=(drawn, drawn))
        error = "diverged" if step.divergent else f"error {number(total[end, 1] - total[start, 1])}"
        yield Mark(PLOT, "label", xy(1.05, self._top), text=f"total: {error}", span=(drawn, drawn))


class Histograms(Layer):
    """A chain explores well if one fresh momentum can change the energy by as much as it varies."""

    def __init__(self) -> None:
        self._due, self._marks = (-1, -1), list[Mark]()

    def current(self, moment: Moment) -> list[Mark]:
        if (due := (moment.first, moment.fixed_step)) != self._due:
            self._marks, self._due = list(self._histograms(moment)), due
        return self._marks

    def _histograms(self, moment: Moment) -> Iterator[Mark]:
        trace = moment.trace.until(moment.fixed_step)
        last = max(LAST_DRAWS // trace.chains, MIN_DRAWS)
        energy = moment.kind.select(trace, moment.first, "energy")[:, -last:]
        if energy.shape[1] < MIN_DRAWS or not (sd := float(energy.std())) > 0:
            return
        edges = np.linspace(-SDS, SDS, BINS + 1)
        levels, changes = (energy - energy.mean()) / sd, np.diff(energy) / sd
        shares = [np.histogram(each, edges)[0] / each.size for each in (levels, changes)]
        peak, colour = 1.25 * np.max(shares), series(moment.colour)
        yield Mark(PLOT, "histogram", bars(edges, shares[0] / peak), colour)
        yield Mark(PLOT, "strong", bars(edges, shares[1] / peak), "orange")
        yield Mark(PLOT, "label", xy(-0.97 * SDS, 0.92), colour, "energy, less its mean")
        yield Mark(PLOT, "label", xy(-0.97 * SDS, 0.78), "orange", "its change in a step")
        yield Mark(PLOT, "label", xy(0.97 * SDS, 0.92), text=f"BFMI {np.mean(changes**2):.2f}")
