"""`ModeVisits`: the share of the draws in each mode, beside the share that it is due."""

import math

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.limits import MAX_DENSE_DIM
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.mapped import seen_from
from mcmc_widgets.survey.climb import CORE_SHARE, Mode, in_core

DRAWS_JUDGED = 2000
FEWEST_A_CHAIN = 20
"""With fewer draws, a chain may keep to one mode by chance."""
AT_HOME = 0.98
"""A chain with this share of its draws in one mode keeps to it."""
WELL_VISITED = 0.05
"""A core with this share of the draws is a yardstick for the others."""


class ModeVisits:
    """Draws, held against the modes that a search found.

    The curvature at a mode says little of the mass around it, and a hierarchy's mode may be far
    from all its mass. So only cores are compared: their mass has been measured, and right draws
    visit each core in proportion to it, whatever the density does elsewhere.
    """

    def __init__(self, target: Density, modes: list[Mode], positions: Array) -> None:
        chains, length, dim = positions.shape
        stride = max(length // max(DRAWS_JUDGED // chains, FEWEST_A_CHAIN), 1)
        self.modes, self._target = modes, target
        self._points = positions[:, ::stride].reshape(-1, dim)
        squared = np.array([mode.squared_distance(self._points) for mode in modes])
        heights = np.array([[mode.log_density] for mode in modes]) - squared / 2
        belongs = heights.argmax(axis=0) == np.arange(len(modes))[:, None]
        self._belongs = belongs.reshape(len(modes), chains, -1)
        self._in_cores = in_core(squared, dim).mean(axis=1) / CORE_SHARE

    def describe(self, index: int) -> str:
        """A mode's position, without the digits that are only the error of the climb."""
        mode = self.modes[index]
        position = mode.position
        tidy = np.round(position, 3)
        return self._target.describe(tidy if mode.squared_distance(tidy) < 0.01 else position)

    def homes(self) -> list[int]:
        """The modes that some chain keeps to."""
        if self._belongs.shape[2] < FEWEST_A_CHAIN:
            return []
        kept_to = (self._belongs.mean(axis=2) >= AT_HOME).any(axis=1)
        return [int(index) for index in np.flatnonzero(kept_to)]

    def due_and_seen(self, index: int) -> tuple[float, float]:
        """The share of the draws that a mode should have, and the share that it has."""
        shares = self._belongs.mean(axis=(1, 2))
        twins = [mode.is_twin_of(self.modes[index]) for mode in self.modes]
        if sum(twins) > 1 and twins[shares.argmax()]:
            # By symmetry they have equal mass, wherever in their basins it lies.
            return float(shares[twins].mean()), float(shares[index])
        log_masses = np.array([mode.log_mass for mode in self.modes])
        yardstick = int(self._in_cores.argmax())
        if self._in_cores[yardstick] >= WELL_VISITED:
            seen = self._in_cores
            due = seen[yardstick] * np.exp(log_masses - log_masses[yardstick])
            elsewhere = max(1 - seen.sum(), 0.0)
            total, total_seen = due.sum() + elsewhere, seen.sum() + elsewhere
            return float(due[index] / total), float(seen[index] / total_seen)
        odds = np.exp(min(log_masses[index] - self._most_log_mass(self.modes[index]), 30))
        return float(odds / (1 + odds)), float(self._in_cores[index])

    def _most_log_mass(self, mode: Mode) -> float:
        """An upper bound on the mass where the draws are, on the scale of `Mode.log_mass`.

        That mass is exp(mean log-density + entropy), and no entropy exceeds that of a Normal with
        the same covariance.
        """
        z = mode.coordinates.from_user(self._points)
        count, dim = z.shape
        seen = seen_from(mode.coordinates, self._target.fork())
        height = float(np.mean(seen.many(z[:: max(count // 32, 1)])))
        if dim <= MAX_DENSE_DIM and count > 10 * dim:
            spread = np.linalg.slogdet(np.atleast_2d(np.cov(z.T)))[1]
        else:
            spread = np.log(z.var(axis=0)).sum()
        bound = height + (dim + float(spread)) / 2 + mode.log_volume
        # Draws that have not moved say nothing of the mass around them.
        return bound if math.isfinite(bound) else math.inf
