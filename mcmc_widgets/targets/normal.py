"""The mean of Normal data under a Normal prior: the posterior that can be written down."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_number
from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.target import Target
from mcmc_widgets.targets.builtin import LOG_ROOT_2PI, built_in, normal_density, observations


def conjugate_update(
    data: Vector, prior_mean: float, prior_sd: float, sigma: float
) -> tuple[float, float]:
    """Return the posterior's mean and standard deviation. Precisions add, and weight the mean."""
    precision = 1 / prior_sd**2 + data.size / sigma**2
    mean = (prior_mean / prior_sd**2 + data.sum() / sigma**2) / precision
    return float(mean), precision**-0.5


def normal_mean(
    data: ArrayLike | None = None, *, prior_mean: float = 4, prior_sd: float = 2, sigma: float = 1
) -> Target:
    """Return the posterior of `mu`, for `data ~ N(mu, sigma)` and `mu ~ N(prior_mean, prior_sd)`.

    The default data are twenty draws from N(0, 1).

    Examples
    --------
    >>> exact = normal_mean().exact
    >>> exact.mean.round(4), exact.sd.round(4)
    (array([-0.1103]), array([0.2222]))
    """
    values = observations(data, "normal.csv")
    m, s = as_number("prior_mean", prior_mean), as_number("prior_sd", prior_sd, positive=True)
    sigma = as_number("sigma", sigma, positive=True)
    mean, sd = conjugate_update(values, m, s, sigma)
    constant = math.log(sigma) + LOG_ROOT_2PI

    def log_prior(x: Vector) -> Any:
        return -(((x[0] - m) / s) ** 2) / 2 - math.log(s) - LOG_ROOT_2PI

    rows = DataModel(
        log_prior,
        lambda x, rows: (rows - x[0]) ** 2 * (-0.5 / sigma**2) - constant,
        values,
        grad_log_prior=lambda x: (m - x) / s**2,
        grad_log_likelihood=lambda x, rows: (rows.sum() - rows.size * x) / sigma**2,
        sample_prior=lambda rng: m + s * rng.standard_normal(1),
        simulate=lambda x, rng: x[0] + sigma * rng.standard_normal(values.size),
    )
    rows.log_priors = lambda points: log_prior(points.T)
    peak = rows.log_density(np.array([mean]))

    def log_density(x: Vector) -> Any:
        """Return the log-posterior. It is a parabola, since the posterior is Normal."""
        return peak - ((x[0] - mean) / sd) ** 2 / 2

    target = Target(
        log_density,
        start={"mu": values.mean()},
        grad=lambda x: (mean - x) / sd**2,
        fit=Fit(lambda x, mu: normal_density(x, mu, sigma), values),
    )

    def solve() -> Exact:
        return Exact(
            mean=np.array([mean]),
            sd=np.array([sd]),
            narrowest=sd,
            limits=np.array([[mean - 4.5 * sd, mean + 4.5 * sd]]),
            draw=lambda rng, n: mean + sd * rng.standard_normal((n, 1)),
            marginal=lambda axis, x: normal_density(x, mean, sd),
            prior=lambda axis, x: normal_density(x, m, s),
            log_evidence=peak + math.log(sd) + LOG_ROOT_2PI,
        )

    settings = [] if data is None else ["data"]
    if (m, s, sigma) != (4, 2, 1):
        settings.append(f"prior_mean={m!r}, prior_sd={s!r}, sigma={sigma!r}")
    source = f"normal_mean({', '.join(settings)})"
    return built_in(target, source, solve, rows, batch=lambda points: log_density(points.T))
