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
from mcmc_widgets.survey.survey import survey_of

MARGIN = 1.25
"""A proposal's scale, as a multiple of the standard deviation that the target seems to have."""
TOO_WIDE = 1.5
"""Points that spread this many times as far as a proposal's scale show it to be too narrow."""
MAX_REFITS = 4
SEARCH_EVALUATIONS = 4000
"""Half of what a default run of an independence sampler takes."""


def fitted_t(target: Model, evaluations: float = SEARCH_EVALUATIONS) -> StudentT:
    """Return a Student t that is wider than the target, keeps to its bounds and covers its modes.

    The modes are those that the survey finds within `evaluations`.
    """
    if target.exact is not None:
        return target.shared(_around_exact_draws)
    return target.shared(_around_modes, evaluations)


def _around_exact_draws(target: Model) -> StudentT:
    assert target.exact is not None
    draws = target.exact.draw(np.random.default_rng(0), 2000)
    return StudentT(_around(draws, Coordinates.unbounded(target.space)))


def _around_modes(target: Model, evaluations: float) -> StudentT:
    """Match the mean and covariance of an even mixture of one Normal at each mode."""
    found = completed(survey_of(target).search.until(evaluations))
    modes = [mode.coordinates for mode, _ in found.modes] or [found.at_start]
    centres, scales = (np.array([vars(each)[key] for each in modes]) for key in ("shift", "scale"))
    if scales.ndim == 2:
        centre, scale = centres.mean(axis=0), np.sqrt(np.mean(scales**2, 0) + centres.var(axis=0))
    else:
        # These points, two on each axis of each Normal, have just the mixture's two moments.
        axes = math.sqrt(target.dim) * np.concatenate([scales.mT, -scales.mT], axis=1)
        fit = fit_normal((centres[:, None] + axes).reshape(-1, target.dim))
        centre, scale = fit.affine(np.zeros(target.dim)), np.asarray(fit.scale)
    return StudentT(found.at_start.with_affine(centre, MARGIN * scale))


def _around(points: Array, plain: Coordinates) -> Coordinates:
    """Return the coordinates of a t for points that are from the target."""
    with np.errstate(all="ignore"):
        u = plain.from_user(points)
    # Heavy tails have no moments, and are covered by the t's own tails anyway.
    fit = fit_normal(np.clip(u, *np.quantile(u, [0.01, 0.99], axis=0, method="nearest")))
    return plain.with_affine(fit.affine(np.zeros(u.shape[1])), MARGIN * np.asarray(fit.scale))


def refitted(proposal: Coordinates, points: Array) -> Coordinates | None:
    """Fit a new t to `points` from the target, if they show that the t `proposal` is too narrow.

    That is so if their root mean square distance from its centre is too large in some direction.
    """
    fit = _around(points, Coordinates(proposal.bounds))
    assert fit.scale is not None
    offset = proposal.whiten(centre := fit.affine(np.zeros(points.shape[1])))
    if fit.scale.ndim == 1:
        spread = np.hypot(proposal.whiten(centre + fit.scale / MARGIN) - offset, offset).max()
    else:
        axes = proposal.whiten(centre + fit.scale.T / MARGIN) - offset
        spread = np.linalg.norm(np.vstack([axes, offset]), 2)
    return fit if spread > TOO_WIDE else None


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
            logs = [log_pdf_far_out(part, points) for part in self._parts]
            return np.asarray(np.logaddexp.reduce(logs) - math.log(len(logs)))


def log_pdf(distribution: Distribution, points: Array) -> Vector:
    """Return a SciPy distribution's log-density at each row."""
    return np.reshape(distribution.logpdf(points), len(points)).astype(float)


def log_pdf_far_out(proposal: Distribution, points: Array) -> Vector:
    """Return `log_pdf` at points that may have overflowed, which SciPy refuses or makes NaN."""
    values = np.full(len(points), -math.inf)
    if (finite := np.isfinite(points).all(axis=1)).any():
        values[finite] = log_pdf(proposal, points[finite])
    return np.where(np.isnan(values), -math.inf, values)
