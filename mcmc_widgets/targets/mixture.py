"""The two-mode posterior of Welling and Teh (2011), section 5.1.

`theta1 ~ N(0, var 10)`, `theta2 ~ N(0, var 1)`, and each point is from `N(theta1, var 2)` or
`N(theta1 + theta2, var 2)` with equal odds.
"""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_count, as_vector
from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.calling.far_out import negligible
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.grid import DensityGrid, Grid
from mcmc_widgets.model.target import Target
from mcmc_widgets.targets.builtin import (
    LOG_ROOT_2PI,
    Numbers,
    built_in,
    exact_on_grid,
    normal_density,
    observations,
)

PRIOR_SD = np.array([math.sqrt(10), 1.0])
PRIOR_CONSTANT = -math.log(10) / 2 - 2 * LOG_ROOT_2PI
ROW_CONSTANT = math.log(0.5) - math.log(2) / 2 - LOG_ROOT_2PI
ROWS = 100
"""The number of rows in the packaged data."""
NUMBERS_AT_ONCE = 20_000
"""Points times rows of data: few enough to stay in the processor's cache."""
EXACT_LIMIT = 2000
"""The most rows for which the exact answers are worked out. More would delay a plot."""


def gaussian_mixture(data: ArrayLike | None = None, *, rows: int = ROWS) -> Target:
    """Return Welling and Teh's mixture posterior. The default 100 data points give two modes.

    Without `data`, `rows` says how many of those points have been seen.

    Examples
    --------
    >>> gaussian_mixture().exact.mean.round(3)
    array([0.408, 0.027])
    """
    values, rows = observations(data, "mixture.csv"), as_count("rows", rows, 1)
    given = "" if data is None else "data"
    if rows != ROWS:
        if data is not None or rows > ROWS:
            raise ValueError(f"rows picks from the {ROWS} packaged points. For others, give data.")
        values, given = values[:rows], f"rows={rows}"
    posterior = _Posterior(values)
    fit = Fit(_density, values, parts=[_first_component, _second_component])
    target = Target(posterior, [0, 0], names=["theta1", "theta2"], grad=posterior.grad, fit=fit)
    model = DataModel(
        lambda x: _log_prior(*x.tolist()),
        lambda x, rows: _log_likelihood(float(x[0]), float(x[1]), rows),
        values,
        grad_log_prior=lambda x: x * (-0.1, -1.0),
        grad_log_likelihood=_grad_log_likelihood,
        sample_prior=lambda rng: PRIOR_SD * rng.standard_normal(2),
        simulate=lambda x, rng: _simulate(x, values.size, rng),
    )
    model.log_priors = lambda x: _log_prior(*x.T)
    solve = (lambda: _solve(values)) if values.size <= EXACT_LIMIT else None
    return built_in(target, f"gaussian_mixture({given})", solve, model, batch=posterior.batch)


def simulate_mixture(theta: ArrayLike = (0, 1), n: int = 100, seed: int | None = None) -> Vector:
    """Simulate data for `gaussian_mixture`, with the parameters `theta`.

    Examples
    --------
    >>> gaussian_mixture(simulate_mixture(n=500, seed=1)).dim
    2
    """
    point = as_vector("theta", theta)
    if point.size != 2:
        raise ValueError(f"theta must have two values, not {point.size}.")
    return _simulate(point, as_count("n", n, 1), np.random.default_rng(seed))


def _simulate(theta: Vector, n: int, rng: Generator) -> Vector:
    means = theta[0] + theta[1] * (rng.random(n) < 0.5)
    return np.asarray(means + math.sqrt(2) * rng.standard_normal(n))


def _first_component(x: Vector, theta1: float) -> Vector:
    return np.asarray(normal_density(x, theta1, math.sqrt(2)) / 2)


def _second_component(x: Vector, theta1: float, theta2: float) -> Vector:
    return _first_component(x, theta1 + theta2)


def _density(x: Vector, theta1: float, theta2: float) -> Vector:
    """Return the density of a row. It is the same if the components swap, hence the two modes."""
    return _first_component(x, theta1) + _second_component(x, theta1, theta2)


def _log_prior(theta1: Numbers, theta2: Numbers) -> Numbers:
    return PRIOR_CONSTANT - theta1 * theta1 / 20 - theta2 * theta2 / 2


def _log_likelihood(theta1: Numbers, theta2: Numbers, rows: Numbers) -> Numbers:
    """Return each row's log-likelihood, from its distance to the middle of the components."""
    offset = np.abs(rows - (theta1 + theta2 / 2))
    half_gap = np.abs(theta2) / 2
    nearer = offset - half_gap
    return np.log1p(np.exp(offset * -half_gap)) - 0.25 * (nearer * nearer) + ROW_CONSTANT


def _grad_log_likelihood(x: Vector, rows: Vector) -> Vector:
    theta1, theta2 = x.tolist()
    offset = rows - (theta1 + theta2 / 2)
    # Twice the chance that a row is from the second component, less one.
    lean = np.tanh(offset * (theta2 / 4))
    along = (theta2 * -0.25) * np.add.reduce(lean) + 0.5 * np.add.reduce(offset)
    return np.array([along, along / 2 + lean.dot(offset) / 4 - rows.size * theta2 / 8])


class _Posterior:
    """The sum over all the rows, with the part that is quadratic in them added up beforehand."""

    def __init__(self, values: Vector) -> None:
        self._n, self._mean = values.size, float(values.mean())
        self._centred, self._zeros = values - self._mean, np.zeros(values.size)
        self._ones = np.ones(values.size)
        self._constant = values.size * ROW_CONSTANT - float(self._centred @ self._centred) / 4

    def __call__(self, x: Vector) -> float:
        theta1, theta2 = x.tolist()
        miss = self._mean - theta1
        log_odds = (self._centred + (miss - theta2 / 2)) * (theta2 / 2)
        second = float(np.logaddexp(self._zeros, log_odds).dot(self._ones))
        return float(_log_prior(theta1, theta2) + self._constant - self._n * miss**2 / 4 + second)

    def batch(self, points: Array) -> Vector:
        theta1, theta2 = points.T
        miss, second = self._mean - theta1, np.empty(len(points))
        size = max(NUMBERS_AT_ONCE // self._n, 1)
        for rows in (slice(i, i + size) for i in range(0, len(points), size)):
            half_gap = theta2[rows, None] / 2
            log_odds = (self._centred + (miss[rows, None] - half_gap)) * half_gap
            second[rows] = (np.maximum(log_odds, 0) + np.log1p(np.exp(-abs(log_odds)))).sum(axis=1)
        quadratic = _log_prior(theta1, theta2) + self._constant - self._n * miss**2 / 4
        return np.asarray(quadratic + second)

    def grad(self, x: Vector) -> tuple[float, float]:
        theta1, theta2 = x.tolist()
        miss = self._mean - theta1 - theta2 / 2
        offset = self._centred + miss
        lean = np.tanh(offset * (theta2 / 4))
        along = self._n * miss / 2 - theta2 / 4 * float(lean.dot(self._ones))
        across = float(lean.dot(offset)) / 4 - self._n * theta2 / 8
        return along - theta1 / 10, along / 2 + across - theta2


def _solve(values: Vector) -> Exact:
    def joint(theta1: Array, theta2: Array) -> Array:
        rows = sum(_log_likelihood(theta1, theta2, row) for row in values.tolist())
        return np.asarray(_log_prior(theta1, theta2) + rows)

    # The ridge is where the middle of the components, theta1 + theta2 / 2, is that of the data.
    def grid(limits: Array, count: int) -> Grid:
        return Grid.over(limits - [[0], [2 * limits[0, 0]]], count, slope=-2)

    reach = np.abs(values).max() + 12
    limits = np.array([[-reach, reach], [-2 * reach, 2 * reach]])
    for _ in range(3):
        shear = np.array([[0], [2 * limits[0, 0]]])
        limits = DensityGrid.of(joint, grid(limits, 41)).cropped(depth=negligible(2)) + shear
    surface = DensityGrid.of(joint, grid(limits, 101))
    core = surface.quantiles((0.0005, 0.9995))
    exact = exact_on_grid(surface, joint, core + 0.12 * np.diff(core) * [-1, 1])
    return exact._replace(prior=lambda axis, x: normal_density(x, 0, PRIOR_SD[axis]))
