"""Eight schools (Rubin 1981): the smallest hierarchical model that troubles NUTS.

`mu ~ N(0, sd 5)`, `tau ~ HalfCauchy(5)`, `theta_j ~ N(mu, tau)`, `y_j ~ N(theta_j, sigma_j)`.
"""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.names import element_names
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.target import Target
from mcmc_widgets.targets.builtin import Numbers, built_in, normal_density

EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
VARIANCES = np.array([15.0, 10, 16, 11, 9, 11, 10, 18]) ** 2
TAU = 1


def eight_schools(centered: bool = True) -> Target:
    """Return the posterior of `mu`, `tau` and the eight schools' effects.

    The centred form samples `theta[j]`, and has a funnel. The other samples `eta[j]`, where
    `theta = mu + tau * eta`, and has none.

    Examples
    --------
    >>> eight_schools().exact.mean[:2].round(2)
    array([4.4, 3.6])
    """
    log_density = _centred if centered else _non_centred
    target = Target(
        log_density,
        start=[0, 5, *np.zeros(8)],
        names=["mu", "tau", *element_names("theta" if centered else "eta", (8,))],
        bounds={"tau": (0, None)},
        grad=_centred_grad if centered else _non_centred_grad,
    )
    source = "eight_schools()" if centered else "eight_schools(centered=False)"
    return built_in(target, source, lambda: _solve(centered), batch=lambda x: log_density(x.T))


def _log_prior(mu: Numbers, tau: Numbers) -> Numbers:
    return -mu * mu / 50 - np.log1p(tau * tau / 25)


def _centred(x: Array) -> Any:
    """Return the log-density of one point, or of one point a column."""
    mu, tau, theta = x[0], x[1], x[2:]
    return _without_jacobian(mu, tau, (theta - mu) / tau, theta) - 8 * np.log(tau)


def _without_jacobian(mu: Numbers, tau: Numbers, eta: Array, theta: Array) -> Any:
    eta, miss = eta.T, EFFECTS - theta.T
    return _log_prior(mu, tau) - (np.vecdot(eta, eta) + np.vecdot(miss, miss / VARIANCES)) / 2


def _centred_grad(x: Vector) -> Vector:
    mu, tau, theta = x[0], x[1], x[2:]
    eta = (theta - mu) / tau
    top = [-mu / 25 + eta.sum() / tau, -2 * tau / (25 + tau * tau) + (eta.dot(eta) - 8) / tau]
    return np.concatenate([top, (EFFECTS - theta) / VARIANCES - eta / tau])


def _non_centred(x: Array) -> Any:
    return _without_jacobian(x[0], x[1], x[2:], x[0] + x[1] * x[2:])


def _non_centred_grad(x: Vector) -> Vector:
    mu, tau, eta = x[0], x[1], x[2:]
    pull = (EFFECTS - mu - tau * eta) / VARIANCES
    top = [-mu / 25 + pull.sum(), -2 * tau / (25 + tau * tau) + pull.dot(eta)]
    return np.concatenate([top, tau * pull - eta])


def _given_tau(tau: Vector, centered: bool) -> tuple[Vector, Array, Array, Array]:
    """Describe the Normal of the rest given `tau`: `mean + shared * z0 + own * z`, with one `z0`.

    Returns the unnormalised log-density of each `tau`, and those three as `(len(tau), 10)`.
    """
    t = tau[:, None]
    total = VARIANCES + t**2
    precision = 1 / 25 + (1 / total).sum(axis=1, keepdims=True)
    mu, sd = (EFFECTS / total).sum(axis=1, keepdims=True) / precision, precision**-0.5
    fit = (np.log(total) + (EFFECTS - mu) ** 2 / total).sum(axis=1)
    log_density = _log_prior(mu[:, 0], tau) - fit / 2 + np.log(sd[:, 0])
    mean, shared, own = t / total * (EFFECTS - mu), -t / total * sd, np.sqrt(VARIANCES / total)
    if centered:
        mean, shared, own = mu + t * mean, sd + t * shared, t * own
    none = np.zeros_like(t)
    return (
        log_density,
        np.hstack([mu, t, mean]),
        np.hstack([sd, none, shared]),
        np.hstack([none, none, own]),
    )


def _solve(centered: bool) -> Exact:
    """Work out the exact answers, as mixtures of Normals over a grid in `log tau`."""
    log_taus = np.linspace(-12, 6, 2001)
    log_density, mean, shared, own = _given_tau(np.exp(log_taus), centered)
    weights = np.exp(log_density + log_taus)
    total = weights.sum() * (log_taus[1] - log_taus[0])
    weights, sd = weights / weights.sum(), np.hypot(shared, own)

    def draw(rng: Generator, n: int) -> Array:
        tau = np.exp(np.interp(rng.random(n), np.cumsum(weights) - weights / 2, log_taus))
        _, m, s, o = _given_tau(tau, centered)
        return np.asarray(m + s * rng.standard_normal((n, 1)) + o * rng.standard_normal((n, 10)))

    def marginal(axis: int, values: Vector) -> Vector:
        if axis == TAU:
            return np.asarray(np.exp(_given_tau(values, centered)[0]) / total * (values >= 0))
        return np.asarray(normal_density(values[:, None], mean[:, axis], sd[:, axis]) @ weights)

    def joint(i: int, j: int, x: Array, y: Array) -> Array:
        if j == TAU:
            return joint(j, i, y, x)
        if i == TAU:
            log_tau, m, s, o = _given_tau(x.ravel(), centered)
            rest = np.log(normal_density(y.ravel(), m[:, j], np.hypot(s, o)[:, j]))
            return np.where(x >= 0, (log_tau + rest).reshape(x.shape), -np.inf)
        density = np.zeros_like(x)
        for k in np.searchsorted(np.cumsum(weights), np.arange(0.01, 1, 0.02)):
            slope = shared[k, i] * shared[k, j] / sd[k, i] ** 2
            left = math.sqrt(sd[k, j] ** 2 - (slope * sd[k, i]) ** 2)
            given = normal_density(y, mean[k, j] + slope * (x - mean[k, i]), left)
            density += normal_density(x, mean[k, i], sd[k, i]) * given
        return np.log(density)

    centre = weights @ mean
    spread = np.sqrt(weights @ (sd**2 + (mean - centre) ** 2))
    limits = centre[:, None] + 4 * spread[:, None] * [-1, 1]
    limits[TAU] = -0.5, 18
    return Exact(centre, spread, 0.65 if centered else 0.8, limits, draw, marginal, joint)
