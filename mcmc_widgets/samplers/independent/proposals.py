"""Default proposals, for the samplers that ask for one."""

import math
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.modes.search import search_of, user_scale

FREEDOM = 4


class StudentT(NamedTuple):
    """As SciPy's `multivariate_t`, which is slow on one point and refuses scales far apart."""

    centre: Vector
    root: Array
    whiten: Array

    def rvs(self, size: int, random_state: Generator) -> Array:
        z = random_state.standard_normal((size, self.centre.size))
        stretch = np.sqrt(FREEDOM / random_state.chisquare(FREEDOM, (size, 1)))
        return np.asarray(self.centre + stretch * z.dot(self.root.T))

    def logpdf(self, points: Array) -> Any:
        """Up to a constant."""
        z = (points - self.centre).dot(self.whiten.T)
        return np.log1p(np.vecdot(z, z) / FREEDOM) * (-(FREEDOM + self.centre.size) / 2)

    def propose(self, x: Vector, rng: Generator) -> Any:
        return self.rvs(1, rng)

    def log_q(self, to: Vector, frm: Vector) -> Any:
        return self.logpdf(to)


def fitted_t(target: Density) -> StudentT:
    """A Student t that is wider than the target and covers all of its modes."""
    if "fitted_t" not in target.memo:
        centre, covariance = _moments(target)
        root = np.asarray(np.linalg.cholesky(1.5 * covariance), float)
        target.memo["fitted_t"] = StudentT(centre, root, np.asarray(np.linalg.inv(root), float))
    return cast(StudentT, target.memo["fitted_t"])


def _moments(target: Density) -> tuple[Vector, Array]:
    if target.exact is not None:
        draws = target.exact.draw(np.random.default_rng(0), 2000)
        return target.exact.mean, np.atleast_2d(np.cov(draws.T))
    found = search_of(target).within(math.inf)
    maps = [mode.coordinates for mode, _ in found.modes] or [found.at_start]
    centres = np.array([coordinates.to_user(np.zeros(target.dim)) for coordinates in maps])
    centre = centres.mean(axis=0)
    within = np.mean([scale @ scale.T for scale in map(user_scale, maps)], axis=0)
    return centre, within + (centres - centre).T @ (centres - centre) / len(maps)


def log_pdf(distribution: Any, points: Array) -> Vector:
    """A SciPy distribution's log-density at each row."""
    return np.reshape(distribution.logpdf(points), len(points)).astype(float)


def lowest_cover(target: Density, proposal: Any) -> float:
    """The log of the largest `p / q` that a search can find, plus a margin."""
    known = cast(tuple[object, float], target.memo.get("cover", (None, math.nan)))
    if known[0] is not proposal:
        known = target.memo["cover"] = proposal, _search_cover(target.fork(), proposal)
    return known[1]


def _search_cover(target: Density, proposal: Any) -> float:
    from scipy.optimize import minimize

    def shortfall(x: Vector) -> float:
        return float(log_pdf(proposal, x[None])[0]) - max(target.probe(x), -1e300)

    points = draw_from(proposal, np.random.default_rng(0), 4000)
    excess = np.array(target.many(points)) - log_pdf(proposal, points)
    with np.errstate(all="ignore"):
        starts = points[np.argsort(excess)[-3:]]
        tops = [-minimize(shortfall, start, method="Nelder-Mead").fun for start in starts]
    return float(max(tops)) + math.log(1.1)
