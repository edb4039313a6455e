"""What differs along an axis when its parameter is an integer."""

import math
from collections.abc import Sequence

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import to_resolution
from mcmc_widgets.graphics.marks import Axis
from mcmc_widgets.graphics.ticks import log_ticked, ticked, whole_edges, whole_ticked
from mcmc_widgets.model.finite_chain import StateSpace
from mcmc_widgets.model.space import Space
from mcmc_widgets.view.contours.estimated import MAX_COUNTED

MAX_BARS = 600
"""The most bars in a view that is zoomed far out: about one a pixel."""


class RealAxis:
    """The axis of a real number, on a linear scale."""

    is_lattice = False
    """Whether each value is drawn by itself: as a bar, a strip or a cell."""

    def framed(self, ends: Vector) -> Vector:
        """Return the range to show for a mass that lies between `ends`."""
        return ends

    def ticked(self, low: float, high: float, label: str, most: int, follows: int) -> Axis:
        return ticked(low, high, label, most, follows)

    def edges(self, low: float, high: float, bins: int) -> Vector:
        """Return the edges of about `bins` bins."""
        return np.linspace(low, high, bins + 1)

    def say(self, value: float, resolution: float) -> str:
        return to_resolution(round(value, -math.floor(math.log10(resolution) + 1e-9)), resolution)


class LogAxis(RealAxis):
    def ticked(self, low: float, high: float, label: str, most: int, follows: int) -> Axis:
        return log_ticked(low, high, label, most, follows)

    def edges(self, low: float, high: float, bins: int) -> Vector:
        return np.geomspace(low, high, bins + 1)


class IntegerAxis(RealAxis):
    """The axis of an integer with many values, which is drawn as a density."""

    def ticked(self, low: float, high: float, label: str, most: int, follows: int) -> Axis:
        return whole_ticked(low, high, label, most, follows)

    def edges(self, low: float, high: float, bins: int) -> Vector:
        first = math.floor(low + 0.5)
        return whole_edges(first, max(math.ceil(high - 0.5), first), bins)

    def say(self, value: float, resolution: float) -> str:
        return to_resolution(value, 1)


class LatticeAxis(IntegerAxis):
    """The axis of an integer with few values, strictly within `bounds`. They may have `names`."""

    is_lattice = True

    def __init__(self, bounds: Vector, names: Sequence[str] = ()) -> None:
        self._bounds, self._names = bounds, names

    def framed(self, ends: Vector) -> Vector:
        whole = np.rint(ends + np.array([0.01, -0.01])) + np.array([-0.5, 0.5])
        # A little over, so that the outermost bars stand clear of the edge.
        return np.asarray(np.clip(whole, *self._bounds) + np.array([-0.1, 0.1]))

    def ticked(self, low: float, high: float, label: str, most: int, follows: int) -> Axis:
        axis = super().ticked(low, high, label, 3 * most // 2, follows)
        ticks = [tick for tick in axis.ticks if self._bounds[0] < tick[0] < self._bounds[1]]
        return axis._replace(ticks=[(value, self.say(value, 1)) for value, _ in ticks])

    def edges(self, low: float, high: float, bins: int) -> Vector:
        low, high = np.clip([low, high], *self._bounds)
        return super().edges(low, high, MAX_BARS)

    def say(self, value: float, resolution: float) -> str:
        named = value % 1 == 0 and 0 <= value < len(self._names)
        return self._names[int(value)] if named else super().say(value, resolution)


def axis_kind(space: Space, axis: int, frame: Vector, log: bool) -> RealAxis:
    """Return the kind of axis for a value of `space` whose mass lies within `frame`."""
    if log:
        return LogAxis()
    if isinstance(space, StateSpace) and axis == 0:
        return LatticeAxis(space.value_bounds[0], space.chain.states)
    if not space.integer_values[axis]:
        return RealAxis()
    bounds = space.value_bounds[axis]
    return LatticeAxis(bounds) if np.ptp(frame.clip(*bounds)) <= MAX_COUNTED else IntegerAxis()
