"""The base class of the references that start from the modes that the survey found."""

import math

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.model.calling.far_out import negligible
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.climb import Mode, climb
from mcmc_widgets.survey.curvature import fit_axes
from mcmc_widgets.survey.search import LEAST_SHARE, Optima
from mcmc_widgets.survey.survey import survey_of
from mcmc_widgets.view.contours.estimated import EstimatedReference
from mcmc_widgets.view.contours.reference import HUGE, padded
from mcmc_widgets.view.contours.work import Work, in_pieces

CELLS, CROWD = 200, 0.05
"""The mass is divided into `CELLS` cells. A cell with `CROWD` of a run's draws is crowded."""
CHECKED, FOLLOWED = 500, 6
"""The number of a run's draws that are checked, and the most at which the density is evaluated."""


class SearchedReference(EstimatedReference):
    """A reference with a quick picture from the first optimum, and a final one from all the optima.

    A run's draws may lie where the picture has no mass. The picture is then made again only if
    optimising from such a draw finds a new mode with real mass. So a bad chain changes nothing.
    """

    def __init__(self, target: Model) -> None:
        self._target, self._survey = target.fork(), survey_of(target)
        self._first = self._survey.nearest
        self._guess = target.space.values(_guess(self._first))
        super().__init__(self._guess)
        self.use_as_frame(self._guess, "no contours yet: the density has not been mapped")
        self._optima: list[Mode] = []
        self._is_mapped = False
        self._to_check: Array | None = None

    def hold_against(self, values: Array) -> None:
        values = values[:: max(len(values) // CHECKED, 1)]
        finite = np.isfinite(values)
        values = values[finite[:, finite.any(axis=0)].all(axis=1) & finite.any(axis=1)]
        if not self.finished or len(self._suspects(values)):
            self._to_check, self.finished = values.copy(), False

    def _sketch(self) -> Work[None]:
        """Make a quick, rough picture from the first optimum."""
        yield from ()

    def _map(self, optima: list[Mode]) -> Work[None]:
        """Make the final picture, which depends only on `optima`."""
        raise NotImplementedError

    def _improve(self) -> Work[None]:
        if not self._optima:
            yield from self._sketch()
            self._optima = list((yield from self._survey.explore()).optima)
        while not self._is_mapped or self._to_check is not None:
            if not self._is_mapped:
                yield from self._map(self._optima)
                self._is_mapped = True
            if (values := self._to_check) is not None:
                if found := (yield from self._new_optimum(self._suspects(values))):
                    self._optima, self._is_mapped = [*self._optima, found], False
                elif self._to_check is values:
                    self._to_check = None

    def _lacks(self, optimum: Mode) -> bool:
        """Return whether `optimum` has real mass that the picture does not show."""
        proper = [each for each in self._optima if each.trusted] or self._optima
        is_heavy = optimum in weighty([*proper, optimum]) and not optimum.rising
        return is_heavy and self._misses(optimum.position, optimum.log_density)

    def _misses(self, position: Vector, log_density: float) -> bool:
        """Return whether the picture is too low at a point. `log_density` includes the Jacobian."""
        return bool(self._far_and_crowded(self._target.space.values(position[None]))[0].any())

    def _suspects(self, values: Array) -> Array:
        """Return a few of the draws that the picture does not explain, if there are many."""
        if self._is_guess or not len(values):
            return values[:0]
        off = values[np.logical_or(*self._far_and_crowded(values))]
        return off[:: len(off) // FOLLOWED + 1] if len(off) > LEAST_SHARE * len(values) else off[:0]

    @np.errstate(all="ignore")
    def _far_and_crowded(self, values: Array) -> tuple[Flags, Flags]:
        """Flag the `values` that are far from the picture's draws, and those in crowded cells."""
        draws = self._draws[:: len(self._draws) // (10 * CELLS) + 1]
        low, high = padded(np.quantile(draws, [0.1, 0.9], axis=0).T, 0).T
        both = np.nan_to_num((np.vstack([draws, values]) - low) / (high - low)).clip(-HUGE, HUGE)
        own, others = both[: len(draws)], both[len(draws) :]
        centres = own[:: len(own) // CELLS + 1]
        squares = (both**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1) - 2 * both @ centres.T
        usual, distances = np.split(squares.min(axis=1), [len(own)])
        low, high = padded(np.column_stack([own.min(axis=0), own.max(axis=0)]), 0.15).T
        far = ((others < low) | (others > high)).any(axis=1) | (
            distances > 4 * np.quantile(usual, 0.99)
        )
        cells = squares[len(own) :].argmin(axis=1)
        return far, np.bincount(cells)[cells] > CROWD * max(len(values), CHECKED)

    def _new_optimum(self, suspects: Array) -> Work[Mode | None]:
        """Optimise from the best of these draws, and return the optimum if the picture lacks it."""
        target, start = self._target, self._first.at_start
        positions = target.space.positions(suspects)
        heights = yield from in_pieces(target.try_batch, positions)
        heights += start.log_jacobian(start.from_user(positions))
        lowest = min(each.log_density for each in weighty(self._optima)) - negligible(target.dim)
        for k in np.argsort(-heights):
            if heights[k] > lowest and self._misses(positions[k], heights[k]):
                top = yield from climb(
                    target, fit_axes(target, start, start.from_user(positions[k]))
                )
                is_known = any(top.squared_distance(each.position) < 1 for each in self._optima)
                return top if self._lacks(top) and not is_known else None
        return None


def weighty(optima: list[Mode]) -> list[Mode]:
    """Return the optima whose mass could move a contour, heaviest first."""
    ordered = sorted(optima, key=lambda each: -each.log_mass)
    # The limit is a tenth of `LEAST_SHARE`, because these masses are only approximate.
    depth = math.log(LEAST_SHARE / 10)
    return [each for each in ordered if not each.log_mass < ordered[0].log_mass + depth]


@np.errstate(all="ignore")
def _guess(found: Optima) -> Array:
    """Draw positions around the first optimum, or around the start if the optimiser diverged."""
    top = found.optima[0]
    has_arrived = not top.rising and np.abs(top.position).max() < 1e12
    noise = np.random.default_rng(0).standard_normal((CHECKED, top.position.size))
    return (top.coordinates if has_arrived else found.at_start).to_user(noise).clip(-HUGE, HUGE)
