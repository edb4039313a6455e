"""Position against momentum, over the level sets of the energy."""

from collections.abc import Hashable, Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.graphics.marks import Mark, Plot, pieces, xy
from mcmc_widgets.graphics.style import STYLES, series
from mcmc_widgets.graphics.ticks import ticked
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.trace.info import FullStep
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart, stacked
from mcmc_widgets.view.charts.dynamics.trajectories import has_trajectories, place_of, start_of
from mcmc_widgets.view.contours.reference import ContourGrid
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.layers.posterior_view import NUDGE
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection

PLOT = "phase"
REACH = 3.6
"""The end of the momentum axis. Momenta are standard Normal."""
LEVELS = np.array([0.2, 0.8, 1.8, 3.2, 5.0])
"""The contour levels above the lowest energy. They space a Normal's orbits evenly."""
EARLIER = 3
"""The number of earlier trajectories that stay faintly on screen."""


class PhaseChart(Chart):
    name = "phase"
    title = "Position and momentum"
    height = 2.2
    draws_step = True

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        if not has_trajectories(trace):
            return "It needs a sampler with a momentum, such as HMC, running live in explore()."
        if not trace.info.space.aligned_dim:
            return "This model is sampled in other coordinates, so its parameters have no momenta."
        return ""

    def key(self, moment: Moment) -> Hashable:
        return self.projection.version

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        axis, across = self.projection.axes[0], self.projection.axis(0, 6)
        up = ticked(-REACH, REACH, "momentum", 4)
        return stacked(across, {PLOT: up}), [LevelSets(self.projection), Orbits(axis)]


class LevelSets(Layer):
    """The level sets of the marginal energy. Trajectories follow them if there is one parameter."""

    def __init__(self, projection: Projection) -> None:
        self._projection = projection

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        space, axis = moment.trace.info.space, self._projection.axes[0]
        x = self._projection.curves[0][0]
        x = x[(x > space.low[axis]) & (x < space.high[axis])]
        density = self._projection.reference.marginal(axis, x) if x.size > 1 else None
        if density is None or not density.max() > 0:
            return
        # The particle moves where the bounds have been mapped away, and feels that map's slope.
        above, below = x - space.low[axis], space.high[axis] - x
        slope = np.where(np.isfinite(above), above, 1) * np.where(np.isfinite(below), below, 1)
        potential, momentum = -np.log(density * slope), np.linspace(-REACH, REACH, 61)
        energy = (potential - potential.min())[:, None] + momentum**2 / 2
        across, up = np.meshgrid(x, momentum, indexing="ij")
        for rings in ContourGrid(across, up, -energy, -LEVELS).lines():
            yield Mark(PLOT, "density", pieces(rings))
            yield Mark(PLOT, "exact mesh", pieces(rings))


class Orbits(Layer):
    """The first chain's trajectory, and the fresh momentum that moved it from the last one."""

    def __init__(self, axis: int) -> None:
        self._axis = axis

    def current(self, moment: Moment) -> Iterator[Mark]:
        trace, colour = moment.trace, series(moment.colour)
        steps = range(max(moment.step - EARLIER, 1), moment.step + 1)
        found = [trace.full_step(step, replay=moment.slow) for step in steps]
        if not found or (full := found[-1]) is None:
            return
        for each in filter(None, found[:-1]):
            yield Mark(PLOT, "trace", self._orbit(each), colour)
        step, orbit = full.steps[0], self._orbit(full)
        start, end = start_of(step), place_of(step.position, step)
        if len(found) > 1 and (last := found[-2]):
            left = self._orbit(last)[place_of(last.steps[0].position, last.steps[0])]
            kick = np.array([left, orbit[start]])
            yield Mark(PLOT, "jump", kick, "orange", span=(0, STYLES["path"].span[0]))
        for side in (orbit[start:], orbit[start::-1]):
            if len(side) > 1:
                yield Mark(PLOT, "path", side)
        yield Mark(PLOT, "current", orbit[[start, end]])

    def _orbit(self, full: FullStep) -> Array:
        step, coordinates = full.steps[0], full.coordinates
        assert step.path is not None
        assert step.dynamics is not None
        heading = _heading(coordinates, step.path[start_of(step)], self._axis)
        return xy(coordinates.to_user(step.path)[:, self._axis], step.dynamics.momenta @ heading)


def _heading(coordinates: Coordinates, z: Vector, axis: int) -> Vector:
    """Return the unit direction, in the sampler's coordinates, in which a parameter grows most."""
    u, gradients = np.tile(coordinates.affine(z), (2, 1)), np.zeros((2, z.size))
    gradients[1, axis] = 1
    # The map adds its log-Jacobian's gradient to both rows, so the difference is free of it.
    row = np.diff(coordinates.points_in_z(u, gradients)[1], axis=0)[0]
    row = row / np.linalg.norm(row)
    # Under an upper bound alone, the parameter falls as its coordinate rises.
    before, after = coordinates.to_user(np.array([z, z + NUDGE * row]))[:, axis]
    return np.asarray(row if after >= before else -row)
