"""Decide during warm-up whether a hierarchical map helps, and fit it into the tails."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.limits import MAX_DENSE_DIM
from mcmc_widgets.engine.adaptation.conditionals import fit_hierarchy
from mcmc_widgets.engine.adaptation.fisher import fit_to_gradients
from mcmc_widgets.engine.adaptation.window import Window
from mcmc_widgets.model.maps.hierarchy import (
    HierarchicalCoordinates,
    HierarchicalDensity,
    Hierarchy,
)
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.structure import Structure

FEWEST_POINTS, MOST_POINTS = 45, 200
"""The points of warm-up that a fit needs, and that it uses."""
WORTHWHILE = 0.7
"""A hierarchical map must bring the Fisher divergence under this share of an affine map's."""
ROUNDS = 4
"""The most times that a fit is repeated with points from further out in the tails."""
HOLDS = 0.2
"""The Fisher divergence of a local parameter at a point where the map still holds."""
TAIL = 8
"""The fall in log-density up to which the map has to hold."""


def hierarchical_map(
    window: Window,
    structures: Sequence[Structure],
    model: Model,
    old: Coordinates,
    guess: Coordinates,
) -> Coordinates | None:
    """Return a hierarchical map, if it does better than an affine one on held-out steps."""
    if not (structures and window.has_gradients) or len(window.points) < FEWEST_POINTS:
        return None
    held_out = window.ages % 3 == 1
    chosen = np.flatnonzero(~held_out)
    chosen = chosen[:: math.ceil(chosen.size / MOST_POINTS)]
    points, gradients = window.points[chosen], window.gradients[chosen]
    if not (affine := fit_to_gradients(points, gradients, guess)):
        return None

    def divergence(coordinates: Coordinates | None) -> float:
        if coordinates is None:
            return math.inf
        z, slopes = coordinates.points_in_z(window.points[held_out], window.gradients[held_out])
        return float(np.nan_to_num((z + slopes).var(axis=0).sum(), nan=math.inf))

    if (bar := WORTHWHILE * divergence(affine)) < HOLDS / 2:  # It is nearly Normal as it is.
        return None
    earlier = old.hierarchy if isinstance(old, HierarchicalCoordinates) else None
    fits = [fit_hierarchy(each, points, gradients, earlier) for each in structures]
    scores = [divergence(_whitened(each, points, gradients, guess)) for each in fits]
    structure, hierarchy = structures[best := int(np.argmin(scores))], fits[best]
    narrowing = hierarchy.forward(hierarchy.inverse(points))[1].std()
    if not (scores[best] < bar and narrowing > HOLDS):  # A bend alone is not what this map is for.
        return None
    # Any two parameters can be read as a hierarchy, so for them only a close fit is evidence.
    if model.dim == 2 and _misfit(hierarchy, *hierarchy.carried(points, gradients)) > HOLDS / 10:
        return None
    density = reparameterised(Coordinates(guess.bounds), model)
    origins = points
    for _ in range(ROUNDS):
        far = list(_tail_points(HierarchicalDensity(density, hierarchy), origins))
        if not far:
            break
        w, in_w = map(np.array, zip(*far, strict=True))
        if _misfit(hierarchy, w, in_w) < HOLDS:
            break
        points = np.vstack([points, hierarchy.forward(w)[0]])
        gradients = np.vstack([gradients, hierarchy.gradient_in_u(w, in_w)])
        refitted = fit_hierarchy(structure, points, gradients, hierarchy)
        if not divergence(_whitened(refitted, origins, gradients[: len(origins)], guess)) < min(
            bar, 1.5 * scores[best] + 0.1
        ):
            break
        hierarchy = refitted
    return _whitened(hierarchy, window.points, window.gradients, guess)


def _misfit(hierarchy: Hierarchy, w: Array, gradients: Array) -> float:
    """Return the Fisher divergence of the average local parameter, at the worst of the points."""
    return float(np.square(w + gradients)[..., hierarchy.locals].mean(axis=-1).max())


def _whitened(
    hierarchy: Hierarchy, points: Array, gradients: Array, guess: Coordinates
) -> Coordinates | None:
    """Add an affine map. With the funnels gone, one covariance describes the whole posterior."""
    dim = points.shape[1]
    unit = guess.with_affine(np.zeros(dim), np.ones(dim) if dim > MAX_DENSE_DIM else np.eye(dim))
    inner = hierarchy.layers and fit_to_gradients(*hierarchy.carried(points, gradients), unit)
    return HierarchicalCoordinates(inner, hierarchy) if inner else None


def _tail_points(mapped: HierarchicalDensity, points: Array) -> Iterator[tuple[Vector, Vector]]:
    """Move points along each global that acts as a scale, both ways, until the density is low.

    A chain seldom enters the neck of a funnel during warm-up. A map that is a little wrong there
    would keep it out for good, so the fit has to see such points. Each comes with its gradient.
    """
    hierarchy = mapped.hierarchy
    rates = np.max([np.abs(layer.exponents[:2, 1:]).max(axis=0) for layer in hierarchy.layers], 0)
    origins = hierarchy.inverse(points[np.linspace(0, len(points) - 1, TAIL + 1).astype(int)])

    def height(w: Vector) -> tuple[float, Vector]:
        """Estimate the log-density at the best values of the local parameters, by Newton's step."""
        if mapped.probe(w) == -math.inf:
            return -math.inf, w
        value, gradient = mapped.value_and_grad(w)
        return value + np.square(gradient[hierarchy.locals]).sum() / 2, gradient

    typical = np.median([height(w)[0] for w in origins[::4]])
    for column, rate in zip(hierarchy.globals, rates / hierarchy.spread, strict=True):
        for direction in (-2 / rate, 2 / rate) if rate > 0.4 else ():
            for distance, origin in enumerate(origins):
                w = origin.copy()
                w[column] = np.median(origins[:, column]) + direction * max(distance, 0.5)
                found, gradient = height(w)
                if typical - found < 3 * TAIL:
                    yield w, gradient
                # Where the map is far off, Newton's step says nothing of what lies beyond.
                if not (typical - found < TAIL and _misfit(hierarchy, w, gradient) < 10):
                    break
