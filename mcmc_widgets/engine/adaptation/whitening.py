"""Fit an affine map (a mass matrix) to draws alone, for a sampler that uses no gradients."""

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.limits import MAX_DENSE_DIM
from mcmc_widgets.model.maps.transforms import Coordinates

FEWEST = 25
"""The fewest steps from which a map is fitted."""
CONTRADICTED = 0.2
"""The gain in log scale that the parameters' own axes must show before they replace a dense map."""
DIFFUSION = 4
"""The apparent ESS of a chain that has only diffused, and has not crossed the posterior."""


def fit_to_draws(draws: Array, old: Coordinates) -> Coordinates:
    """Improve the map `old` from draws of shape `(step, chain, dim)`, or return it unchanged."""
    assert old.shift is not None
    assert old.scale is not None
    moved = np.isfinite(draws.var(axis=0)).all() and np.ptp(draws, axis=0).max(axis=0).all()
    if len(draws) < FEWEST or not moved:
        return old
    flat = draws.reshape(-1, draws.shape[-1])
    # Draws alone cannot support a low-rank part.
    base = old.with_affine(old.shift, old.scale) if old.low_rank else old
    if old.scale.ndim == 2:
        plain = old.with_affine(flat.mean(axis=0), flat.std(axis=0))
        if _box_width(flat, plain) < _box_width(flat, old) - CONTRADICTED:
            base = plain
    z = base.whiten(flat).reshape(draws.shape)
    if not z.var(axis=0).max(axis=0).all():
        return old
    shift, scale = estimate_whitening(z)
    return base.whitened(shift, scale) if shift.any() or (scale != 1).any() else base


def _box_width(points: Array, coordinates: Coordinates) -> float:
    """Return the mean log standard deviation of the points along the axes of `coordinates`."""
    sides = np.log(coordinates.whiten(points).std(axis=0))
    return float(sides.mean() + coordinates.log_volume / sides.size)


def draws_misfit(draws: Array, coordinates: Coordinates) -> float:
    """Measure how badly `coordinates` fit the draws, as the log of their typical radius."""
    dim = draws.shape[-1]
    z = coordinates.whiten(draws.reshape(-1, dim))
    return float(np.log(np.mean(z**2)) / 2 + coordinates.log_volume / dim)


def estimate_whitening(draws: Array) -> tuple[Vector, Array]:
    """Estimate the shift and scale that whiten `draws`, which have the shape `(step, chain, dim)`.

    The draws are in coordinates that are already meant to be white, so each estimate is shrunk
    towards "no change" by the share of it that noise would explain. Few draws in many dimensions
    thus give a diagonal scale, and none at all leave the map as it is.
    """
    dim = draws.shape[-1]
    shift, centred = draws.mean(axis=(0, 1)), draws - draws.mean(axis=0)
    variance = np.mean(centred**2, axis=(0, 1))
    unit = centred / np.sqrt(variance)
    count = unit.shape[0] * unit.shape[1]
    # Second moments of a chain with lag-one correlation rho are worth this many independent ones.
    rho = max(1 - float(np.mean(np.diff(unit, axis=0) ** 2)) / 2, 0.5)
    effective = max(count * (1 - rho**2) / (1 + rho**2), 2.0)
    # A chain that has not crossed the posterior many times looks less correlated than it is.
    cautious = effective**2 / (effective + 10)

    log_variance = np.log(variance)
    common = log_variance.mean()
    uneven = log_variance - common
    signal = _signal_share(noise=3 * (dim - 1) / cautious, total=float(uneven @ uneven))
    # Until then it has not found the centre either, nor shown that the posterior is no wider.
    crossings = max(effective - DIFFUSION * unit.shape[1], 1e-9)
    common *= _signal_share(6 / dim / (cautious if common > 0 else crossings), float(common**2))
    shift *= _signal_share(2 * (dim + 2) / crossings, float(shift**2 @ (1 / variance)))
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


def _signal_share(noise: float, total: float) -> float:
    """Return the James-Stein shrinkage factor: the share of a sum of squares that is not noise."""
    return 1 - noise / total if total > noise else 0.0
