"""Small models with known answers, for more than one test file."""

import math

import numpy as np

import mcmc_widgets as mw
from mcmc_widgets.engine.bound_sampler import BUILT_IN

EXACT = [
    name
    for name, sampler in BUILT_IN.items()
    if sampler.declaration.kind in ("markov_chain", "ensemble", "candidates")
    and name not in ("rejection", "sgld", "ula")
]
"""The exact built-ins that need nothing but a density, and whose steps are draws."""


def normal(x):
    return -x.dot(x) / 2


def nan_outside(x):
    """Beta(5, 3): mean 0.625, variance 0.02604."""
    return 4 * np.log(x[0]) + 2 * np.log(1 - x[0])


def wall(x):
    """Exponential(1), with its mode on the wall."""
    return -x[0] if x[0] > 0 else -np.inf


def ridge(x):
    """Only the sum is identified."""
    return -((x[0] + x[1]) ** 2) / 2


def two_modes(x):
    """Weights 0.7 and 0.3, sixteen sds apart."""
    return np.logaddexp(math.log(0.7) - (x[0] + 8) ** 2 / 2, math.log(0.3) - (x[0] - 8) ** 2 / 2)


def gamma():
    """Gamma(3), whose function fails if it is ever called beyond its bound."""
    bounds = {"t": (0, None)}
    return mw.Target(lambda x: 2 * math.log(x[0]) - x[0], 1, names="t", bounds=bounds)


def coin():
    """Seven heads in ten under a uniform prior: Beta(8, 4)."""
    return mw.Target.from_data(
        lambda p: 0.0,
        lambda p, heads: np.log(np.where(heads, p[0], 1 - p[0])),
        [1] * 7 + [0] * 3,
        start=0.5,
        names=["p"],
        bounds={"p": (0, 1)},
        sample_prior=lambda rng: rng.random(),
        simulate=lambda p, rng: rng.random(10) < p[0],
    )


def failing_after(calls, fault):
    """A standard Normal that calls `fault` in place of its own formula after so many calls."""
    made = 0

    def log_density(x):
        nonlocal made
        made += 1
        return normal(x) if made <= calls else fault()

    return log_density
