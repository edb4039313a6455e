"""`ModeVisits`: the share of the draws in each mode, beside the share that it is due."""

import math
from collections.abc import Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.limits import MAX_DENSE_DIM
from mcmc_widgets.survey.climb import CORE_SHARE, WELL_VISITED, Mode, in_core
from mcmc_widgets.survey.results import FEWEST_A_CHAIN, Region, stride
from mcmc_widgets.survey.search import LEAST_SHARE


class ModeVisits:
    """Draws, compared with the regions that the survey measured.

    The curvature at a mode says little of the mass around it, and a hierarchy's mode may be far
    from all its mass. So only cores are compared: their mass has been measured, and right draws
    visit each core in proportion to it, whatever the density does elsewhere.
    """

    def __init__(self, regions: Sequence[Region], positions: Array, log_density: float) -> None:
        """Assign each draw to a mode. `log_density` is their mean, in unbounded coordinates."""
        chains, _, dim = positions.shape
        self._regions, self._modes = regions, [region.mode for region in regions]
        self._points = positions[:, :: stride(positions)].reshape(-1, dim)
        self._log_density = log_density
        squared = np.array([mode.squared_distance(self._points) for mode in self._modes])
        heights = np.array([[mode.log_density] for mode in self._modes]) - squared / 2
        belongs = heights.argmax(axis=0) == np.arange(len(regions))[:, None]
        self._belongs = belongs.reshape(len(regions), chains, -1)
        self._in_cores = in_core(squared, dim).mean(axis=1) / CORE_SHARE

    def homes(self) -> list[Region]:
        """Return the regions that some chain hardly ever leaves."""
        if self._belongs.shape[2] < FEWEST_A_CHAIN:
            return []
        kept_to = (self._belongs.mean(axis=2) >= 1 - LEAST_SHARE).any(axis=1)
        return [self._regions[index] for index in np.flatnonzero(kept_to).tolist()]

    def due_and_seen(self, index: int) -> tuple[float, float]:
        """Return the share of the draws that a region should have, and the share that it has."""
        shares = self._belongs.mean(axis=(1, 2))
        twins = [mode.is_twin_of(self._modes[index]) for mode in self._modes]
        if sum(twins) > 1 and twins[shares.argmax()]:
            # By symmetry they have equal mass, wherever in their basins it lies.
            return float(shares[twins].mean()), float(shares[index])
        log_masses = np.array([mode.log_mass for mode in self._modes])
        yardstick = int(self._in_cores.argmax())
        if self._in_cores[yardstick] >= WELL_VISITED:
            seen = self._in_cores
            due = seen[yardstick] * np.exp(log_masses - log_masses[yardstick])
            elsewhere = max(1 - seen.sum(), 0.0)
            total, total_seen = due.sum() + elsewhere, seen.sum() + elsewhere
            return float(due[index] / total), float(seen[index] / total_seen)
        odds = np.exp(min(log_masses[index] - self._most_log_mass(self._modes[index]), 30))
        return float(odds / (1 + odds)), float(self._in_cores[index])

    def _most_log_mass(self, mode: Mode) -> float:
        """Return an upper bound on the mass where the draws are, on the scale of `Mode.log_mass`.

        That mass is exp(mean log-density + entropy), and no entropy exceeds that of a Normal with
        the same covariance.
        """
        z = mode.coordinates.from_user(self._points)
        count, dim = z.shape
        if dim <= MAX_DENSE_DIM and count > 10 * dim:
            spread = np.linalg.slogdet(np.atleast_2d(np.cov(z.T)))[1]
        else:
            spread = np.log(z.var(axis=0)).sum()
        bound = self._log_density + (dim + float(spread)) / 2 + mode.log_volume
        # Draws that have not moved say nothing of the mass around them.
        return bound if math.isfinite(bound) else math.inf
