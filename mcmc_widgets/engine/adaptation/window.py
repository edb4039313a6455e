"""The recent steps of warm-up, to which a map is fitted."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.engine.adaptation.fisher import fit_to_gradients
from mcmc_widgets.engine.adaptation.recorded import UNKNOWN, Evaluations
from mcmc_widgets.engine.adaptation.whitening import draws_misfit, fit_to_draws
from mcmc_widgets.model.maps.hierarchy import HierarchicalCoordinates
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.samplers.protocol.step import Step

MAX_CHAINS_WATCHED = 16
"""The most chains that warm-up learns from, when many move together."""
POINTS_A_PATH = 4
"""The number of points that are kept from each trajectory. Neighbouring points add little."""
FAITHFUL = 0.5
"""The acceptance probability under which a trajectory is too inaccurate to learn from."""
MAX_POINTS = 1500
"""The most points with gradients in a window. This bounds the memory and the cost of a fit."""
WALLED = 0.05
"""The share of steps that must hit a boundary before gradients are no longer trusted."""


class Observation(NamedTuple):
    """What one step of warm-up showed, in the coordinates that it was taken in."""

    positions: list[Vector]
    log_density: float
    """The mean log-density of the chains, or NaN if the sampler did not compute it."""
    points: list[Vector]
    gradients: list[Vector]
    """One for each of `points`."""
    met_wall: bool

    @classmethod
    def of(cls, row: Sequence[Step], evaluations: Evaluations) -> "Observation":
        positions, points, gradients, total, met_wall = [], [], [], 0.0, False
        for step in row[:MAX_CHAINS_WATCHED]:
            positions.append(step.position)
            met_wall |= step.blocked or step.log_ratio == -math.inf
            total += evaluations.get(step.position.tobytes(), UNKNOWN)[0]
            for point in _typical_points(step):
                value, gradient = evaluations.get(point.tobytes(), UNKNOWN)
                if gradient is not None and value > -math.inf:
                    points.append(point)
                    gradients.append(gradient)
        return cls(positions, total / len(positions), points, gradients, met_wall)


def _typical_points(step: Step) -> list[Vector]:
    """Choose the points of a step to learn from: several on a good trajectory, or its end."""
    if step.path is None or step.divergent or step.accept_prob < FAITHFUL:
        return [step.position]
    path = np.asarray(step.path, float)
    return [point.copy() for point in path[:: math.ceil(len(path) / POINTS_A_PATH)]]


class Window(NamedTuple):
    """Consecutive steps of warm-up, in the unconstrained coordinates `u`. It is immutable."""

    draws: Array
    """The chains' positions, with the shape `(step, chain, dim)`."""
    log_density: Vector
    met_wall: Flags
    points: Array
    """The points at which the gradient is known, with the shape `(point, dim)`."""
    gradients: Array
    ages: Indices
    """How many steps before the last each point was met."""

    @classmethod
    def of(cls, seen: Sequence[Observation], coordinates: Coordinates) -> "Window":
        draws = np.array([each.positions for each in seen])
        shape = (-1, draws.shape[-1])
        points = np.reshape([point for each in seen for point in each.points], shape)
        gradients = np.reshape([gradient for each in seen for gradient in each.gradients], shape)
        return cls(
            coordinates.folded(draws),
            np.array([each.log_density for each in seen]),
            np.array([each.met_wall for each in seen]),
            *coordinates.points_in_u(points, gradients),
            np.repeat(np.arange(len(seen))[::-1], [len(each.points) for each in seen]),
        )

    def then(self, later: "Window") -> "Window":
        earlier = self._replace(ages=self.ages + len(later.draws))
        return Window(*(np.concatenate(pair) for pair in zip(earlier, later, strict=True)))

    def recent(self, steps: int) -> "Window":
        """Return the last `steps` steps, without early ones in which the density still rose."""
        heights = self.log_density[-steps:]
        steps = len(heights) - int(np.argmax(heights >= np.median(heights[len(heights) // 2 :])))
        steps = max(steps, len(heights) // 2)
        kept = np.flatnonzero(self.ages < steps)
        if len(kept) > MAX_POINTS:
            kept = kept[np.linspace(0, len(kept) - 1, MAX_POINTS).astype(int)]
        by_step = (self.draws[-steps:], self.log_density[-steps:], self.met_wall[-steps:])
        return Window(*by_step, self.points[kept], self.gradients[kept], self.ages[kept])

    @property
    def has_gradients(self) -> bool:
        """Whether the gradients can be used for a fit. They cannot show a hard boundary."""
        return len(self.points) >= len(self.draws) and self.met_wall.mean() < WALLED

    def fitted(self, old: Coordinates, guess: Coordinates) -> Coordinates:
        """Fit an affine map to these steps, or return `old` if they cannot improve on it."""
        if self.has_gradients:
            return fit_to_gradients(self.points, self.gradients, guess) or old
        return old if isinstance(old, HierarchicalCoordinates) else fit_to_draws(self.draws, old)

    def log_volume(self, coordinates: Coordinates) -> float:
        """Return the log of the factor by which `coordinates` stretch volumes near these steps."""
        if not isinstance(coordinates, HierarchicalCoordinates):
            return coordinates.log_volume
        hierarchy = coordinates.hierarchy
        stretches = hierarchy.forward(hierarchy.inverse(self.draws[-20:]))[1]
        return coordinates.log_volume + float(stretches.mean())

    def misfit(self, coordinates: Coordinates) -> float:
        """Measure how far these steps are from a standard Normal in `coordinates`, as a log."""
        if not self.has_gradients:
            return draws_misfit(self.draws, coordinates)
        z, gradients = coordinates.points_in_z(self.points, self.gradients)
        return float(np.log(z.var(axis=0).mean() * gradients.var(axis=0).mean())) / 2

    def nonlinearity(self, coordinates: Coordinates) -> float:
        """Return the share of the gradients' variance that is not linear in the position."""
        if not self.has_gradients or len(self.points) < 2 * self.points.shape[1] + 2:
            return 0.0
        z, gradients = coordinates.points_in_z(self.points, self.gradients)
        z, gradients = z - z.mean(axis=0), gradients - gradients.mean(axis=0)
        if not (np.isfinite(z).all() and 0 < (total := float(np.square(gradients).sum())) < np.inf):
            return 0.0
        return float(np.square(gradients - z @ np.linalg.lstsq(z, gradients)[0]).sum()) / total

    @property
    def effective_draws(self) -> float:
        """A rough ESS of these steps, for the parameter that mixes most slowly."""
        steps, chains, _ = self.draws.shape
        # Half the mean square jump, over the variance, is 1 less the lag-one correlation.
        jump = np.mean(np.diff(self.draws, axis=0) ** 2, axis=(0, 1)) / 2
        share = float(np.min(jump / self.draws.var(axis=(0, 1))))
        return steps * chains * share / max(2 - share, 1) if share > 0 else 0.0
