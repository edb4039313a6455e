"""Hierarchical models in NumPy, each in its centred and its non-centred form.

All have `y ~ family(offset + sum of effects)`, with `effect ~ Normal(0, scale)` or a random walk.
The benchmarks use them too.
"""

from typing import NamedTuple

import numpy as np

import mcmc_widgets as mw


class Effect(NamedTuple):
    name: str
    group: np.ndarray
    """For each row of the data, the entry that it uses."""
    covariate: np.ndarray | float = 1.0
    walk: bool = False
    """Whether each entry is centred on the one before, as in a time series."""


def _likelihood(family, y, eta, log_sigma):
    """Return the log-likelihood, and its derivatives by `eta` and by `log_sigma`."""
    if family == "poisson":
        rate = np.exp(eta)
        return y @ eta - rate.sum(), y - rate, 0.0
    if family == "binomial":
        hits, trials = y
        return hits @ eta - trials @ np.logaddexp(0, eta), hits - trials / (1 + np.exp(-eta)), 0.0
    if family == "volatility":
        squares = y**2 * np.exp(-eta)
        return -(eta + squares).sum() / 2, (squares - 1) / 2, 0.0
    z = (y - eta) * np.exp(-log_sigma)
    return -(z @ z) / 2 - y.size * log_sigma, z * np.exp(-log_sigma), z @ z - y.size


def hierarchy(family, y, effects, *, centred):
    """Means have N(0, 5) priors, and scales Exp(1). Scales are given as their logarithms."""
    sizes = [effect.group.max() + 1 for effect in effects]
    start = {"log_sigma": 0.0} if family == "normal" else {}
    first = len(start)
    for effect in effects:
        start |= {f"mu_{effect.name}": 0.0, f"log_tau_{effect.name}": -0.5}
    ends = len(start) + np.cumsum([0, *sizes])
    start |= {effect.name: np.full(size, 0.1) for effect, size in zip(effects, sizes, strict=True)}

    def both(x):
        gradient, value, eta, kept = np.zeros(x.size), 0.0, 0.0, []
        for k, effect in enumerate(effects):
            (mu, log_tau), own = x[first + 2 * k :][:2], x[ends[k] : ends[k + 1]]
            tau = np.exp(log_tau)
            if centred:
                theta = own
                z = (np.diff(own, prepend=mu) if effect.walk else own - mu) / tau
            else:
                z, theta = own, mu + tau * (np.cumsum(own) if effect.walk else own)
            value += -(z @ z) / 2 - centred * z.size * log_tau - mu**2 / 50 + log_tau - tau
            eta = eta + theta[effect.group] * effect.covariate
            kept.append((mu, tau, z, theta))
        like, by_eta, by_sigma = _likelihood(family, y, eta, x[0])
        if first:
            value, gradient[0] = value + x[0] - np.exp(x[0]), by_sigma + 1 - np.exp(x[0])
        for k, (effect, (mu, tau, z, theta)) in enumerate(zip(effects, kept, strict=True)):
            by_theta = np.bincount(effect.group, by_eta * effect.covariate, sizes[k])
            if centred:
                by_own = by_theta + (np.diff(z, append=0) if effect.walk else -z) / tau
                by_mu, by_tau = (z[0] if effect.walk else z.sum()) / tau, z @ z - z.size
            else:
                by_own = tau * (np.cumsum(by_theta[::-1])[::-1] if effect.walk else by_theta) - z
                by_mu, by_tau = by_theta.sum(), by_theta @ (theta - mu)
            gradient[first + 2 * k :][:2] = by_mu - mu / 25, by_tau + 1 - tau
            gradient[ends[k] : ends[k + 1]] = by_own
        return value + like, gradient

    return mw.Target(lambda x: both(x)[0], start, grad=lambda x: both(x)[1])


def grouped(family, groups, rows, tau, seed, *, centred, slopes=0.0):
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(groups), 1 + rng.geometric(1 / rows, groups))
    effects, eta = [Effect("a", group)], rng.normal(0.5, tau, groups)[group]
    if slopes:
        effects.append(Effect("b", group, 1.0 * (rng.random(group.size) < 0.2)))
        eta = eta + rng.normal(-0.6, slopes, groups)[group] * effects[1].covariate
    return hierarchy(family, _simulated(family, eta, rng), effects, centred=centred)


def crossed(family, sizes, rows, seed, *, centred):
    rng = np.random.default_rng(seed)
    effects = [Effect(name, np.arange(rows) % size) for name, size in zip("ab", sizes, strict=True)]
    eta = sum(rng.normal(0, sd, 1000)[e.group] for e, sd in zip(effects, (0.7, 0.2), strict=True))
    return hierarchy(family, _simulated(family, eta, rng), effects, centred=centred)


def series(family, length, tau, seed, *, centred):
    rng = np.random.default_rng(seed)
    y = _simulated(family, 1 + np.cumsum(rng.normal(0, tau, length)), rng)
    return hierarchy(family, y, [Effect("level", np.arange(length), walk=True)], centred=centred)


def _simulated(family, eta, rng):
    if family == "poisson":
        return rng.poisson(np.exp(eta)).astype(float)
    if family == "binomial":
        return rng.binomial(3, 1 / (1 + np.exp(-eta))).astype(float), np.full(eta.size, 3.0)
    return rng.normal(0, np.exp(eta / 2)) if family == "volatility" else rng.normal(eta, 0.75)


def neals_funnel(dim):
    def log_density(x):
        return -(x[0] ** 2) / 18 - (dim - 1) * x[0] / 2 - np.exp(-x[0]) * (x[1:] @ x[1:]) / 2

    def gradient(x):
        by_v = -x[0] / 9 - (dim - 1) / 2 + np.exp(-x[0]) * (x[1:] @ x[1:]) / 2
        return np.r_[by_v, -np.exp(-x[0]) * x[1:]]

    return mw.Target(log_density, np.ones(dim), grad=gradient)
