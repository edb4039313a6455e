"""A straight line through points, with noise of unknown size.

`y ~ N(a + b x, sigma)`, with the prior `1 / sigma`. Given `sigma`, the coefficients are Normal
around their least-squares values; without it they are Student t.
"""

import math
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.target import Target
from mcmc_widgets.targets.builtin import LOG_ROOT_2PI, built_in, normal_density

ANSCOMBE_X = (10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5)
ANSCOMBE_Y = (8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68)
SIGMA = 2


def line(x: ArrayLike | None = None, y: ArrayLike | None = None) -> Target:
    """Return the posterior of the intercept `a`, the slope `b` and the noise `sigma`.

    The default data are Anscombe's (1973) first set.

    Examples
    --------
    >>> line().exact.mean.round(3)
    array([3.   , 0.5  , 1.353])
    """
    if (x is None) != (y is None):
        raise TargetError("line needs both x and y, or neither.")
    xs, ys = (ANSCOMBE_X, ANSCOMBE_Y) if x is None or y is None else (x, y)
    fit = Fit(lambda x, a, b: a + b * x, xs, ys)
    assert fit.y is not None
    posterior = _Posterior(fit.x, fit.y)
    target = Target(
        posterior,
        start=[*posterior.best, posterior.noise],
        names=["a", "b", "sigma"],
        bounds={"sigma": (0, None)},
        grad=posterior.grad,
        fit=fit,
    )
    rows = DataModel(
        lambda point: -math.log(point[SIGMA]),
        _log_likelihood,
        np.column_stack([fit.x, fit.y]),
        grad_log_prior=lambda point: np.array([0, 0, -1 / point[SIGMA]]),
        grad_log_likelihood=_grad_log_likelihood,
    )
    # A Student t has a standard deviation only with more than 2 degrees of freedom.
    solve = posterior.solve if fit.x.size - 2 > 2 else None
    return built_in(
        target,
        "line()" if x is None else "line(x, y)",
        solve,
        rows,
        batch=lambda points: posterior(points.T),
    )


def _log_likelihood(point: Vector, rows: Array) -> Vector:
    a, b, sigma = point.tolist()
    z = (rows[:, 1] - a - b * rows[:, 0]) / sigma
    return np.asarray(-z * z / 2 - math.log(sigma) - LOG_ROOT_2PI)


def _grad_log_likelihood(point: Vector, rows: Array) -> Vector:
    a, b, sigma = point.tolist()
    z = (rows[:, 1] - a - b * rows[:, 0]) / sigma
    return np.asarray(np.array([z.sum(), z.dot(rows[:, 0]), z.dot(z) - z.size]) / sigma)


class _Posterior:
    """The sum over all the rows, from a few sums that are taken beforehand."""

    def __init__(self, x: Vector, y: Vector) -> None:
        if x.size < 3 or not np.ptp(x) > 0:
            raise TargetError("line needs three points or more, at two or more values of x.")
        self._n, self._x_mean, self._y_mean = x.size, float(x.mean()), float(y.mean())
        across, up = x - self._x_mean, y - self._y_mean
        self._spread = float(across.dot(across))
        self._slope = float(across.dot(up)) / self._spread
        self._least_squares = float(np.sum((up - self._slope * across) ** 2))
        if not self._least_squares > 1e-28 * float(y.dot(y)):
            raise TargetError("The points lie exactly on a line, so sigma has no posterior.")
        self.best = np.array([self._y_mean - self._slope * self._x_mean, self._slope])
        self.noise = math.sqrt(self._least_squares / (x.size - 2))

    def __call__(self, point: Array) -> Any:
        """Return the log-density of one point, or of one point a column."""
        a, b, sigma = point
        misfit = self._squares(a, b) / sigma / sigma / 2
        return -misfit - (self._n + 1) * np.log(sigma) - self._n * LOG_ROOT_2PI

    def grad(self, point: Vector) -> tuple[float, float, float]:
        a, b, sigma = point.tolist()
        lift = self._n * (self._y_mean - a - b * self._x_mean)
        turn = self._spread * (self._slope - b) + lift * self._x_mean
        widen = float(self._squares(a, b)) / sigma / sigma - self._n - 1
        return lift / sigma / sigma, turn / sigma / sigma, widen / sigma

    def _squares(self, a: Array | float, b: Array | float) -> Array | float:
        """Return the sum of the squared residuals."""
        miss, tilt = self._y_mean - a - b * self._x_mean, b - self._slope
        return self._least_squares + self._n * miss * miss + self._spread * tilt * tilt

    def solve(self) -> Exact:
        freedom, best, least = self._n - 2, self.best, self._least_squares
        # Given sigma, the coefficients are `best + sigma * factor @ z`.
        factor = np.array([[1, -self._x_mean], [0, 1]]) / np.sqrt([self._n, self._spread])
        widths = np.linalg.norm(factor, axis=1)
        half, halves = math.lgamma(freedom / 2), math.lgamma((freedom + 1) / 2)

        def draw(rng: Generator, n: int) -> Array:
            sigma = np.sqrt(least / rng.chisquare(freedom, (n, 1)))
            return np.hstack([best + sigma * rng.standard_normal((n, 2)) @ factor.T, sigma])

        def log_noise(sigma: Array) -> Array:
            positive = np.where(sigma > 0, sigma, np.nan)
            rate = least / (2 * positive**2)
            value = np.log(2 / positive) + freedom / 2 * np.log(rate) - rate - half
            return np.where(sigma > 0, value, -np.inf)

        def marginal(axis: int, values: Vector) -> Vector:
            if axis == SIGMA:
                return np.exp(log_noise(values))
            scale = widths[axis] * math.sqrt(least)
            tail = (freedom + 1) / 2 * np.log1p(((values - best[axis]) / scale) ** 2)
            return np.asarray(np.exp(halves - half - tail) / (scale * math.sqrt(math.pi)))

        def joint(i: int, j: int, x: Array, y: Array) -> Array:
            if i > j:
                return joint(j, i, y, x)
            if j != SIGMA:
                return np.asarray(-self._n / 2 * np.log(self._squares(x, y)))
            given = normal_density(x, best[i], widths[i] * np.where(y > 0, y, 1))
            return np.asarray(log_noise(y) + np.log(given))

        mean_sigma = math.sqrt(least / 2) * math.exp(math.lgamma((freedom - 1) / 2) - half)
        mean_square = least / (freedom - 2)
        sd_sigma = math.sqrt(mean_square - mean_sigma**2)
        core = np.quantile(draw(np.random.default_rng(0), 20_000), [0.001, 0.999], axis=0).T
        limits = core + 0.075 * np.diff(core) * [-1, 1]
        limits[SIGMA] = core[SIGMA] * [0.8, 1]
        thinnest = self.noise * np.linalg.svd(factor, compute_uv=False)[-1]
        return Exact(
            mean=np.array([*best, mean_sigma]),
            sd=np.array([*(widths * math.sqrt(mean_square)), sd_sigma]),
            # Gradient samplers move the log of sigma, whose width is `sd_sigma / mean_sigma`.
            narrowest=min(float(thinnest), sd_sigma, sd_sigma / mean_sigma),
            limits=limits,
            draw=draw,
            marginal=marginal,
            joint=joint,
        )
