"""What the references that start from a search for modes have in common."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.target import Target
from mcmc_widgets.survey.climb import Mode, climb
from mcmc_widgets.survey.curvature import fit_axes
from mcmc_widgets.survey.search import Optima, search_of
from mcmc_widgets.view.contours.estimated import EstimatedReference
from mcmc_widgets.view.contours.reference import ContourGrid, Logs, Reference, framing
from mcmc_widgets.view.contours.strays import strays
from mcmc_widgets.view.contours.work import Work, in_pieces, quietly

NEGLIGIBLE = math.log(1000)
"""A mode so much lighter than the heaviest, by Laplace's approximation, moves no contour."""
NOTICEABLE = math.log(100)
"""One that is lighter by this is not worth drawing the picture again for."""
STRAY_SHARE = 0.01
"""The share of a run's draws that must lie off the picture before they are followed up."""
HOPELESS = 20.0
"""A draw so far below the lowest optimum, and a unit a parameter more, is not near any mass."""
NEAR = 0.02
"""A draw within this share of the frame of one that was followed up is no news."""
GUESSES = 800
CHECKED, FOLLOWED = 500, 6
"""How many of a run's draws are looked at, and at how many of its strays the density is taken."""


class SearchedReference(Reference):
    """A quick picture from the first climb, and the last from all the optima that are known.

    Draws that lie off the picture are only a hint. It is drawn again if a climb from one of them
    ends at a new optimum of some weight, so a chain that is merely lost changes nothing.
    """

    note = "no contours yet: the density has not been mapped"

    def __init__(self, target: Target) -> None:
        self._target, self._search = target.fork(), search_of(target)
        self._first = self._search.within(0)
        self._guess = target.space.values(_guess(target, self._first))
        super().__init__(framing(self._guess))
        self._draws = self._guess
        self._estimate: EstimatedReference | None = None
        self._optima: list[Mode] = []
        self._is_sketched = self._is_mapped = False
        self._to_check: Array | None = None
        self._followed = self._guess[:0]

    def hold_against(self, values: Array) -> None:
        values = values[:: max(len(values) // CHECKED, 1)]
        finite = np.isfinite(values)
        values = values[finite[:, finite.any(axis=0)].all(axis=1) & finite.any(axis=1)]
        if not self.finished or len(self._unexplained(values)):
            self._to_check, self.finished = values.copy(), False

    def _sketch(self, optima: list[Mode]) -> Work[None]:
        """Show something soon."""
        yield from ()

    def _map(self, optima: list[Mode]) -> Work[None]:
        """Show the last picture, which depends on nothing but `optima`."""
        raise NotImplementedError

    def _improve(self) -> Iterator[bool]:
        if not self._is_sketched:
            yield from self._sketch(self._first.optima)
            self._is_sketched = True
        while not self._search.finished:
            self._search.work()
            yield False
        self._optima = self._optima or list(self._search.within(math.inf).optima)
        while not self._is_mapped or self._to_check is not None:
            if not self._is_mapped:
                yield from self._map(self._optima)
                self._is_mapped = True
            if (values := self._to_check) is not None:
                if found := (yield from self._follow(self._unexplained(values))):
                    self._optima, self._is_mapped = [*self._optima, found], False
                elif self._to_check is values:
                    self._to_check = None

    def _use(self, values: Array, note: str) -> None:
        self._draws, self._estimate, self.note = values, EstimatedReference(values), note
        self.limits = self._estimate.limits

    def _give_up(self, note: str) -> None:
        self._draws, self._estimate, self.note = self._guess, None, note
        self.limits = framing(self._guess)

    def _column(self, axis: int) -> Vector:
        return self._draws[:, axis]

    def _marginal(self, axis: int, values: Vector, log: bool) -> Vector | None:
        return self._estimate.marginal(axis, values, log) if self._estimate else None

    def _contour_grid(self, i: int, j: int, logs: Logs) -> ContourGrid | None:
        return self._estimate.contour_grid(i, j, logs) if self._estimate else None

    def _lacks(self, optimum: Mode) -> bool:
        """Whether the picture has nothing at an optimum that is of some weight."""
        proper = [each for each in self._optima if each.trusted] or self._optima
        if optimum.rising or optimum.log_mass < max(e.log_mass for e in proper) - NOTICEABLE:
            return False
        return self._misses(optimum.position, optimum.log_density)

    def _misses(self, position: Vector, log_density: float) -> bool:
        """Whether the picture is wrong at a point that has this unbounded log-density."""
        return bool(strays(self._draws, self._target.space.values(position[None]))[0])

    def _suspects(self, values: Array) -> NDArray[np.bool_]:
        """Which of a run's draws the picture does not account for."""
        return strays(self._draws, values)

    def _unexplained(self, values: Array) -> Array:
        """A few of the draws that lie off the picture, if there are many, and they are news."""
        if self._estimate is None or not len(values):
            return values[:0]
        off = values[self._suspects(values)]
        for followed in self._followed:
            distances = np.abs(off - followed) / np.diff(self.limits)[:, 0]
            off = off[(distances > NEAR).any(axis=1)]
        if len(off) < STRAY_SHARE * len(values):
            return values[:0]
        return np.asarray(off[:: -(-len(off) // FOLLOWED)])

    def _follow(self, off: Array) -> Work[Mode | None]:
        """Climb from the highest of these draws, in case that leads to mass that is missing."""
        target, start = self._target, self._first.at_start
        highest = min(each.log_density for each in heaviest(self._optima)) - HOPELESS - target.dim
        best = None
        for values in off:
            position = self._position(values)
            z = start.from_user(position)
            (height,) = (yield from in_pieces(target.many, position[None])) + start.log_jacobian(z)
            if height > highest and self._misses(position, height):
                best, highest = z, height
        found = None if best is None else (yield from self._news_from(best, highest))
        self._followed = np.vstack([self._followed, off])[-CHECKED:]
        return found

    def _news_from(self, z: Vector, log_density: float) -> Work[Mode | None]:
        """A new optimum above this point, or the point itself if it is on a ridge that is lost."""
        here = Mode(fit_axes(self._target, self._first.at_start, z), log_density, False)
        top = yield from quietly(climb(self._target, here.coordinates))
        if self._lacks(top) and not self._is_known(top):
            return top
        values = self._target.space.values(here.position[None])
        return here if self._is_typical(log_density) and strays(self._draws, values)[0] else None

    def _is_typical(self, log_density: float) -> bool:
        """Whether a point so high must be in the mass, as it need not be in many dimensions."""
        return False

    def _is_known(self, optimum: Mode) -> bool:
        return any(optimum.squared_distance(each.position) < 1 for each in self._optima)

    def _position(self, values: Vector) -> Vector:
        """The position that has these values. A space gives only the way there, not back."""
        space = self._target.space
        if space.aligned_dim:
            return values
        from scipy.optimize import least_squares

        def misfit(position: Vector) -> Vector:
            apart = (space.values(position) - values) / np.diff(self.limits)[:, 0]
            return np.asarray(np.nan_to_num(np.arcsinh(apart), posinf=1e3, neginf=-1e3))

        return np.asarray(least_squares(misfit, self._target.start, max_nfev=50).x)


def heaviest(optima: list[Mode]) -> list[Mode]:
    """Those whose mass is not negligible, heaviest first."""
    ordered = sorted(optima, key=lambda each: -each.log_mass)
    return [each for each in ordered if not each.log_mass < ordered[0].log_mass - NEGLIGIBLE]


def _guess(target: Target, found: Optima) -> Array:
    """Points from a Normal at each mode, or else from around the highest point found."""
    highest = max(found.optima, key=lambda optimum: optimum.log_density, default=None)
    near = highest and not highest.rising and np.abs(highest.position).max() < 1e12
    fallback = highest.coordinates if highest and near else found.at_start
    noise = np.random.default_rng(0).standard_normal((GUESSES, target.dim))
    with np.errstate(all="ignore"):
        frames = [mode.coordinates for mode, _ in found.modes] or [fallback]
        points = np.concatenate([frame.to_user(noise) for frame in frames])
    return np.asarray(np.clip(points, -1e100, 1e100))
