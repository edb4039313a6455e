"""The fit of a Normal to points, and the Student t from which proposals are made."""

import math

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.limits import MAX_DENSE_DIM
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.transforms import Coordinates

DEGREES = 4
"""The t's degrees of freedom. Its tails are heavier than those of most posteriors."""
CAUCHY_SHARE = 0.1
"""The Cauchy's weight in the mixture. A proposal's tails must be as heavy as the target's."""
CAUCHY_WIDTH = 3.0
ROUND = 250
"""The number of draws between two fits in `matched_to_moments`."""
GOOD = 0.95
"""Fitting stops when the weights' ESS is this share of what a standard Normal target gives."""
DRAWS_A_PARAMETER = 15
"""The effective draws for each parameter that are needed before a covariance is fitted."""


def log_sum(log_weights: Vector) -> float:
    """Return the log of the sum of the weights."""
    top = float(log_weights.max(initial=-math.inf))
    return top + math.log(np.exp(log_weights - top).sum()) if top > -math.inf else top


def normalised(log_weights: Vector) -> Vector:
    """Return weights that add up to 1, or that are all 0."""
    total = log_sum(log_weights)
    return np.exp(log_weights - total) if total > -math.inf else np.zeros(len(log_weights))


def fit_normal(
    points: Array, weights: Vector | None = None, plain: Coordinates | None = None
) -> Coordinates:
    """Return coordinates in which `points` have mean 0 and unit covariance.

    The fit is made after `plain` has mapped any bounds away. With more than `MAX_DENSE_DIM`
    parameters it is diagonal. A direction in which the points do not vary gets a tiny width.
    """
    plain = plain or Coordinates()
    u = plain.from_user(points)
    shares = np.full(len(u), 1 / len(u)) if weights is None else weights / weights.sum()
    offsets = u - (centre := shares @ u)
    sd = np.sqrt(shares @ offsets**2)
    sd = np.where(sd > 0, sd, 1e-12 * (1 + np.abs(centre)))
    if len(sd) > MAX_DENSE_DIM:
        return plain.with_affine(centre, sd)
    correlation = np.nan_to_num((shares * (offsets / sd).T) @ (offsets / sd))
    # The last term is more than rounding can take from a singular matrix's eigenvalues.
    root = np.linalg.cholesky(correlation + 1e-15 * len(sd) ** 2 * np.eye(len(sd)))
    return plain.with_affine(centre, sd[:, None] * root)


class StudentT:
    """A Student t with unit scale in `coordinates`, mixed with a wider Cauchy."""

    def __init__(self, coordinates: Coordinates, cauchy_share: float = CAUCHY_SHARE) -> None:
        assert coordinates.shift is not None
        assert coordinates.scale is not None
        self.coordinates, self._cauchy_share = coordinates, cauchy_share
        self._centre, self._dim, scale = (
            coordinates.shift,
            coordinates.shift.size,
            coordinates.scale,
        )
        self._whiten = 1 / scale if scale.ndim == 1 else np.linalg.inv(scale).T
        self._body = math.log1p(-cauchy_share) + self._log_peak(DEGREES, 1.0)
        self._tail = math.log(cauchy_share) + self._log_peak(1, CAUCHY_WIDTH)

    def widened(self, factor: float) -> "StudentT":
        """Return a t that is `factor` times as wide, with a much smaller share of the Cauchy."""
        wider = self.coordinates.whitened(np.zeros(self._dim), np.full(self._dim, factor))
        return StudentT(wider, self._cauchy_share**3)

    def rvs(self, size: int, random_state: Generator) -> Array:
        z = random_state.standard_normal((size, self._dim))
        cauchy = random_state.random((size, 1)) < self._cauchy_share
        z *= np.where(cauchy, CAUCHY_WIDTH, math.sqrt(DEGREES))
        z /= np.sqrt(random_state.chisquare(np.where(cauchy, 1, DEGREES)))
        with np.errstate(over="ignore"):
            return self.coordinates.to_user(z)

    def logpdf(self, points: Array) -> Array:
        if (bounds := self.coordinates.bounds) is None:
            return self._unbounded_logpdf(points)
        with np.errstate(all="ignore"):
            u = bounds.unconstrain(points)
            values = self._unbounded_logpdf(u) - bounds.log_jacobian(u)
            return np.where(np.isfinite(values), values, -math.inf)

    def propose(self, x: Vector, rng: Generator) -> Array:
        return self.rvs(1, rng)

    def log_q(self, to: Vector, frm: Vector) -> Array:
        return self.logpdf(to)

    def _unbounded_logpdf(self, u: Array) -> Array:
        offset = u - self._centre
        z = offset * self._whiten if self._whiten.ndim == 1 else offset.dot(self._whiten)
        squared = np.vecdot(z, z)
        body = np.log1p(squared / DEGREES) * (-(DEGREES + self._dim) / 2)
        tail = np.log1p(squared / CAUCHY_WIDTH**2) * (-(1 + self._dim) / 2)
        return np.asarray(np.logaddexp(self._body + body, self._tail + tail))

    def _log_peak(self, degrees: int, width: float) -> float:
        gammas = math.lgamma((degrees + self._dim) / 2) - math.lgamma(degrees / 2)
        log_volume = self._dim / 2 * math.log(degrees * math.pi * width**2)
        return gammas - log_volume - self.coordinates.log_volume


def matched_to_moments(target: Density, guess: Coordinates, evaluations: float) -> Coordinates:
    """Recentre and rescale `guess` by adaptive importance sampling (Cappé et al. 2008).

    The curvature at a mode misses the centre and the width of a skewed posterior, which weighted
    draws show at once. The result is the same for every seed. It may also drop the map of the
    bounds: logs and logits straighten most posteriors, but they bend a straight ridge.
    """
    rng, best = np.random.default_rng(0), guess
    points, weights = np.empty((0, target.dim)), np.empty(0)
    for _ in range(int(evaluations // ROUND)):
        t = StudentT(best, CAUCHY_SHARE**3)
        drawn = t.rvs(ROUND, rng)
        z, log_t = best.from_user(drawn), t.logpdf(drawn)
        latest = _effective(np.array(target.try_batch(drawn)) - log_t)
        ideal = _effective(-np.vecdot(z, z) / 2 - best.log_jacobian(z) - log_t)
        # With dozens of parameters a few draws carry all the weight, and nothing can be learned.
        if not DRAWS_A_PARAMETER / 3 < latest.sum() < GOOD * ideal.sum():
            break
        points = np.vstack([points, drawn[latest > 0]])
        weights = np.append(weights, latest[latest > 0])
        if weights.sum() >= DRAWS_A_PARAMETER * target.dim:
            fits = (fit_normal(points, weights, Coordinates(each)) for each in (guess.bounds, None))
            best = min(fits, key=lambda fit: _cross_entropy(fit, points, weights))
    return best


def _effective(log_weights: Vector) -> Vector:
    """Return weights that add up to their ESS, so that a better round counts for more."""
    weights = normalised(np.where(np.isfinite(log_weights), log_weights, -math.inf))
    return np.asarray(weights / (weights @ weights))


def _cross_entropy(fit: Coordinates, points: Array, weights: Vector) -> float:
    """Return a Normal's cross-entropy on its own points, up to a constant (Box and Cox 1964)."""
    stretch = fit.log_jacobian(fit.from_user(points))
    return fit.log_volume + float(np.sum(weights * stretch) / weights.sum())
