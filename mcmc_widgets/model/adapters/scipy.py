"""SciPy distributions as targets."""

from typing import Any

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.calling.functions import Functions
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.ranges import MAX_TABULATED
from mcmc_widgets.model.space import Space, space_of


def can_be_drawn_from(distribution: object) -> bool:
    """Return whether `distribution` has SciPy's method `rvs` or `sample`."""
    return hasattr(distribution, "rvs") or hasattr(distribution, "sample")


def draw_from(distribution: Any, rng: Generator, count: int) -> Array:
    """Draw `(count, dim)` values from a SciPy distribution, random variable or `gaussian_kde`."""
    if hasattr(distribution, "rvs"):
        draws = distribution.rvs(size=count, random_state=rng)
    elif hasattr(distribution, "resample"):  # A kernel density estimate.
        draws = distribution.resample(count, seed=rng).T
    else:
        draws = distribution.sample(count, rng=rng)
    return np.reshape(draws, (count, -1)).astype(float)


def from_scipy(distribution: Any) -> GuardedModel:
    """Make a model whose bounds are the distribution's support, and whose start is its median."""
    target = _target(distribution)
    target.distribution = target.distribution or distribution
    return target


def _target(distribution: Any) -> GuardedModel:
    from scipy import stats

    name = type(getattr(distribution, "dist", distribution)).__name__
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
    if not hasattr(distribution, "logpdf") or (
        hasattr(distribution, "pmf") and np.all(distribution.logpdf(draws) == np.inf)
    ):
        return _discrete(distribution, name, draws[:, 0])
    support = distribution.support() if hasattr(distribution, "support") else (None, None)
    start, turn = np.median(draws), None
    if isinstance(getattr(distribution, "dist", None), type(stats.vonmises)):
        # Its density repeats along the whole line. The distribution is one turn of that.
        turn = stats.vonmises_line(*distribution.args, **distribution.kwds)
        support, start = turn.support(), turn.median()
    functions = Functions(
        lambda x: distribution.logpdf(x[0]), batch=lambda points: distribution.logpdf(points[:, 0])
    )
    target = GuardedModel(functions, Space(["x"], {"x": support}), start)
    target.distribution = turn
    return target


class LogMass:
    """A distribution's `logpmf`, remembered: it is slow, and a chain asks for few values."""

    def __init__(self, distribution: Any) -> None:
        self._distribution, self._known = distribution, dict[float, float]()

    def __call__(self, x: Vector) -> float:
        if (k := float(x[0])) not in self._known:
            if len(self._known) >= MAX_TABULATED:
                self._known.clear()
            self._known[k] = float(self._distribution.logpmf(k))
        return self._known[k]


def _discrete(distribution: Any, name: str, draws: Vector) -> GuardedModel:
    # The ends are told even of a shifted distribution, whose draws SciPy rounds.
    ends = np.array(distribution.support(), float)
    if (np.rint(ends) != ends).any() or (np.rint(draws) != draws).any():
        raise TargetError(f"{name} has values that are not whole numbers. Shift or scale them.")
    listed = getattr(getattr(distribution, "dist", distribution), "xk", ())
    if 0 < len(listed) <= np.ptp(ends) and np.ptp(ends) >= MAX_TABULATED:
        raise TargetError(
            f"{name} lists {len(listed):,} values, scattered over a range of {np.ptp(ends):,.0f}, "
            "and a chain would not find them all. Give the distribution of their index instead."
        )
    space = Space(["k"], integers={"k": tuple(ends)})
    return GuardedModel(Functions(LogMass(distribution)), space, np.median(draws))


def _multivariate(distribution: Any, name: str, draws: Array) -> GuardedModel:
    count, dim = draws.shape
    if not hasattr(distribution, "logpdf"):
        raise TargetError(
            f"The counts of {name} have a fixed sum, so none can change by itself. Write it in its "
            "free counts, with integers=."
        )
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
    functions, start = (
        Functions(lambda x: distribution.logpdf(x.reshape(shape))),
        np.median(draws, 0),
    )
    return GuardedModel(functions, space_of(start), start)
