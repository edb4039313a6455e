"""The posteriordb models as plain NumPy functions, each with a careless start."""

import json
import math
from pathlib import Path

import numpy as np

import mcmc_widgets as mw

FOLDER = Path(__file__).parents[2] / "shared" / "reference" / "posteriordb"
POSITIVE = (0, None)


def load(name):
    """The target, and the reference summaries in the order of `reported(name, run)`."""
    content = json.loads((FOLDER / f"{name}.json").read_text())
    data = {key: np.array(value, float) for key, value in content["data"].items()}
    return MODELS[name](**data), list(content["reference"].values())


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


MODELS = {
    "earnings": lambda earn, height: regression(height, np.log(earn)),
    "kidiq_momiq": lambda kid_score, mom_iq: regression(
        mom_iq, kid_score, lambda sigma: -math.log1p((sigma / 2.5) ** 2)
    ),
    "garch11": garch11,
    "gp_regr": gp_regr,
    "eight_schools": eight_schools,
}
