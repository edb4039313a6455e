"""Climb from one point to a mode, and measure the curvature there."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.limits import MAX_DENSE_DIM
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.differences import axis_widths
from mcmc_widgets.model.mapped import seen_from
from mcmc_widgets.model.transforms import Coordinates


class Mode(NamedTuple):
    """Where a climb ended."""

    coordinates: Coordinates
    """Centred there and scaled by the curvature: the mode is `z = 0`, with unit width."""
    log_density: float
    trusted: bool
    """Whether it is a proper peak, which a Normal with that curvature roughly describes."""
    rising: bool = False
    """Whether the density was still growing when the climb gave up."""

    @property
    def position(self) -> Vector:
        assert self.coordinates.shift is not None
        return self.coordinates.to_user(np.zeros_like(self.coordinates.shift))

    @property
    def log_mass(self) -> float:
        """Laplace's approximation, up to a constant that all modes share."""
        scale = self.coordinates.scale
        assert scale is not None
        volume = np.log(scale).sum() if scale.ndim == 1 else np.linalg.slogdet(scale)[1]
        return self.log_density + float(volume)


def fit_axes(target: Density, coordinates: Coordinates, z: Vector) -> Coordinates:
    """`coordinates`, recentred on `z` and scaled by the density's width along each of its axes."""
    seen = seen_from(coordinates, target)
    return coordinates.whitened(z, axis_widths(seen.probe, z))


def ascend(
    target: Density,
    coordinates: Coordinates,
    z: Vector,
    arrived: Callable[[Vector], bool] = lambda z: False,
) -> tuple[Vector, float]:
    """The highest point that L-BFGS meets from `z`, and its log-density."""
    from scipy.optimize import minimize

    seen = seen_from(coordinates, target)
    first = seen.probe(z)
    best = [(z, first)]

    def objective(point: Vector) -> tuple[float, Vector]:
        try:
            value, gradient = seen.value_and_grad(point)
        except TargetError:
            value, gradient = -math.inf, np.zeros(z.size)
        if not (value > -math.inf and np.isfinite(gradient).all()):
            # L-BFGS gives up at an infinity, but backs away from a merely worse value.
            return 10.0, np.zeros(z.size)
        if value > best[0][1]:
            best[0] = (point.copy(), value)
        return first - value, -gradient

    def stop_early(point: Vector) -> None:
        if arrived(point):
            raise StopIteration

    options = {"maxiter": 100, "maxfun": 200, "gtol": 1e-6, "ftol": 1e-12}
    minimize(objective, z, jac=True, method="L-BFGS-B", callback=stop_early, options=options)
    return best[0]


def climb(target: Density, coordinates: Coordinates) -> Mode:
    """Climb from the origin of `coordinates`.

    Each round whitens by the last round's curvature. That is what lets an optimiser with finite
    differences follow a ridge whose correlation is -0.99999.
    """
    origin = np.zeros(target.dim)
    value = gain = -math.inf
    for _ in range(5):
        z, higher = ascend(target, coordinates, origin)
        gain, value = higher - value, higher
        coordinates = fit_axes(target, coordinates, z)
        seen = seen_from(coordinates, target)
        gradient, curvature = _derivatives(seen)
        if not np.isfinite(curvature).all():
            if gain < 0.01:
                break
            continue
        dense = curvature.ndim == 2
        bends, axes = np.linalg.eigh(curvature) if dense else (curvature, np.ones(target.dim))
        scale = axes / np.sqrt(np.clip(np.abs(bends), 1e-8, None))
        remaining = np.sum((gradient @ scale if dense else gradient * scale) ** 2)
        if bends.min() > 1e-3 and remaining < 0.01:
            coordinates = coordinates.whitened(origin, scale)
            # On an endless ridge, rounding error at last passes for curvature.
            sane = coordinates.slant < 1e11 and _falls_sanely(seen_from(coordinates, target), value)
            return Mode(coordinates, value, sane)
        coordinates = coordinates.whitened(origin, scale)
    return Mode(fit_axes(target, coordinates, origin), value, False, rising=gain > 1)


def _derivatives(seen: Density) -> tuple[Vector, Array]:
    """The gradient and minus the Hessian at the origin, where widths are about 1."""
    h, dim = 0.02, seen.dim
    steps = h * np.eye(dim)
    centre = seen.probe(np.zeros(dim))
    up, down = np.array(seen.many(steps)), np.array(seen.many(-steps))
    gradient, bend = (up - down) / (2 * h), 2 * centre - up - down
    if dim > MAX_DENSE_DIM or not np.isfinite(bend).all():
        return gradient, bend / h**2
    if seen.has_gradient:
        try:
            rows = np.array([seen.grad(-step) - seen.grad(step) for step in steps])
        except TargetError:
            return gradient, np.full(dim, np.nan)
        return gradient, (rows + rows.T) / (4 * h)
    hessian = np.diag(bend)
    for i in range(dim):
        for j in range(i):
            both = steps[i] + steps[j]
            along = 2 * centre - seen.probe(both) - seen.probe(-both)
            hessian[i, j] = hessian[j, i] = (along - bend[i] - bend[j]) / 2
    return gradient, hessian / h**2


def _falls_sanely(seen: Density, peak: float) -> bool:
    """A Normal falls by 0.5 at one sd. A wall may cut off one side, but not both."""
    axes = np.eye(seen.dim)
    falls = peak - np.array([seen.many(axes), seen.many(-axes)])
    sane = (falls > 0.02) & (falls < 10)
    return bool((sane | np.isinf(falls)).all() and sane.any(axis=0).all())
