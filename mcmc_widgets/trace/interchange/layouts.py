"""Notice draws whose chains are laid out in another way than their shape suggests.

Both tests rest on one fact: different chains are independent, but the draws of one chain are not.
"""

import math

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.trace.statistics.convergence import MIN_DRAWS

CHANCE = 6
"""Standard errors by which a correlation must stand out before it counts as real."""
MOST_WALKERS = 1000


def looks_swapped(draws: Array) -> bool:
    """Tell whether `(chain, draw, dim)` is really `(draw, chain, dim)`.

    Many short chains are common on a GPU, so the shape alone cannot tell. But if a value is more
    correlated with the next chain's than with the next draw's, the first axis is time.
    """
    chains, length, _ = draws.shape
    if chains <= length:
        return False
    if length < MIN_DRAWS:
        return True
    scores = _standardised(draws[-2000:, :200, :50])
    across = np.abs((scores[1:] * scores[:-1]).mean(axis=(0, 1)))
    along = np.abs((scores[:, 1:] * scores[:, :-1]).mean(axis=(0, 1)))
    return bool((across - along > CHANCE / math.sqrt(scores[..., 0].size)).any())


def interleaved_chains(chain: Array) -> int:
    """Count the chains that take turns in the rows of `(draw, dim)`, as in emcee's flat chain.

    With `n` of them, the autocorrelation at lag `n` stands out from that at all shorter lags.
    """
    scores = _standardised(chain[None, -100_000:, :10])[0]
    rows, lags = len(scores), min(len(scores) // MIN_DRAWS, MOST_WALKERS) + 1
    power = np.abs(np.fft.rfft(scores, 2 * rows, axis=0)) ** 2
    correlations = np.fft.irfft(power.mean(axis=1))[1:lags] / rows
    shorter = np.maximum.accumulate(np.abs(correlations))[:-1]
    peaks = np.flatnonzero(correlations[1:] - shorter > CHANCE / math.sqrt(rows)) + 2
    return next((int(lag) for lag in peaks if len(chain) % lag == 0), 1)


def _standardised(draws: Array) -> Array:
    """Give each column mean 0 and sd 1. A column that is constant or not finite becomes 0."""
    with np.errstate(all="ignore"):
        scores = (draws - draws.mean(axis=(0, 1))) / draws.std(axis=(0, 1))
    return np.where(np.isfinite(scores), scores, 0)
