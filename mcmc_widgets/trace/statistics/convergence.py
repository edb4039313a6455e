"""ESS, R-hat and MCSE from arviz-stats, guarded against the cases in which they mislead."""

import warnings
from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.trace.statistics.ranks import folded, normal_scores, split

MIN_DRAWS = 8
"""Draws a chain below which nothing is estimated."""
MAX_R_HAT = 1.01
MIN_ESS = 100
"""For each chain, in the bulk and in the tails. Both limits are from Vehtari et al. (2021)."""
FAR_APART = 1.05
"""An R-hat that a somewhat longer run will not cure."""
PIECE = 40_000
"""How many numbers go to arviz-stats at once, which bounds its memory and each wait for it."""

Measure: TypeAlias = Literal["mcse_mean", "ess_bulk", "ess_tail", "r_hat", "ess_tail_if_low"]
"""The last is the tail ESS where that may be under its limit, and elsewhere infinite."""
MEASURES: tuple[Measure, ...] = ("mcse_mean", "ess_bulk", "ess_tail", "r_hat")
"""Those of the summary."""


def array_stats() -> Any:
    """Imported on use, since it takes most of a second."""
    from arviz_stats.base import array_stats

    return array_stats


def never_moved(draws: Array) -> Flags:
    """`[chain, parameter]`. Equal floats can have a variance of 1e-32, so compare the values."""
    if draws.shape[1] < 2:
        return np.zeros(draws.shape[::2], bool)
    still = (draws[:, :: max(draws.shape[1] // 50, 1)] == draws[:, :1]).all(axis=1)
    return np.asarray((draws == draws[:, :1]).all(axis=1) if still.any() else still)


def stuck(draws: Array) -> Flags:
    """`[chain, parameter]`: where a chain stood still and should not have.

    A column that seldom changes in any chain, such as a rare indicator, is not expected to.
    """
    still = never_moved(draws)
    if not still.any():
        return still
    frozen = np.asarray(still.all(axis=1))
    changes = np.diff(draws[~frozen, :1000], axis=1) != 0
    lively = (
        changes.sum(axis=1).max(axis=0, initial=0)
        > changes.any(axis=2).sum(axis=1).max(initial=0) / 2
    )
    return np.asarray(frozen[:, None] | (still & lively))


class Convergence:
    """The measures of `(chain, draw, parameter)` draws, each worked out once, in pieces.

    They are NaN for a column that is constant, stuck or not finite.
    """

    def __init__(self, draws: Array) -> None:
        self.draws = draws
        self._results = {measure: np.full(draws.shape[2], np.nan) for measure in get_args(Measure)}
        self._done = dict.fromkeys(self._results, 0)

    def __getitem__(self, measure: Measure) -> Vector:
        while self.work(measure):
            pass
        return self._results[measure]

    def is_ready(self, measure: Measure) -> bool:
        return self._done[measure] >= len(self._usable)

    def work(self, measure: Measure) -> bool:
        """Do one more piece, and say whether there was one to do."""
        if self.is_ready(measure):
            return False
        done, size = self._done[measure], max(PIECE // self.draws[..., 0].size, 1)
        columns = self._usable[done : done + size]
        values = self.columns(columns)
        finite = np.isfinite(values).all(axis=(1, 2))
        if finite.any():
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                self._results[measure][columns[finite]] = self._measure(measure, values[finite])
        self._done[measure] = done + size
        return True

    def of_columns(self, columns: list[int]) -> "Convergence":
        """Which chains are stuck is still judged from all the columns."""
        part = Convergence(self.draws[..., columns])
        part.stuck = self.stuck[:, columns]
        return part

    def columns(self, columns: Indices) -> Array:
        """`(column, chain, draw)`, as arviz-stats takes them."""
        return np.ascontiguousarray(np.moveaxis(self.draws, 2, 0)[columns])

    def _measure(self, measure: Measure, values: Array) -> Any:
        return _measured(measure, values)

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


def _measured(measure: Measure, values: Array) -> Any:
    """`values` are `(parameter, chain, draw)`."""
    match measure:
        case "mcse_mean":
            return array_stats().mcse(values, method="mean")
        case "ess_bulk":
            return array_stats().ess(normal_scores(split(values)), method="identity")
        case "ess_tail":
            return array_stats().ess(_in_tails(values), method="identity").min(axis=0)
        case "ess_tail_if_low":
            tails = _in_tails(values)
            sizes = np.full(len(values), np.inf)
            if (low := ~(_cautious_ess(tails).min(axis=0) > MIN_ESS * values.shape[1])).any():
                sizes[low] = array_stats().ess(tails[:, low], method="identity").min(axis=0)
            return sizes
        case "r_hat":
            bulk, tails = (array_stats().rhat(z, method="identity") for z in r_hat_scores(values))
            return np.where(tails > bulk, tails, bulk)


def _in_tails(values: Array) -> Array:
    """`(2, parameter, half chain, draw)`: whether a draw is below the 5% and the 95% quantile."""
    return np.asarray(split(values) <= tail_cuts(values))


def tail_cuts(values: Array) -> Array:
    """`(2, parameter, 1, 1)`: the 5% and the 95% quantile."""
    # NumPy's sort is far quicker than the partition in its quantile, which then has little to do.
    ordered = np.sort(values.reshape(len(values), -1), axis=1)
    return np.asarray(np.quantile(ordered, [0.05, 0.95], axis=1)[..., None, None])


def _cautious_ess(halves: Array) -> Array:
    """Well under the ESS, at a fraction of its cost. It only decides what is measured properly.

    The autocorrelation time is taken from batch means. The usual estimate counts the variance
    between half chains up to twice, and so this counts that and the batches' both twice.
    """
    chains, length = halves.shape[-2:]
    share = halves.mean(axis=(-2, -1))
    times = []
    for batches in (1, min(4, length), min(16, length)):
        size = length // batches
        means = halves[..., : batches * size].reshape(*share.shape, -1, size).mean(axis=-1)
        times.append(size * means.var(axis=-1, ddof=1) / (share * (1 - share)))
    return np.asarray(
        chains * length / (2 * times[0] + 2 * np.max([*times[1:], np.ones_like(share)], axis=0))
    )


def r_hat_scores(values: Array) -> tuple[Array, Array]:
    """The half chains that R-hat compares: for their location, and for their spread."""
    if values.shape[1] == 1:  # It is compared with itself, half against half.
        values = values[..., : values.shape[2] // 2 * 2].reshape(len(values), 2, -1)
    halves = split(values)
    return normal_scores(halves), normal_scores(folded(halves))


def mcse_mean(draws: Array) -> Vector:
    return Convergence(draws)["mcse_mean"]
