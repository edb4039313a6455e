"""ESS, R-hat and MCSE for ensembles, whose walkers are not independent chains."""

from typing import Any

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.trace.statistics.convergence import MIN_DRAWS, Convergence, Measure
from mcmc_widgets.trace.statistics.estimators import below_tail_quantiles, ess_mean
from mcmc_widgets.trace.statistics.ranks import normal_scores
from mcmc_widgets.trace.trace import Column

BATCHES = 200
"""Each walker's path is averaged in about this many batches. The error of its mean is the same."""


def folded(column: Column, chains: int) -> Column:
    """Reshape `(chain × walker, draw, ...)` to `(chain, draw × walker, ...)`."""
    rows, length, *rest = column.shape
    by_walker = column.reshape(chains, rows // chains, length, *rest)
    return by_walker.swapaxes(1, 2).reshape(chains, length * rows // chains, *rest)


class EnsembleConvergence(Convergence):
    """R-hat compares whole ensembles. The ESS is found from the error of an ensemble's average.

    That average, sweep by sweep, is one series whose autocorrelation includes the dependence
    between walkers (Goodman and Weare 2010). It cannot show walkers that keep apart, as in two
    modes, so the ESS is never put above what they would give as separate chains.
    """

    def __init__(self, draws: Array, chains: int) -> None:
        super().__init__(folded(draws, chains)[:, : None if draws.shape[1] >= MIN_DRAWS else 0])
        self._walkers = len(draws) // chains

    def _measure(self, measure: Measure, values: Array) -> Any:
        match measure:
            case "r_hat":
                return super()._measure(measure, values)
            case "mcse_mean":
                return np.sqrt(values.var(axis=(1, 2)) / self._ess(values))
            case "ess_bulk":
                return self._ess(normal_scores(values))
            case "ess_tail":
                return np.fmin(*map(self._ess, below_tail_quantiles(values)))

    def _ess(self, values: Array) -> Array:
        columns, chains, _ = values.shape
        sweeps = values.reshape(columns, chains, -1, self._walkers)
        size = max(sweeps.shape[2] // BATCHES, 1)
        whole = sweeps[:, :, sweeps.shape[2] % size :]
        batches = whole.reshape(columns, chains, -1, size, self._walkers).mean(axis=3)
        apart = batches.swapaxes(2, 3).reshape(columns, chains * self._walkers, -1)
        sizes = (
            ess_mean(series) / series.var(axis=(1, 2)) for series in (sweeps.mean(axis=3), apart)
        )
        return np.asarray(values.var(axis=(1, 2)) * np.fmin(*sizes))
