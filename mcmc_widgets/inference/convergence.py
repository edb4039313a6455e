"""ESS, R-hat and MCSE from arviz-stats, guarded against the cases in which they mislead."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from mcmc_widgets.model.arrays import Array, Vector

FEWEST = 8
"""Draws a chain below which nothing is estimated."""
QUICK = 4000
"""The draws, over all chains, that `quick_ess` and `quick_r_hat` work on."""


def array_stats() -> Any:
    from arviz_stats.base import array_stats

    return array_stats


def never_moved(draws: Array) -> Any:
    """`[chain, parameter]`. Equal floats can have a variance of 1e-32, so compare the values."""
    if draws.shape[1] < 2:
        return np.zeros(draws.shape[::2], bool)
    still = (draws[:, :: max(draws.shape[1] // 50, 1)] == draws[:, :1]).all(axis=1)
    return (draws == draws[:, :1]).all(axis=1) if still.any() else still


def _measure(draws: Array, name: str, **options: Any) -> Vector:
    """One of arviz-stats' diagnostics for each parameter of `(chain, draw, dim)` draws."""
    result = np.full(draws.shape[2], np.nan)
    usable = ~never_moved(draws).any(axis=0)
    if draws.shape[1] >= FEWEST and usable.any():
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            values = np.ascontiguousarray(np.moveaxis(draws, 2, 0)[usable])
            result[usable] = getattr(array_stats(), name)(values, **options)
    return result


def ess_bulk(draws: Array) -> Vector:
    return _measure(draws, "ess", method="bulk")


def ess_tail(draws: Array) -> Vector:
    return _measure(draws, "ess", method="tail", prob=(0.05, 0.95))


def mcse_mean(draws: Array) -> Vector:
    return _measure(draws, "mcse", method="mean")


def r_hat(draws: Array) -> Vector:
    """A single chain is compared with itself, half against half."""
    if len(draws) == 1:
        half = draws.shape[1] // 2
        draws = np.stack([draws[0, :half], draws[0, half : 2 * half]])
    return _measure(draws, "rhat")


def _stride(draws: Array) -> int:
    return max(math.ceil(draws.shape[1] / max(QUICK // len(draws), 1000)), 1)


def quick_r_hat(draws: Array) -> Vector:
    """R-hat at a bounded cost. Thinning leaves both of the variances that it compares."""
    return r_hat(draws[:, :: _stride(draws)])


def quick_ess(draws: Array) -> Vector:
    """Bulk ESS or, for a long run, that of the mean, worked out from the means of blocks."""
    size = _stride(draws)
    if size == 1:
        return ess_bulk(draws)
    chains, length, dim = draws.shape
    blocks = draws[:, : length // size * size].reshape(chains, -1, size, dim)
    means = np.full(size, 1 / size) @ blocks
    with np.errstate(all="ignore"):
        variance = draws[:, :: max(size // 4, 1)].var(axis=(0, 1))
        ess = np.minimum(variance / mcse_mean(means) ** 2, chains * length * math.log10(length))
    return np.where(never_moved(draws).any(axis=0), np.nan, ess)


def of_slowest(measure: Callable[[Array], Vector], draws: Array, most: int | None) -> Vector:
    """`measure` for just the `most` parameters that look slowest to mix, and NaN for the rest.

    They are those with the largest share of their variance between stretches of the chains.
    """
    if most is None or draws.shape[2] <= most or draws.shape[1] < FEWEST:
        return measure(draws)
    some = draws[:, :: _stride(draws)]
    means = np.concatenate([part.mean(axis=1) for part in np.array_split(some, FEWEST, axis=1)])
    with np.errstate(all="ignore"):
        slowest = np.argsort(-means.var(axis=0) / some.var(axis=(0, 1)))[:most]
    result = np.full(draws.shape[2], np.nan)
    result[slowest] = measure(draws[..., slowest])
    return result
