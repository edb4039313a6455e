"""A better first map, for a sampler whose proposals are only as good as the map that they are in.

The curvature at a mode misses the centre and the width of a skewed posterior, and a chain that
proposes from it is slow to show them, as it sticks in the tails. Weighted draws show them at once.
This is adaptive importance sampling (Cappé et al. 2008), with a single Student t.
"""

import math
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.mapped import seen_from
from mcmc_widgets.model.maps.transforms import Coordinates

ROUND = 250
"""Draws between two fits."""
DEGREES = 6
"""Of the t. Its tails are heavier than most posteriors', which keeps the weights bounded."""
GOOD = 0.85
"""Weights that are worth this share of what a standard Normal's would be leave little to gain."""
HOPELESS = 5
"""Effective draws in a round, at which a few carry all, as happens with dozens of parameters."""
DRAWS_A_PARAMETER = 15
"""Effective draws, below which the noise in a covariance is worse than the curvature's bias."""


class Weighted(NamedTuple):
    positions: Array
    weights: Vector


def matched_to_moments(target: Density, guess: Coordinates, evaluations: float) -> Coordinates:
    """`guess`, recentred and rescaled within so many evaluations, and the same for every seed.

    It may also drop the map of the bounds. Logs and logits straighten most posteriors, but they
    bend a ridge that is straight in the user's own parameters.
    """
    rng, best = np.random.default_rng(0), guess
    target, pool = target.fork(), Weighted(np.empty((0, target.dim)), np.empty(0))
    with np.errstate(all="ignore"):
        for _ in range(int(evaluations // ROUND)):
            z = rng.standard_normal((ROUND, target.dim))
            z /= np.sqrt(rng.chisquare(DEGREES, (ROUND, 1)) / DEGREES)
            weights = _weights(z, np.array(seen_from(best, target).many(z)))
            if not HOPELESS < weights.sum() < GOOD * _weights(z, -np.vecdot(z, z) / 2).sum():
                break
            latest = Weighted(best.to_user(z[weights > 0]), weights[weights > 0])
            pool = Weighted(*(np.concatenate(pair) for pair in zip(pool, latest, strict=True)))
            if pool.weights.sum() >= DRAWS_A_PARAMETER * target.dim:
                fits = (_normal_fit(pool, Coordinates(bounds)) for bounds in (guess.bounds, None))
                best, _ = min([(best, math.inf), *fits], key=lambda fit: fit[1])
    return best


def _weights(z: Array, log_densities: Vector) -> Vector:
    """Of draws from the t. They sum to their effective number, so that rounds pool by worth."""
    log_t = -(DEGREES + z.shape[1]) / 2 * np.log1p(np.vecdot(z, z) / DEGREES)
    weights = np.exp(log_densities - log_t - np.max(log_densities - log_t))
    return np.asarray(weights * weights.sum() / (weights @ weights))


def _normal_fit(pool: Weighted, plain: Coordinates) -> tuple[Coordinates, float]:
    """The Normal that fits best in `plain`, and its cross-entropy, as in Box and Cox (1964)."""
    u, shares = plain.from_user(pool.positions), pool.weights / pool.weights.sum()
    centre = shares @ u
    try:
        root = np.linalg.cholesky((shares * (u - centre).T) @ (u - centre))
    except np.linalg.LinAlgError:  # A ridge so thin that rounding hides its width.
        return plain, math.inf
    fitted = plain.with_affine(centre, root)
    return fitted, fitted.log_volume + float(np.sum(shares * plain.log_jacobian(u)))
