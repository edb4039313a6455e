"""The reference of one or two parameters, from the density on a grid that adapts to it."""

import math
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.grid import DensityGrid
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.climb import Mode
from mcmc_widgets.survey.improper import never_falls
from mcmc_widgets.survey.search import LEAST_SHARE
from mcmc_widgets.view.contours.estimated import MAX_DRAWS
from mcmc_widgets.view.contours.mesh import LINES, MAX_LINES, Mesh, unresolved
from mcmc_widgets.view.contours.reference import HUGE, ContourGrid, Logs, slant, with_floor
from mcmc_widgets.view.contours.searched import SearchedReference, weighty
from mcmc_widgets.view.contours.work import Work, in_pieces

FIRST_EVALUATIONS, TRIAL_EVALUATIONS, MAX_EVALUATIONS = 1000, 5000, 60_000
"""The most points in the mesh: for the first picture, for choosing a shear, and for the last
picture.
"""
DOUBTFUL = 0.15
"""The contours are marked as in doubt if this share of the mass may be misplaced or unresolved.

The value is large because most misplaced mass stays inside the same contour.
"""
OVERFLOW = 600
"""An unbounded coordinate of this size nearly overflows when it is mapped to a bounded parameter.
"""

NORMAL = "a rough outline, from the curvature at a mode"
ROUGH = "a rough outline, from a coarse grid"
IN_DOUBT = "contours in doubt: the density is too fine for the grid"
ENDLESS = "no contours: no region was found that holds the mass"


class Scale(NamedTuple):
    """A table of a plotted value as a monotonic function of one unbounded coordinate."""

    axis: int
    coordinates: Vector
    values: Vector

    def shown(self, log: bool) -> tuple[Vector, Vector, Vector]:
        """Return coordinates, the values there (or their log10), and the log of their slopes."""
        values = np.log10(self.values) if log else self.values
        log_slopes = np.log(np.abs(np.gradient(values, self.coordinates)))
        valid = np.isfinite(log_slopes) & (np.abs(values) < HUGE)
        return self.coordinates[valid], values[valid], log_slopes[valid]


class QuadratureReference(SearchedReference):
    """A reference that evaluates the density on a grid, in coordinates that have no bounds.

    The grid is sheared to follow any straight ridge. A value that depends on both coordinates, such
    as a deterministic of a PyMC model, is estimated from draws of the grid.
    """

    def __init__(self, target: Model) -> None:
        super().__init__(target)
        self._unbounded = Coordinates.unbounded(target.space)
        self._surface: DensityGrid
        self._scales: dict[int, Scale] = {}
        if self._first.modes:  # Show a Normal approximation while the first grid is computed.
            self.use(self._guess, NORMAL)

    @np.errstate(all="ignore")
    def marginal(self, axis: int, values: Vector, log: bool = False) -> Vector | None:
        if (scale := self._scales.get(axis)) is None:
            return super().marginal(axis, values, log)
        coordinates, shown, log_slopes = scale.shown(log)
        order = np.argsort(shown)
        at = np.interp(values, shown[order], coordinates[order], -HUGE, HUGE)
        return self._surface.marginal(scale.axis, at) / np.exp(
            np.interp(at, coordinates, log_slopes)
        )

    @np.errstate(all="ignore")
    def contour_grid(self, i: int, j: int, logs: Logs = (False, False)) -> ContourGrid | None:
        if self._target.dim == 1:
            return None
        if i not in self._scales or j not in self._scales:
            return super().contour_grid(i, j, logs)
        if self._scales[i].axis == self._scales[j].axis:
            return None  # One is a function of the other, so the mass lies on a line.
        grid, heights, sides = self._surface.grid, self._surface.log_density, []
        for scale, log in zip((self._scales[i], self._scales[j]), logs, strict=True):
            (coordinates, shown, log_slopes), at = scale.shown(log), grid.points()[scale.axis]
            sides.append(np.interp(at, coordinates, shown))
            heights = heights - np.interp(at, coordinates, log_slopes)
        level = np.quantile(grid.interpolate(heights, self._spread), 0.1)
        at_draws = grid.interpolate(with_floor(heights, level), self._spread)
        return ContourGrid.holding(sides[0], sides[1], heights, at_draws)

    def _misses(self, position: Vector, log_density: float) -> bool:
        point = np.resize(self._unbounded.from_user(position), (1, 2))
        surface = self._surface
        return bool(log_density > surface.grid.interpolate(surface.log_density, point)[0] + 1)

    def _sketch(self) -> Work[None]:
        mesh = yield from self._mesh(self._first.optima, FIRST_EVALUATIONS)
        yield from self._show(mesh, is_final=False)

    def _map(self, optima: list[Mode]) -> Work[None]:
        mesh = yield from self._mesh(optima, TRIAL_EVALUATIONS)
        # The curvature at a mode can give the wrong shear, so check it on the whole mesh.
        if (
            self._target.dim == 2
            and mesh.has_mass
            and (slope := mesh.ridge_slope()) != mesh.grid.slope
        ):
            mesh = yield from self._mesh(optima, TRIAL_EVALUATIONS, slope)
        yield from mesh.refine(MAX_EVALUATIONS)
        yield from self._show(mesh, is_final=True)

    def _mesh(self, optima: list[Mode], evaluations: int, slope: float | None = None) -> Work[Mesh]:
        # An optimisation that did not converge does not show where the mass is.
        arrived = [each for each in optima if not each.rising and abs(each.position).max() < 1e30]
        # The mass of an optimum that is not a proper peak may be misjudged by any amount.
        chosen = weighty([e for e in arrived if e.trusted]) + [e for e in arrived if not e.trusted]
        positions = np.array([each.position for each in chosen] + [self._target.start])
        peaks = self._unbounded.from_user(positions)
        usable = peaks[:-1][np.isfinite(peaks[:-1]).all(axis=1)]
        slope = _slope_at(chosen) if slope is None else slope
        mesh = Mesh(self._log_density, usable if len(usable) else peaks[-1:], slope)
        yield from mesh.refine(evaluations)
        return mesh

    def _log_density(self, u: Array) -> Work[Vector]:
        values = yield from in_pieces(self._target.try_batch, self._unbounded.to_user(u))
        values = values + self._unbounded.log_jacobian(u)
        return np.where(np.isfinite(values), values, -math.inf)

    def _show(self, mesh: Mesh, is_final: bool) -> Work[None]:
        space = self._target.space
        if is_proper := mesh.has_mass and not mesh.spills:
            surface = yield from mesh.filled(MAX_LINES if is_final else LINES)
            spread = surface.draw(np.random.default_rng(0), MAX_DRAWS if is_final else 2000)
            u = spread[: MAX_DRAWS // 2, : space.dim]
            bounded = np.isfinite(space.low) | np.isfinite(space.high)
            is_proper = float(np.mean(np.abs(u * bounded) > OVERFLOW)) < LEAST_SHARE
            is_doubtful = is_final and max(mesh.error, unresolved(surface)) > DOUBTFUL
            # Far out along an endless ridge, the grid loses the ridge, and so seems to hold it all.
            is_proper &= not (is_doubtful and self._is_endless(self._unbounded.to_user(u)))
        if is_proper:
            values = yield from in_pieces(self._values, u)
            self._scales = yield from self._tabulated(surface, u, values)
            self._surface, self._spread = surface, spread
            self.use(values, ROUGH)
            if is_final:
                self.note = IN_DOUBT if is_doubtful else ""
        elif is_final:
            self._scales = {}
            self.use_as_frame(self._guess, ENDLESS)
        is_exact = is_final and len(self._scales) == len(space.names)
        self.curve = "exact density" if is_exact else "estimated density"
        yield True

    def _is_endless(self, positions: Array) -> bool:
        """Say whether the density never falls from the mode towards the farthest position."""
        here = self._first.optima[0].position
        farthest = positions[np.linalg.norm(positions - here, axis=1).argmax()] - here
        return never_falls(self._target, here, farthest)

    def _values(self, u: Array) -> Array:
        return self._target.space.values(self._unbounded.to_user(u))

    def _tabulated(self, surface: DensityGrid, u: Array, values: Array) -> Work[dict[int, Scale]]:
        """Make a `Scale` for each column of `values` that is monotonic in one column of `u`."""
        scales = {}
        for axis, reached in enumerate(surface.grid.points()[: u.shape[1]]):
            knots = np.quantile(u[:, axis], np.linspace(0, 1, LINES))
            knots = np.unique(np.r_[np.linspace(reached.min(), reached.max(), LINES), knots])
            coordinates = np.unique(np.linspace(knots[:-1], knots[1:], 4, endpoint=False))
            points = np.where(np.arange(u.shape[1]) == axis, coordinates[:, None], u[0])
            table = yield from in_pieces(self._values, points)
            steps = np.diff(values[np.argsort(u[:, axis])], axis=0)
            one_way = (steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)
            for column in np.flatnonzero(one_way & ((steps != 0).mean(axis=0) > 0.5)).tolist():
                scales[column] = Scale(axis, coordinates, table[:, column])
        return scales


def _slope_at(optima: list[Mode]) -> float:
    """Return the slope of any thin ridge that the curvature at all the proper peaks shows."""
    peaks = [each.coordinates for each in optima if each.trusted and each.position.size == 2]
    whitenings = [each.whiten(each.affine(np.zeros(2)) + np.eye(2)) for each in peaks]
    (xx, xy), (_, yy) = sum((each @ each.T for each in whitenings), np.zeros((2, 2)))
    return slant(np.array([[yy, -xy], [-xy, xx]]))  # The inverse, up to a factor.
