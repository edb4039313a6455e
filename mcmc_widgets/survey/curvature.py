"""The local scales and curvature of a density, from finite differences."""

import math

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.limits import MAX_DENSE_DIM
from mcmc_widgets.model.calling.differences import axis_widths
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.ascent import Pausable, gradient_at

H = 0.02
"""The step of a second difference, in standard deviations."""


def fit_axes(target: Model, coordinates: Coordinates, z: Vector) -> Coordinates:
    """Return `coordinates`, centred on `z` and scaled by the conditional standard deviations."""
    if not _all_axes_at_once(target):
        return coordinates.whitened(z, axis_widths(reparameterised(coordinates, target).probe, z))
    coordinates, origin = coordinates.whitened(z, np.ones(z.size)), np.zeros(z.size)
    for _ in range(8):
        bends = _row_lengths(reparameterised(coordinates, target))
        # NaN means that a step left the support, and zero that the density is straight.
        bends = np.where(bends == 0, 1.0, np.nan_to_num(bends, nan=1e4)).clip(1e-8, 1e8)
        coordinates = coordinates.whitened(origin, bends**-0.5)
        if 0.25 < bends.min() <= bends.max() < 4:
            break
    return coordinates


def derivatives(seen: Density) -> Pausable[tuple[Vector, Array]]:
    """Return the gradient and minus the Hessian (or its diagonal) at a well-scaled origin."""
    dim = seen.dim
    if _all_axes_at_once(seen):
        return gradient_at(seen, np.zeros(dim)), _row_lengths(seen)
    centre = seen.probe(np.zeros(dim))
    up, down = yield from _along_axes(seen, H, range(dim))
    gradient, bend = (up - down) / (2 * H), 2 * centre - up - down
    if dim > MAX_DENSE_DIM or not np.isfinite(bend).all():
        return gradient, bend / H**2
    steps, hessian = H * np.eye(dim), np.diag(bend)
    for i, step in enumerate(steps):
        if seen.has_gradient:
            hessian[i] = (gradient_at(seen, -step) - gradient_at(seen, step)) * H / 2
        elif i:
            along = 2 * centre - np.add(
                seen.try_batch(step + steps[:i]), seen.try_batch(-step - steps[:i])
            )
            hessian[i, :i] = hessian[:i, i] = (along - bend[i] - bend[:i]) / 2
        yield
    return gradient, (hessian + hessian.T) / (2 * H**2)


def falls_sanely(seen: Density, peak: float) -> Pausable[bool]:
    """Say whether the log-density falls roughly as a Normal's does, by 0.5 at a distance of 1.

    A wall may cut off one side of an axis, but not both.
    """
    axes = range(0, seen.dim, math.ceil(seen.dim / MAX_DENSE_DIM))
    falls = peak - (yield from _along_axes(seen, 1.0, axes))
    sane = (falls > 0.02) & (falls < 10)
    return bool((sane | np.isinf(falls)).all() and sane.any(axis=0).all())


def _along_axes(seen: Density, distance: float, axes: range) -> Pausable[Array]:
    """Return the log-density at plus and minus `distance` along each axis, as `(2, axis)`."""
    values = []
    for axis in axes:
        pair = np.zeros((2, seen.dim))
        pair[:, axis] = distance, -distance
        values.append(seen.try_batch(pair))
        yield
    return np.transpose(values)


def _all_axes_at_once(density: Density) -> bool:
    """Say whether to estimate all curvatures together, since one axis at a time is too slow."""
    return density.has_gradient and density.dim > MAX_DENSE_DIM


def _row_lengths(seen: Density) -> Vector:
    """Estimate the length of each row of the Hessian, from its products with random signs.

    That length is the diagonal entry for independent parameters, and is never far below it (Dauphin
    et al. 2015).
    """
    steps = np.random.default_rng(0).choice([-H, H], (8, seen.dim))
    changes = [gradient_at(seen, step) - gradient_at(seen, -step) for step in steps]
    return np.asarray(np.sqrt(np.mean(np.square(changes), axis=0)) / (2 * H))
