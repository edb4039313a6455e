"""The reference of one or two parameters, from the density on a grid that adapts to it."""

import math

import numpy as np
from numpy.typing import NDArray

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.maps.mapped import seen_from
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.target import Target
from mcmc_widgets.survey.climb import Mode
from mcmc_widgets.survey.improper import never_falls
from mcmc_widgets.view.contours.mesh import Mesh
from mcmc_widgets.view.contours.reference import ContourGrid, Logs
from mcmc_widgets.view.contours.searched import SearchedReference, heaviest
from mcmc_widgets.view.contours.strays import crowded
from mcmc_widgets.view.contours.surface import Scale, Shear, Surface
from mcmc_widgets.view.contours.work import Pacer, Work, in_pieces

TOLERANCE = 0.004
"""The share of the mass that may be misplaced along each axis of a grid that has converged.
It rises as the grid grows, since a slanted wall or a cusp gives way only slowly."""
MISSED = 1.0
"""How far a log-density may be above the grid's before the grid has missed something there."""
DOUBTFUL = 0.15
"""The same share, past which a grid that ran out of evaluations says so. It errs on the high side,
and most of what is misplaced stays inside the same contour."""
UNRESOLVED = 0.1
"""The share of the mass on ridges too thin to draw, past which the picture says so."""
FIRST_EVALUATIONS, TRIAL_EVALUATIONS, MAX_EVALUATIONS = 1000, 5000, 60_000
"""For the first picture, for judging a shear, and for the last picture."""
MAX_MESH_LINES = 2000
ROUGH_LINES, MAX_LINES = 150, 1500
"""A side, in an interim picture and in the last."""
SUSPECT_GROWTH, ENDLESS_GROWTH = 300, 1e13
"""The growth of a grid at which its mass may be infinite, and at which it is taken to be."""
OVERFLOW = 600
"""An unbounded coordinate so large is about to overflow on its way to a bounded parameter."""

NORMAL = "a rough outline, from the curvature at a mode"
ROUGH = "a rough outline, from a coarse grid"
IN_DOUBT = "contours in doubt: the density is too fine for the grid"
ENDLESS = "no contours: no region was found that holds the mass"


class QuadratureReference(SearchedReference):
    """The density itself, in coordinates with no bounds, sheared to follow any straight ridge.

    A value that is not a function of one coordinate alone, such as a PyMC model may have, is
    estimated from the grid's own draws.
    """

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._unbounded = Coordinates.unbounded(target.space)
        self._surface: Surface | None = None
        self._scales: dict[int, Scale] = {}
        if self._first.modes:  # Even the first grid is a long wait for a slow density.
            self._use(self._guess, NORMAL)
            self.curve = "estimated density"

    def _marginal(self, axis: int, values: Vector, log: bool) -> Vector | None:
        if self._surface is None or axis not in self._scales:
            return super()._marginal(axis, values, log)
        return self._surface.marginal(self._scales[axis], values, log)

    def _contour_grid(self, i: int, j: int, logs: Logs) -> ContourGrid | None:
        if self._target.dim == 1:
            return None
        if self._surface is None or i not in self._scales or j not in self._scales:
            return super()._contour_grid(i, j, logs)
        first, second = self._scales[i], self._scales[j]
        if first.axis == second.axis:
            return None  # One is a function of the other, so the mass lies on a line.
        return self._surface.contour_grid((first, second), logs)

    def _suspects(self, values: Array) -> NDArray[np.bool_]:
        # A narrow mode may also lie inside a wide one.
        return super()._suspects(values) | crowded(self._draws, values)

    def _misses(self, position: Vector, log_density: float) -> bool:
        u = self._unbounded.from_user(position)
        return self._surface is None or log_density > self._surface.log_density(u) + MISSED

    def _is_typical(self, log_density: float) -> bool:
        return not self.note and self._surface is not None and log_density > self._surface.lowest

    def _sketch(self, optima: list[Mode]) -> Work[None]:
        shear = self._shear_at(optima)
        mesh = yield from self._mesh(optima, shear)
        yield from self._refine(mesh, shear, FIRST_EVALUATIONS)
        yield from self._show(mesh, shear, ROUGH_LINES, ROUGH)

    def _map(self, optima: list[Mode]) -> Work[None]:
        shear = self._shear_at(optima)
        mesh = yield from self._mesh(optima, shear)
        yield from self._refine(mesh, shear, TRIAL_EVALUATIONS)
        if mesh.dim == 2 and self._has_mass(mesh, shear):
            # A ridge that is straight at a mode may curve, and one with no clear mode may not.
            information = (yield from Surface.of(mesh, shear, ROUGH_LINES)).information()
            better = shear._replace(slope=_slope(information))
            now, then = ([1, s.slope] @ information @ [1, s.slope] for s in (shear, better))
            if then < now / 2:
                shear, mesh = better, (yield from self._mesh(optima, better))
        note = yield from self._refine(mesh, shear, MAX_EVALUATIONS)
        yield from self._show(mesh, shear, MAX_LINES, note)

    def _shear_at(self, optima: list[Mode]) -> Shear:
        if self._target.dim == 1:
            return Shear()
        information = np.zeros((2, 2))
        for mode in heaviest([each for each in optima if each.trusted]):
            scale = mode.coordinates.scale
            assert scale is not None
            inverse = np.linalg.inv(scale if scale.ndim == 2 else np.diag(scale))
            information += inverse.T @ inverse
        return Shear(_slope(information), float(self._peaks(optima)[0, 0]))

    def _peaks(self, optima: list[Mode]) -> Array:
        """Where the grid begins. A climb that never arrived says nothing of where the mass is."""
        arrived = [each for each in optima if not each.rising and abs(each.position).max() < 1e30]
        # The mass of an optimum that is not a proper peak may be misjudged by any amount.
        unsure = sorted((e for e in arrived if not e.trusted), key=lambda e: -e.log_density)
        chosen = heaviest([each for each in arrived if each.trusted]) + unsure
        peaks = self._unbounded.from_user(
            np.array([*(e.position for e in chosen), self._target.start])
        )
        usable = peaks[:-1][np.isfinite(peaks[:-1]).all(axis=1)]
        return usable if len(usable) else peaks[-1:]

    def _mesh(self, optima: list[Mode], shear: Shear) -> Work[Mesh]:
        def measure(points: Array) -> Work[Vector]:
            u = shear.apply(points)
            values = yield from in_pieces(self._target.many, self._unbounded.to_user(u))
            values = values + self._unbounded.log_jacobian(u)
            return np.where(np.isfinite(values), values, -math.inf)

        mesh = Mesh(measure, self._target.dim)
        yield from mesh.cover(shear.apply(self._peaks(optima), -1))
        return mesh

    def _refine(self, mesh: Mesh, shear: Shear, evaluations: int) -> Work[str]:
        """Until it has converged or has so many points. Gives the note that it then deserves."""
        pacer = Pacer()
        while self._has_mass(mesh, shear):
            yield from mesh.measure_noise()
            survey = mesh.survey()
            tolerance = TOLERANCE * (1 + mesh.heights.size / TRIAL_EVALUATIONS)
            spent = mesh.heights.size > evaluations or max(mesh.heights.shape) > MAX_MESH_LINES
            if spent or not (yield from mesh.improve(survey, tolerance)):
                error = max(each.sum() for each in survey.errors)
                return ENDLESS if survey.spills else IN_DOUBT if error > DOUBTFUL else ""
            if self.note != "" and pacer.is_due():
                yield from self._show(mesh, shear, ROUGH_LINES, ROUGH)
        return ENDLESS

    def _show(self, mesh: Mesh, shear: Shear, most_lines: int, note: str) -> Work[None]:
        surface = None
        if note != ENDLESS and self._has_mass(mesh, shear):
            surface = yield from Surface.of(mesh, shear, most_lines)
        if surface is None or self._overflows(surface.draws):
            self._surface = None
            self._give_up(ENDLESS)
        else:
            draws = surface.draws if note != ROUGH else surface.draws[:2000]
            values = yield from in_pieces(self._values, draws)
            scales = {}
            for column, axis in _sources(draws, values).items():
                scales[column] = self._scale(surface, column, axis)
                yield False
            self._surface, self._scales = surface, scales
            is_exact = note != ROUGH and len(scales) == values.shape[1]
            self.curve = "exact density" if is_exact else "estimated density"
            self._use(values, note or (IN_DOUBT if surface.unresolved > UNRESOLVED else ""))
        yield True

    def _has_mass(self, mesh: Mesh, shear: Shear) -> bool:
        """Whether there is some, and not an infinite amount."""
        if not (mesh.heights.max() > -math.inf and mesh.growth < ENDLESS_GROWTH):
            return False
        if mesh.growth < SUSPECT_GROWTH:
            return True
        # In the unbounded coordinates, where a spike at a bound is a tail like any other.
        here = self._peaks(self._optima or self._first.optima)[0]
        way = shear.apply(mesh.heaviest_point()) - here
        return not never_falls(seen_from(self._unbounded, self._target), here, way)

    def _overflows(self, draws: Array) -> bool:
        space = self._target.space
        bounded = np.isfinite(space.low) | np.isfinite(space.high)
        return bool((np.abs(draws[:, bounded]) > OVERFLOW).any(axis=1).mean() > 0.05)

    def _values(self, u: Array) -> Array:
        return self._target.space.values(self._unbounded.to_user(u))

    def _scale(self, surface: Surface, column: int, axis: int) -> Scale:
        def value(coordinates: Vector) -> Vector:
            points = np.tile(surface.draws[0], (coordinates.size, 1))
            points[:, axis] = coordinates
            return self._values(points)[:, column]

        width = float(np.ptp(np.quantile(surface.draws[:, axis], [0.25, 0.75])))
        return Scale.of(axis, value, surface.coordinates(axis), width)


def _slope(information: Array) -> float:
    """The direction in which the density changes least, or 0 if that gains little."""
    (xx, xy), (_, yy) = information
    return float(-xy / yy) if xy**2 > 0.8 * xx * yy else 0.0


def _sources(coordinates: Array, values: Array) -> dict[int, int]:
    """For each column of `values` that only rises or only falls with a coordinate, which one."""
    sources: dict[int, int] = {}
    for axis in range(coordinates.shape[1]):
        steps = np.diff(values[np.argsort(coordinates[:, axis])], axis=0)
        one_way = (steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)
        continuous = (steps != 0).mean(axis=0) > 0.5
        sources |= dict.fromkeys(np.flatnonzero(one_way & continuous).tolist(), axis)
    return sources
