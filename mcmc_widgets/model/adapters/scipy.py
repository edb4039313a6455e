"""SciPy distributions as targets."""

from typing import Any

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.target import Target


def draw_from(distribution: Any, rng: Generator, count: int) -> Array:
    """`(count, dim)` draws from a frozen distribution, or from a SciPy random variable."""
    if hasattr(distribution, "rvs"):
        draws = distribution.rvs(size=count, random_state=rng)
    else:
        draws = distribution.sample(count, rng=rng)
    return np.reshape(draws, (count, -1)).astype(float)


def from_scipy(distribution: Any) -> Target:
    """A target whose bounds are the distribution's support, and whose start is its middle."""
    name = type(getattr(distribution, "dist", distribution)).__name__
    if hasattr(distribution, "pmf") and not _is_continuous_variable(distribution):
        raise TargetError(f"{name} is discrete, and only continuous parameters can be sampled.")
    try:
        draws = draw_from(distribution, np.random.default_rng(0), 101)
    except (TypeError, ValueError) as error:
        raise TargetError(
            f"{name} needs valid parameters, as in stats.gamma(3). SciPy says: {error}"
        ) from error
    dim = draws.shape[1]
    if dim > 1 and np.linalg.matrix_rank(np.corrcoef(draws.T)) < min(dim, 100):
        raise TargetError(
            f"The components of {name} are tied together, as on a simplex, so it has no density "
            "in all of them. Write it in its free coordinates, or use Target.from_pymc."
        )
    if dim > 1:
        return Target(distribution.logpdf, np.median(draws, axis=0))
    return Target(
        lambda x: distribution.logpdf(x[0]),
        np.median(draws),
        names=["x"],
        bounds={"x": distribution.support()} if hasattr(distribution, "support") else None,
    )


def _is_continuous_variable(distribution: Any) -> bool:
    """SciPy's newer random variables have a `pmf` either way: a continuous one's is zero."""
    return hasattr(distribution, "sample") and distribution.pmf(distribution.median()) == 0
