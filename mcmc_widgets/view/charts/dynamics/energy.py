"""Potential, kinetic and total energy along a trajectory; at speed, the histograms behind BFMI."""

import math
from collections.abc import Hashable, Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.formatting import number
from mcmc_widgets.graphics.marks import Axis, Mark, Plot, bars, xy
from mcmc_widgets.graphics.style import STYLES, series
from mcmc_widgets.graphics.ticks import round_up, ticked
from mcmc_widgets.samplers.hamiltonian.trajectory import DIVERGENCE
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.trace.statistics.convergence import MIN_DRAWS
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart, stacked
from mcmc_widgets.view.charts.dynamics.trajectories import has_trajectories, place_of, start_of
from mcmc_widgets.view.layers.layer import CachedLayer, Layer
from mcmc_widgets.view.moment import LAST_DRAWS, Moment

PLOT = "energy"
SDS, BINS = 4, 32
WORTH_SHOWING = 3.0
"""An energy error past this leaves the plot, rather than squash the rest of the trajectory."""


class EnergyChart(Chart):
    name = "energy"
    title = "The particle's energy"
    height = 1.8
    draws_step = True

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
            (plot,) = stacked(across, {PLOT: Axis(0, 1)})
            return [plot._replace(waits=True)], [Histograms()]
        up = ticked(-0.06 * ceiling, 1.2 * ceiling, "energy", 4)
        return stacked(Axis(-0.05, 1.06, "along the trajectory"), {PLOT: up}), [AlongTrajectory(up)]


def _shown_step(moment: Moment) -> Step | None:
    full = moment.yielded if moment.slow else None
    return full.steps[0] if full and full.steps[0].dynamics else None


def _energies(step: Step) -> Array:
    """Return the potential, kinetic and total energy as rows. The potential's least is 0."""
    assert step.dynamics is not None
    momenta, log_densities, errors = step.dynamics
    start = start_of(step)
    potential = np.max(log_densities) - np.array(log_densities)
    total = potential[start] + momenta[start].dot(momenta[start]) / 2 + np.array(errors)
    # At constant speed, as in microcanonical, only the changes in kinetic energy are defined.
    total -= (total - potential)[np.abs(errors) < DIVERGENCE].min(initial=0)
    energies = np.array([potential, total - potential, total])
    return np.where(np.isfinite(energies), energies, np.nan)


def _ceiling(moment: Moment) -> float | None:
    """Return the top of the energy axis, which seldom changes, or None for the histograms."""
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

    def __init__(self, up: Axis) -> None:
        self._top = up.at(0.93)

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


class Histograms(CachedLayer):
    """A chain explores well if one fresh momentum can change the energy by as much as it varies."""

    def marks(self, moment: Moment) -> Iterator[Mark]:
        energy = moment.draws("energy")[:, -max(LAST_DRAWS // moment.trace.chains, MIN_DRAWS) :]
        if energy.shape[1] < MIN_DRAWS or not (sd := float(energy.std())) > 0:
            return
        edges = np.linspace(-SDS, SDS, BINS + 1)
        levels, changes = (energy - energy.mean()) / sd, np.diff(energy) / sd
        shares = [np.histogram(each, edges)[0] / each.size for each in (levels, changes)]
        peak, colour = 1.25 * np.max(shares), series(moment.colour)
        yield Mark(PLOT, "histogram", bars(edges, shares[0] / peak), colour)
        yield Mark(PLOT, "strong", bars(edges, shares[1] / peak), "orange")
        yield Mark(PLOT, "label", xy(-0.97 * SDS, 0.92), colour, "energy minus its mean")
        yield Mark(PLOT, "label", xy(-0.97 * SDS, 0.78), "orange", "its change in a step")
        yield Mark(PLOT, "label", xy(0.97 * SDS, 0.92), text=f"BFMI {np.mean(changes**2):.2f}")
