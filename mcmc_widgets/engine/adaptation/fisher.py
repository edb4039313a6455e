"""Fit an affine map (a mass matrix) to points and their gradients together.

A standard Normal's gradient at `z` is `-z`. The affine map that brings a posterior closest to that
(in Fisher divergence) gives the points and the gradients the same covariance. For a Normal it is
exact after `dim + 1` points, wherever they lie, where draws alone would need thousands.
"""

import math

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.limits import MAX_DENSE_DIM
from mcmc_widgets.model.maps.transforms import Coordinates, LowRank

MAX_GROWTH = 10
"""The largest ratio of a map's scale to the spread of the points. A constant slope has no scale."""
NOISE = 1.4
"""The factor by which a direction must be too wide or too narrow before it is corrected. Smaller
errors cost little, and often arise by chance.
"""
MILD = 10
"""The ratio of scales up to which the map stays diagonal, if the target has no proper mode. Such a
target is often a funnel, where a dense map makes trajectories avoid the neck with no divergence.
"""
MAX_RANK = 32
"""The most directions in a low-rank map. Each one adds to the cost of every gradient."""
MAX_SPAN_POINTS = 250
"""The most points that are used to find those directions. The work grows with their square."""


def fit_to_gradients(points: Array, gradients: Array, guess: Coordinates) -> Coordinates | None:
    """Fit an affine map to points `u` and their gradients, or return None if they do not vary.

    It rescales some axes and then stretches a few directions. The axes are those of `guess`, unless
    the parameters' own suit better: the curvature at a mode may say nothing of the mass.
    """
    assert guess.scale is not None
    centre, gradients = points.mean(axis=0), gradients - gradients.mean(axis=0)
    if not (np.ptp(points, axis=0).all() and np.isfinite(points.var(0) * gradients.var(0)).all()):
        return None
    axes = [np.ones(centre.size), *([guess.scale] if guess.scale.ndim == 2 else [])]
    fits = [_rescaled(guess.with_affine(centre, each), points, gradients) for each in axes]
    base, _ = min(fits, key=lambda fit: fit[1])
    assert base.scale is not None
    low_rank = _stretches(base.whiten(points), base.gradient_in_z(gradients))
    if not low_rank.stretches.size:
        return base
    if centre.size > MAX_DENSE_DIM:
        return base.with_affine(centre, base.scale, low_rank)
    directions, stretches = low_rank
    if guess.scale.ndim == 1 and max(stretches.max(), 1) / min(stretches.min(), 1) < MILD:
        return base
    matrix = np.eye(centre.size) + (directions.T * (stretches - 1)) @ directions
    return base.whitened(np.zeros(centre.size), matrix)


def _rescaled(base: Coordinates, points: Array, gradients: Array) -> tuple[Coordinates, float]:
    """Give each axis of `base` its best scale, and also return the Fisher divergence."""
    spread = base.whiten(points).std(axis=0)
    pull = np.maximum(base.gradient_in_z(gradients).std(axis=0), 1 / (MAX_GROWTH**2 * spread))
    return base.whitened(np.zeros(spread.size), np.sqrt(spread / pull)), float(spread @ pull)


def _stretches(z: Array, gradients: Array) -> LowRank:
    """Find the directions in which the points and the gradients still differ in spread."""
    dim, span = z.shape[1], None
    if dim > MAX_DENSE_DIM:
        stride = math.ceil(len(z) / MAX_SPAN_POINTS)
        z, gradients = z[::stride], gradients[::stride]
    if dim > 2 * len(z):
        span = np.linalg.qr(np.vstack([z, gradients]).T)[0]
        z, gradients = z @ span, gradients @ span
    variances, directions = _geometric_mean(_covariance(z), _covariance(gradients))
    size = np.nan_to_num(np.abs(np.log(variances)) / 2, posinf=0)
    largest = np.argsort(-size)[: MAX_RANK if dim > MAX_DENSE_DIM else dim]
    kept = largest[size[largest] > math.log(NOISE)]
    directions = directions[:, kept] if span is None else span @ directions[:, kept]
    return LowRank(np.ascontiguousarray(directions.T), np.sqrt(variances[kept]))


def _covariance(rows: Array) -> Array:
    """Estimate the covariance of centred rows, shrunk slightly towards the identity."""
    return np.asarray((rows.T @ rows + np.eye(rows.shape[1])) / len(rows))


def _geometric_mean(of_points: Array, of_gradients: Array) -> tuple[Vector, Array]:
    """Solve `S @ of_gradients @ S = of_points`, and return the eigenvalues and vectors of `S`."""
    values, vectors = np.linalg.eigh(of_gradients)
    # Rounding hides whatever is this far below the largest.
    root = np.sqrt(np.maximum(values, np.finfo(float).eps * values[-1]))
    inner, turn = np.linalg.eigh((vectors * root).T @ of_points @ (vectors * root))
    half = (vectors / root) @ turn * np.abs(inner) ** 0.25
    variances, directions = np.linalg.eigh(half @ half.T)
    return variances, directions
