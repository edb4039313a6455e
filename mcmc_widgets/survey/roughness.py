"""Whether a density jumps, is noisy or is rounded, so that its gradient would mislead."""

import math

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import number
from mcmc_widgets.model.calling.differences import STEP
from mcmc_widgets.model.calling.far_out import negligible
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.conditional import continuous_part
from mcmc_widgets.model.maps.mapped import seen_from
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.target import Target
from mcmc_widgets.survey.search import search_of

LINES = 3
"""Through each place that is looked at."""
POINTS = np.linspace(-1.9, 2.1, 21)
"""Along a line, in typical distances from its centre. None is the centre, which may be a spike."""
HALVINGS = 16
"""A smooth bend falls to a quarter with each, and a kink to half. A jump stays as it is."""
HARMLESS = 0.05
"""A jump in the log-density that a trajectory with an analytic gradient shrugs off."""
HARMLESS_TO_DIFFERENCES = 2 * STEP
"""One that is already worth a whole unit of slope to a finite difference."""


def roughness(target: Target) -> str:
    """How the log-density is rough near its mass, as in "jumps by 2 at a=0", or nothing."""
    if "roughness" not in target.memo:
        with np.errstate(all="ignore"):
            # Those with exact answers are the kit's own.
            how = "" if target.exact else _examine(continuous_part(target).fork())
        if how is None:
            return ""
        target.memo["roughness"] = how
    return str(target.memo["roughness"])


def _examine(target: Density) -> str | None:
    """None if there was no time to find the mass."""
    harmless = HARMLESS if target.has_gradient else HARMLESS_TO_DIFFERENCES
    if (noise := float(np.std(target.many(np.tile(target.start, (3, 1))), ddof=1))) > harmless / 4:
        return f"is noisy: at one point it varies by about {number(noise, 1)}"
    at_start, (nearest, *_) = search_of(target).within(0)
    if not search_of(target).has_reached(0):
        return None
    # The curvature at a jump means nothing, so then the widths at the start serve.
    recentred = Coordinates(at_start.bounds, nearest.coordinates.shift, at_start.scale)
    rng = np.random.default_rng(0)
    for coordinates in [nearest.coordinates] if nearest.trusted else [recentred, at_start]:
        seen = seen_from(coordinates, target)
        for way in rng.standard_normal((LINES, target.dim)):
            way *= math.sqrt(target.dim) / np.linalg.norm(way)
            if found := _jump_along(seen, way, harmless):
                size, z = found
                return f"jumps by {number(size)} at {seen.describe(z)}, or is rounded"
    return ""


def _jump_along(density: Density, way: Vector, harmless: float) -> tuple[float, Vector] | None:
    """Close in on the most irregular stretch of a line, for as long as it stays irregular."""
    values = np.array(density.many(np.outer(POINTS, way)))
    high = values > values.max() - negligible(density.dim)
    bends = np.where(high[:-2] & high[1:-1] & high[2:], np.diff(values, 2), np.nan)
    if np.isnan(bends).all():
        return None
    i = int(np.nanargmax(np.abs(bends - np.nanmedian(bends))))
    middle, gap, three = POINTS[i + 1], POINTS[1] - POINTS[0], values[i : i + 3]
    for _ in range(HALVINGS):
        gap /= 2
        left, right = density.many(np.outer([middle - gap, middle + gap], way))
        halves = np.array([[three[0], left, three[1]], [three[1], right, three[2]]])
        sizes = np.abs(np.diff(halves, 2)[:, 0])
        side = int(np.argmax(sizes))
        if not harmless + 1e-14 * abs(left) < sizes[side] < math.inf:
            return None
        middle, three = middle + (gap if side else -gap), halves[side]
    return float(sizes[side]), middle * way
