"""Estimate, from a window of draws, the affine map that would make the posterior round."""

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.limits import MAX_DENSE_DIM
from mcmc_widgets.model.transforms import Coordinates

MILD = 10
"""The `Coordinates.slant` that a diagonal map can put up with."""


def estimate_whitening(draws: Array) -> tuple[Vector, Array]:
    """The shift and scale that whiten `draws`, shaped `(step, chain, dim)`.

    The draws are in coordinates that are already meant to be white, so each estimate is shrunk
    towards "no change" by the share of it that noise would explain. Few draws in many dimensions
    thus give a diagonal scale, and none at all leave the map as it is.
    """
    dim = draws.shape[-1]
    shift, centred = draws.mean(axis=(0, 1)), draws - draws.mean(axis=0)
    variance = np.mean(centred**2, axis=(0, 1))
    if not np.isfinite(variance).all() or (np.ptp(draws, axis=0).max(axis=0) == 0).any():
        return shift, np.ones(dim)
    unit = centred / np.sqrt(variance)
    count = unit.shape[0] * unit.shape[1]
    # Second moments of a chain with lag-one correlation rho are worth this many independent ones.
    rho = max(float(np.mean(unit[1:] * unit[:-1])), 0.5)
    effective = max(count * (1 - rho**2) / (1 + rho**2), 2.0)
    # A chain that has not crossed the posterior many times looks less correlated than it is.
    cautious = effective**2 / (effective + 10)

    log_variance = np.log(variance)
    common = log_variance.mean()
    uneven = log_variance - common
    signal = _signal_share(noise=3 * (dim - 1) / cautious, total=float(uneven @ uneven))
    sd = np.exp((common + signal * uneven) / 2)
    if not 1 < dim <= MAX_DENSE_DIM:
        return shift, sd
    flat = unit.reshape(count, dim)
    pairs = ~np.eye(dim, dtype=bool)
    correlation = flat.T @ flat / count
    r = correlation[pairs]
    signal = _signal_share(noise=1.5 * float(np.sum((1 - r**2) ** 2)) / cautious, total=r @ r)
    if signal == 0:
        return shift, sd
    correlation[pairs] *= min(signal, 1 - 1 / effective**2)
    return shift, sd[:, None] * np.linalg.cholesky(correlation)


def diagonal_if_enough(coordinates: Coordinates) -> Coordinates:
    """`coordinates` without its correlations, unless they are strong.

    This is for a posterior with no proper peak, such as a funnel. No one covariance describes it,
    and a dense map makes trajectories turn back from the neck without a divergence to show for it.
    """
    if coordinates.scale is None or coordinates.scale.ndim == 1 or coordinates.slant > MILD:
        return coordinates
    sd = np.linalg.norm(coordinates.scale, axis=1)
    return Coordinates(coordinates.bounds, coordinates.shift, sd, coordinates.jacobian)


def _signal_share(noise: float, total: float) -> float:
    """James and Stein's factor: how much of a sum of squares is not noise."""
    return 1 - noise / total if total > noise else 0.0
