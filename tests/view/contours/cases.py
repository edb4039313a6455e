"""Hard posteriors whose exact draws are known, and how a reference is judged against those."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.view.contours.reference import SHARES

COUNT = 10_000
POINTS = 0.03
"""What contours promise. The share of `COUNT` draws in one has an error of at most 0.005."""
POSITIVE = {"x[0]": (0, None)}


class Case(NamedTuple):
    log_density: Callable
    start: list
    draw: Callable
    bounds: dict | None = None

    def target(self):
        return as_model(mw.Target(self.log_density, self.start, bounds=self.bounds))

    def draws(self):
        return np.column_stack(self.draw(np.random.default_rng(1)))


def normal(rng, mean=0.0, sd=1.0):
    return rng.normal(mean, sd, COUNT)


def ring(radius, sd, fall=lambda z: z * z / 2, noise=normal):
    def draw(rng):
        r, angle = radius + sd * noise(rng), rng.uniform(0, 2 * np.pi, COUNT)
        return r * np.cos(angle), r * np.sin(angle)

    def log_density(x):
        r = (x[0] ** 2 + x[1] ** 2) ** 0.5
        return -fall((r - radius) / sd) - np.log(r + 1e-9)

    return Case(log_density, [radius * 0.8, radius * 0.6], draw)


def ridge(curve, sd, mean=0.0, spread=1.0):
    def draw(rng):
        x = normal(rng, mean, spread)
        return x, normal(rng, curve(x), sd)

    def log_density(x):
        return -(((x[0] - mean) / spread) ** 2 + ((x[1] - curve(x[0])) / sd) ** 2) / 2

    return Case(log_density, [0.5, 0.5], draw)


def times_normal(log_density, distribution, start, bounds=None):
    return Case(
        lambda x: log_density(x[0]) - x[1] ** 2 / 2,
        [start, 0],
        lambda rng: (distribution.rvs(COUNT, random_state=rng), normal(rng)),
        bounds,
    )


def mixture(weights, means, sds):
    weights, means, sds = (np.array(each, float) for each in (weights, means, sds))
    heights = np.log(weights) - means.shape[1] * np.log(sds)

    def draw(rng):
        k = rng.choice(len(weights), COUNT, p=weights)
        return [normal(rng, column[k], sds[k]) for column in means.T]

    def log_density(x):
        return np.logaddexp.reduce(heights - ((x - means) ** 2).sum(axis=1) / (2 * sds**2))

    return Case(log_density, list(means[0]), draw)


def finished(reference):
    while not reference.finished:
        reference.refine(60)
    return reference


def enclosed(grid, draws):
    """The share of `draws` inside each contour, by the even-odd rule."""
    x, y = draws[np.argsort(draws[:, 1])].T
    return np.array(
        [np.mean(sum(_crossings(r, x, y) for r in rings) % 2) for rings in grid.lines()]
    )


def _crossings(ring, x, y):
    """How many edges of `ring` lie to the right of each point. `y` is sorted, for speed."""
    start, end = ring[:-1], ring[1:]
    first, last = np.searchsorted(y, np.sort([start[:, 1], end[:, 1]], axis=0))
    edge = np.repeat(np.arange(len(start)), last - first)
    point = np.arange(edge.size) - np.cumsum(last - first)[edge] + last[edge]
    dx, dy = (end - start)[edge].T
    right = start[edge, 0] + (y[point] - start[edge, 1]) / dy * dx > x[point]
    return np.bincount(point[right], minlength=x.size)


def assert_holds(reference, draws, axes=(0, 1), logs=(False, False)):
    draws = draws[:, list(axes)]
    draws[:, list(logs)] = np.log10(draws[:, list(logs)])
    inside = enclosed(reference.contour_grid(*axes, logs), draws)
    assert np.abs(inside - SHARES).max() < POINTS, inside


def assert_curve(reference, axis, column, log=False, sources=np.inf):
    """The curve has a tenth of the mass in each inner tenth of the exact draws."""
    column = np.log10(column) if log else column
    for k in range(1, 9):
        values = np.quantile(column, np.linspace(k / 10, (k + 1) / 10, 60))
        values = np.union1d(values, np.linspace(values[0], values[-1], 100))
        # By middles, since across a gap between modes the ends are far from typical.
        middles = reference.marginal(axis, (values[1:] + values[:-1]) / 2, log)
        error = np.sqrt(0.1 * 0.9 * (1 / len(column) + 1 / sources))
        assert abs(middles @ np.diff(values) - 0.1) < 4 * error, (k, middles @ np.diff(values))


def assert_framed(reference, axis, column):
    low, high = reference.frame(axis)
    assert ((column > low) & (column < high)).mean() > 0.95
    assert high - low < 5 * np.ptp(np.quantile(column, [0.02, 0.98]))


def _funnel(rng):
    v = normal(rng, sd=3)
    return v, normal(rng, sd=np.exp(v / 2))


def _jump(rng):
    below = rng.random(COUNT) < 1 / (1 + np.exp(-2))
    return np.where(below, -1, 1) * np.abs(normal(rng)), normal(rng)


def _hyperbola(rng):
    a = np.exp(normal(rng))
    return a, np.exp(normal(rng, sd=0.01)) / a


def _ordered(rng):
    return np.sort([normal(rng), normal(rng)], axis=0)


def _hash_noise(x):
    """Of sd 0.1, and a function of the point, as that of a solver is."""
    return 0.1 * 12**0.5 * (hash(tuple(x.tolist())) % 1009 / 1009 - 0.5)


def _cusp_ridge(rng):
    x = normal(rng)
    return x, 2 * x + rng.laplace(0, 0.002, COUNT)


PLANES = {
    "line": ridge(lambda x: 5 * x + 1, 1e-5),
    "line with a cusp": Case(
        lambda x: -(x[0] ** 2) / 2 - abs(x[1] - 2 * x[0]) / 0.002, [0.3, 0.5], _cusp_ridge
    ),
    "ring": ring(3, 0.02),
    "thinner ring": ring(50, 0.15),
    "ring with a cusp": ring(3, 0.05, abs, lambda rng: rng.laplace(size=COUNT)),
    "parabola": ridge(np.square, 0.02),
    "rosenbrock": ridge(np.square, 200**-0.5, 1, 0.5**0.5),
    "wide rosenbrock": ridge(np.square, 10**0.5 / 10, 1, 10**0.5),
    "sine": ridge(lambda x: np.sin(3 * x), 0.03),
    "hyperbola": Case(
        lambda x: -(np.log(x[0]) ** 2) / 2 - np.log(x.prod()) ** 2 / 2e-4 - np.log(x.prod()),
        [1, 1],
        _hyperbola,
        {"x": (0, None)},
    ),
    "lognormal": times_normal(
        lambda a: -(np.log(a) ** 2) / 2 - np.log(a), stats.lognorm(1), 1, POSITIVE
    ),
    "wide lognormal": times_normal(
        lambda a: -(np.log(a) ** 2) / 18 - np.log(a), stats.lognorm(3), 1, POSITIVE
    ),
    "gamma": times_normal(lambda a: -0.8 * np.log(a) - a, stats.gamma(0.2), 1, POSITIVE),
    "gamma, bound not declared": times_normal(
        lambda a: -0.7 * np.log(a) - a if a > 0 else -np.inf, stats.gamma(0.3), 1
    ),
    "beta": times_normal(
        lambda a: -0.7 * np.log(a * (1 - a)), stats.beta(0.3, 0.3), 0.4, {"x[0]": (0, 1)}
    ),
    "cauchy": times_normal(lambda a: -np.log1p(a * a), stats.cauchy(), 1),
    "two cauchys": Case(
        lambda x: -np.log1p(x * x).sum(), [1, 1], lambda rng: rng.standard_cauchy((2, COUNT))
    ),
    "funnel": Case(
        lambda x: -(x[0] ** 2) / 18 - x[0] / 2 - x[1] ** 2 * np.exp(-x[0]) / 2, [0, 1], _funnel
    ),
    "far modes": mixture([0.5, 0.5], [[0, 0], [30, 30]], [1, 1]),
    "narrow mode": mixture([0.6, 0.4], [[0, 0], [1, 0]], [1, 0.05]),
    "jump": Case(lambda x: -(x @ x) / 2 - 2 * (x[0] > 0), [0, 0], _jump),
    "slanted wall": Case(lambda x: -(x @ x) / 2 if x[0] < x[1] else -1e30, [0, 1], _ordered),
    "noise": Case(
        lambda x: -(x @ x) / 2 + _hash_noise(x), [1, 1], lambda rng: (normal(rng), normal(rng))
    ),
}
