"""Default proposals, for the samplers that ask for one."""

import math
from typing import cast

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.limits import MAX_DENSE_DIM
from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.model.space import Space
from mcmc_widgets.survey.search import search_of

FREEDOM = 4
CAUCHY_SHARE = 0.1
"""A proposal must fall off no faster than the target, so some of it has one degree of freedom."""
CAUCHY_WIDTH = 3.0
WIDENING = 1.5
"""Of the covariance."""
SEARCH_EVALUATIONS = 4000
"""Half of what a default run of an independence sampler takes."""


class StudentT:
    """A Student t with a Cauchy's tails, in coordinates where the bounds lie at infinity."""

    def __init__(
        self, coordinates: Coordinates, space: Space, cauchy_share: float = CAUCHY_SHARE
    ) -> None:
        assert coordinates.shift is not None
        assert coordinates.scale is not None
        self._coordinates, self._space, self._dim = coordinates, space, space.dim
        self._centre, scale = coordinates.shift, coordinates.scale
        self._whiten = 1 / scale if scale.ndim == 1 else np.linalg.inv(scale).T
        self._cauchy_share = cauchy_share
        log_size = np.log(scale).sum() if scale.ndim == 1 else np.linalg.slogdet(scale).logabsdet
        self._log_peak = (
            math.log1p(-cauchy_share)
            + self._log_constant(FREEDOM)
            - self._dim / 2 * math.log(2 * math.pi)
            - float(log_size)
        )
        self._log_odds = (
            math.log(cauchy_share / (1 - cauchy_share))
            + self._log_constant(1)
            - self._dim * math.log(CAUCHY_WIDTH)
            - self._log_constant(FREEDOM)
        )

    def widened(self, factor: float) -> "StudentT":
        """So many times as wide, and so with little need of the Cauchy's wild draws."""
        wider = self._coordinates.whitened(np.zeros(self._dim), np.full(self._dim, factor))
        return StudentT(wider, self._space, self._cauchy_share**3)

    def rvs(self, size: int, random_state: Generator) -> Array:
        z = random_state.standard_normal((size, self._dim))
        cauchy = random_state.random((size, 1)) < self._cauchy_share
        z *= np.where(cauchy, CAUCHY_WIDTH, math.sqrt(FREEDOM))
        z /= np.sqrt(random_state.chisquare(np.where(cauchy, 1, FREEDOM)))
        with np.errstate(over="ignore"):
            return self._coordinates.to_user(z)

    def logpdf(self, points: Array) -> Array:
        bounds = self._coordinates.bounds
        if bounds is None:
            return self._unbounded_logpdf(points)
        inside = ((self._space.low < points) & (points < self._space.high)).all(axis=-1)
        with np.errstate(all="ignore"):
            u = bounds.unconstrain(points)
            return np.where(inside, self._unbounded_logpdf(u) - bounds.log_jacobian(u), -math.inf)

    def propose(self, x: Vector, rng: Generator) -> Array:
        return self.rvs(1, rng)

    def log_q(self, to: Vector, frm: Vector) -> Array:
        return self.logpdf(to)

    def _unbounded_logpdf(self, u: Array) -> Array:
        offset = u - self._centre
        z = offset * self._whiten if self._whiten.ndim == 1 else offset.dot(self._whiten)
        squared = np.vecdot(z, z)
        body = np.log1p(squared / FREEDOM) * (-(FREEDOM + self._dim) / 2)
        tail = np.log1p(squared / CAUCHY_WIDTH**2) * (-(1 + self._dim) / 2)
        return np.asarray(self._log_peak + np.logaddexp(body, self._log_odds + tail))

    def _log_constant(self, freedom: int) -> float:
        half = freedom / 2
        return (
            math.lgamma(half + self._dim / 2) - math.lgamma(half) - self._dim / 2 * math.log(half)
        )


def fitted_t(target: Model) -> StudentT:
    """A Student t that is wider than the target, keeps to its bounds and covers all its modes."""
    if "fitted_t" not in target.memo:
        plain = Coordinates.unbounded(target.space)
        centre, spread = _moments_of_draws(target, plain) or _moments_of_modes(target)
        root = np.sqrt if spread.ndim == 1 else np.linalg.cholesky
        scale = np.asarray(root(WIDENING * spread), float)
        target.memo["fitted_t"] = StudentT(plain.whitened(centre, scale), target.space)
    return cast(StudentT, target.memo["fitted_t"])


def _moments_of_draws(target: Model, plain: Coordinates) -> tuple[Vector, Array] | None:
    """The mean and covariance (or its diagonal) of exact draws, if the target has them."""
    if target.exact is None:
        return None
    with np.errstate(all="ignore"):
        draws = plain.from_user(target.exact.draw(np.random.default_rng(0), 2000))
    # Heavy tails have no moments, and are covered by the Cauchy part anyway.
    draws = np.clip(draws, *np.quantile(draws, [0.01, 0.99], axis=0, method="nearest"))
    dense = target.dim <= MAX_DENSE_DIM
    return draws.mean(axis=0), np.atleast_2d(np.cov(draws.T)) if dense else draws.var(axis=0)


def _moments_of_modes(target: Model) -> tuple[Vector, Array]:
    """Those of an even mixture of a Normal at each mode."""
    found = search_of(target).within(SEARCH_EVALUATIONS)
    maps = [mode.coordinates for mode, _ in found.modes] or [found.at_start]
    centres = np.array([each.shift for each in maps])
    scales, centre = np.array([each.scale for each in maps]), centres.mean(axis=0)
    if scales.ndim == 2:
        return centre, np.mean(scales**2, axis=0) + centres.var(axis=0)
    between = (centres - centre).T @ (centres - centre) / len(maps)
    return centre, np.mean(scales @ scales.mT, axis=0) + between


def log_pdf(distribution: Distribution, points: Array) -> Vector:
    """A SciPy distribution's log-density at each row."""
    return np.reshape(distribution.logpdf(points), len(points)).astype(float)


def lowest_cover(target: Model, proposal: Distribution) -> float:
    """The log of the largest `p / q` that a search can find, plus a margin."""
    known = cast(tuple[object, float], target.memo.get("cover", (None, math.nan)))
    if known[0] is not proposal:
        known = target.memo["cover"] = proposal, _search_cover(target.fork(), proposal)
    return known[1]


def _search_cover(target: Model, proposal: Distribution) -> float:
    points = draw_from(proposal, np.random.default_rng(0), 4000)
    with np.errstate(all="ignore"):
        excess = np.array(target.try_batch(points)) - log_pdf(proposal, points)
    starts = list(points[np.argsort(np.nan_to_num(excess, nan=-math.inf))[-3:]])
    # A narrow mode can lie between all of those points.
    starts += [mode.position for mode, _ in search_of(target).within(SEARCH_EVALUATIONS).modes]
    return max(cover_near(target, proposal, start) for start in starts)


def cover_near(target: Model, proposal: Distribution, start: Vector) -> float:
    """The log of the peak of `p / q` that lies above `start`, plus a margin."""
    from scipy.optimize import minimize

    def shortfall(x: Vector) -> float:
        log_p = target.probe(x)
        return float(log_pdf(proposal, x[None])[0]) - log_p if log_p > -math.inf else math.inf

    with np.errstate(all="ignore"):
        return math.log(1.1) - float(minimize(shortfall, start, method="Nelder-Mead").fun)
