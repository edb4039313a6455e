"""Fit a map to points and their gradients together.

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
"""How many times as wide as the points a map may be. A straight slope would set no limit."""
NOISE = 1.4
"""A direction that is too wide or narrow by less than this factor is left alone: it costs little,
and a posterior that is not Normal shows many such by chance."""
MILD = 10
"""The ratio of stretches that is put up with where the guess is diagonal for want of a proper peak.
No one covariance describes a funnel, and a dense map makes trajectories turn back from its neck
without a divergence to show for it."""
MAX_RANK = 32
"""Of a map too large to be dense. Each direction adds to the cost of every gradient."""
MAX_SPAN_POINTS = 250
"""How many points those directions are sought among, as the work grows with their square."""


def fit_to_gradients(points: Array, gradients: Array, guess: Coordinates) -> Coordinates | None:
    """A map for rows of `u` and the gradients there, or None if they have no spread.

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
    """`base` with the best scale for each of its axes, and the divergence that remains."""
    spread = base.whiten(points).std(axis=0)
    pull = np.maximum(base.gradient_in_z(gradients).std(axis=0), 1 / (MAX_GROWTH**2 * spread))
    return base.whitened(np.zeros(spread.size), np.sqrt(spread / pull)), float(spread @ pull)


def _stretches(z: Array, gradients: Array) -> LowRank:
    """The directions in which centred points and gradients still differ in spread."""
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
    """With the weight of one more row on the identity, which is where no row reaches."""
    return np.asarray((rows.T @ rows + np.eye(rows.shape[1])) / len(rows))


def _geometric_mean(of_points: Array, of_gradients: Array) -> tuple[Vector, Array]:
    """The eigenvalues and eigenvectors of the `S` for which `S @ of_gradients @ S = of_points`."""
    values, vectors = np.linalg.eigh(of_gradients)
    # Rounding hides whatever is this far below the largest.
    root = np.sqrt(np.maximum(values, np.finfo(float).eps * values[-1]))
    inner, turn = np.linalg.eigh((vectors * root).T @ of_points @ (vectors * root))
    half = (vectors / root) @ turn * np.abs(inner) ** 0.25
    variances, directions = np.linalg.eigh(half @ half.T)
    return variances, directions
