"""The test of whether a density jumps, is noisy or is rounded, so that its gradient misleads."""

import math

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import number
from mcmc_widgets.model.calling.differences import STEP
from mcmc_widgets.model.calling.far_out import negligible
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.search import Optima

LINES = 3
"""The number of random lines through each point that is examined."""
POINTS = np.linspace(-1.9, 2.1, 21)
"""The points along a line, in typical distances. They avoid the centre, which may be a spike."""
HALVINGS = 16
"""The number of bisections. Each shrinks a smooth bend or a kink, but leaves a jump unchanged."""
HARMLESS = 0.05
"""The largest jump in the log-density that does no harm if the gradient is analytic."""
HARMLESS_TO_DIFFERENCES = 2 * STEP
"""The same limit for finite differences, to which this jump looks like a slope of 1."""


def describe_roughness(target: Model, nearest: Optima) -> str:
    """Say how the log-density is rough near its mass, as in "jumps by 2 at a=0", or nothing."""
    harmless = HARMLESS if target.has_gradient else HARMLESS_TO_DIFFERENCES
    at_start, (mode, *_) = nearest
    repeated = reparameterised(at_start, target).try_batch(np.zeros((3, target.dim)))
    if (noise := float(np.std(repeated, ddof=1))) > harmless / 4:
        return f"is noisy: at one point it varies by about {number(noise, 1)}"
    # The curvature at a jump means nothing, so the scales at the start are used.
    recentred = Coordinates(at_start.bounds, mode.coordinates.shift, at_start.scale)
    rng = np.random.default_rng(0)
    for coordinates in [mode.coordinates] if mode.trusted else [recentred, at_start]:
        seen = reparameterised(coordinates, target)
        for way in rng.standard_normal((LINES, target.dim)):
            way *= math.sqrt(target.dim) / np.linalg.norm(way)
            if found := _jump_along(seen, way, harmless):
                size, z = found
                return f"jumps by {number(size)} at {seen.describe(z)}, or is rounded"
    return ""


def _jump_along(density: Density, way: Vector, harmless: float) -> tuple[float, Vector] | None:
    """Bisect the most irregular part of a line. Return the size and place of a jump, if any."""
    values = np.array(density.try_batch(np.outer(POINTS, way)))
    high = values > values.max() - negligible(density.dim)
    bends = np.where(high[:-2] & high[1:-1] & high[2:], np.diff(values, 2), np.nan)
    if np.isnan(bends).all():
        return None
    i = int(np.nanargmax(np.abs(bends - np.nanmedian(bends))))
    middle, gap, three = POINTS[i + 1], POINTS[1] - POINTS[0], values[i : i + 3]
    for _ in range(HALVINGS):
        gap /= 2
        left, right = density.try_batch(np.outer([middle - gap, middle + gap], way))
        halves = np.array([[three[0], left, three[1]], [three[1], right, three[2]]])
        sizes = np.abs(np.diff(halves, 2)[:, 0])
        side = int(np.argmax(sizes))
        if not harmless + 1e-14 * abs(left) < sizes[side] < math.inf:
            return None
        middle, three = middle + (gap if side else -gap), halves[side]
    return float(sizes[side]), middle * way
