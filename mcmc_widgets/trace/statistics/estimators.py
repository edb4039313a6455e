"""Estimators of the effective sample size (ESS), R-hat and their relatives, in NumPy alone.

ESS and R-hat follow Vehtari et al. (2021), and the tests compare them with arviz-stats. Arrays have
the shape `(..., chain, draw)`, and each result has the shape of the leading axes.
"""

import math
from statistics import NormalDist

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.trace.statistics.ranks import folded, normal_scores, pooled_chains, split

MIN_WEIGHTS = 100
"""Pareto k is not estimated from fewer weights than this."""


def autocovariance(values: Array) -> Array:
    """Return the autocovariance of each series on the last axis, at lags 0, 1, 2 and so on."""
    length = values.shape[-1]
    # Padding stops the ends from wrapping round, and these lengths make the transform fast.
    size = min(k * 2 ** math.ceil(math.log2(max(2 * length / k, 1))) for k in (4, 5, 6))
    spectrum = np.fft.rfft(values - values.mean(axis=-1, keepdims=True), size)
    return np.asarray(
        np.fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[..., :length] / length
    )


def autocorrelation(values: Array) -> Array:
    """Return the autocorrelation of each series on the last axis. It is NaN for a constant."""
    covariance = autocovariance(values)
    with np.errstate(invalid="ignore"):
        return covariance / covariance[..., :1]


def plain_ess(values: Array) -> Array:
    """Return the ESS of the chains as they are given, neither split nor ranked."""
    chains, length = values.shape[-2:]
    covariance = autocovariance(values).mean(axis=-2)
    within = covariance[..., :1] * length / (length - 1)
    between = values.mean(axis=-1).var(axis=-1, ddof=1, keepdims=True) if chains > 1 else 0
    with np.errstate(invalid="ignore", divide="ignore"):
        rho = 1 - (within - covariance) / (covariance[..., :1] + between)
    rho[..., 0] = 1

    # Geyer (1992): add the lags in pairs while the sums stay positive, and never let a sum rise.
    end = 2 * max((length - 1) // 2, 1)
    even, pairs = rho[..., :end:2], rho[..., :end:2] + rho[..., 1:end:2]
    counted = np.logical_and.accumulate(pairs[..., :-1] > 0, axis=-1)
    total = np.minimum.accumulate(pairs[..., :-1], axis=-1).sum(axis=-1, where=counted)
    following = np.where(pairs >= 0, even, np.maximum(even, 0))
    last = np.take_along_axis(following, counted.sum(axis=-1, keepdims=True), axis=-1)[..., 0]

    time = np.maximum(2 * total - 1 + last, 1 / math.log10(chains * length))
    return np.asarray(chains * length / np.where(np.ptp(values, axis=(-2, -1)) == 0, 1, time))


def ess_mean(values: Array) -> Array:
    """Return the ESS for estimating the mean."""
    return plain_ess(split(values))


def ess_bulk(values: Array) -> Array:
    """Return the ESS of the rank-normalised draws."""
    return plain_ess(normal_scores(split(values)))


def ess_tail(values: Array) -> Array:
    """Return the smaller of the ESS of the 5% quantile and the ESS of the 95% quantile."""
    return np.asarray(ess_mean(below_tail_quantiles(values)).min(axis=0))


def below_tail_quantiles(values: Array) -> Array:
    """Mark with 1 the draws up to the 5% quantile, and up to the 95%, on a new first axis."""
    # NumPy's sort is far quicker than the partition in its quantile, which then has little to do.
    quantiles = np.quantile(np.sort(pooled_chains(values)), [0.05, 0.95], axis=-1)
    return np.asarray(values <= quantiles[..., None, None], float)


def mcse_mean(values: Array) -> Array:
    """Return the Monte Carlo standard error of the mean."""
    return np.asarray(values.std(axis=(-2, -1), ddof=1) / np.sqrt(ess_mean(values)))


def r_hat(values: Array) -> Array:
    """Return the rank-normalised split R-hat: the larger of those for location and for spread."""
    squares = []
    for scores in r_hat_scores(values):
        between, within = scores.mean(-1).var(-1, ddof=1), scores.var(-1, ddof=1).mean(-1)
        with np.errstate(invalid="ignore", divide="ignore"):
            squares.append(between / within + 1 - 1 / scores.shape[-1])
    return np.asarray(np.sqrt(np.fmax(*squares)))


def r_hat_scores(values: Array) -> tuple[Array, Array]:
    """Return the half chains that R-hat compares: for their location, and for their spread."""
    *leading, chains, length = values.shape
    if chains == 1:  # A single chain is compared with itself, half against half.
        values = values[..., : length // 2 * 2].reshape(*leading, 2, -1)
    halves = split(values)
    return normal_scores(halves), normal_scores(folded(halves))


def bfmi(energy: Array) -> Array:
    """Return each chain's estimated Bayesian fraction of missing information (Betancourt 2016)."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(np.square(np.diff(energy)).mean(axis=-1) / energy.var(axis=-1, ddof=1))


def pareto_k(log_weights: Vector) -> float:
    """Return the shape of the weights' upper tail. Their moments exist up to order `1 / k`.

    The fit is that of Zhang and Stephens (2009), with the tail length and the prior of Vehtari et
    al. (2024). The result is NaN for weights that are too few, or too even to have a tail.
    """
    logs = np.sort(log_weights[log_weights > -math.inf])
    if logs.size < MIN_WEIGHTS:
        return math.nan
    weights, size = np.exp(logs - logs[-1]), int(min(logs.size / 5, 3 * math.sqrt(logs.size)))
    excess = weights[-size:] - weights[-size - 1]
    if weights.mean() > 2 / 3 or not np.ptp(excess):
        return math.nan
    points = 30 + math.isqrt(size)
    with np.errstate(all="ignore"):
        grid = 1 - np.sqrt(points / (np.arange(points) + 0.5))
        grid = 1 / excess[-1] + grid / (3 * excess[int(size / 4 + 0.5) - 1])
        shapes = np.log1p(-grid[:, None] * excess).mean(axis=1)
        log_likelihood = size * (np.log(-grid / shapes) - shapes - 1)
        best = np.average(grid, weights=np.exp(log_likelihood - log_likelihood.max()))
        return float((np.log1p(-best * excess).sum() + 10 * 0.5) / (size + 10))


def chi_squared_limit(freedom: int, chance: float) -> float:
    """Return the value that a chi-squared variable exceeds with probability about `chance`.

    The approximation is that of Wilson and Hilferty (1931). In the far tail it is a little high.
    """
    variance = 2 / (9 * freedom)
    return freedom * (1 - variance - NormalDist().inv_cdf(chance) * math.sqrt(variance)) ** 3
