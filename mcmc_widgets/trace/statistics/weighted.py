"""ESS and Monte Carlo error from weights, for draws that were resampled by them."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.samplers.protocol.population import Population, kish_ess
from mcmc_widgets.trace.statistics.convergence import Convergence, Measure
from mcmc_widgets.trace.statistics.estimators import chi_squared_limit

FALSE_ALARMS = 0.001
"""The accepted chance that a statistical test reports a fault in a healthy run."""


class Estimate(NamedTuple):
    """What independent repeats show about the error of each column."""

    variance: Vector
    """The variance of the repeats' average."""
    excess: Vector
    """The scatter over the stated error, where that is beyond chance, and elsewhere 1."""


def combined(estimates: Array, variances: Array) -> Estimate:
    """Combine `(repeat, column)`. If repeats differ by more than their errors, use the scatter."""
    repeats, columns = estimates.shape
    stated, excess = variances.mean(axis=0), np.ones(columns)
    if repeats > 1:
        ratio = estimates.var(axis=0, ddof=1) / stated
        real = ratio > chi_squared_limit(repeats - 1, FALSE_ALARMS / columns) / (repeats - 1)
        excess = np.where(real & (stated > 0), ratio, 1.0)
    return Estimate(stated * excess / repeats, np.sqrt(excess))


class WeightedConvergence(Convergence):
    """Statistics from `repeats`: independent sets of weighted points, with the draws' columns.

    Resampled draws have no order, so their errors come from the weights, and they have no R-hat.
    """

    def __init__(self, draws: Array, repeats: list[Population]) -> None:
        super().__init__(draws)
        self._repeats = [each for each in repeats if each.weights.any()]
        self.stuck = np.zeros(draws.shape[::2], bool)

    def work(self, measure: Measure) -> bool:
        if self._done[measure] or not (self._repeats and self.draws.size):
            return False
        with np.errstate(all="ignore"):
            self._results[measure][:] = self._measured(measure)
        self._done[measure] = 1
        return True

    @cached_property
    def of_means(self) -> Estimate:
        return self._estimate(lambda points: points)

    def _measured(self, measure: Measure) -> Vector | float:
        values = self.draws.reshape(-1, self.draws.shape[2])
        match measure:
            case "mcse_mean":
                return np.sqrt(self.of_means.variance)
            case "ess_bulk":
                return self._bulk(values.var(axis=0))
            case "ess_tail":
                low, high = np.quantile(values, [0.05, 0.95], axis=0)
                tails = self._estimate(lambda x: x < low), self._estimate(lambda x: x > high)
                worst = np.maximum(tails[0].variance, tails[1].variance)
                return np.where(worst > 0, 0.05 * 0.95 / worst, np.nan)
            case "r_hat":
                return np.nan

    def _bulk(self, variance: Vector) -> Vector:
        """Return Kish's ESS for independent points, or else the ESS that the MCSE implies."""
        if all(each.families is None and each.live is None for each in self._repeats):
            size = sum(kish_ess(each.weights) for each in self._repeats)
            return np.where(np.isfinite(variance), size, np.nan)
        return variance / self.of_means.variance

    def _estimate(self, function: Callable[[Array], Array]) -> Estimate:
        means, variances = [], []
        count = self.draws[..., 0].size / len(self._repeats)
        for each in self._repeats:
            weights = each.weights
            values = np.where(weights[:, None] > 0, function(each.points), 0.0)
            means.append(weights @ values)
            offsets, odd = values - means[-1], (count * weights) % 1
            # Resampling rounds each point's due number of copies up or down, at random.
            rounding = (odd * (1 - odd)) @ offsets**2 / count**2
            variances.append(each.variance_of_sum(weights[:, None] * offsets) + rounding)
        return combined(np.array(means), np.array(variances))
