"""SciPy distributions as targets."""

from typing import Any

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.target import Target


def draw_from(distribution: Any, rng: Generator, count: int) -> Array:
    """`(count, dim)` draws from a frozen distribution, a random variable or a `gaussian_kde`."""
    if hasattr(distribution, "rvs"):
        draws = distribution.rvs(size=count, random_state=rng)
    elif hasattr(distribution, "resample"):  # A kernel density estimate.
        draws = distribution.resample(count, seed=rng).T
    else:
        draws = distribution.sample(count, rng=rng)
    return np.reshape(draws, (count, -1)).astype(float)


def from_scipy(distribution: Any) -> Target:
    """A target whose bounds are the distribution's support, and whose start is its middle."""
    from scipy import stats

    name = type(getattr(distribution, "dist", distribution)).__name__
    discrete = f"{name} is discrete, and only continuous parameters can be sampled."
    if not hasattr(distribution, "logpdf"):
        raise TargetError(discrete)
    if not any(hasattr(distribution, method) for method in ("rvs", "resample", "sample")):
        raise TargetError(
            f"{name} cannot give draws, so there is no telling where it lies. Pass its logpdf as "
            "the target, with start=."
        )
    try:
        draws = draw_from(distribution, np.random.default_rng(0), 101)
    except (TypeError, ValueError) as error:
        raise TargetError(
            f"{name} needs valid parameters, as in stats.gamma(3). SciPy says: {error}"
        ) from error
    if draws.shape[1] > 1:
        return _multivariate(distribution, name, draws)
    # SciPy's newer random variables all have a density, which is infinite where there is an atom.
    if hasattr(distribution, "pmf") and np.all(distribution.logpdf(draws) == np.inf):
        raise TargetError(discrete)
    support = distribution.support() if hasattr(distribution, "support") else (None, None)
    start = np.median(draws)
    if isinstance(getattr(distribution, "dist", None), type(stats.vonmises)):
        # Its density repeats along the whole line. The distribution is one turn of that.
        turn = stats.vonmises_line(*distribution.args, **distribution.kwds)
        support, start = turn.support(), turn.median()
    return Target(lambda x: distribution.logpdf(x[0]), start, names=["x"], bounds={"x": support})


def _multivariate(distribution: Any, name: str, draws: Array) -> Target:
    count, dim = draws.shape
    centred = draws - draws.mean(axis=0)
    spread = np.linalg.norm(centred, axis=0)
    flat = not spread.all() or np.linalg.matrix_rank(centred / spread, 1e-7) < min(dim, count - 1)
    lengths = np.linalg.norm(draws, axis=1)
    if flat or np.allclose(lengths, 1, rtol=1e-12, atol=0):
        raise TargetError(
            f"The components of {name} are tied together, as on a simplex or a sphere, so it has "
            "no density in all of them. Write it in its free coordinates, or use Target.from_pymc."
        )
    # A distribution of matrices takes them in their own shape.
    shape = np.shape(distribution.rvs(random_state=0)) if hasattr(distribution, "rvs") else (dim,)
    return Target(lambda x: distribution.logpdf(x.reshape(shape)), np.median(draws, axis=0))
