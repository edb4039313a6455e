"""Default proposals, for the samplers that ask for one, and how they are checked and refitted."""

import math

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.ascent import completed
from mcmc_widgets.survey.fit import StudentT, fit_normal
from mcmc_widgets.survey.results import DRAWS_EXAMINED
from mcmc_widgets.survey.survey import survey_of

MARGIN = 1.25
"""A proposal's scale, as a multiple of the standard deviation that the target seems to have."""
TOO_WIDE = 1.5
"""Points that spread this many times as far as a proposal's scale show it to be too narrow."""
MAX_REFITS = 4
SEARCH_EVALUATIONS = 4000
"""The calls that the search for modes may make for a proposal: half of a default run's calls."""


def fitted_t(target: Model, evaluations: float = SEARCH_EVALUATIONS) -> StudentT:
    """Return a Student t that is wider than the target, keeps to its bounds and covers its modes.

    The modes are those that the survey finds within `evaluations`.
    """
    return target.shared(_fitted_t, evaluations)


def _fitted_t(target: Model, evaluations: float) -> StudentT:
    """Fit exact draws if there are any, or else draws from one Normal at each mode."""
    rng, plain = np.random.default_rng(0), Coordinates.unbounded(target.space)
    if target.exact is not None:
        return StudentT(_around(_clipped(target.exact.draw(rng, DRAWS_EXAMINED), plain), plain))
    found = completed(survey_of(target).search.until(evaluations))
    modes = [mode.coordinates for mode, _ in found.modes] or [found.at_start]
    z = fit_normal(noise := rng.standard_normal((DRAWS_EXAMINED, target.dim))).whiten(noise)
    return StudentT(_around(np.vstack([mode.affine(z) for mode in modes]), plain))


def _clipped(points: Array, plain: Coordinates) -> Array:
    """Map the bounds away, and clip the extreme 1% of points, since heavy tails have no moments."""
    with np.errstate(all="ignore"):
        u = plain.from_user(points)
    return np.asarray(np.clip(u, *np.quantile(u, [0.01, 0.99], axis=0, method="nearest")))


def _around(u: Array, plain: Coordinates) -> Coordinates:
    fit = fit_normal(u)
    return plain.with_affine(u.mean(axis=0), MARGIN * np.asarray(fit.scale))


def refitted(proposal: Coordinates, points: Array) -> Coordinates | None:
    """Fit a new t to `points` from the target, if they show that the t `proposal` is too narrow.

    The t is too narrow if, in some direction, the points' root mean square distance from its centre
    is more than `TOO_WIDE` times its scale. If it is wide enough, return None.
    """
    u = _clipped(points, plain := Coordinates(proposal.bounds))
    spread = np.linalg.norm(proposal.whiten(u), 2) / math.sqrt(len(u))
    return _around(u, plain) if spread > TOO_WIDE else None


class Mixture:
    """An even mixture of `n` proposals, whose weights are at most `n` times the best one's.

    This is the defensive mixture of Hesterberg (1995).
    """

    def __init__(self, *parts: Distribution) -> None:
        self._parts = parts

    def rvs(self, size: int, random_state: Generator) -> Array:
        draws = np.array([draw_from(part, random_state, size) for part in self._parts])
        return np.asarray(draws[random_state.integers(len(draws), size=size), np.arange(size)])

    def logpdf(self, points: Array) -> Vector:
        with np.errstate(all="ignore"):
            logs = [log_pdf(part, points) for part in self._parts]
            return np.asarray(np.logaddexp.reduce(logs) - math.log(len(logs)))


def log_pdf(proposal: Distribution, points: Array) -> Vector:
    """Return the log-density at each row, and `-inf` at a row that has overflowed."""
    values = np.full(len(points), -math.inf)
    if (finite := np.isfinite(points).all(axis=1)).any():
        values[finite] = np.ravel(proposal.logpdf(points[finite]))
    return np.where(np.isnan(values), -math.inf, values)
