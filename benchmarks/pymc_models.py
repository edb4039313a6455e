"""Posteriors written in PyMC, so that every library is given the same one."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pymc as pm

from mcmc_widgets.base.arrays import Array
from tests.posteriors import data_of


def eight_schools() -> None:
    data = data_of("eight_schools")
    theta = pm.Normal("mu", 0, 5) + pm.HalfCauchy("tau", 5) * pm.Normal("eta", shape=8)
    pm.Normal("y", theta, data["sigma"], observed=data["y"])


def varying(name: str, groups: int) -> Any:
    """A non-centred effect for each group."""
    spread = pm.Exponential(f"sigma_{name}", 1) * pm.Normal(f"z_{name}", shape=groups)
    return pm.Normal(f"mu_{name}", 0, 10) + spread


def radon(slopes: bool) -> None:
    data = data_of("radon")
    county = data["county_idx"].astype(int) - 1
    counties = int(county.max()) + 1
    a = varying("a", counties)[county]
    b = varying("b", counties)[county] if slopes else pm.Normal("b", 0, 10)
    mean = a + b * data["floor_measure"]
    pm.Normal("y", mean, pm.Exponential("s", 1), observed=data["log_radon"])


def earnings() -> None:
    data = data_of("earnings")
    mean = pm.Flat("beta1") + pm.Flat("beta2") * data["height"]
    pm.Normal("y", mean, pm.HalfFlat("sigma"), observed=np.log(data["earn"]))


def kidiq_momiq() -> None:
    data = data_of("kidiq_momiq")
    mean = pm.Flat("beta1") + pm.Flat("beta2") * data["mom_iq"]
    pm.Normal("y", mean, pm.HalfCauchy("sigma", 2.5), observed=data["kid_score"])


def gp_regr() -> None:
    data = data_of("gp_regr")
    x, y = data["x"], data["y"]
    rho, alpha = pm.Gamma("rho", 25, 4), pm.HalfNormal("alpha", 2)
    kernel = alpha**2 * pm.math.exp(-((x[:, None] - x) ** 2) / (2 * rho**2))
    noise = pm.HalfNormal("sigma", 1) * np.eye(x.size)
    pm.MvNormal("y", np.zeros(x.size), kernel + noise, observed=y)


def normal() -> None:
    pm.Normal("x", shape=100)


def logistic() -> None:
    """Twenty-five correlated predictors that nobody has standardised."""
    rng = np.random.default_rng(1)
    unit = rng.standard_normal((600, 25)) + rng.standard_normal((600, 1))
    y = unit @ rng.normal(0, 0.3, 25) + rng.logistic(size=600) > 0
    design = (unit + 1) * np.geomspace(0.03, 1, 25)
    logit = pm.Normal("a", 0, 5) + design @ pm.Normal("beta", 0, 2, shape=25)
    pm.Bernoulli("y", logit_p=logit, observed=y)


def counts() -> None:
    """A Poisson regression with an intercept for each of 40 sites."""
    rng = np.random.default_rng(2)
    site, x = rng.integers(40, size=400), rng.uniform(0, 2, 400)
    y = rng.poisson(np.exp(rng.normal(0.5, 0.6, 40)[site] + 0.4 * x))
    pm.Poisson("y", pm.math.exp(varying("a", 40)[site] + pm.Normal("b") * x), observed=y)


def item_response() -> None:
    """A Rasch model of 250 pupils and 15 questions: too many parameters for a dense map."""
    rng = np.random.default_rng(3)
    y = rng.normal(0, 1.2, (250, 1)) - rng.normal(size=15) + rng.logistic(size=(250, 15)) > 0
    ability = pm.HalfNormal("sigma", 2) * pm.Normal("z", shape=(250, 1))
    pm.Bernoulli("y", logit_p=ability - pm.Normal("difficulty", 0, 3, shape=15), observed=y)


def mixture() -> None:
    rng = np.random.default_rng(4)
    y = np.concatenate([rng.normal(-2, 1, 180), rng.normal(1.5, 1.2, 120)])
    means = pm.Normal("mu", [-2, 2], 0.7)
    sds, weights = pm.HalfNormal("sigma", 2, shape=2), pm.Dirichlet("w", [5, 5])
    pm.NormalMixture("y", weights, means, sds, observed=y)


STANDARD: dict[str, Callable[[], None]] = {
    "eight schools": eight_schools,
    "radon": partial(radon, slopes=False),
    "radon, slopes": partial(radon, slopes=True),
    "`earnings`": earnings,
    "`kidiq_momiq`": kidiq_momiq,
    "`gp_regr`": gp_regr,
    "Normal, 100 dimensions": normal,
}
HELD_OUT: dict[str, Callable[[], None]] = {
    "logistic regression": logistic,
    "Poisson hierarchy": counts,
    "item response": item_response,
    "mixture": mixture,
}
"""Simulated posteriors that had no part in choosing the constants of warm-up."""


def built(define: Callable[[], None]) -> pm.Model:
    with pm.Model() as model:
        define()
    return model


def free_draws(model: pm.Model, data: Any) -> Array:
    """A peer's draws of the model's free variables, as `(chain, draw, dim)`."""
    draws = [data.posterior[variable.name].to_numpy() for variable in model.free_RVs]
    return np.concatenate([each.reshape(*each.shape[:2], -1) for each in draws], axis=-1)
