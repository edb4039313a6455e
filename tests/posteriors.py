"""The posteriordb models as plain NumPy functions, each with a careless start."""

import json
import math
import warnings
from pathlib import Path

import numpy as np
from scipy.integrate import ODEintWarning, odeint

import mcmc_widgets as mw

FOLDER = Path(__file__).parents[2] / "shared" / "reference" / "posteriordb"
POSITIVE = (0, None)


def data_of(name):
    content = json.loads((FOLDER / f"{name}.json").read_text())
    return {key: np.array(value, float) for key, value in content["data"].items()}


def load(name):
    """The target, and the reference summaries in the order of `reported(name, run)`."""
    content = json.loads((FOLDER / f"{name}.json").read_text())
    return MODELS[name](**data_of(name)), list(content["reference"].values())


def reported(name, run):
    """The draws of the quantities that the reference lists."""
    if name != "eight_schools":
        return run.draws
    mu, tau = run.draws[..., 8:9], run.draws[..., 9:]
    return np.concatenate([mu + tau * run.draws[..., :8], mu, tau], axis=-1)


def regression(x, y, log_prior=lambda sigma: 0.0):
    def log_density(theta):
        intercept, slope, sigma = theta
        residual = y - intercept - slope * x
        return log_prior(sigma) - y.size * math.log(sigma) - residual @ residual / (2 * sigma**2)

    names = ["beta1", "beta2", "sigma"]
    return mw.Target(log_density, [0, 0, 1], names=names, bounds={"sigma": POSITIVE})


def garch11(y, sigma1):
    y, sigma1 = y.tolist(), float(sigma1)

    def log_density(theta):
        mu, alpha0, alpha1, beta1 = theta.tolist()
        if beta1 >= 1 - alpha1:
            return -np.inf
        total, variance = 0.0, sigma1**2
        for value in y:
            square = (value - mu) ** 2
            total -= math.log(variance) + square / variance
            variance = alpha0 + alpha1 * square + beta1 * variance
        return total / 2

    bounds = {"alpha0": POSITIVE, "alpha1": (0, 1), "beta1": (0, 1)}
    return mw.Target(log_density, [0, 1, 0.3, 0.3], names=["mu", *bounds], bounds=bounds)


def eight_schools(y, sigma):
    def log_density(theta):
        eta, mu, tau = theta[:8], theta[8], theta[9]
        miss = (y - mu - tau * eta) / sigma
        return -(eta @ eta + miss @ miss + mu**2 / 25) / 2 - math.log1p(tau**2 / 25)

    names = [*(f"eta[{j}]" for j in range(8)), "mu", "tau"]
    return mw.Target(log_density, [0] * 9 + [1], names=names, bounds={"tau": POSITIVE})


def gp_regr(x, y):
    """As it is usually written: the Cholesky factorisation raises where rho is absurd."""
    squares = (x[:, None] - x) ** 2

    def log_density(theta):
        rho, alpha, sigma = theta
        root = np.linalg.cholesky(
            alpha**2 * np.exp(-squares / (2 * rho**2)) + sigma * np.eye(x.size)
        )
        white = np.linalg.solve(root, y)
        log_prior = 24 * math.log(rho) - 4 * rho - alpha**2 / 8 - sigma**2 / 2
        return log_prior - white @ white / 2 - np.log(root.diagonal()).sum()

    names = ["rho", "alpha", "sigma"]
    return mw.Target(log_density, [1, 1, 1], names=names, bounds=dict.fromkeys(names, POSITIVE))


def lotka_volterra(ts, y_init, y):
    times, log_counts = np.append(0, ts), np.log(np.vstack([y_init, y]))

    def rates(state, time, a, b, c, d):
        hares, lynxes = state.tolist()
        return (a - b * lynxes) * hares, (d * hares - c) * lynxes

    def log_density(theta):
        first, sd = theta[4:6], theta[6:]
        with warnings.catch_warnings(action="ignore", category=ODEintWarning):
            path, report = odeint(
                rates, first, times, tuple(theta[:4].tolist()), rtol=1e-6, atol=1e-6, full_output=1
            )
        if report["tcur"].min() < times[1] or report["tcur"][-1] < times[-1] or not path.min() > 0:
            return -np.inf
        misses = [
            (theta[:4] - [1, 0.05, 1, 0.05]) / [0.5, 0.05, 0.5, 0.05],
            np.log(first / 10),
            np.log(sd) + 1,
            (np.log(path) - log_counts) / sd,
        ]
        log_scales = np.log(first).sum() + (times.size + 1) * np.log(sd).sum()
        return -sum(np.sum(miss**2) for miss in misses) / 2 - log_scales

    names = ["a", "b", "c", "d", "hares", "lynxes", "sd_hares", "sd_lynxes"]
    start = [1, 0.05, 1, 0.05, 30, 4, 0.5, 0.5]
    return mw.Target(log_density, start, names=names, bounds=dict.fromkeys(names, POSITIVE))


def hierarchy(group, y, predictor=None):
    """Non-centred intercepts, and slopes too if there is a predictor, with the gradient.

    Each effect has its mean, the log of its scale, and then a `z` for each group. The log of the
    noise comes last. Means are N(0, 10), and scales are Exp(1).
    """
    columns = np.array([np.ones(y.size)] + ([] if predictor is None else [predictor]))
    groups = group.max() + 1

    def parts(theta):
        effects = theta[:-1].reshape(len(columns), groups + 2)
        mean, scale, z = effects[:, :1], np.exp(effects[:, 1:2]), effects[:, 2:]
        residual = y - ((mean + scale * z)[:, group] * columns).sum(axis=0)
        return mean, scale, z, np.exp(theta[-1]), residual

    def log_density(theta):
        mean, scale, z, noise, residual = parts(theta)
        prior = np.sum(np.log(scale) - scale - mean**2 / 200) - np.sum(z**2) / 2 - noise
        return prior - (y.size - 1) * theta[-1] - residual @ residual / (2 * noise**2)

    def grad(theta):
        mean, scale, z, noise, residual = parts(theta)
        pull = np.array([np.bincount(group, residual * c, groups) for c in columns]) / noise**2
        by_mean = pull.sum(axis=1, keepdims=True) - mean / 100
        by_scale = scale * (pull * z).sum(axis=1, keepdims=True) + 1 - scale
        by_noise = residual @ residual / noise**2 - (y.size - 1) - noise
        return np.append(np.hstack([by_mean, by_scale, scale * pull - z]), by_noise)

    return mw.Target(log_density, np.zeros(len(columns) * (groups + 2) + 1), grad=grad)


MODELS = {
    "earnings": lambda earn, height: regression(height, np.log(earn)),
    "kidiq_momiq": lambda kid_score, mom_iq: regression(
        mom_iq, kid_score, lambda sigma: -math.log1p((sigma / 2.5) ** 2)
    ),
    "garch11": garch11,
    "gp_regr": gp_regr,
    "eight_schools": eight_schools,
    "lotka_volterra": lotka_volterra,
}
