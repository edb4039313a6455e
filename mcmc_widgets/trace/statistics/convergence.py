"""ESS, R-hat and MCSE of a run, guarded against the cases in which they mislead."""

from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.trace.statistics import estimators

MIN_DRAWS = 8
"""The fewest draws a chain from which an ESS or an R-hat is estimated."""
MAX_R_HAT = 1.01
MIN_ESS = 100
"""The least bulk and tail ESS a chain. Both limits are from Vehtari et al. (2021)."""
FAR_APART = 1.05
"""An R-hat that a somewhat longer run will not cure."""
PIECE = 40_000
"""How many numbers are measured at once. This bounds the memory, and the wait in a widget."""

Measure: TypeAlias = Literal["mcse_mean", "ess_bulk", "ess_tail", "r_hat"]
MEASURES: tuple[Measure, ...] = get_args(Measure)


def never_moved(draws: Array) -> Flags:
    """Mark each `[chain, parameter]` whose draws are all equal. A variance would not be exact."""
    if draws.shape[1] < 2:
        return np.zeros(draws.shape[::2], bool)
    still = (draws[:, :: max(draws.shape[1] // 50, 1)] == draws[:, :1]).all(axis=1)
    return np.asarray((draws == draws[:, :1]).all(axis=1) if still.any() else still)


def stuck(draws: Array) -> Flags:
    """Mark each `[chain, parameter]` that never moved, although it should have.

    A column that seldom changes in any chain, such as a rare indicator, is not expected to.
    """
    still = never_moved(draws)
    if not still.any():
        return still
    frozen = np.asarray(still.all(axis=1))
    if frozen.any() and not frozen.all():
        # A chain may rightly stay at a point where the moving chains spend most of their time.
        others = draws[~frozen, :1000]
        for chain in np.flatnonzero(frozen):
            if (others == draws[chain, 0]).all(axis=2).mean() > 0.9:
                still[chain] = False
    changes = np.diff(draws[~frozen, :1000], axis=1) != 0
    lively = (
        changes.sum(axis=1).max(axis=0, initial=0)
        > changes.any(axis=2).sum(axis=1).max(initial=0) / 2
    )
    return np.asarray(still & (frozen[:, None] | lively))


class Convergence:
    """The ESS, R-hat and MCSE of `(chain, draw, parameter)` draws, each computed once, in pieces.

    They are NaN for a column that is constant, stuck or not finite.
    """

    def __init__(self, draws: Array) -> None:
        self.draws = draws
        self._results = {measure: np.full(draws.shape[2], np.nan) for measure in MEASURES}
        self._done = dict.fromkeys(self._results, 0)

    def __getitem__(self, measure: Measure) -> Vector:
        while self.work(measure):
            pass
        return self._results[measure]

    def work(self, measure: Measure) -> bool:
        """Compute a measure for a few more columns. Return False if all were done already."""
        if (done := self._done[measure]) >= len(self._usable):
            return False
        size = max(PIECE // self.draws[..., 0].size, 1)
        columns = self._usable[done : done + size]
        values = self.columns(columns)
        finite = np.isfinite(values).all(axis=(1, 2))
        if finite.any():
            with np.errstate(all="ignore"):
                self._results[measure][columns[finite]] = self._measure(measure, values[finite])
        self._done[measure] = done + size
        return True

    def columns(self, columns: Indices) -> Array:
        """Return `(column, chain, draw)`, as the estimators take them."""
        return np.ascontiguousarray(np.moveaxis(self.draws, 2, 0)[columns])

    def _measure(self, measure: Measure, values: Array) -> Any:
        return getattr(estimators, measure)(values)

    @cached_property
    def stuck(self) -> Flags:
        return stuck(self.draws)

    @cached_property
    def _usable(self) -> Indices:
        draws = self.draws
        if draws.shape[1] < MIN_DRAWS or not len(draws):
            return np.empty(0, np.intp)
        constant = never_moved(draws).all(axis=0) & (draws[:, 0] == draws[0, 0]).all(axis=0)
        return np.flatnonzero(~(constant | self.stuck.any(axis=0)))


def mcse_mean(draws: Array) -> Vector:
    return Convergence(draws)["mcse_mean"]
