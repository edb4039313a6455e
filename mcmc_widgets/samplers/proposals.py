"""Default proposals, for the samplers that ask for one."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.arrays import Array, Vector
from mcmc_widgets.model.survey import survey, user_scale
from mcmc_widgets.model.target import Target


def fitted_t(target: Target) -> Any:
    """A Student t that is wider than the target and covers all of its modes."""
    from scipy import stats

    if target.exact is not None:
        draws = target.exact.draw(np.random.default_rng(0), 2000)
        centre, covariance = target.exact.mean, np.atleast_2d(np.cov(draws.T))
    else:
        found = survey(target)
        frames = [mode.frame for mode, _ in found.modes] or [found.at_start]
        centres = np.array([frame.to_user(np.zeros(target.dim)) for frame in frames])
        centre = centres.mean(axis=0)
        within = np.mean([scale @ scale.T for scale in map(user_scale, frames)], axis=0)
        covariance = within + (centres - centre).T @ (centres - centre) / len(frames)
    return stats.multivariate_t(centre, 1.5 * covariance, df=4)


def independent_moves(
    target: Target,
) -> tuple[Callable[[Vector, Generator], Any], Callable[[Vector, Vector], Any]]:
    """`propose` and `log_q` for proposals from `fitted_t`, wherever the chain is."""
    t = fitted_t(target)
    return lambda x, rng: t.rvs(random_state=rng), lambda to, frm: t.logpdf(to)


def log_pdf(distribution: Any, points: Array) -> Vector:
    """A SciPy distribution's log-density at each row."""
    return np.reshape(distribution.logpdf(points), len(points)).astype(float)


def lowest_cover(target: Target, proposal: Any) -> float:
    """The log of the largest `p / q` that a search can find, plus a margin."""
    from scipy.optimize import minimize

    def shortfall(x: Vector) -> float:
        return float(log_pdf(proposal, x[None])[0]) - max(target.probe(x), -1e300)

    points = draw_from(proposal, np.random.default_rng(0), 4000)
    excess = np.array(target.probe_all(points)) - log_pdf(proposal, points)
    with np.errstate(all="ignore"):
        starts = points[np.argsort(excess)[-3:]]
        tops = [-minimize(shortfall, start, method="Nelder-Mead").fun for start in starts]
    return float(max(tops)) + math.log(1.1)
