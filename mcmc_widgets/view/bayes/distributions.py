"""The distributions of the conjugate models, in NumPy, so that their widget needs no SciPy."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.targets.builtin import normal_density

log_gamma = np.vectorize(math.lgamma, otypes=[float])


class Normal(NamedTuple):
    mean: float
    sd: float

    @property
    def moments(self) -> tuple[float, float]:
        return self

    def pdf(self, x: Array) -> Array:
        return normal_density(x, *self)

    def ppf(self, shares: ArrayLike) -> Array:
        return np.asarray(self.mean + self.sd * np.vectorize(NormalDist().inv_cdf)(shares))


class Beta(NamedTuple):
    a: float
    b: float

    @property
    def moments(self) -> tuple[float, float]:
        mean = self.a / (total := self.a + self.b)
        return mean, math.sqrt(mean * (self.b / total) / (total + 1))

    @np.errstate(all="ignore")
    def pdf(self, x: Array) -> Array:
        constant = math.lgamma(self.a + self.b) - math.lgamma(self.a) - math.lgamma(self.b)
        return np.exp(_log_power(x, self.a - 1) + _log_power(1 - x, self.b - 1) + constant)

    @np.errstate(all="ignore")
    def ppf(self, shares: ArrayLike) -> Array:
        def log_density(u: Array) -> Array:
            return -self.a * np.logaddexp(0, -u) - self.b * np.logaddexp(0, u)

        logits = _quantiles(log_density, self.a / self.b, min(self), shares)
        return np.asarray(1 / (1 + np.exp(-logits)))


class Gamma(NamedTuple):
    shape: float
    rate: float

    @property
    def moments(self) -> tuple[float, float]:
        return self.shape / self.rate, math.sqrt(self.shape) / self.rate

    @np.errstate(all="ignore")
    def pdf(self, x: Array) -> Array:
        log_density = _log_power(self.rate * x, self.shape - 1) - self.rate * x
        return self.rate * np.exp(log_density - math.lgamma(self.shape))

    @np.errstate(all="ignore")
    def ppf(self, shares: ArrayLike) -> Array:
        logs = _quantiles(lambda u: self.shape * u - np.exp(u), self.shape, self.shape, shares)
        return np.exp(logs) / self.rate


@np.errstate(all="ignore")
def poisson_chances(mean: float, edges: Vector) -> Vector:
    """Return the probability that a Poisson count falls between each two neighbouring `edges`."""
    k = _counts_near(mean, math.sqrt(mean), edges)
    return _binned(k, _log_power(mean, k) - mean - log_gamma(k + 1), edges)


def predictive_chances(belief: Gamma, edges: Vector) -> Vector:
    """Return the probability of a count in each bar, if its Poisson mean has a Gamma `belief`.

    This distribution is a negative binomial.
    """
    (shape, rate), (mean, sd) = belief, belief.moments
    k = _counts_near(mean, math.sqrt(mean + sd**2), edges)
    ways = log_gamma(k + shape) - log_gamma(k + 1) - math.lgamma(shape)
    return _binned(k, ways - shape * math.log1p(1 / rate) - k * math.log1p(rate), edges)


def _log_power(base: ArrayLike, power: ArrayLike) -> Array:
    """Return the log of `base ** power`, where 0 ** 0 is 1."""
    return np.where(np.equal(power, 0), 0, power * np.log(base))


def _quantiles(
    log_density: Callable[[Array], Array], peak: float, shape: float, shares: ArrayLike
) -> Array:
    """Invert the CDF of a log or a logit, by the trapezoid rule around the log of `peak`."""
    u = math.log(peak) + np.sinh(np.linspace(-14, 14, 4001)) / math.sqrt(shape + 1)
    heights = log_density(u)
    density = np.exp(heights - heights.max())
    cdf = np.append(0, np.cumsum((density[1:] + density[:-1]) * np.diff(u)))
    return np.asarray(np.interp(np.asarray(shares), cdf / cdf[-1], u))


def _counts_near(mean: float, sd: float, edges: Vector) -> Vector:
    """Return every count that matters, or an even selection if there are thousands."""
    near = np.linspace(mean - 10 * sd, mean + 10 * sd, 2000)
    return np.unique(np.rint(np.r_[np.arange(2000), near, edges]).clip(0))


def _binned(counts: Vector, log_chances: Vector, edges: Vector) -> Vector:
    return np.histogram(counts, edges, weights=np.exp(log_chances) * np.gradient(counts))[0]
