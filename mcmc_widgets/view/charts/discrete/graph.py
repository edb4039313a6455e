"""Where a finite chain's states and moves lie on the page."""

import math

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Indices, Vector

ALONG = np.linspace(0, 1, 49)
BEND = 0.16
"""The sideways bend of an arrow, as a share of its length, so that it avoids the arrow back."""


class Graph:
    """The places of states, clockwise round the unit circle, computed as complex numbers."""

    def __init__(self, size: int) -> None:
        self.size = size
        first = math.pi if size == 2 else math.pi / 2
        self._outward = np.exp(1j * (first - 2 * math.pi * np.arange(size) / size))
        self._centres = self._outward * (0.8 if size == 2 else float(size > 1))
        self.radius = min(0.3, 0.5 * math.sin(math.pi / max(size, 2)))
        """The radius of a state's circle."""
        reach = np.append(self._centres + 2.5 * self.radius * self._outward, self._centres)
        corners = _points(reach).min(axis=0), _points(reach).max(axis=0)
        half = max((corners[1] - corners[0]).max() / 2 + 0.08, 1.2)
        self.limits: Array = np.add.outer((corners[0] + corners[1]) / 2, [-half, half])
        """A square that holds it all."""

    def inside(self, states: Indices | int, offsets: ArrayLike = 0) -> Array:
        """Return points in the circles of `states`, at complex `offsets` in units of the radius."""
        return _points(self._centres[states] + self.radius * np.asarray(offsets))

    def circle(self, state: int) -> Array:
        return self.inside(state, np.exp(2j * math.pi * ALONG))

    def move(self, tail: int, head: int) -> Array:
        """Return a curve from the edge of one circle to the edge of the other, or to its own."""
        start, end = self._centres[[tail, head]]
        if tail == head:
            turn = 1.25 - 0.6 * np.exp(-2j * math.pi * ALONG)
            curve = start + self.radius * self._outward[tail] * turn
        else:
            curve = start + (end - start) * (ALONG + 2j * BEND * ALONG * (1 - ALONG))
        clear = np.minimum(abs(curve - start), abs(curve - end)) > 1.04 * self.radius
        return _points(curve[clear])

    def tip(self, curve: Array) -> Array:
        """Return the end of a curve: long enough for an arrowhead, and nearly straight."""
        distances = np.hypot(*(curve - curve[-1]).T)
        back = np.flatnonzero(distances >= min(0.1, 0.6 * self.radius))
        return curve[[back[-1] if back.size else 0, -1]]

    def label(self, tail: int, head: int) -> Vector:
        """Return the point at which the probability of a move is written."""
        if tail == head:
            return np.asarray(self.inside(tail, self._outward[tail] * 2.25)[0])
        curve = self.move(tail, head)
        dx, dy = curve[-1] - curve[0]
        left = np.array([-dy, dx]) / math.hypot(dx, dy)
        return np.asarray(curve[len(curve) // 2] + left * [0.13, 0.08])


def _points(places: ArrayLike) -> Array:
    return np.column_stack([np.real(np.ravel(places)), np.imag(np.ravel(places))])
