"""Climb from one point to a mode, and measure the curvature there."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcmc_widgets.model.arrays import Array, Vector
from mcmc_widgets.model.coordinates import Coordinates
from mcmc_widgets.model.differences import axis_widths
from mcmc_widgets.model.errors import TargetError
from mcmc_widgets.model.target import Target

DENSE_LIMIT = 200
"""With more parameters than this, curvature and preconditioners are diagonal."""


class Mode(NamedTuple):
    """Where a climb ended."""

    frame: Coordinates
    """Centred there and scaled by the curvature: the mode is `z = 0`, with unit width."""
    log_density: float
    trusted: bool
    """Whether it is a proper peak, which a Normal with that curvature roughly describes."""
    rising: bool = False
    """Whether the density was still growing when the climb gave up."""

    @property
    def position(self) -> Vector:
        assert self.frame.shift is not None
        return self.frame.to_user(np.zeros_like(self.frame.shift))

    @property
    def log_mass(self) -> float:
        """Laplace's approximation, up to a constant that all modes share."""
        scale = self.frame.scale
        assert scale is not None
        volume = np.log(scale).sum() if scale.ndim == 1 else np.linalg.slogdet(scale)[1]
        return self.log_density + float(volume)


class OutOfTime(Exception):
    """A search passed its deadline. `best` is the highest point so far, in user coordinates."""

    best: Vector | None = None


def check_deadline(deadline: float) -> None:
    if time.perf_counter() >= deadline:
        raise OutOfTime


def fit_axes(target: Target, frame: Coordinates, z: Vector, deadline: float) -> Coordinates:
    """`frame`, recentred on `z` and scaled by the density's width along each of its axes."""
    seen = frame.apply(target)

    def probe(point: Vector) -> float:
        check_deadline(deadline)
        return seen.probe(point)

    return frame.whitened(z, axis_widths(probe, z))


def ascend(
    target: Target,
    frame: Coordinates,
    z: Vector,
    deadline: float,
    arrived: Callable[[Vector], bool] = lambda z: False,
) -> tuple[Vector, float]:
    """The highest point that L-BFGS meets from `z`, and its log-density."""
    from scipy.optimize import minimize

    seen = frame.apply(target)
    first = seen.probe(z)
    best = [(z, first)]

    def objective(point: Vector) -> tuple[float, Vector]:
        check_deadline(deadline)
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
    try:
        minimize(objective, z, jac=True, method="L-BFGS-B", callback=stop_early, options=options)
    except OutOfTime as late:
        late.best = frame.to_user(best[0][0])
        raise
    return best[0]


def climb(target: Target, frame: Coordinates, deadline: float) -> Mode:
    """Climb from the origin of `frame`.

    Each round whitens by the last round's curvature. That is what lets an optimiser with finite
    differences follow a ridge whose correlation is -0.99999.
    """
    origin = np.zeros(target.dim)
    value = gain = -math.inf
    for _ in range(5):
        z, higher = ascend(target, frame, origin, deadline)
        gain, value = higher - value, higher
        frame = fit_axes(target, frame, z, deadline)
        seen = frame.apply(target)
        gradient, curvature = _derivatives(seen, deadline)
        if not np.isfinite(curvature).all():
            if gain < 0.01:
                break
            continue
        dense = curvature.ndim == 2
        bends, axes = np.linalg.eigh(curvature) if dense else (curvature, np.ones(target.dim))
        scale = axes / np.sqrt(np.clip(np.abs(bends), 1e-8, None))
        remaining = np.sum((gradient @ scale if dense else gradient * scale) ** 2)
        if bends.min() > 1e-3 and remaining < 0.01:
            frame = frame.whitened(origin, scale)
            # On an endless ridge, rounding error at last passes for curvature.
            sane = frame.slant < 1e11 and _falls_sanely(frame.apply(target), value)
            return Mode(frame, value, sane)
        frame = frame.whitened(origin, scale)
    return Mode(fit_axes(target, frame, origin, deadline), value, False, rising=gain > 1)


def _derivatives(seen: Target, deadline: float) -> tuple[Vector, Array]:
    """The gradient and minus the Hessian at the origin, where widths are about 1."""
    h, dim = 0.02, seen.dim
    steps = h * np.eye(dim)
    centre = seen.probe(np.zeros(dim))
    up, down = np.array(seen.probe_all(steps)), np.array(seen.probe_all(-steps))
    gradient, bend = (up - down) / (2 * h), 2 * centre - up - down
    if dim > DENSE_LIMIT or not np.isfinite(bend).all():
        return gradient, bend / h**2
    if seen.has_gradient:
        try:
            rows = np.array([seen.grad(-step) - seen.grad(step) for step in steps])
        except TargetError:
            return gradient, np.full(dim, np.nan)
        return gradient, (rows + rows.T) / (4 * h)
    hessian = np.diag(bend)
    for i in range(dim):
        check_deadline(deadline)
        for j in range(i):
            both = steps[i] + steps[j]
            along = 2 * centre - seen.probe(both) - seen.probe(-both)
            hessian[i, j] = hessian[j, i] = (along - bend[i] - bend[j]) / 2
    return gradient, hessian / h**2


def _falls_sanely(seen: Target, peak: float) -> bool:
    """A Normal falls by 0.5 at one sd. A wall may cut off one side, but not both."""
    axes = np.eye(seen.dim)
    falls = peak - np.array([seen.probe_all(axes), seen.probe_all(-axes)])
    sane = (falls > 0.02) & (falls < 10)
    return bool((sane | np.isinf(falls)).all() and sane.any(axis=0).all())
